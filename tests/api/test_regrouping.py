"""Scenes follow a layer that is added to a stored programme."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import tocai
from tests.decoder.clips import HEIGHT, WIDTH, X264, encode
from tests.picture.made import texture
from tocai.extractors.layers import EXTRACTORS
from tocai.model import Box, Note, Segment, Span


class Reader:
    """Stands in for the model that reads the screen."""

    def __init__(self, settings):
        pass

    def next_time(self, time):
        return time + 60

    def see(self, frame):
        pass

    def finish(self, found):
        place = Box(WIDTH // 20, HEIGHT * 8 // 10, WIDTH // 2, HEIGHT // 10)
        return [
            Segment(
                f"x{start}", "text", Span(Fraction(start), Fraction(end)), notes=(Note(text),), region=place
            )
            for text, start, end in (("DOCK STRIKE", 0, 12), ("WHALE SEEN", 12, 24))
        ]


@pytest.fixture
def news(tmp_path, monkeypatch):
    row = replace(EXTRACTORS["screen-text"], code=f"{__name__}:Reader", extra=None)
    monkeypatch.setitem(EXTRACTORS, "screen-text", row)
    frames = np.array([texture(seed, WIDTH, HEIGHT) for seed in range(6)])
    return encode(tmp_path / "news.mp4", frames.repeat(40, 0), X264, rate=10)


def contents(description):
    scenes = [line for line in tocai.table_of_contents(description) if line.segment.kind == "scene"]
    return [(line.title, line.segment.span, [shot.segment.id for shot in line.children]) for line in scenes]


def test_a_layer_added_later_gives_the_scenes_that_it_would_have_at_first(news, tmp_path):
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(news)
        assert len(archive.description("news").of_kind("scene")) == 1
        archive.add(news, with_layers="screen-text")
        later = contents(archive.description("news"))
        archive.add(news, again=True)
        assert contents(archive.description("news")) == later
    assert [(title, shots) for title, _, shots in later] == [
        ("DOCK STRIKE", ["s1", "s2", "s3"]),
        ("WHALE SEEN", ["s4", "s5", "s6"]),
    ]
    assert later == contents(tocai.analyze(news, with_layers="screen-text"))


def test_a_scene_that_a_person_accepted_stays(news, tmp_path):
    with tocai.Archive(tmp_path / "archive") as archive:
        archive.add(news)
        archive.edit("news").change("sc1", review="accepted")
        archive.add(news, with_layers="screen-text")
        assert [len(shots) for _, _, shots in contents(archive.description("news"))] == [6]
