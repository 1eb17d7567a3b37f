"""What becomes of a media file. It is known by its bytes, wherever it lies and whatever it is called."""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tocai.api.files import slug
from tocai.api.ingest.call import Arrival, Call, taken
from tocai.api.ingest.matching import FileMatch, match_media
from tocai.api.ingest.merging import merge_analysis
from tocai.api.ingest.namesakes import as_closed_as_namesakes
from tocai.api.ingest.outcomes import Outcome, retried
from tocai.api.ingest.restricting import restrict, restricted, stricter_fields
from tocai.api.ingest.returnees import former_access
from tocai.archive import places, traces, views
from tocai.archive.commit import Attachments
from tocai.archive.fingerprints import FileState, is_damaged_copy, samples_of, state_of
from tocai.archive.places import HeldPlace, MediaPlace
from tocai.archive.rows import prepare
from tocai.errors import ConflictError, InputError
from tocai.extractors.layers import EXTRACTORS
from tocai.extractors.recipes import choose_extractors, layers_to_run
from tocai.mapping.document import Document
from tocai.mapping.editing import apply
from tocai.media_files import hash_file, media_stem, name_of
from tocai.model import Analysis, Description
from tocai.model.access import Access, access_notices
from tocai.model.views import PICTURES


@dataclass(frozen=True, slots=True)
class MediaFile:
    arrival: Arrival
    path: Path
    state: FileState
    sha256: str | None = None  # before its analysis, only if it could be one that the archive knows
    verified: int | None = None  # when it was hashed, if that was now
    earlier: Description | None = None  # what is stored of it, less the segments
    layers: tuple[str, ...] = ()  # those that `earlier` needs; by default, all that the call asks for

    @property
    def samples(self) -> bytes:
        return samples_of(self.path, self.state.size)


def plan_media(call: Call, arrival: Arrival) -> MediaFile | Outcome:
    """Skip, relink or refuse a file now if at all, since analysing takes long."""
    assert arrival.path
    database, state = call.store.database, state_of(arrival.path)
    file = MediaFile(arrival, arrival.path, state, places.stamped_hash(database, arrival.path, state))
    if file.sha256 is None and (
        call.entry(call.target)
        or places.has_size(database, state.size)
        or traces.purged_as(database, state.size)
    ):
        file = replace(file, sha256=hash_file(file.path), verified=int(time.time()))
    _check_target(call, file)
    if held := _holder(call, file):
        return _without_analysis(call, file, held)
    if call.target:
        return file
    if arrival.in_bulk and (gone := traces.purged_as(database, file.sha256)):
        return arrival.left_purged(gone)
    return _as_damaged(call, file) or file


@retried
def keep_media(call: Call, file: MediaFile, analysis: Analysis, *, has_namesake: bool) -> Outcome:
    arrival, description, head = file.arrival, analysis.description, call.store.head()
    if file.sha256 is None:
        file = replace(file, sha256=description.media.sha256, verified=int(time.time()))
    _check_target(call, file)
    held = _holder(call, file)
    # A twin in this batch, or another process, may have got there first.
    if held and isinstance(outcome := _without_analysis(call, file, held), Outcome):
        return outcome
    notices = description.warnings
    if held and held.is_latest and not held.deleted:
        merge_analysis(
            call, arrival, held.id, description, Attachments(analysis.thumbnails, views=analysis.views)
        )
        placed = _placed(call, file, held.id)
        redone = f"analysed again: {', '.join(layer.name for layer in description.layers) or 'its tracks'}"
        message = f"{redone}; {placed.message}" if placed.status == "relinked" else redone
        return Outcome(arrival.name, "updated", held.id, message, notices)
    if file.earlier:
        raise ConflictError(f"{arrival.name}: its description changed while it was analysed; add it again")

    attachments = Attachments(analysis.thumbnails, _place(call, file), views=analysis.views)
    own_id = call.id or (held.id if held and held.deleted and held.is_latest else None)
    target = call.entry(call.target)
    if target and (call.into or not call.replace):
        found = FileMatch(target.id)
    else:
        found = FileMatch() if own_id else match_media(call.store, call.companions, description, file.path)
    if found.id:
        try:
            if least := call.least_access:
                call.store.edit(
                    found.id,
                    lambda document: apply(document, partial(restricted, least=least), document.name),
                    **call.signed("restrict", arrival),
                )
            for former, notice in former_access(call.store, file.sha256):
                joined = call.store.entry(found.id)
                if stricter_fields(former, Access(joined.access, joined.embargo)):
                    call.store.edit(
                        found.id, partial(restrict, least=former), **call.signed("restrict", arrival)
                    )
                    notices += (notice,)
            merge_analysis(call, arrival, found.id, description, attachments)
            other = target and target.media_sha256 not in (None, file.sha256) and target.media_name
            return Outcome(arrival.name, "merged", found.id, f"replaced {other}" if other else None, notices)
        except InputError as error:
            if call.target:
                raise
            found = FileMatch(notices=(f"kept apart from {error}",))
    description = restricted(description, call.least_access) if call.least_access else description
    prepared, stem = prepare(Document.from_description(description)), slug(media_stem(file.path))
    if own_id:
        outcome = call.put_under(own_id, arrival, prepared, attachments)
    else:
        prepared, closed = as_closed_as_namesakes(call, description, prepared)
        found = replace(found, notices=(*found.notices, *closed))
        ids = [stem, f"{stem}-{(file.sha256 or '')[:8]}"]
        outcome = call.put_new(ids[has_namesake:], arrival, prepared, attachments, head)
    of_access = outcome.notices or access_notices(Description(), description)  # its tags may restrict it
    return replace(outcome, notices=(*notices, *found.notices, *_overwritten(call, file), *of_access))


def _holder(call: Call, file: MediaFile) -> HeldPlace | None:
    """Of the descriptions that have had these bytes, the likeliest."""
    found = places.with_hash(call.store.database, file.sha256) if file.sha256 else []
    return min(
        (held for held in found if call.target in (None, held.id)),
        key=lambda h: (
            not h.is_latest,
            h.deleted,
            h.place.path != file.path,
            h.place.name != name_of(file.path),
        ),
        default=None,
    )


def _without_analysis(call: Call, file: MediaFile, held: HeldPlace) -> MediaFile | Outcome:
    if held.deleted or not held.is_latest:
        if call.target or not file.arrival.in_bulk:
            return file
        return (file.arrival.left_removed if held.deleted else file.arrival.left_undone)(held.id)
    stored, recipe = call.store.entry(held.id, programme=True).programme, call.recipe
    if stored is None:
        return replace(file, earlier=None)
    if call.again:
        running = choose_extractors(recipe.genre, recipe.only, recipe.with_layers)
        return replace(file, earlier=_with_consulted(call, held.id, stored, running))
    due = layers_to_run(
        stored,
        file.path,
        genre=recipe.genre,
        only=recipe.only,
        with_layers=recipe.with_layers,
        settings=recipe.settings,
    )
    if PICTURES not in due and views.are_lacking(call.store.database, stored):
        due += {PICTURES} & choose_extractors(recipe.genre, recipe.only, recipe.with_layers).keys()
    if not due:
        return _placed(call, file, held.id)
    return replace(file, earlier=_with_consulted(call, held.id, stored, due), layers=tuple(due))


def _with_consulted(call: Call, id: str, stored: Description, running: Collection[str]) -> Description:
    """With the segments of the stored layers that the running ones consult."""
    consulted = {name for layer in running for name in EXTRACTORS[layer].consults if name not in running}
    if consulted.isdisjoint(layer.name for layer in stored.layers):
        return stored
    return replace(
        stored, segments=tuple(s for s in call.store.description(id).standing if s.layer in consulted)
    )


def _placed(call: Call, file: MediaFile, id: str) -> Outcome:
    """Remember one more place of known media, and forget those that no longer hold it."""
    database, arrival = call.store.database, file.arrival
    own: dict[str, list[MediaPlace]] = {}
    for held in places.with_hash(database, file.sha256 or ""):
        if held.is_latest and not held.deleted and call.target in (None, held.id):
            own.setdefault(held.id, []).append(held.place)
    here = next((p for p in own.get(id, ()) if (p.upload if call.upload else p.path == file.path)), None)
    if here and here.path and (file.verified or not here.samples):
        places.update(database, _place(call, file, here.verified))
    # A nightly run must not hide from `check` that a copy is lost.
    if here and (arrival.in_bulk or here.upload):
        return arrival.skipped(id)
    relinked, paths = [], {place.path for place in own.get(id, ())}
    for holder, known in own.items():
        # In a folder that has moved, a description that was made of another copy waits for that one.
        mine = [p for p in known if not arrival.in_bulk or p.path in paths or p.name == name_of(file.path)]
        left = [p for p in mine if p.path and places.condition_of(database, p) != "intact"]
        if left or (holder == id and not here):
            place = _place(call, file, here.verified if here else None)
            call.store.attach(holder, Attachments(place=place, left_places=left))
            relinked += [(holder, gone.name) for gone in left[:1]]
    if relinked:
        also = "".join(f"; so is {holder}" for holder, _ in relinked[1:])
        return Outcome(
            arrival.name, "relinked", relinked[0][0], f"in place of the lost {relinked[0][1]}{also}"
        )
    return (
        arrival.skipped(id)
        if here
        else arrival.skipped(id, f"a copy of the media of {id}, now remembered too")
    )


def _place(call: Call, file: MediaFile, verified: int | None = None) -> MediaPlace:
    path, stamp = (None, None) if call.upload else (file.path, file.state.stamp)
    facts = (file.state.size, stamp, file.samples, file.verified or verified)
    return MediaPlace(file.sha256 or "", name_of(file.path), path, call.upload, *facts)


def _as_damaged(call: Call, file: MediaFile) -> Outcome | None:
    """A file that has the name of known media and most of its bytes is no new programme."""
    database = call.store.database
    for held in places.named(database, name_of(file.path), file.state.size):
        place = held.place
        if place.samples and place.size:
            is_damaged = is_damaged_copy(file.path, file.state.size, place.size, place.samples)
        else:  # of archive format 1, which took no samples
            is_alike = place.path is not None and place.size == file.state.size
            is_damaged = is_alike and places.condition_of(database, place) == "missing"
        if is_damaged and held.is_latest and not held.deleted and place.sha256 != file.sha256:
            error = InputError(
                f"{file.arrival.name}: a damaged copy of the media of {held.id}; get it from a backup or, "
                f"if it was altered on purpose, add it with --into {held.id} --replace, or with a new --id"
            )
            return Outcome(file.arrival.name, "failed", held.id, str(error), error=error)
    return None


def _overwritten(call: Call, file: MediaFile) -> list[str]:
    return [
        f"it has overwritten the media of {held.id}"
        for held in places.at_path(call.store.database, file.path)
        if held.is_latest and not held.deleted and held.place.sha256 != file.sha256
    ]


def _check_target(call: Call, file: MediaFile) -> None:
    held = call.entry(call.target)
    if held is None or call.replace or held.media_sha256 == file.sha256:
        return
    if call.into is None:
        raise taken(file.arrival, held.id)
    if held.media_sha256:
        raise ConflictError(
            f"{file.arrival.name}: {held.id} describes other media ({held.media_name}); "
            "add --replace to use this instead"
        )
