"""Making a description's derived rows again, from its XML."""

from dataclasses import replace
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select

from tocai.archive import index, seals, slices
from tocai.archive.history import is_whole, parse, read_xml
from tocai.archive.rows import Prepared, prepare
from tocai.archive.tables import FACETS, descriptions, facts, tallies, totals
from tocai.archive.word_rows import VOCABULARY


def rederive(connection: Connection, row: Row[Any], *, was_sliced: bool = False) -> Prepared | None:
    if row.deleted:
        return None
    xml, stands_alone = read_xml(connection, row), is_whole(connection, row)
    was_sliced = was_sliced and (not stands_alone or sha256(xml).hexdigest() == row.xml_sha256)
    prepared = prepare(parse(xml, row.id), was_sliced=was_sliced)
    return prepared if stands_alone else carried_on(connection, row, prepared)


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
    rows = index.derived_rows(connection, row.key, row.id, prepared)
    if prepared and not row.deleted:
        slices.replace_all(connection, row.key, prepared.slices, prepared.columns["xml_sha256"])
        if prepared.segments:
            derived = seals.Derived(prepared.columns, rows, prepared.slices)
            seals.put(connection, row.key, derived.digest(seals.record_of(connection, row)))
    return index.replace_rows(connection, row.key, rows)


def recount(connection: Connection) -> None:
    connection.execute(totals.delete())
    connection.execute(totals.insert().from_select(list(totals.c), sums()))


def sums() -> Select[Any]:
    columns = [tallies.c[name] for name in FACETS]
    return select(*columns, func.sum(tallies.c["count"])).group_by(*columns)
