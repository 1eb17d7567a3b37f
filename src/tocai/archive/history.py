"""Reading a revision, which is stored whole or as a patch to an earlier one."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson
from sqlalchemy import Connection, Row, select

from tocai.archive.tables import revisions
from tocai.errors import NotFoundError, UnavailableError

if TYPE_CHECKING:
    from tocai.mapping.document import Document
    from tocai.model import Description
    from tocai.model.excerpts import Patch

_c = revisions.c
_WITH_METADATA = "with-metadata"  # the id of such a patch, since its metadata may be empty
_FEW = 100  # patches; they are read in a twentieth of a second


class StoredPatch(NamedTuple):
    xml: bytes  # MPEG-7 that holds the layers, the changed segments and any changed metadata
    dropped: str  # the ids of the segments that have gone, as JSON

    @classmethod
    def of(cls, patch: "Patch") -> "StoredPatch":
        from tocai.mapping.document import Document
        from tocai.model import Description

        changed = Description(layers=patch.layers, segments=patch.segments)
        if patch.metadata:
            changed = replace(changed, id=_WITH_METADATA, metadata=patch.metadata)
        document = Document.from_description(changed)
        return cls(document.to_bytes(), orjson.dumps(patch.dropped).decode())

    def read(self, id: str) -> "Patch":
        from tocai.model.excerpts import Patch

        changed = parse(self.xml, id).description
        metadata = changed.metadata if changed.id == _WITH_METADATA else None
        return Patch(changed.layers, changed.segments, tuple(orjson.loads(self.dropped)), metadata)


class Lineage(NamedTuple):
    """A whole document, and the patches that lead from it to some revision."""

    xml: bytes
    patches: Sequence[StoredPatch]

    def description(self, id: str, whole: "Description | None" = None) -> "Description":
        """`whole` is that of its XML, if the caller has it."""
        from tocai.model.excerpts import patched

        return patched(whole or parse(self.xml, id).description, (patch.read(id) for patch in self.patches))


def read_xml(connection: Connection, row: Row[Any], revision: int | None = None) -> bytes:
    lineage = lineage_of(connection, row, revision)
    if not lineage.patches:
        return lineage.xml
    from tocai.mapping.mpeg7.writer import document_xml

    return document_xml(lineage.description(row.id))


def cached_xml(connection: Connection, row: Row[Any], cache: Path) -> bytes:
    """Of the latest revision. One that has to be written from its patches is kept as a file."""
    if is_whole(connection, row):
        return read_xml(connection, row)
    path = cache / "xml" / str(row.key)
    with suppress(OSError, zlib.error):
        if (kept := path.read_bytes()).startswith(name := row.xml_sha256.encode()):
            return zlib.decompress(kept[len(name) :])
    xml = read_xml(connection, row)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(row.xml_sha256.encode() + zlib.compress(xml, 1))
        Path(partial.name).replace(path)
    return xml


def lineage_of(connection: Connection, row: Row[Any], revision: int | None = None) -> Lineage:
    number = row.revision if revision is None else revision
    if not 1 <= number <= row.revision:
        raise NotFoundError(f"{row.id} has no revision {number}; its latest is {row.revision}")
    own, patches = select(_c.xml, _c.base, _c.dropped).where(_c.description == row.key), []
    stored, based = connection.execute(own.where(_c.number == number)).first(), None
    if stored and stored.xml is None:
        raise NotFoundError(f"revision {number} of {row.id} is its removal; choose another from its history")
    while stored and stored.base:
        if stored.dropped:
            patches.append(_patch(stored, row, number))
        if based is None:
            earlier = own.add_columns(_c.number).where(_c.number < number, _c.base.is_not(None))
            based = {each.number: each for each in connection.execute(earlier)}
        stored = (
            based.pop(stored.base, None)
            or connection.execute(own.where(_c.number == stored.base, _c.base.is_(None))).first()
        )
    return Lineage(_unpacked(stored.xml if stored else None, row, number), patches[::-1])


def patches_since(connection: Connection, row: Row[Any], revision: int) -> list[StoredPatch] | None:
    """Those that lead from a revision to the latest. None unless a few patches are all that lies between."""
    if not 0 < row.revision - revision <= _FEW:
        return None
    later = select(_c.number, _c.xml, _c.dropped).where(
        _c.description == row.key, _c.number > revision, _c.base == _c.number - 1, _c.dropped.is_not(None)
    )
    stored = connection.execute(later.order_by(_c.number)).all()
    if len(stored) != row.revision - revision:
        return None
    return [_patch(each, row, each.number) for each in stored]


def damaged_revisions(connection: Connection, row: Row[Any]) -> dict[int, str]:
    """What is wrong with the stored bytes of each."""
    own, found = select(_c.xml, _c.base, _c.dropped).where(_c.description == row.key), {}
    for number in range(1, row.revision + 1):
        stored = connection.execute(own.where(_c.number == number)).first()
        try:
            if stored and stored.dropped:
                _patch(stored, row, number)
            elif not stored or (stored.xml is not None and not stored.base):
                _unpacked(stored.xml if stored else None, row, number)
        except UnavailableError as error:
            found[number] = str(error)
    return found


def is_whole(connection: Connection, row: Row[Any]) -> bool:
    """Whether its latest revision stands by itself."""
    return not connection.scalar(select(_c.base).where(_c.description == row.key, _c.number == row.revision))


def parse(xml: bytes, id: str) -> "Document":
    from tocai.mapping.document import Document

    return Document.parse(xml, name=id)


def _unpacked(data: bytes | None, row: Row[Any], number: int) -> bytes:
    try:
        return zlib.decompress(data or b"")
    except zlib.error:
        raise _damage(row, number) from None


def _patch(stored: Row[Any, Any, Any], row: Row[Any], number: int) -> StoredPatch:
    with suppress(orjson.JSONDecodeError):
        if isinstance(orjson.loads(stored.dropped), list):
            return StoredPatch(_unpacked(stored.xml, row, number), stored.dropped)
    raise _damage(row, number)


def _damage(row: Row[Any], number: int) -> UnavailableError:
    return UnavailableError(
        f"revision {number} of {row.id} is damaged; restore another revision, or a backup"
    )
