"""A digest of a revision together with all that was derived from it.

While what is stored still has that digest, deriving it again would give the same, so `check` need not.
Damage to the record, to a row or to the seal changes it, and so does other code or another stemmer.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import unidata_version

import orjson
from sqlalchemy import Connection, Row, bindparam, select, text

from tocai import __version__
from tocai.archive import index, slices
from tocai.archive.history import lineage_of
from tocai.archive.tables import descriptions, seals

_DERIVING = ("model", "schemas", "mapping", "archive")  # their code may change while the version does not
_NAMES = descriptions.c.keys()
_DERIVED_COLUMNS = _NAMES[_NAMES.index("access") :]
_HELD = select(seals.c.digest).where(seals.c.description == bindparam("key"))
_DROP = seals.delete().where(seals.c.description == bindparam("key"))
_PUT = text(
    "INSERT INTO seals VALUES (:key, :digest) "
    "ON CONFLICT (description) DO UPDATE SET digest = excluded.digest"
)


class Derived(NamedTuple):
    columns: Mapping[str, Any]
    rows: index.RowsByTable
    slices: slices.Packed

    @classmethod
    def stored(cls, connection: Connection, row: Row[Any]) -> "Derived":
        rows = {table: index.stored_rows(connection, table, row.key) for table in index.DERIVED}
        return cls(row._asdict(), rows, slices.stored(connection, row))

    def digest(self, record: Sequence[str]) -> str | None:
        """`record` has the digests of the whole revision and of its patches."""
        columns = [self.columns.get(name) for name in _DERIVED_COLUMNS]
        try:
            rows = [sorted(self.rows[table]) for table in index.DERIVED]
            parts = (_rules(), record, columns, rows, sorted(self.slices.items()))
            return sha256(orjson.dumps(parts, default=_digest)).hexdigest()
        except TypeError:  # a value of the wrong type
            return None


def record_of(connection: Connection, row: Row[Any]) -> list[str]:
    xml, patches = lineage_of(connection, row)
    return [_digest(xml), *(_digest(patch.dropped.encode() + patch.xml) for patch in patches)]


def is_sealed(connection: Connection, key: int, digest: str | None) -> bool:
    return digest is not None and digest == connection.scalar(_HELD, {"key": key})


def put(connection: Connection, key: int, digest: str | None) -> None:
    """None takes the seal off."""
    connection.execute(_PUT if digest else _DROP, {"key": key, "digest": digest} if digest else {"key": key})


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()


@cache
def _rules() -> tuple[str, ...]:
    import Stemmer

    package = Path(__file__).parents[1]
    code = (path.read_bytes() for name in _DERIVING for path in sorted((package / name).rglob("*.py")))
    return __version__, unidata_version, Stemmer.version(), _digest(b"".join(code))
