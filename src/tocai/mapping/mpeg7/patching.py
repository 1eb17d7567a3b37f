"""Editing a document that holds more than its description."""

from tocai.errors import InputError
from tocai.model import Description


def patched(data: bytes, name: str, wanted: Description) -> bytes:
    raise InputError(f"{name}: a document from another tool cannot be edited yet")
