"""Joining another source, or a new analysis, to a description."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from tocai.model.access import ACCESS_FIELDS, overruling
from tocai.model.description import Description
from tocai.model.layering import (
    EDITS,
    FORMER,
    FreeIds,
    ids_of,
    renamed,
    renamed_relations,
    replace_layers,
    with_layers,
    with_span,
)
from tocai.model.match_clock import kickoffs_of, with_logs_moved
from tocai.model.media import Media
from tocai.model.metadata import Metadata
from tocai.model.restrictions import restrictions_in
from tocai.model.segment import Layer, Origin, Segment
from tocai.model.statements import METADATA_FIELDS, Claims, digest, digests, joined, respelt, restated
from tocai.model.tape_times import from_first_frame
from tocai.model.time import Span, clock

SEMANTIC_FIELDS = ("entities", "relations", "summaries")
_REVISED_TOGETHER = {
    "media": ("media", "duration", "start", "loudness", "series", "warnings"),
    "segments": ("segments", *SEMANTIC_FIELDS),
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
        metadata = joined(metadata, analysis.metadata)
    return replace(
        with_logs_moved(result, kickoffs_of(description)),
        metadata=metadata,
        media=analysis.media,
        duration=analysis.duration,
        loudness=description.loudness if analysis.loudness is None else analysis.loudness,
        series=tuple({series.name: series for series in (*description.series, *analysis.series)}.values()),
        warnings=analysis.warnings,
    )


def with_source(
    description: Description, incoming: Description, source: str, name: str | None = None
) -> Description:
    """Add `incoming` as the layer `name` by the author `source`, in place of an earlier version of it.

    Raises ValueError for a time outside the media.
    """
    name = name or source
    own = Claims.of(layer for layer in description.layers if layer.name == name)
    others = Claims.of(layer for layer in description.layers if layer.name != name)
    description = _without_its_own(description, own.made - others.made)
    incoming = from_first_frame(incoming, description)
    incoming = replace(
        incoming, metadata=respelt(incoming.metadata, description.metadata, own=own, others=others)
    )
    segments = [
        replace(within_media(segment, description), layer=name, review=None) for segment in incoming.standing
    ]
    detected = bool(segments) and all(incoming.origin(segment) == "detected" for segment in incoming.standing)
    layer = Layer(name, "detected" if detected else "logged", source)
    left_out: dict[str, str | None] = dict.fromkeys(incoming.by_id.keys() - {s.id for s in segments})
    segments = [renamed(segment, left_out) for segment in segments]
    result, ids = replace_layers(description, [layer], segments)

    names = FreeIds(ids_of(result))
    ids |= {item.id: names.claim(item.id) for item in incoming.entities}
    has_media = description.media.name or description.media.sha256
    brought = Description(
        duration=incoming.duration if description.duration is None else None,
        metadata=incoming.metadata,
        media=Media() if has_media else incoming.media,
        entities=tuple(replace(entity, id=ids[entity.id]) for entity in incoming.entities),
        relations=renamed_relations(incoming.relations, {**dict.fromkeys(incoming.by_id), **ids}),
        summaries=tuple(replace(summary, id=names.claim(summary.id)) for summary in incoming.summaries),
    )
    metadata, found = restated(
        description.metadata, incoming.metadata, own=own, others=others, by_people=by_people(description)
    )
    layer = Claims(_claims(brought), found).on(layer)
    semantics: dict[str, Any] = {
        n: _unique(getattr(result, n) + getattr(brought, n)) for n in SEMANTIC_FIELDS
    }
    result = replace(
        result,
        layers=with_layers(result.layers, [layer]),
        metadata=metadata,
        media=description.media if has_media else incoming.media,
        duration=incoming.duration if description.duration is None else description.duration,
        **semantics,
    )
    return overruling(result)


def without_source(description: Description, name: str) -> Description:
    """Take back all that a layer's source said. What people judged in it stays."""
    layer = next((layer for layer in description.layers if layer.name == name), None)
    if layer is None:
        return description
    result = with_source(description, Description(), layer.author or name, name)
    if any(segment.layer == name for segment in result.segments):
        return result
    return replace(result, layers=tuple(layer for layer in result.layers if layer.name != name))


def with_first_source(
    description: Description, first: Description, source: str, name: str, origin: Origin
) -> Description:
    """Make a layer of what the file `first` said when the description was made of it.

    What people have done to its segments since then becomes verdicts, as in any other layer.
    """
    segments = dict(description.by_id)
    for old in (segment for segment in first.segments if segment.layer is None):
        now, rejected = segments.get(old.id), replace(old, layer=name, review="rejected")
        if now is None or now.layer is not None:
            id_ = old.id if now is None else old.id + FORMER
            segments[id_] = replace(rejected, id=id_, parent=None, evidence=())
        elif (now.kind, now.label, now.span, now.notes) == (old.kind, old.label, old.span, old.notes):
            segments[old.id] = replace(now, layer=name)
        else:
            segments[old.id] = replace(now, layer=name, review=now.review or "corrected")
            segments[old.id + FORMER] = replace(rejected, id=old.id + FORMER, parent=None, evidence=())
    layer = Claims(_claims(first)).on(Layer(name, origin, source))
    return replace(
        description, layers=with_layers(description.layers, [layer]), segments=tuple(segments.values())
    )


def with_metadata(description: Description, metadata: Metadata, named: Collection[str] = ()) -> Description:
    """A person's metadata. What they wrote stays first when a source is merged later.

    An access or embargo that they changed, or `named` though it stays as it was, overrules the records'.
    """
    before = description.metadata
    decided = [n for n in ACCESS_FIELDS if n in named or getattr(metadata, n) != getattr(before, n)]
    if metadata == before and not decided:
        return description
    written = digests(metadata)
    own = (by_people(description) & written) | (written - digests(before))
    own |= {digest(name, value) for name in decided for value in getattr(metadata, name)}
    edits = next((layer for layer in description.layers if layer.name == EDITS.name), EDITS)
    layers = with_layers(description.layers, [Claims(own).on(edits)])
    return overruling(replace(description, metadata=metadata, layers=layers), decided)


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
        {name: [name] for name in METADATA_FIELDS}, ours.metadata, base.metadata, theirs.metadata
    )
    metadata |= _with_new_restrictions(replace(ours.metadata, **metadata), base.metadata, theirs.metadata)
    rest = taken(_REVISED_TOGETHER, ours, base, theirs)
    layers = with_layers(ours.layers, theirs.layers) if "segments" in rest else ours.layers
    return replace(ours, metadata=replace(ours.metadata, **metadata), layers=layers, **rest), clashes


def _with_new_restrictions(merged: Metadata, base: Metadata, theirs: Metadata) -> dict[str, Any]:
    """Our value stands in a clash, but beside it comes any that may newly keep the programme back."""
    restricting = {each.digest for each in restrictions_in(theirs)}
    lists = {}
    for name in METADATA_FIELDS:
        new = (item for item in getattr(theirs, name) if item not in getattr(base, name))
        if added := [item for item in new if name in ACCESS_FIELDS or digest(name, item) in restricting]:
            lists[name] = _unique((*getattr(merged, name), *added))
    return lists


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


def by_people(description: Description) -> frozenset[str]:
    return Claims.of(layer for layer in description.layers if layer.name == EDITS.name).made


def _claims(said: Description) -> frozenset[str]:
    """Digests of all that it says without a time."""
    semantics = {digest(field, item) for field in SEMANTIC_FIELDS for item in getattr(said, field)}
    whole = {"duration": said.duration, "media": said.media.name}
    of_whole = {digest(field, str(value)) for field, value in whole.items() if value is not None}
    return digests(said.metadata) | semantics | of_whole


def _without_its_own(description: Description, claims: frozenset[str]) -> Description:
    """Less what only one source said beyond its metadata and segments, since it may now say otherwise."""
    rest: dict[str, Any] = {
        field: tuple(item for item in getattr(description, field) if digest(field, item) not in claims)
        for field in SEMANTIC_FIELDS
    }
    if description.media.sha256 is None:
        if digest("duration", str(description.duration)) in claims:
            rest["duration"] = None
        if digest("media", str(description.media.name)) in claims:
            rest["media"] = Media()
    return replace(description, **rest)


def _unique(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(items))
