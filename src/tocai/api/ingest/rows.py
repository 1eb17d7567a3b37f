"""An inventory's rows as catalogue records, each carrying on from its own earlier version."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256

import orjson

from tocai.api.files import slug, stem_of
from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.many import Member, names_for
from tocai.archive import known, sources
from tocai.archive.commit import is_id
from tocai.archive.known import KeptRow
from tocai.archive.rows import file_stem
from tocai.archive.sources import AddedSource, RecordIdentity
from tocai.archive.words import fact_key
from tocai.mapping.catalogues.common import OWN
from tocai.mapping.catalogues.copies import FILE_NAME
from tocai.mapping.inventory.cells import STAFF, Cells, changes_in_words, described_by, parts_of
from tocai.mapping.inventory.headings import BARCODE
from tocai.mapping.inventory.tables import Identifiers, Stated, cells_from, identifiers_in
from tocai.mapping.inventory.tabs import ROW_NUMBER
from tocai.model import Description
from tocai.model.access import ACCESS_FIELDS

FORMAT = "inventory"


@dataclass(frozen=True, slots=True)
class SheetRow:
    place: str
    id: str | None  # if the sheet gives it one
    stated: list[Stated]
    cells: Cells
    notices: list[str]
    unknown: Collection[str] = ()  # the keys of its table's headings whose meaning nobody has given


def members_of(
    call: Call, arrival: Arrival, rows: Sequence[SheetRow], in_table: Collection[Identifiers]
) -> Iterator[Member]:
    """`in_table` has the identifiers of each of the table's rows, of which these are some."""
    sheet = arrival.label
    programmes = [described_by(row.cells) for row in rows]
    identities = [_identity(row, programme, sheet) for row, programme in zip(rows, programmes, strict=True)]
    keys = [identity.key for identity in identities]
    kept, repeats = known.kept_rows(call.store.database, keys), Counter(keys)
    unknown = {
        key: [fact_key(value) for value in one.values]
        for key, one in zip(keys, identities, strict=True)
        if key not in kept
    }
    named = known.kept_rows_named(call.store.database, {name for some in unknown.values() for name in some})
    for row, programme, identity, key in zip(rows, programmes, identities, keys, strict=True):
        namesakes = dict.fromkeys(one for name in unknown.get(key, ()) for one in named.get(name, ()))
        found = (
            kept.get(key)
            or [one for one in namesakes if _lacks_only_columns(row, one)]
            or [one for one in namesakes if _is_relabelled(row, one, sheet, in_table)]
        )
        earlier = [one for one in found if repeats[key] == 1 and _is_version(row, one, sheet)]
        stated, cells, changes = row.stated, row.cells, None
        if identity.identifiers and len(earlier) == 1:
            before = _stated_in(earlier[0].cells)
            if forgotten := _once_restricting(before).intersection(row.unknown):
                stated = [each for each in stated if each.heading not in forgotten]
                row.notices.append(
                    f"column {min(forgotten)!r} is not read, since it was of access; give --column again"
                )
            stated = _carried_on(before, stated, is_same_sheet=earlier[0].sheet == sheet)
            programme = described_by(cells := cells_from(stated))
            identity = replace(earlier[0].identity, title=programme.title)
            key, changes = identity.key, changes_in_words(cells_from(before), cells)
        digest = sha256(orjson.dumps([key, sorted(cells.items())])).hexdigest()
        record = orjson.dumps([tuple(each) for each in stated if each.values])
        record = bytes(memoryview(record))  # without the room that was left for more
        source = AddedSource(
            sheet, FORMAT, digest, path=arrival.path, identity=identity, records=((sources.ROW, record),)
        )
        id = row.id if row.id and is_id(row.id) else slug(_name(programme) or stem_of(sheet))
        content = partial(_described, record)
        yield Member(source, id, names_for(programme), content, row.place, tuple(row.notices), changes)


def _identity(row: SheetRow, programme: Description, sheet: str) -> RecordIdentity:
    """Without an identifier, a row is known by its media's name. Every sheet may have its own row 1."""
    given = {
        (one.value, one.source or (sheet if ROW_NUMBER.fullmatch(one.value) else ""))
        for one in programme.metadata.identifiers
    }
    if not given and (row.id or programme.media.name):
        given = {(row.id, OWN) if row.id else (str(programme.media.name), FILE_NAME)}
    return RecordIdentity(frozenset(given), programme.title)


def _name(programme: Description) -> str | None:
    """What a new description is called after."""
    first = next((identifier.value for identifier in programme.metadata.own_identifiers), None)
    return first or (programme.media.name and file_stem(programme.media.name)) or programme.title


def _lacks_only_columns(row: SheetRow, earlier: KeptRow) -> bool:
    """Whether it would have all the identifiers of that row, if its sheet had the columns for them."""
    before = _stated_in(earlier.cells)
    old, new = (described_by(cells_from(stated)) for stated in (before, _carried_on(before, row.stated)))
    return bool(old.metadata.identifiers) and set(old.metadata.identifiers) == set(new.metadata.identifiers)


def _is_relabelled(row: SheetRow, earlier: KeptRow, sheet: str, in_table: Collection[Identifiers]) -> bool:
    """Whether it is that row with a barcode or a further identifier changed. Their first one decides."""
    before = _stated_in(earlier.cells)
    headings = {each.heading for each in row.stated}
    if identifiers_in(each for each in before if each.heading in headings) in in_table:
        return False  # another row of the table is that one
    old = {each.heading: each.values for each in before if each.is_identifier}
    both = [each for each in row.stated if each.is_identifier and each.values and each.heading in old]
    both.sort(key=lambda each: each.field == BARCODE)
    differing = [each for each in both if each.values != old[each.heading]]
    if not both or both[0] in differing:
        return False
    is_confirmed = earlier.sheet == sheet or cells_from(before).get("title") == row.cells.get("title")
    return is_confirmed or all(each.field == BARCODE for each in differing)


def _is_version(row: SheetRow, earlier: KeptRow, sheet: str) -> bool:
    """A small number in another sheet is no proof: the rows must also agree in something, or not disagree."""
    shared = identifiers_in(row.stated) & earlier.identity.values or earlier.identity.values
    if earlier.sheet == sheet or not all(map(ROW_NUMBER.fullmatch, shared)):
        return True
    before = cells_from(_stated_in(earlier.cells))
    telling = [
        f for f in before.keys() & row.cells.keys() if parts_of(f)[0] in ("title", "file", "description")
    ]
    return not telling or any(before[field] == row.cells[field] for field in telling)


def _carried_on(before: Sequence[Stated], now: list[Stated], *, is_same_sheet: bool = False) -> list[Stated]:
    """A sheet says nothing of the columns that it lacks, so what the row last had in those stays."""

    def named(field: str) -> str:
        return field if field.startswith(STAFF) else parts_of(field)[0]

    headings, names = {each.heading for each in now}, {named(each.field) for each in now}
    untouched = [each for each in before if each.heading not in headings]
    # A column that is only renamed takes over from the old one; one that joins its fellows does not.
    renamed = names - {named(each.field) for each in before if each.heading in headings}
    # Neither an empty cell nor another sheet lifts a restriction that stands under another heading.
    renamed -= set(ACCESS_FIELDS) - {named(each.field) for each in now if each.values and is_same_sheet}
    return now + [each for each in untouched if named(each.field) not in renamed]


def _once_restricting(before: Sequence[Stated]) -> set[str]:
    """The headings that were read as access or embargo, and not just as notes with such words in them."""
    of_notes = {each.heading for each in before if each.field.startswith(STAFF)}
    return {each.heading for each in before if each.field in ACCESS_FIELDS} - of_notes


def _stated_in(record: bytes) -> list[Stated]:
    return list(map(Stated._make, orjson.loads(record)))


def _described(record: bytes) -> Description:
    return described_by(cells_from(orjson.loads(record)))
