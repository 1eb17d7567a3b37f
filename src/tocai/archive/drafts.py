"""Making a correction's revision: as a patch where that can be done, and otherwise whole."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row

from tocai.archive.commit import Write
from tocai.archive.history import parse, read_xml
from tocai.archive.in_place import Corrected, Draft
from tocai.archive.rows import prepare
from tocai.archive.slices import UnusableSlicesError
from tocai.mapping.editing import checked
from tocai.mapping.syntax.collector import collector_paused
from tocai.model import Analysis, Description


class Correction(NamedTuple):
    change: Callable[[Description], Description]  # it may be called several times
    named: Collection[str] | None  # the segments that it starts from; None if it needs them all
    finish: Callable[[Description, Description], Analysis]  # given the description after and before


@collector_paused()
def correcting(
    connection: Connection, row: Row[Any], correction: Correction, action: str
) -> tuple[Write | None, Analysis]:
    """For a locked row. There is nothing to write if nothing changes."""
    change = partial(checked, change=correction.change, place=row.id)
    with suppress(UnusableSlicesError):
        named = correction.named
        if named is not None and (excerpt := (draft := Draft(connection, row)).corrected(change, named)):
            result = correction.finish(excerpt.after, excerpt.before)
            if result.description == excerpt.before:
                return None, result
            if local := draft.patching(Corrected(excerpt.before, result.description)):
                return Write(row, row.id, local.after, action, row.revision, local), result
    document = parse(xml := read_xml(connection, row), row.id)
    result = correction.finish(change(document.description), document.description)
    document.rewrite(result.description)
    return None if document.to_bytes() == xml else Write(row, row.id, prepare(document), action), result


@collector_paused()
def unpatching(connection: Connection, row: Row[Any], revision: int, action: str) -> Write | None:
    """A return to that revision, if taking back one patch leads there."""
    with suppress(UnusableSlicesError):
        if local := Draft(connection, row).restoring(revision):
            return Write(row, row.id, local.after, action, revision, local)
    return None
