"""The ToCAI profile: the part of MPEG-7 that tocai writes."""

import re
import threading
from pathlib import Path

from lxml import etree

PROFILE = Path(__file__).with_name("profile.xsd")
WITH_DESCRIPTORS = PROFILE.with_name("descriptors.xsd")

_NAMESPACE = re.compile(r"\{[^{}' ]*\}(?=\w)")
_LOCAL = threading.local()  # a compiled schema keeps the errors of its last run, so threads cannot share one


def profile_schema(path: Path = PROFILE) -> etree.XMLSchema:
    schemas: dict[Path, etree.XMLSchema] = vars(_LOCAL).setdefault("schemas", {})
    if path not in schemas:
        schemas[path] = etree.XMLSchema(file=str(path))
    return schemas[path]


def profile_fault(root: etree._Element) -> str | None:
    """The first thing in a document that the profile does not allow, and the segment that holds it."""
    schema = profile_schema()
    if schema.validate(root):
        return None
    error = next(iter(schema.error_log))  # type: ignore[call-overload]
    before = (each for each in root.iter("*") if each.get("id") and each.sourceline <= error.line)
    holder = next(reversed(list(before)), None)
    cause = _NAMESPACE.sub("", " ".join(error.message.split())).rstrip(".")[:300]
    return cause if holder is None else f"in or after {holder.get('id')!r}, {cause}"
