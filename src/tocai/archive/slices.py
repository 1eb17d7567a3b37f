"""Storing a description's slices; see `slicing`. A correction builds on them, so each has a checksum."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import orjson
from sqlalchemy import Connection, Row, bindparam, select

from tocai.archive.database import insert_rows
from tocai.archive.tables import slices

# These tell how the revision was reached, which its XML does not.
STATE = "~state"  # its digest, and how many patches in a row it has
UNDOING = "~before "  # and a patched revision's digest: what that patch replaced

_c = slices.c
_OWN = _c.description == bindparam("key")
_ONE = select(_c.data).where(_OWN, _c.name == bindparam("slice"))
_DERIVED = select(_c.name, _c.data).where(_OWN, _c.name < UNDOING)
_DROP = slices.delete().where(_OWN, _c.name == bindparam("slice"))

Packed = Mapping[str, bytes]


class UnusableSlicesError(Exception):
    """They are absent, outdated or damaged, so the XML has to be read."""


def packed(some: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: zlib.compress(data, 1) for name, data in some.items()}


def state(xml_sha256: str, patch_count: int) -> dict[str, bytes]:
    return packed({STATE: orjson.dumps([xml_sha256, patch_count])})


def read(connection: Connection, key: int, name: str) -> bytes:
    return _unpacked(connection.scalar(_ONE, {"key": key, "slice": name}))


def patch_count(connection: Connection, row: Row[Any]) -> int:
    xml_sha256, count = orjson.loads(read(connection, row.key, STATE))
    if xml_sha256 != row.xml_sha256:
        raise UnusableSlicesError
    return int(count)


def replace_all(connection: Connection, key: int, new: Packed, xml_sha256: str) -> None:
    connection.execute(slices.delete().where(_OWN), {"key": key})
    if new:
        _insert(connection, key, (*new.items(), *state(xml_sha256, 0).items()))


def change(connection: Connection, key: int, changed: Packed) -> None:
    """One with no bytes is deleted."""
    connection.execute(_DROP, [{"key": key, "slice": name} for name in changed])
    _insert(connection, key, (each for each in changed.items() if each[1]))


def stored(connection: Connection, row: Row[Any]) -> dict[str, bytes]:
    """Those that follow from the XML, if they claim to be the latest revision's."""
    try:
        patch_count(connection, row)
    except UnusableSlicesError:
        return {}
    return {name: bytes(data) for name, data in connection.execute(_DERIVED, {"key": row.key})}


def are_alike(some: Packed, others: Packed) -> bool:
    """Another host's zlib may pack the same bytes otherwise."""
    try:
        return some.keys() == others.keys() and all(
            data == others[name] or _unpacked(data) == _unpacked(others[name]) for name, data in some.items()
        )
    except UnusableSlicesError:
        return False


def _insert(connection: Connection, key: int, some: Iterable[tuple[str, bytes]]) -> None:
    insert_rows(connection, slices, [(key, name, data) for name, data in some])


def _unpacked(data: bytes | None) -> bytes:
    try:
        return zlib.decompress(data or b"")
    except (zlib.error, TypeError):
        raise UnusableSlicesError from None
