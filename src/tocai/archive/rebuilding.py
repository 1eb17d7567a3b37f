"""Making a description's derived rows again, from its XML."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select

from tocai.archive import index
from tocai.archive.history import is_whole, parse, read_xml
from tocai.archive.rows import Prepared, prepare
from tocai.archive.tables import FACETS, descriptions, facts, tallies, totals
from tocai.archive.word_rows import VOCABULARY


def rederive(connection: Connection, row: Row[Any]) -> Prepared | None:
    if row.deleted:
        return None
    prepared = prepare(parse(read_xml(connection, row), row.id))
    return prepared if is_whole(connection, row) else carried_on(connection, row, prepared)


def carried_on(connection: Connection, row: Row[Any], prepared: Prepared) -> Prepared:
    """With what a patch takes over from the revision before it, since only the whole would tell it anew.

    The vocabulary may then list a zone that is no longer used, which only costs a search a little time.
    """
    own = select(facts.c.folded).where(facts.c.description == row.key, facts.c.name == VOCABULARY)
    known = (connection.scalar(own) or "").split()
    listed = [
        (name, " ".join(sorted({*known, *folded.split()})) if name == VOCABULARY else folded, value)
        for name, folded, value in prepared.facts
    ]
    kept = {name: getattr(row, name) for name in ("xml_sha256", "xml_size", "cover")}
    return replace(prepared, facts=listed, columns=prepared.columns | kept)


def rewrite(connection: Connection, row: Row[Any], prepared: Prepared | None) -> index.Tally:
    if prepared:
        connection.execute(descriptions.update().where(descriptions.c.key == row.key), prepared.columns)
    return index.replace_rows(connection, row.key, index.derived_rows(connection, row.key, row.id, prepared))


def recount(connection: Connection) -> None:
    connection.execute(totals.delete())
    connection.execute(totals.insert().from_select(list(totals.c), sums()))


def sums() -> Select[Any]:
    columns = [tallies.c[name] for name in FACETS]
    return select(*columns, func.sum(tallies.c["count"])).group_by(*columns)
