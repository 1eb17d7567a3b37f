"""What a notebook shows when a cell's value is one of ours."""

from dataclasses import replace

import pytest

import tocai
from tocai.queries.answer import Answer


@pytest.fixture(scope="module")
def film(match):
    with tocai.Archive(match.archive) as archive:
        return archive.description("match")


def test_a_description_and_its_parts_are_a_line_each(film):
    assert f"{len(film.of_kind('shot'))} shot" in repr(film)
    assert repr(film.by_id["s1"]).startswith("<Segment shot s1, 00:00:00.000-")
    assert max(len(repr(value)) for value in (film, *film.segments, *film.series)) < 160


def test_an_answer_shows_its_first_rows_as_text():
    answer = Answer(["text", "unbound"], [{"text": "<b>" * 1000}] * 10_000, truncated=True)
    for shown in (repr(answer), answer._repr_html_()):
        assert "the first 10 of 10,000 rows (cut short" in shown
        assert len(shown) < 5000
    assert "<b>" not in answer._repr_html_()


def test_a_plot_has_only_the_lanes_with_something_in_them(film):
    def lanes(*kinds, **fields):
        segments = tuple(segment for segment in film.segments if segment.kind in kinds)
        return [
            axes.get_ylabel().split()[0]
            for axes in tocai.plot(replace(film, segments=segments, **fields)).axes
        ]

    assert lanes("audio", "peak") == ["Sound", "Loudness"]
    assert lanes("shot", "event", series=()) == ["Shots", "Colours", "Events"]
    with pytest.raises(tocai.TocaiError, match="nothing to plot"):
        lanes(series=())
    assert tocai.plot(film)._repr_png_().startswith(b"\x89PNG")


def test_films_in_one_plot_share_their_scales(film):
    louder = tuple(replace(each, values=tuple(value + 20 for value in each.values)) for each in film.series)
    other = replace(film, id="other", duration=2 * film.duration, series=louder)
    lanes = tocai.plot(film, other).axes
    assert [axes.get_title() for axes in lanes if axes.get_title()] == ["match", "other"]
    assert {axes.get_xlim() for axes in lanes} == {(0, float(other.duration))}
    first, second = (axes.get_ylim() for axes in lanes if axes.get_ylabel().startswith("Loudness"))
    assert first == second
