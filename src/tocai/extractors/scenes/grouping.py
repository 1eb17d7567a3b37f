"""Grouping shots into scenes, each with its type and its cluster."""

import json
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from tocai.extractors.picture.features import span_of
from tocai.extractors.picture.looks import look_name
from tocai.extractors.scenes.division import first_shots
from tocai.extractors.scenes.evidence import evidence_in
from tocai.extractors.scenes.scene_types import AudioTimeline, cluster_scenes, scene_type
from tocai.model import Analysis, Segment, Span

WEIGHTS = Path(__file__).with_name("weights.json")  # written by training/train_scenes.py


def find_scenes(known: Analysis) -> tuple[tuple[Segment, ...], tuple[Segment, ...]]:
    """The scenes, with their type and cluster, and the shots, each in its scene."""
    shots = known.description.of_kind("shot")
    if not shots:
        return (), ()
    sound = AudioTimeline(known.description.of_kind("audio"))
    evidence = evidence_in(known, sound)
    weights = json.loads(WEIGHTS.read_bytes())["pictures" if "subject" in evidence.traits else "plain"]
    groups = list(pairwise([*first_shots(evidence, weights), len(shots)]))

    spans, looks = evidence.spans, [shot.look or shot.id for shot in shots]
    extents = np.array([(spans[first, 0], spans[stop - 1, 1]) for first, stop in groups])
    patterns, sounds = [looks[first:stop] for first, stop in groups], sound.shares(extents)
    clusters = cluster_scenes(patterns, sounds, extents[:, 1] - extents[:, 0])
    scenes, placed = [], []
    for index, (first, stop) in enumerate(groups):
        label, confidence = scene_type(shots[first:stop], sounds[index])
        span = Span(span_of(shots[first]).start, span_of(shots[stop - 1]).end)
        scene = Segment(
            f"sc{index + 1}", "scene", span, label, confidence=confidence, look=look_name(clusters[index])
        )
        scenes.append(scene)
        placed += [replace(shot, parent=scene.id) for shot in shots[first:stop]]
    return tuple(scenes), tuple(placed)
