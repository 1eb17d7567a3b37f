"""A sheet says the same in every kind of workbook, and at any size."""

import io
import random
import zipfile

import pytest
import xlwt
from openpyxl import Workbook

from tocai.mapping import formats

SHOWN = {"0000": "0042", '"EX-"000': "EX-042", "00-000": "00-042", '000"/A"': "042/A", "0.00": "42"}


def as_xlsx(rows):
    book = Workbook()
    for row, column, value, format in rows:
        book.active.cell(row + 1, column + 1, value).number_format = format
    book.save(data := io.BytesIO())
    return data.getvalue()


def as_xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Tapes")
    for row, column, value, format in rows:
        sheet.write(row, column, value, xlwt.easyxf(num_format_str=format))
    book.save(data := io.BytesIO())
    return data.getvalue()


def cells(*rows):
    return [(r, c, value, "General") for r, row in enumerate(rows) for c, value in enumerate(row)]


@pytest.mark.parametrize("saved", [as_xlsx, as_xls])
def test_a_number_is_read_as_its_format_shows_it(saved):
    numbers = [(row, 2, 42, format) for row, format in enumerate(SHOWN, 1)]
    titles = [(row, 1, format, "General") for row, format in enumerate(SHOWN, 1)]
    data = saved([(0, 1, "Title", "General"), (0, 2, "Item No", "General"), *titles, *numbers])
    read = (record.description for record in formats.read(data, name="tapes").records)
    assert {each.title: each.metadata.identifiers[0].value for each in read} == SHOWN


def test_a_log_with_a_large_picture_in_it_is_still_a_log():
    data = io.BytesIO(as_xlsx(cells(["Time", "Event"], *([second, "goal"] for second in range(150)))))
    with zipfile.ZipFile(data, "a") as parts:
        parts.writestr("xl/media/crest.png", random.Random(0).randbytes(2 << 20))
    [record] = formats.read(data.getvalue(), name="log.xlsx").records
    assert [each.span.start for each in record.description.segments] == list(range(150))
