"""No export is written over an earlier one that holds work which is nowhere else."""

from pathlib import Path

from tocai.archive.store import Store
from tocai.errors import ConflictError, InputError


def refuse_losing_edits(store: Store, path: Path, export: bytes) -> None:
    """The earlier one is known by its mark."""
    if not path.is_file() or (data := path.read_bytes()) == export:
        return
    from tocai.api.ingest.call import Arrival, Call
    from tocai.api.ingest.returning import by_mark
    from tocai.archive.rehearsal import Rehearsal
    from tocai.mapping.adapter.marks import marks_in

    if not any(store.count(ids=[mark.programme]) for mark in marks_in(data)):
        return
    try:
        outcome = by_mark(Call(Rehearsal(store)), Arrival(str(path), path.absolute()), data, None)
    except InputError:  # by an edit, since we read all that we write
        raise _unsaved(path) from None
    if outcome and (outcome.status != "skipped" or outcome.notices):  # those are of edits that clash
        raise _unsaved(path)


def refuse_losing_rows(store: Store, path: Path) -> None:
    """Before an inventory is written."""
    if not path.is_file():
        return
    from tocai.api.ingest.batch import add

    rows = {each.status for each in add(store, [path], dry_run=True, format="inventory") if each.id}
    if rows - {"added"} and rows != {"skipped"}:  # with only new rows, it is none of this archive's
        raise _unsaved(path)


def _unsaved(path: Path) -> ConflictError:
    return ConflictError(f"{path}: holds edits that are not in the archive; add it first, or delete it")
