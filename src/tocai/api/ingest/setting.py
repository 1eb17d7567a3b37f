"""Setting the fields that an inventory's cells hold, on one programme or on many."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from tocai.api.ingest.outcomes import Outcome, failed
from tocai.archive.database import in_parts
from tocai.archive.drafts import Correction
from tocai.archive.rows import LEAST_SLICED_BYTES
from tocai.archive.store import Store
from tocai.errors import InputError, NotFoundError
from tocai.mapping.document import Document
from tocai.mapping.editing import apply
from tocai.mapping.inventory.cells import (
    Cells,
    changes_in_words,
    holds_one_value,
    parts_of,
    values_of,
    with_cells,
)
from tocai.mapping.inventory.columns import InventoryColumn
from tocai.mapping.inventory.headings import field_named
from tocai.model import Analysis, Description, Metadata
from tocai.model.access import ACCESS_FIELDS, access_notices, access_of, as_set, today
from tocai.model.merging import with_metadata

_TOGETHER = 200  # programmes to a transaction


def set_fields(
    store: Store, ids: Iterable[str], fields: Mapping[str, object], *, author: str | None
) -> Iterator[Outcome]:
    """Each outcome is durable when it is yielded. An unknown id or a wrong value raises before any change."""
    cells, wanted = typed_cells(fields), list(dict.fromkeys(ids))
    if not cells or "id" in cells:
        raise InputError(
            "a programme keeps its id" if cells else "name a field to set, such as access=public"
        )
    groups = in_parts(wanted, _TOGETHER)
    long: set[str] = set()
    for group in groups:
        entries = store.entries(ids=group)
        long.update(entry.id for entry in entries if entry.xml_size >= LEAST_SLICED_BYTES)
        for id in sorted(set(group) - {entry.id for entry in entries}):
            store.entry(id)  # says whether it was removed
    outcomes: dict[str, Outcome] = {}

    def change(id: str, document: Document) -> None:
        try:
            outcomes[id] = set_cells(document, cells, Outcome(id, "updated", id))
        except InputError as error:
            outcomes[id] = replace(failed(id, InputError(f"{id}: {error}")), id=id)

    for group in groups:
        action = f"set {', '.join(cells)}"
        edits = {id: partial(change, id) for id in group if id not in long}
        store.edit_many(edits, author=author, action=action)
        for id in group:
            if id in long:
                outcomes[id] = _set_in_place(store, id, cells, author, action)
            yield outcomes.pop(id, failed(id, NotFoundError(f"{id} has just been removed")))


def _set_in_place(store: Store, id: str, cells: Cells, author: str | None, action: str) -> Outcome:
    outcomes = []

    def finish(after: Description, before: Description) -> Analysis:
        outcomes.append(_with_changes(Outcome(id, "updated", id), cells, before, after))
        return Analysis(after)

    try:
        store.correct(
            id, Correction(partial(corrected, cells=cells), (), finish), author=author, action=action
        )
    except (InputError, NotFoundError) as error:
        return replace(failed(id, error), id=id)
    return outcomes[-1]


def typed_cells(fields: Mapping[str, object], *, are_cells: bool = True) -> dict[str, list[str]]:
    """From values as a person gives them: one, a list or None. With `are_cells`, text may hold several."""

    def refuse(doubt: str) -> None:
        if "YYYY" in doubt:
            raise ValueError(doubt.replace(", so it is kept as it is written", ""))

    cells: dict[str, list[str]] = {}
    for name, given in fields.items():
        column = InventoryColumn(name, field_named(name))
        values = cells.setdefault(column.field, [])
        is_read = column.name in ("date", "duration")
        try:
            for value in given if isinstance(given, list | tuple) else () if given is None else [given]:
                if isinstance(value, dict | list | bytes):
                    raise ValueError("give text, or a list of texts")
                text = str(float(value) if isinstance(value, Fraction) else value).strip()
                is_whole = not is_read and not (are_cells and value is given)
                values += (
                    [text][: bool(text)] if is_whole or text.lower() == "no" else column.values(text, refuse)
                )
            if column.name in ACCESS_FIELDS:
                stated = as_set(replace(Metadata(), **{column.name: tuple(values)}), Metadata())  # type: ignore[arg-type]
                values[:] = getattr(stated, column.name)
            if len(values) > 1 and holds_one_value(column.field):
                raise ValueError("it takes one value")
        except ValueError as error:
            raise InputError(f"{name}: {error}") from None
    return cells


def corrected(description: Description, cells: Cells) -> Description:
    """As a person's edit, which outlives a new version of any source. Raises ValueError."""
    changed = with_cells(description, cells)
    named = [parts_of(field)[0] for field in cells]
    return with_metadata(replace(changed, metadata=description.metadata), changed.metadata, named)


def set_cells(document: Document, cells: Cells, outcome: Outcome) -> Outcome:
    """Write them, and return `outcome` with what that changed. After an error the document is as it was."""
    before = document.description
    try:
        changed = corrected(before, cells)
    except ValueError as error:
        raise InputError(str(error)) from None
    apply(document, lambda _: changed, document.name)
    return _with_changes(outcome, cells, before, document.description)


def _with_changes(outcome: Outcome, cells: Cells, before: Description, after: Description) -> Outcome:
    if after == before:
        return replace(outcome, status="skipped", message="it says so already")
    versions = ({field: values_of(each, field) for field in cells} for each in (before, after))
    notices = () if set(cells) <= {*ACCESS_FIELDS} else access_notices(before, after)
    if "access" in cells and (access := access_of(after)).on(today()) != access.level:
        notices = notices or (f"access: {access.in_words(today())}; `--set embargo=` lifts that now",)
    message = changes_in_words(*versions) or f"{', '.join(cells)} confirmed"
    return replace(outcome, message=message, notices=(*outcome.notices, *notices))
