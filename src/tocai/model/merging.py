"""Joining another source, or a new analysis, to a description."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, fields, replace
from fractions import Fraction
from hashlib import blake2b
from typing import Any

from tocai.model.description import Description
from tocai.model.layering import (
    EDITS,
    Names,
    ids_of,
    renamed,
    renamed_relations,
    replace_layers,
    with_layers,
    with_span,
)
from tocai.model.metadata import Metadata
from tocai.model.segment import Layer, Segment
from tocai.model.tape_times import from_first_frame
from tocai.model.time import Span, clock

_METADATA_FIELDS = tuple(field.name for field in fields(Metadata))
_SEMANTIC_FIELDS = ("entities", "relations", "summaries")
# A layer lists digests of the statements without a time that it brought, so that the next version of its
# source can take back its own and no others.
_BROUGHT = "statements"
_REVISED_TOGETHER = {
    "media": ("media", "duration", "start", "loudness", "series", "warnings"),
    "segments": ("segments", *_SEMANTIC_FIELDS),
}
_ROUNDING_S = Fraction(1, 10)  # files that round their times may end this much after the media
_OTHER_COPY_S = 2


def with_analysis(description: Description, analysis: Description) -> Description:
    """Replace the layers that `analysis` has, and take its account of the media.

    Raises ValueError if what was written without the media cannot be about it.
    """
    if description.media.sha256 is None:
        description = from_first_frame(description, analysis)
        _check_begins_within(description, analysis)
    result, _ = replace_layers(description, analysis.layers, analysis.segments)
    metadata = description.metadata
    if description.media.sha256 is None:
        # Only at first: afterwards a tag that is missing is one that a person removed.
        joined = {
            n: _unique([*getattr(metadata, n), *getattr(analysis.metadata, n)]) for n in _METADATA_FIELDS
        }
        metadata = Metadata(**joined)
    return replace(
        result,
        metadata=metadata,
        media=analysis.media,
        duration=analysis.duration,
        loudness=description.loudness if analysis.loudness is None else analysis.loudness,
        series=tuple({series.name: series for series in (*description.series, *analysis.series)}.values()),
        warnings=analysis.warnings,
    )


def with_source(description: Description, incoming: Description, source: str) -> Description:
    """Add `incoming` as the layer named after `source`, in place of an earlier version of it.

    Raises ValueError for a time outside the media.
    """
    name = _layer_name(description, source)
    brought = _brought(description, name)
    if description.media.sha256 is None and _digest("duration", str(description.duration)) in brought:
        description = replace(description, duration=None)  # only this source said so, and may say otherwise
    incoming = from_first_frame(incoming, description)
    segments = [
        replace(within_media(segment, description), layer=name, review=None) for segment in incoming.standing
    ]
    detected = bool(segments) and all(incoming.origin(segment) == "detected" for segment in incoming.standing)
    layer = Layer(name, "detected" if detected else "logged", source)
    left_out: dict[str, str | None] = dict.fromkeys(incoming.by_id.keys() - {s.id for s in segments})
    segments = [renamed(segment, left_out) for segment in segments]
    theirs: dict[str, Any] = {
        n: tuple(item for item in getattr(description, n) if _digest(n, item) not in brought)
        for n in _SEMANTIC_FIELDS
    }
    result, ids = replace_layers(replace(description, **theirs), [layer], segments)

    names = Names(ids_of(result))
    ids |= {item.id: names.claim(item.id) for item in incoming.entities}
    ours: dict[str, Any] = {
        "entities": [replace(entity, id=ids[entity.id]) for entity in incoming.entities],
        "relations": renamed_relations(incoming.relations, {**dict.fromkeys(incoming.by_id), **ids}),
        "summaries": [replace(summary, id=names.claim(summary.id)) for summary in incoming.summaries],
    }
    semantics: dict[str, Any] = {n: _unique([*getattr(result, n), *ours[n]]) for n in _SEMANTIC_FIELDS}
    digests = _digests(incoming.metadata) | {_digest(n, item) for n in ours for item in ours[n]}
    if description.duration is None and incoming.duration is not None:
        digests.add(_digest("duration", str(incoming.duration)))
    # What was there before this source came is not its to take back.
    digests -= _digests(description.metadata) - brought - _brought_by_others(description, name)
    return replace(
        result,
        layers=tuple(_listing(one, digests) if one.name == name else one for one in result.layers),
        metadata=_merged_metadata(description, incoming.metadata, name),
        media=description.media if description.media.name or description.media.sha256 else incoming.media,
        duration=incoming.duration if description.duration is None else description.duration,
        **semantics,
    )


def as_layer_of(description: Description, source: str) -> Description:
    """Give the segments that have no layer to `source`, so that its next version takes their place."""
    if all(segment.layer for segment in description.segments):
        return description
    name = _layer_name(description, source)
    return replace(
        description,
        layers=with_layers(description.layers, [Layer(name, "logged", source)]),
        segments=tuple(replace(segment, layer=segment.layer or name) for segment in description.segments),
    )


def with_metadata(description: Description, metadata: Metadata) -> Description:
    """A person's metadata. What they wrote stays first when a source is merged later."""
    written = _digests(metadata)
    own = (_brought(description, EDITS.name) & written) | (written - _digests(description.metadata))
    layers = {layer.name: layer for layer in description.layers}
    layers[EDITS.name] = _listing(layers.get(EDITS.name, EDITS), own)
    return replace(description, metadata=metadata, layers=tuple(layers.values()))


def with_revision(ours: Description, base: Description, theirs: Description) -> tuple[Description, list[str]]:
    """Take what changed from `base` to `theirs` wherever we changed nothing, and name what clashes."""
    clashes = []

    def taken(parts: Mapping[str, Sequence[str]], *versions: object) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for part, names in parts.items():
            our, old, their = ({name: getattr(version, name) for name in names} for version in versions)
            if our == old:
                changes |= their
            elif their not in (old, our):
                clashes.append(part)
        return changes

    metadata = taken(
        {name: [name] for name in _METADATA_FIELDS}, ours.metadata, base.metadata, theirs.metadata
    )
    rest = taken(_REVISED_TOGETHER, ours, base, theirs)
    layers = with_layers(ours.layers, theirs.layers) if "segments" in rest else ours.layers
    return replace(ours, metadata=replace(ours.metadata, **metadata), layers=layers, **rest), clashes


def within_media(segment: Segment, description: Description) -> Segment:
    """The segment, or ValueError if it lies outside the media."""
    span, duration = segment.span, description.duration
    if span is None or segment.timeline:
        return segment
    if span.start < 0 or (duration is not None and span.end > duration + _ROUNDING_S):
        media = (
            f"runs from {clock(0)} to {clock(duration)}" if duration is not None else f"starts at {clock(0)}"
        )
        raise ValueError(
            f"the {segment.label or segment.kind} '{segment.id}' at {clock(span.start)} to {clock(span.end)} "
            f"lies outside the media, which {media}"
        )
    if duration is not None and span.end > duration:
        return with_span(segment, Span(min(span.start, duration), duration))
    return segment


def _check_begins_within(description: Description, analysis: Description) -> None:
    """Ends are not checked, since another copy of the programme may be a little longer."""
    for segment in description.standing:
        if segment.span and analysis.duration and segment.span.start > analysis.duration + _OTHER_COPY_S:
            within_media(segment, analysis)


def _merged_metadata(description: Description, incoming: Metadata, name: str) -> Metadata:
    """Three-way: the source changes its own statements, and brings back none that a person removed."""
    before = _brought(description, name)
    by_people = _brought(description, EDITS.name)
    withdrawn = before - _digests(incoming) - _brought_by_others(description, name)
    merged: dict[str, Any] = {}
    for field in _METADATA_FIELDS:
        present = [
            item for item in getattr(description.metadata, field) if _digest(field, item) not in withdrawn
        ]
        first = [item for item in present if _digest(field, item) in by_people]
        theirs = [
            item for item in getattr(incoming, field) if item in present or _digest(field, item) not in before
        ]
        is_news = any(item not in present for item in theirs)
        merged[field] = _unique([*first, *theirs, *present] if is_news else present)
    return Metadata(**merged)


def _layer_name(description: Description, source: str) -> str:
    """A source never takes the place of a layer that another author made."""
    others = {layer.name for layer in description.layers if layer.author != source}
    return Names({*others, EDITS.name}).claim(source)


def _brought(description: Description, name: str) -> set[str]:
    settings = next((layer.settings for layer in description.layers if layer.name == name), ())
    return set(dict(settings).get(_BROUGHT, "").split())


def _brought_by_others(description: Description, name: str) -> set[str]:
    others = [layer.name for layer in description.layers if layer.name != name]
    return {digest for other in others for digest in _brought(description, other)}


def _listing(layer: Layer, digests: set[str]) -> Layer:
    return replace(layer, settings=((_BROUGHT, " ".join(sorted(digests))),) if digests else ())


def _digests(metadata: Metadata) -> set[str]:
    return {_digest(field, item) for field in _METADATA_FIELDS for item in getattr(metadata, field)}


def _digest(field: str, item: Any) -> str:
    """Stored in documents. Empty values are passed over, so a new field of the model changes no digest."""
    values: Sequence[object] = [item] if isinstance(item, str) else astuple(item)
    words = [field, *(value for value in values if value and isinstance(value, str))]
    return blake2b("\0".join(words).encode(errors="replace"), digest_size=5).hexdigest()


def _unique(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(items))
