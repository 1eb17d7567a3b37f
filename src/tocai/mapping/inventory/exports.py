"""An exported inventory: its rows, and what has been changed in one that comes back.

Each row ends in a mark, which has the programme's id and a digest of its cells. By that the row finds the
revision that it showed, so a cell counts as changed only if it differs from that one.
"""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal, InvalidOperation
from hashlib import blake2b
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import NamedTuple
from urllib.parse import quote, unquote

import orjson

from tocai.mapping.adapter.omissions import DUBLIN_CORE, left_out, paths
from tocai.mapping.inventory.cells import (
    FIELDS,
    STAFF,
    Cells,
    cells_of,
    length_in_seconds,
    text_of,
    values_in,
)
from tocai.mapping.inventory.columns import date_readings, length_of
from tocai.mapping.inventory.headings import MARK
from tocai.mapping.inventory.workbooks import workbook_of
from tocai.mapping.syntax.spreadsheet import csv_lines, unguarded
from tocai.model import Description

_LONGEST_CELL = 32_767  # that a spreadsheet holds
_SEAM = 40  # characters at the end of a cut cell, by which the rest finds its place
_MOST_STAFF_COLUMNS = 200
_HELD_BYTES, _ROWS_A_PART = 8 << 20, 1000
_MARK = re.compile(r"tocai-row:([^:\s]+):([0-9a-f]{12})")
_KEEPS = DUBLIN_CORE | paths(
    "access embargo duration media.name notes.internal copies copies.carrier copies.format copies.generation "
    "copies.location copies.shelf_mark copies.media_type copies.standard copies.colour copies.extent"
)


class RowMark(NamedTuple):
    id: str
    state: str

    @classmethod
    def read(cls, text: str) -> "RowMark | None":
        match = _MARK.fullmatch(text)
        return cls(unquote(match[1]), match[2]) if match else None


def state_of(cells: Cells) -> str:
    """Sheets that are out being edited depend on it, so what goes into it must not change."""
    return blake2b(orjson.dumps(sorted(cells.items())), digest_size=6).hexdigest()


class Inventory:
    """Programmes on their way into one sheet, whose columns are known only once all have been seen."""

    def __init__(self) -> None:
        self.omitted: Counter[str] = Counter()  # of how many programmes each thing is left out
        self._rows = SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115 (`csv_parts` closes it)
        self._count, self._is_ascii = 0, True
        self._staff: Counter[str] = Counter()

    def add(self, id: str, description: Description) -> None:
        cells = cells_of(description)
        texts = {field: text_of(field, values) for field, values in cells.items()}
        texts |= {"id": id, MARK: f"tocai-row:{quote(id, safe='')}:{state_of(cells)}"}
        self._rows.write(line := orjson.dumps(texts, option=orjson.OPT_APPEND_NEWLINE))
        self._count, self._is_ascii = self._count + 1, self._is_ascii and line.isascii()
        self._staff.update(field for field in cells if field.startswith(STAFF))
        self.omitted.update(left_out(description, _KEEPS))
        metadata = description.metadata
        unshown = {
            "further copies": metadata.copies[1:],
            "the wording of restrictions": any(each.type == "access" for each in metadata.rights),
            "the ends of very long texts": any(len(text) > _LONGEST_CELL for text in texts.values()),
        }
        self.omitted.update(what for what, is_so in unshown.items() if is_so)

    def csv_parts(self) -> Iterator[bytes]:
        """The sheet, once."""
        if not self._is_ascii:
            yield codecs.BOM_UTF8  # which makes Excel read accents properly
        with self._rows:
            self._rows.seek(0)
            rows = self._table()
            while part := csv_lines(islice(rows, _ROWS_A_PART)):
                yield part.encode()

    def _table(self) -> Iterator[Sequence[str]]:
        staff = self._staff.most_common()
        if rare := staff[_MOST_STAFF_COLUMNS:]:
            self.omitted["notes of rare types"] = min(sum(count for _, count in rare), self._count)
        header = (*FIELDS[:-1], *sorted(field for field, _ in staff[:_MOST_STAFF_COLUMNS]), MARK)
        yield header
        for texts in map(orjson.loads, self._rows):
            yield [texts.get(field, "")[:_LONGEST_CELL] for field in header]


def as_workbook(data: bytes) -> bytes:
    """Our CSV as XLSX."""
    rows: Iterable[list[str]] = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    return workbook_of([unguarded(cell) for cell in row] for row in rows)


def is_unchanged(field: str, text: str, exported: Sequence[str]) -> bool:
    """Whether a cell is what was exported, or what a spreadsheet makes of that by opening and saving it."""
    before = text_of(field, exported)[:_LONGEST_CELL].strip()
    if text in (before, unguarded(before)) or values_in(field, text) == list(exported):
        return True
    if not (text and before):
        return False
    if field == "duration":
        shown = re.search(r"[.,](\d{1,3})$", text)  # a format may show fewer decimals
        seconds, step = length_of(text), 10 ** -len(shown[1]) if shown else 1
        return seconds is not None and abs(seconds - length_in_seconds(before)) < step
    if before.lower() in ("true", "false"):
        return text.lower() == before.lower()
    return _is_same_number(text, before) or _is_same_date(text, before) or _is_same_time(text, before)


def with_cut_end(field: str, text: str, exported: Sequence[str]) -> str:
    """An edited cell, with what the export had no room for. Raises ValueError if its place is lost."""
    whole = text_of(field, exported)
    if len(whole) <= _LONGEST_CELL:
        return text
    shown = whole[:_LONGEST_CELL].rstrip()
    if text.endswith(shown[-_SEAM:]):
        return text + whole[len(shown) :]
    if not _LONGEST_CELL // 2 < len(text) <= _LONGEST_CELL:
        return text  # it has been written anew
    raise ValueError(
        f"its {field} was too long to export whole; leave the cell's end as it is, or use `tocai edit`"
    )


def _is_same_number(text: str, before: str) -> bool:
    """Such as 42 for 0042, or 1.23E+15 for a barcode. Zeros that were added are a person's doing."""
    with suppress(InvalidOperation, OverflowError):
        now, then = Decimal(text.replace(",", ".")), Decimal(before)
        if "E" in text:
            return abs(now - then) <= Decimal(1).scaleb(int(now.as_tuple().exponent))
        return now == then and (len(text) < len(before) or "," in text)
    return False


def _is_same_date(text: str, before: str) -> bool:
    """A spreadsheet reads a month, such as 1998-07, as its first day, and may name the month."""
    if not re.fullmatch(r"\d{4}-\d\d(-\d\d(T[\d:]+)?)?", before):
        return False
    with suppress(ValueError):
        day = date.fromisoformat(f"{before}-01"[:10])
        named = (f"{day:%b-%y}",) if len(before) == 7 else (f"{day:%d-%b-%y}", f"{day.day}-{day:%b-%y}")
        is_respelt = len(before) > 7 or not text.startswith(before)
        readings = (*date_readings(text, True), *date_readings(text, False))
        return text in named or (
            is_respelt and (before in readings or f"{before}-01" in readings or f"{before}:00" in readings)
        )
    return False


def _is_same_time(text: str, before: str) -> bool:
    """Such as 06:30:00 PM for 18:30."""
    is_time = re.fullmatch(r"\d\d?:\d\d(:\d\d)?", before) and ":" in text
    return bool(is_time) and length_of(text, "hh:mm") == length_of(before, "hh:mm")
