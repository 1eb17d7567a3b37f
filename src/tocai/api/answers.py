"""The segments that an answer's rows name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from tocai.archive.store import Store
from tocai.mapping.rdf.names import split_iri
from tocai.model import Description, Segment
from tocai.model.amending.programme import EXCERPT
from tocai.model.layering import renamed, with_layers
from tocai.queries.answer import ids_in


def segments_named(store: Store, rows: Iterable[Mapping[str, Any]]) -> list[tuple[str, Segment]]:
    """For each row, once, the segment that its `description` and `segment` name, or else its first IRI."""
    named = [_names_in(store, row) for row in rows]
    wanted: dict[str, set[str]] = {}
    for id, segment_id in chain.from_iterable(named):
        wanted.setdefault(id, set()).add(segment_id)
    found = {
        (id, segment.id): segment
        for id, segment_ids in wanted.items()
        if id in store
        for segment in store.excerpt(id, segment_ids).segments
        if segment.id in segment_ids
    }
    firsts = (next((name for name in names if name in found), None) for names in named)
    return [(name[0], found[name]) for name in dict.fromkeys(firsts) if name]


def _names_in(store: Store, row: Mapping[str, Any]) -> list[tuple[str, str]]:
    iris = (split_iri(store.iri, value) for value in row.values() if isinstance(value, str))
    return [(id, segment_id) for id, segment_id in (ids_in(row), *filter(None, iris)) if id and segment_id]


def excerpts(store: Store, rows: Iterable[Mapping[str, Any]]) -> list[Description]:
    """For each programme among the rows, a description that holds only the segments that they name."""
    chosen: dict[str, dict[str, Segment]] = {}
    for id, segment in segments_named(store, rows):
        chosen.setdefault(id, {})[segment.id] = segment
    return [_excerpt(store.excerpt(id, segments), segments) for id, segments in chosen.items()]


def _excerpt(whole: Description, segments: Mapping[str, Segment]) -> Description:
    absent: dict[str, str | None] = dict.fromkeys(whole.by_id.keys() - segments.keys())
    layers = {segment.layer for segment in segments.values()}
    return replace(
        whole,
        layers=with_layers([layer for layer in whole.layers if layer.name in layers], [EXCERPT]),
        segments=tuple(renamed(segment, absent) for segment in segments.values()),
        series=(),
        entities=(),
        relations=(),
        summaries=(),
    )
