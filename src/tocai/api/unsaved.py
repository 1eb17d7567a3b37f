"""No export is written over an earlier one that holds work which is nowhere else."""

from pathlib import Path

from tocai.archive.store import Store
from tocai.errors import ConflictError, InputError


def refuse_losing_edits(store: Store, path: Path, export: bytes | None = None) -> None:
    """The earlier one is known by its mark, or is an inventory."""
    if not path.is_file() or (data := path.read_bytes()) == export:
        return
    if _has_edits(store, path, data) or _has_edited_rows(store, path, data):
        raise ConflictError(
            f"{path}: holds edits that are not in the archive; add it first, delete it, or use another name"
        )


def _has_edits(store: Store, path: Path, data: bytes) -> bool:
    from tocai.mapping.adapter.marks import marks_in

    if not any(store.count(ids=[mark.programme]) for mark in marks_in(data)):
        return False
    from tocai.api.ingest.call import Arrival, Call
    from tocai.api.ingest.returning import by_mark
    from tocai.archive.rehearsal import Rehearsal

    try:
        outcome = by_mark(Call(Rehearsal(store)), Arrival(str(path), path.absolute()), data, None)
    except InputError:  # by an edit, since we read all that we write
        return True
    return bool(outcome and (outcome.status != "skipped" or outcome.notices))  # notices are of clashes


def _has_edited_rows(store: Store, path: Path, data: bytes) -> bool:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        return False
    from tocai.api.ingest.batch import add
    from tocai.api.ingest.call import Call
    from tocai.api.ingest.inventories import holds_inventory

    try:
        is_inventory = holds_inventory(Call(store), path.name, data, {})
    except InputError:
        return False
    rows = {each.status for each in add(store, [path], dry_run=True)} if is_inventory else set()
    return bool(rows - {"added"}) and rows != {"skipped"}  # with only new rows, it is none of this archive's
