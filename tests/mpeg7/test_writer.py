from hypothesis import given, settings

from tests.mpeg7.support import assert_iso_valid
from tests.strategies import descriptions, in_id_order
from tocai.mapping.document import Document


@settings(max_examples=100)
@given(description=descriptions())
def test_whatever_is_written_is_valid_and_reads_back(shared, description):
    data = Document.from_description(description).to_bytes()
    assert_iso_valid(shared, data)
    document = Document.parse(data)
    assert in_id_order(document.description) == in_id_order(description)
    assert document.notices == ()
    assert document.is_as_written
    document.query_view()
