"""A row is stored without reading its XML back, so both ways must give the same."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.strategies import any_text
from tocai.api.ingest.files import ReadRecord
from tocai.archive.index import for_id
from tocai.mapping.formats import Record
from tocai.mapping.inventory.cells import FIELDS, described_by, length_in_words, takes_a_type, values_in

_TYPES = st.sampled_from(["main", "series", "created", "issued", "broadcast", "Donor", "ISAN", "person"])
_TEXT = any_text | st.sampled_from(
    ["1998-07", "1998-07-12T20:00:00", "a; b || c", "a\x0bb", "private", "x.mp3"]
)


@st.composite
def cells(draw):
    found = {}
    for name in draw(st.lists(st.sampled_from(FIELDS[1:]), max_size=8)):
        field = f"{name}:{draw(_TYPES | any_text)}" if takes_a_type(name) and draw(st.booleans()) else name
        lengths = st.fractions(0, 10**5).map(length_in_words)
        if values := values_in(field, draw(lengths if name == "duration" else _TEXT).strip()):
            found[field] = values
    return found


@settings(max_examples=200)
@given(cells())
@example({"title": ["a\x00b"]})
def test_a_row_gives_the_rows_that_its_xml_gives(cells):
    programme = described_by(cells)
    read_back = ReadRecord.of(Record(programme, "inventory")).prepared
    assert ReadRecord.of_row(programme, "inventory", "a").prepared == for_id(read_back, "a")
