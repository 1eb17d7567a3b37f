from dataclasses import replace

from hypothesis import given, settings

from tests.mpeg7.support import assert_iso_valid
from tests.strategies import descriptions, in_id_order, plain_text
from tocai.mapping.document import Document


def comparable(description):
    """Patching keeps each value where it was, so lists may come back in another order."""
    lists = ("layers", "series", "entities", "relations", "summaries", "warnings")
    metadata = description.metadata
    return (
        replace(in_id_order(description), metadata=None, **dict.fromkeys(lists, ())),
        [set(getattr(description, name)) for name in lists],
        [set(getattr(metadata, name)) for name in metadata.__slots__],
    )


@settings(max_examples=60)
@given(before=descriptions(plain_text), after=descriptions(plain_text))
def test_a_document_that_another_tool_touched_can_be_patched_into_any_other(shared, before, after):
    data = Document.from_description(before).to_bytes().replace(b"</Mpeg7>", b"<!-- seen --></Mpeg7>")
    duration = before.duration if after.duration is None else after.duration
    after = replace(after, start=before.start, duration=duration)
    document = Document.parse(data)
    document.rewrite(after)
    assert comparable(document.description) == comparable(after)
    assert b"<!-- seen -->" in document.to_bytes()
    assert_iso_valid(shared, document.to_bytes())
