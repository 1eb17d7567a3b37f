"""Matches made to order, without any decoding."""

from fractions import Fraction
from itertools import pairwise

import numpy as np

from tests.picture.made import features, texture, tiled
from tocai.extractors.soccer.events import find_events
from tocai.extractors.soccer.footage import footage_of
from tocai.extractors.soccer.hearing import Hearing
from tocai.extractors.soccer.match import Match
from tocai.model import Box, Note, Segment, Span

STILL, PAN = (0, 0, 0), (0.25, 0, 0)
GREEN, OLIVE, EMERALD = (70, 140, 55), (110, 125, 50), (40, 150, 80)
CLOSE_UP = (texture(1, 32, 18, 6) // (1, 3, 1)).astype(np.uint8)
BUG = Box(40, 20, 220, 20)


def pitch(slope, grass=GREEN):
    rows, columns = np.indices((18, 32))
    return np.where((rows > 3 + slope * columns)[..., None], grass, (60, 50, 80)).astype(np.uint8)


def play(seconds, grass=GREEN):
    return [(seconds, pitch(0, grass), STILL)]


def attack(lead_s, grass=GREEN):
    """It reaches the goal after `lead_s` + 3 s, and lasts 2 s more."""
    return [*play(lead_s, grass), (3, pitch(0.2, grass), PAN), (2, pitch(0.2, grass), STILL)]


def close_up(seconds):
    return [(seconds, CLOSE_UP, STILL)]


def span(start, end):
    return Span(Fraction(start), Fraction(end))


def line(text, start, end, box=BUG, label=None):
    return Segment(f"x{text}{start}", "text", span(start, end), label, notes=(Note(text),), region=box)


def scores(*shown, teams="ARS {} CHE", box=BUG):
    """From times with scores between them, or None while the graphic is hidden."""
    times = pairwise(shown[::2])
    return [line(teams.format(s), *at, box) for s, at in zip(shown[1::2], times, strict=True) if s]


def clock(text, start, end):
    return line(text, start, end, Box(270, 20, 50, 20), "clock")


def match_of(shots, roars=(), wipes=(), pairs=None, **layers):
    """Each shot is a list of stretches, and each roar a time, its LU and its seconds."""
    segments = tiled("shot", [sum(stretch[0] for stretch in shot) for shot in shots])
    end = segments[-1].span.end
    loudness = np.full(int(10 * end), -25.0)
    for time, rise, seconds in roars:
        loudness[10 * time : 10 * (time + seconds)] += rise
    layers = {name.replace("_", "-"): found for name, found in layers.items()}
    transitions = [
        Segment(f"t{time}", "transition", span(time - 0.25, time + 0.25), "wipe") for time in wipes
    ]
    picture = features([stretch for shot in shots for stretch in shot])
    hearing = Hearing(loudness, np.zeros((int(50 * end), 24), np.float16))
    layers |= {"shots": segments, "transitions": transitions}
    return Match(footage_of(segments, picture, transitions), layers, pairs, hearing), end


def found(*args, **more):
    return find_events(*match_of(*args, **more))


def goals(*args, **more):
    return [moment(event) for event in found(*args, **more) if event.label == "goal"]


def moment(event):
    return float(event.span.start + event.span.end) / 2
