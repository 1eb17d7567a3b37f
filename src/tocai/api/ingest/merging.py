"""Merging a file, a record or an analysis into a description that is there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import orjson

from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.kickoffs import digest_of_match_log, with_log_reread
from tocai.api.ingest.matching import sort_of
from tocai.api.ingest.outcomes import Outcome, Status
from tocai.api.ingest.regrouping import with_scenes_regrouped
from tocai.api.ingest.versions import is_astray, possibly_replaced_by, repeats, replaced_by, twin_among
from tocai.api.shot_pictures import with_own_pictures
from tocai.archive import sources
from tocai.archive.commit import Attachments
from tocai.archive.sources import AddedSource, HeldSource
from tocai.errors import ConflictError
from tocai.mapping import formats
from tocai.mapping.document import Document
from tocai.mapping.editing import apply
from tocai.mapping.inventory.cells import described_by
from tocai.mapping.inventory.tables import cells_from
from tocai.model import Description, Metadata, clock
from tocai.model.access import access_notices
from tocai.model.clashes import settled
from tocai.model.description import NEAR_S
from tocai.model.layering import EDITS, FreeIds, Timeline, statement
from tocai.model.match_clock import with_clocked_log
from tocai.model.merging import (
    by_people,
    with_analysis,
    with_first_source,
    with_metadata,
    with_source,
    without_source,
)
from tocai.model.statements import less_revived


@dataclass(frozen=True, slots=True)
class Incoming:
    description: Description
    source: AddedSource
    notices: tuple[str, ...] = ()
    is_alone: bool = True  # the only record in its file
    misread: Description | None = None  # the same log, as it was read without kick-offs
    outdated: Metadata | None = None  # what an export repeats of its revision, which must not come back


class NotALayerError(ConflictError):
    """The description was made of an earlier version, whose statements cannot be told from later work."""


def layer_for(source: AddedSource, description: Description, held: Sequence[HeldSource] = ()) -> str:
    """A name that no layer has. It has a dot, which keeps it apart from those of the extractors."""
    taken = {EDITS.name, *(layer.name for layer in description.layers)}
    taken.update(one.source.layer for one in held if one.source.layer)
    return FreeIds(taken).claim(source.name if "." in source.name else f"{source.name}.{source.format}")


def merge_analysis(
    call: Call, arrival: Arrival, id: str, analysis: Description, attachments: Attachments
) -> None:
    def merge(document: Document) -> Attachments:
        held = sources.of_descriptions(call.store.database, [id])
        description = _with_first_layers(call, document.description, held, ())
        apply(document, lambda _: with_analysis(description, analysis), document.name)
        if document.description.media.sha256 != description.media.sha256:
            return attachments  # the archive does not know yet where this media lies
        pictured = with_own_pictures(call.store, id, document.description, None)
        attached = replace(attachments, thumbnails={**attachments.thumbnails, **pictured.thumbnails})
        regrouped = with_scenes_regrouped(call.store, id, pictured.description, analysis, attached)
        if regrouped is not document.description:
            document.rewrite(regrouped)
        return attached

    call.store.edit(id, merge, **call.signed("analyse", arrival))


def merge_source(call: Call, arrival: Arrival, id: str, read: Callable[[Description], Incoming]) -> Outcome:
    """`read` is given the description as it is once no other writer can change it."""
    outcome = arrival.skipped(id)

    def merge(document: Document) -> Attachments | None:
        nonlocal outcome
        has_new_kickoffs = call.with_kickoffs(document.description) != document.description
        if has_new_kickoffs:
            apply(document, call.with_kickoffs, arrival.label)
        incoming = read(document.description)
        outcome, attachments = _merged(call, arrival, id, document, incoming)
        if has_new_kickoffs and outcome.status == "skipped":
            outcome = Outcome(arrival.name, "merged", id, "new kick-offs, which its logs follow")
        return attachments

    call.store.edit(id, merge, **call.signed("merge", arrival))
    return outcome


def _merged(
    call: Call, arrival: Arrival, id: str, document: Document, incoming: Incoming
) -> tuple[Outcome, Attachments | None]:
    source, held = incoming.source, sources.of_descriptions(call.store.database, [id])
    gone = replaced_by(call, arrival, source, held, is_alone=incoming.is_alone)
    twin = twin_among(source, held)
    if twin and not gone:
        return arrival.skipped(id), _noted(twin, source)
    if not twin and (undone := left_out(call, arrival, id, source, gone)):
        return arrival.left_undone(id), _moved(undone, source)
    if not twin and (likely := possibly_replaced_by(source, held, gone)):
        present = _with_first_layers(call, document.description, held, ())
        gone += [one for one in likely if repeats(incoming.description, present, one.source.layer)]
    if twin and (call.replace or twin.source.path == source.path):
        gone, twin = [*gone, twin], None
    # Copies of one file share its layer, which stays for as long as one of them does.
    staying = {one.source.layer for one in held if one not in gone}
    free = [name for one in gone if (name := one.source.layer) and name not in staying]
    before = document.description
    layer = twin.source.layer if twin else next(iter(free), None) or layer_for(source, before, held)

    clashes: list[str] = []

    def change(description: Description) -> Description:
        description, said = _with_first_layers(call, description, held, gone), incoming.description
        for name in dict.fromkeys(free):
            description = description if name == layer else without_source(description, name)
        if twin or layer is None:
            return description
        if incoming.misread and any(one.source.digest == source.file_digest for one in gone):
            description = with_log_reread(description, layer, incoming.misread, incoming.description)
        if any(each.name == EDITS.name for each in description.layers) and (
            earlier := _earlier_record(call, gone)
        ):
            present, metadata, clashes[:] = settled(
                description.metadata, earlier, said.metadata, by_people(description)
            )
            description, said = with_metadata(description, present), replace(said, metadata=metadata)
        description = with_source(description, said, source.name, layer)
        if incoming.outdated:
            metadata = less_revived(description.metadata, before.metadata, incoming.outdated)
            description = replace(description, metadata=metadata)
        return with_clocked_log(description, layer) if digest_of_match_log(source) else description

    apply(document, change, arrival.label)
    source = replace(source, layer=layer, stem=gone[0].source.stem if gone else None)
    attachments = Attachments(source=source, withdrawn=[one.number for one in gone])
    call.written.add((id, layer))
    if document.description == before and not attachments.is_news:
        return arrival.skipped(id), attachments
    notices = (*incoming.notices, *access_notices(before, document.description))
    notices += _logged_twice(document.description, layer)
    if free:
        if clashes:
            notices += (f"it and a person have both corrected the {', '.join(clashes)}; the person's stay",)
        status: Status = "updated" if source.identity else "merged"
        return Outcome(arrival.name, status, id, replacing(gone, source), notices), attachments
    notices = (*notices, *_doubts(incoming, before, held))
    message = None if layer == source.name else f"as the layer {layer}"
    return Outcome(arrival.name, "merged", id, message, notices), attachments


def _earlier_record(call: Call, gone: Sequence[HeldSource]) -> Metadata | None:
    for held in gone[:1]:
        for format, data in sources.kept_of(call.store.database, held)[:1]:
            if format == sources.ROW:
                return described_by(cells_from(orjson.loads(data))).metadata
            return formats.read(data, format=format, name=held.source.name).records[0].description.metadata
    return None


def replacing(gone: Sequence[HeldSource], source: AddedSource) -> str:
    old = gone[0].source
    if old.identity and source.identity:
        title = f" {old.identity.title!r}" if old.identity.title else ""
        return f"replaced the record{title} from {old.name}"
    return f"replaced the layer {', '.join(dict.fromkeys(str(one.source.layer) for one in gone))}"


def _noted(twin: HeldSource, source: AddedSource) -> Attachments | None:
    """The same bytes have come from another path, from which their next version may come."""
    old = twin.source
    if source.path is None or old.path == source.path or source.identity:
        return None
    return _moved(twin, source) or Attachments(source=replace(source, layer=old.layer, stem=None))


def _moved(twin: HeldSource, source: AddedSource) -> Attachments | None:
    if source.path and is_astray(twin.source):
        return Attachments(moved_source=(twin.number, source.path))
    return None


def left_out(
    call: Call, arrival: Arrival, id: str, source: AddedSource, gone: Sequence[HeldSource]
) -> HeldSource | None:
    """A folder that is added again brings back nothing that was undone, nor a version that was replaced."""
    if call.replace or not arrival.in_bulk:
        return None
    past = [one for one in sources.with_digest(call.store.database, *source.digests) if one.id == id]
    if not past or past[-1].is_latest:
        return None
    is_written_back = not past[-1].is_undone and any(one.source.path == source.path for one in gone)
    return None if is_written_back else past[-1]


def _with_first_layers(
    call: Call, description: Description, held: Sequence[HeldSource], gone: Sequence[HeldSource]
) -> Description:
    """A file that the description was made of gets its layer when it first has to be told from others."""
    for one in held:
        source, sort = one.source, sort_of(one.source.format)
        if one.made is None or source.layer is None or (sort == "whole" and one not in gone):
            continue
        if any(layer.name == source.layer for layer in description.layers):
            continue
        first = call.store.description(one.id, one.made)
        if sort == "whole" and (first.layers or source.format == "mpeg7"):
            raise NotALayerError(
                f"{one.id} was made of an earlier version of it and has changed since; "
                f"--id {one.id} --replace puts this in its place"
            )
        as_layer = partial(with_first_source, description, first, source.name, source.layer)
        description = as_layer("logged" if sort == "sidecar" else "imported")
    return description


def _logged_twice(description: Description, layer: str | None) -> tuple[str, ...]:
    """Which of two loggers is right is for a person to say, so both stand."""
    events = [e for e in description.of_kind("event") if e.label and description.origin(e) != "detected"]
    others = Timeline(event for event in events if event.layer != layer)
    twice = [
        f"the {own.label} {own.id} at {clock(own.span.start)} and {other.id}"
        for own in events
        if own.layer == layer and own.span
        for _, other in others.around(own.span, NEAR_S)
        if str(other.label).casefold() == str(own.label).casefold()
    ]
    more = f", and so may {len(twice) - 1:,} more" if twice[1:] else ""
    return (f"{twice[0]} may be one event{more}; both count until you reject one",) if twice else ()


def _doubts(incoming: Incoming, description: Description, held: Sequence[HeldSource]) -> list[str]:
    """Where it could be a new version of another source, both are kept."""
    source = incoming.source
    said = {statement(segment) for segment in incoming.description.standing}
    repeated = {s.layer for s in description.standing if s.span and statement(s) in said} if held else set()
    rivals = [
        str(one.source.layer)
        for one in held
        if one.source.name == source.name
        or one.source.layer in repeated
        or (one.source.identity and source.identity)
    ]
    remedy = "if it is a new version of that, add it again with --replace"
    return [f"kept beside the layer {', '.join(dict.fromkeys(rivals))}; {remedy}"] if rivals else []
