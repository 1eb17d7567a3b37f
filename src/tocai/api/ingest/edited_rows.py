"""The rows of an inventory that name a programme of this archive. What was changed in one is a correction."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import NamedTuple

import orjson

from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.outcomes import Outcome, failed
from tocai.api.ingest.restricting import restrict, stricter_fields
from tocai.api.ingest.setting import set_cells
from tocai.archive import returned
from tocai.archive.commit import Attachments
from tocai.archive.entries import Entry
from tocai.archive.store import Store
from tocai.errors import ConflictError, InputError
from tocai.mapping.document import Document
from tocai.mapping.inventory.cells import Cells, cells_of, in_words, values_of
from tocai.mapping.inventory.exports import RowMark, is_unchanged, state_of, with_cut_end
from tocai.mapping.inventory.headings import IGNORED, MARK
from tocai.mapping.inventory.tables import InventoryTable
from tocai.mapping.inventory.workbooks import SheetRows
from tocai.model import Description
from tocai.model.access import Access, access_of, today
from tocai.schemas.public import public_view

_KEPT = b"row\n"  # begins what is kept of a row among the files that came back


class Other(NamedTuple):
    """A row that is left to be added as a record."""

    number: int
    id: str | None
    texts: list[str]


@dataclass
class _RowEdit:
    number: int
    state: str | None  # of the cells that were exported; None for a row with no mark
    base: Cells  # what the cells said before they were changed
    changed: Cells
    notices: list[str]
    earlier: Cells  # what this file changed when it last came
    exported: Cells


def find_own_ids(store: Store, table: InventoryTable) -> None:
    """A column `id` holds identifiers, unless its values are the ids that the archive gave."""
    headings = [column.heading for column in table.columns]
    if "id" not in headings or table.columns[place := headings.index("id")].field != "identifier":
        return
    values = [cells[place] for _, cells in table.rows[:200] if cells[place:] and cells[place]]
    # Media that nothing describes yet is named after its identifier, which it is now to be given.
    ours = [
        e
        for e in store.entries(ids=values)
        if e.id not in e.identifiers and (e.identifiers or not e.has_media)
    ]
    if 2 * len(ours) > len(values) or {"identifier", "other_titles"} <= set(headings):
        table.columns[place] = replace(table.columns[place], given="id")


class EditedRows:
    def __init__(self, call: Call, arrival: Arrival, table: InventoryTable) -> None:
        self._call, self._arrival, self._table = call, arrival, table
        self._id_at, self._mark_at = table.place_of("id"), table.place_of(MARK)
        self._places: dict[str, list[int]] = {}
        for place, column in enumerate(table.columns):
            if column.field not in ("id", MARK, IGNORED):
                self._places.setdefault(column.field, []).append(place)
        self._numbers: dict[str, int] = {}  # of the row that each programme has had
        self._bad: dict[int, str] = {}  # the id in each row that was refused
        self.unplaced: set[int] = set()  # the rows whose cells have slipped, and that have no id in front

    def take(self, rows: SheetRows) -> Generator[Outcome, None, list[Other]]:
        """Make the changes in these rows, in one transaction. Returns the rows that are not ours."""
        named, others = [], []
        for number, cells in rows:
            try:
                texts = self._table.texts(cells)
            except ValueError as error:
                yield self._failed(number, error)
                if self._id_at == 0:  # only the first of its cells is surely in its column
                    self._bad[number] = cells[0]
                else:
                    self.unplaced.add(number)
                continue
            id, state = self._id_and_state(texts)
            named.append((Other(number, id, texts), state))
        ids = [row.id for row, _ in named if row.id and self._call.target in (None, row.id)]
        found = self._call.store.entries(ids=ids, deleted=None, programme=True) if ids else []
        entries, edits = {entry.id: entry for entry in found}, {}
        for row, state in named:
            entry = entries.get(row.id or "")
            try:
                if entry and entry.is_purged:
                    yield self._arrival.left_purged(entry.id)
                elif entry and entry.deleted:
                    yield self._arrival.left_removed(entry.id)
                elif entry is None or (edit := self._edit(row, state, entry)) is None:
                    others.append(self._unless_copied(row))
                elif edit.changed:
                    edits[entry.id] = edit
                else:
                    yield self._arrival.skipped(entry.id, "nothing in its row was changed")
            except ValueError as error:
                yield self._failed(row.number, error)
                if entry:
                    self._bad[row.number] = entry.id
        yield from self._make(edits)
        yield from self._restrict_by_bad(rows)
        return others

    def _id_and_state(self, texts: Sequence[str]) -> tuple[str | None, str | None]:
        """A row that was copied and given another id has a mark that is not its own."""
        mark = None if self._mark_at is None else RowMark.read(texts[self._mark_at])
        id = None if self._id_at is None else texts[self._id_at]
        return mark if mark and (id is None or is_unchanged("id", id, [mark.id])) else (id or None, None)

    def _edit(self, row: Other, state: str | None, entry: Entry) -> _RowEdit | None:
        """None for a row that was exported from another programme of this id."""
        assert entry.programme
        base: Cells | None = cells_of(entry.programme)
        earlier: Cells = {}
        if state and base is not None and state != state_of(base):
            base = next((cells for cells in self._past(entry) if state_of(cells) == state), None)
            earlier = self._last_changes(entry.id, state)
        if base is None:
            return None
        if (first := self._numbers.setdefault(entry.id, row.number)) != row.number:
            raise ValueError(
                f"row {first} has the id {entry.id!r} too; clear the id to make it a new programme"
            )
        edit = _RowEdit(row.number, state, {**base, **earlier}, {}, [], earlier, base)
        edit.changed = dict(self._changed(row, edit, entry.programme))
        return edit

    def _changed(self, row: Other, edit: _RowEdit, programme: Description) -> Iterator[tuple[str, list[str]]]:
        for field, places in self._places.items():
            # An export has no column such as `date:broadcast`, so an empty one that was added clears nothing.
            is_added = edit.state is not None and ":" in field and field not in edit.base
            before = (
                edit.base[field] if field in edit.base else [] if edit.state else values_of(programme, field)
            )
            texts = [row.texts[place] for place in places]
            if is_unchanged(field, texts[0], before) and not any(texts[1:]):
                continue
            if edit.state:
                texts[0] = with_cut_end(field, texts[0], edit.exported.get(field, []))
            columns = (self._table.columns[place] for place in places)
            each = (
                self._table.values(row.number, *pair, edit.notices)
                for pair in zip(columns, texts, strict=True)
            )
            values = list(dict.fromkeys(value for some in each for value in some))
            if values != before and (values or not is_added):
                yield field, values

    def _past(self, entry: Entry) -> Iterator[Cells]:
        """The cells that an export may have shown. A visitor's has fewer, and must not clear the others."""
        store = self._call.store
        for revision in reversed(store.history(entry.id)):
            if not revision.deleted:
                description = store.description(entry.id, revision.number)
                yield cells_of(description)
                if view := public_view(description, today()):
                    yield cells_of(view)

    def _last_changes(self, id: str, state: str) -> Cells:
        """Whoever goes on editing one sheet is in no conflict with what it has changed before."""
        path = self._arrival.path
        data = (path and returned.last_from(self._call.store.database, id, path)) or b""
        last, cells = orjson.loads(data.removeprefix(_KEPT)) if data.startswith(_KEPT) else (None, {})
        return dict(cells) if last == state else {}

    def _unless_copied(self, row: Other) -> Other:
        """Under the identifier of the row that it was copied from, it would take that one's place."""
        mark = None if self._mark_at is None else RowMark.read(row.texts[self._mark_at])
        if mark and mark.id != row.id and (original := self._call.entry(mark.id)):
            given = [row.texts[place] for place in self._places.get("identifier", ())]
            if not set(given).isdisjoint(original.identifiers):
                raise ValueError(f"it has the identifier of {mark.id}; give it its own, or put the id back")
        return row

    def _make(self, edits: dict[str, _RowEdit]) -> Iterator[Outcome]:
        outcomes: dict[str, list[Outcome]] = {}
        changes = {id: partial(self._apply, id, edit, outcomes) for id, edit in edits.items()}
        if changes:
            how = self._call.signed("correct from", self._arrival)
            self._call.store.edit_many(changes, **how)
        for id in edits:
            yield from outcomes.get(id) or [self._arrival.left_removed(id)]

    def _apply(
        self, id: str, edit: _RowEdit, outcomes: dict[str, list[Outcome]], document: Document
    ) -> Attachments | None:
        """Given the description as it is once no other writer can change it."""
        name, taken, conflicts = self._arrival.name, {}, []
        for field, values in edit.changed.items():
            present = values_of(document.description, field)
            is_exported = edit.state and (":" not in field or field.startswith("staff:"))
            if not is_exported or self._call.replace or present in (values, edit.base.get(field, [])):
                taken[field] = values
            else:
                theirs, ours = in_words(field, present), in_words(field, values)
                conflicts.append(f"{field} was changed to {theirs} meanwhile, and to {ours} here")
        try:
            outcome = set_cells(document, taken, Outcome(name, "updated", id, notices=tuple(edit.notices)))
        except InputError as error:
            outcomes[id] = [replace(self._failed(edit.number, error), id=id)]
            self._bad[edit.number] = id
            return None
        outcomes[id] = [] if conflicts and outcome.status == "skipped" else [outcome]
        if conflicts:
            place, remedy = self._table.place(edit.number), "export it again, or insist with --replace"
            conflict = ConflictError(f"{name}, {place}: a conflict in {id}: {'; '.join(conflicts)}; {remedy}")
            outcomes[id].append(replace(failed(name, conflict), id=id))
        if outcome.status == "skipped" or not (edit.state and self._arrival.path):
            return None
        data = _KEPT + orjson.dumps([edit.state, {**edit.earlier, **taken}])
        return Attachments(
            returned_file=returned.Returned(sha256(data).hexdigest(), self._arrival.path, data)
        )

    def _restrict_by_bad(self, rows: SheetRows) -> list[Outcome]:
        """A row that was refused changes nothing, but its restriction holds."""
        stated: dict[str, dict[int, Access]] = {}
        for number, cells in rows:
            if (id := self._bad.pop(number, None)) and self._call.target in (None, id):
                stated.setdefault(id, {})[number] = self._table.access_in(number, cells)
        outcomes = []

        def change(id: str, document: Document) -> None:
            for number, least in stated[id].items():
                if stricter_fields(least, access_of(document.description)):
                    restrict(document, least)
                    now = f"access: now {access_of(document.description).in_words(today())}"
                    told = f"{self._table.place(number)} is bad, but its restriction holds"
                    outcomes.append(Outcome(self._arrival.name, "updated", id, message=now, notices=(told,)))

        if stated:
            how = self._call.signed("correct from", self._arrival)
            self._call.store.edit_many({id: partial(change, id) for id in stated}, **how)
        return outcomes

    def _failed(self, number: int, cause: Exception) -> Outcome:
        name = self._arrival.name
        return failed(name, InputError(f"{name}, {self._table.place(number)}: {cause}"))
