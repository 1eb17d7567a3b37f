"""A media file's name as the address that an editing tool follows, and back."""

from urllib.parse import quote, unquote

from tocai.mapping.syntax.iris import is_iri

_SCHEMES = ("http://", "https://", "file:")


def address_of(name: str) -> str:
    """In a file's name, `#`, `%` and `:` are only characters. An address keeps its own syntax."""
    address = quote(name, safe="/:?#[]@!$&'()*+,;=%", errors="replace")
    return address if name.startswith(_SCHEMES) and is_iri(address) else quote(name, errors="replace")


def name_at(address: str) -> str:
    return address if address.startswith(_SCHEMES) else unquote(address)
