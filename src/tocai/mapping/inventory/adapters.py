"""The format `inventory`, for one programme or for a file that is only converted."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tocai.mapping.adapter.source import Found, FoundOrError, Job, Source, Written
from tocai.mapping.inventory.cells import described_by
from tocai.mapping.inventory.exports import Inventory
from tocai.mapping.inventory.sheets import read_tables
from tocai.mapping.inventory.tables import Stated, cells_from
from tocai.mapping.inventory.tabs import join_tabs


def write(job: Job) -> Written:
    inventory = Inventory()
    inventory.add(job.id, job.description)
    return Written(b"".join(inventory.csv_parts()), tuple(inventory.omitted))


def read(source: Source) -> Iterator[FoundOrError]:
    tables = read_tables(source)
    join_tabs(tables)
    for table in tables:
        notices, own = table.reading(), table.place_of("id")
        for number, row in table.rows:
            try:
                texts = table.texts(row)
                id = None if own is None else texts[own] or None
                cells = named_cells(table.stated(number, texts, notices), id)
            except ValueError as error:
                yield source.error(table.place(number), error)
            else:
                yield Found(replace(described_by(cells), id=id), tuple(notices))
                notices = []


def named_cells(stated: Iterable[Stated], id: str | None) -> dict[str, list[str]]:
    """Raises ValueError unless something in them says which programme it is."""
    cells = cells_from(stated)
    if not id and not any(
        field.startswith(("identifier", "title", "series", "other_titles", "file")) for field in cells
    ):
        raise ValueError("it has no identifier, title or file name; give it one, or delete the row")
    return cells
