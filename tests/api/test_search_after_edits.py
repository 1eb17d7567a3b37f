"""What people correct or add is found as what the layers found is."""

from fractions import Fraction

import pytest

import tocai
from tocai.mapping import formats
from tocai.model import Description, Layer, Note, Segment, Span


def said(id, start, words):
    span, notes = Span(Fraction(start), Fraction(start + 2)), (Note(words, language="de"), Note("Eva", "who"))
    return Segment(id, "segment", span, "caption", layer="transcript", notes=notes)


@pytest.fixture
def archive(tmp_path):
    segments = (
        Segment("s1", "shot", Span(Fraction(0), Fraction(9))),
        said("c1", 0, "Hier sind die Mäuse"),
        said("c2", 2, "am Hafen"),
    )
    news = Description("news", Fraction(9), layers=(Layer("transcript", "detected"),), segments=segments)
    (tmp_path / "news.xml").write_bytes(formats.write(news, "mpeg7").data)
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(tmp_path / "news.xml")
        yield archive


def found(archive, text, **fields):
    return [hit.segment for hit in archive.search(text, **fields).hits]


def test_a_corrected_caption_keeps_its_language_and_so_its_forms_and_neighbours(archive):
    caption = archive.edit("news").change("c1", text="Hier sind die Häuser")
    assert caption.notes == (Note("Hier sind die Häuser", language="de"), Note("Eva", "who"))
    assert found(archive, '"die Häuser am Hafen"') == found(archive, "Haus") == ["c1"]


def test_a_line_that_a_person_adds_is_written(archive):
    line = archive.edit("news").add(kind="text", start=2, end=4, text="Ada Marsh")
    assert found(archive, "written:marsh") == [line.id]
    assert found(archive, "said:hafen written:marsh") == ["c2"]
    assert found(archive, "marsh", kinds=["shot"]) == ["s1"]
