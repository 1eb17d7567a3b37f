"""The segments that an answer's rows name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from tocai.archive.store import Store
from tocai.mapping.rdf.names import split_iri
from tocai.model import Description, Segment
from tocai.model.amending.programme import EXCERPT
from tocai.model.layering import renamed, with_layers
from tocai.queries.answer import ids_in


def segments_named(store: Store, rows: Iterable[Mapping[str, Any]]) -> list[tuple[str, Segment]]:
    """For each row, once, the segment that its `description` and `segment` name, or else its first IRI."""
    descriptions: dict[str, Description] = {}
    found: dict[tuple[str, str], Segment] = {}
    for row in rows:
        iris = (split_iri(store.iri, value) for value in row.values() if isinstance(value, str))
        for id, segment_id in (ids_in(row), *filter(None, iris)):
            if id and segment_id and (id in descriptions or id in store):
                if id not in descriptions:
                    descriptions[id] = store.description(id)
                if segment := descriptions[id].by_id.get(segment_id):
                    found[id, segment_id] = segment
                    break
    return [(id, segment) for (id, _), segment in found.items()]


def excerpts(store: Store, rows: Iterable[Mapping[str, Any]]) -> list[Description]:
    """For each programme among the rows, a description that holds only the segments that they name."""
    chosen: dict[str, dict[str, Segment]] = {}
    for id, segment in segments_named(store, rows):
        chosen.setdefault(id, {})[segment.id] = segment
    return [_excerpt(store.description(id), segments) for id, segments in chosen.items()]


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
