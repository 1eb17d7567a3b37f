"""Files that are sent one by one, but were given together, are matched among themselves first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Literal

from tocai.api.files import read_bytes
from tocai.api.ingest.matching import names_of, own_stems, sort_of
from tocai.archive.rows import file_stem
from tocai.archive.words import fact_key
from tocai.extractors.media.probe import MEDIA_SUFFIXES
from tocai.mapping.formats import format_of_path, read
from tocai.media_files import FEWEST_FRAMES, FRAME_SUFFIXES
from tocai.model.access import access_of, today
from tocai.model.restrictions import Level

# A sheet may be an inventory or a log. The last three, which only a folder has, are not to be sent.
UploadSort = Literal["media", "record", "sheet", "sidecar", "hidden", "frame", "unknown"]

_MOST_COMPANIONS = 50  # they go in an address, of which a proxy may take 8 KB


@dataclass(frozen=True, slots=True)
class PlannedUpload:
    file: int  # its place among the names, from 0
    sort: UploadSort  # by its name
    together: list[int]  # the files that it may belong with, which must be in first
    may_lead: bool = False  # a record that, if it restricts access, can go before its media and wait for it
    stem: str | None = None  # of media: what a record knows it by


@dataclass(frozen=True, slots=True)
class MediaRestriction:
    stems: list[str]  # of the media that the record may be about
    access: Level
    embargo: date | None


def restrictions_of(file: Path, name: str) -> list[MediaRestriction]:
    """One for each record in the file that limits access."""
    found, records = [], read(read_bytes(file, name), name=name).records
    for record in records:
        if (access := access_of(record.description)).on(today()) != "public":
            sort = sort_of(record.format)
            names = names_of(sort, record.description, own_stems(name, sort) if len(records) == 1 else ())
            found.append(
                MediaRestriction(sorted(names.files | names.identifiers), access.level, access.embargo)
            )
    return found


def plan_uploads(names: Sequence[str]) -> list[PlannedUpload]:
    """In the order of sending: media, then records, then the rest. A name may have its folders before it."""
    paths = list(map(PurePosixPath, names))
    frames = Counter(path.parent for path in paths if path.suffix.lower() in FRAME_SUFFIXES)
    sorts = [_sort(path, frames[path.parent]) for path in paths]
    media = [number for number, sort in enumerate(sorts) if sort == "media"]
    records = [number for number, sort in enumerate(sorts) if sort == "record"]
    media_by_stem: dict[str, list[int]] = {}
    records_by_stem: dict[str, list[int]] = {}
    stems_of_media = {number: fact_key(file_stem(names[number])) for number in media}
    for number, stem in stems_of_media.items():
        media_by_stem.setdefault(stem, []).append(number)
    for number in records:
        records_by_stem.setdefault(own_stems(names[number], "catalogue")[-1], []).append(number)

    def namesakes(stems: list[str], among: dict[str, list[int]]) -> list[int]:
        return next((among[stem] for stem in stems if stem in among), [])

    def nearest(number: int, others: list[int]) -> list[int]:
        beside = [other for other in others if paths[other].parent == paths[number].parent]
        return (beside or others)[:_MOST_COMPANIONS]

    plan = [PlannedUpload(number, "media", [], stem=stem) for number, stem in stems_of_media.items()]
    any_media = media if len(media) <= _MOST_COMPANIONS else []  # a record may name its media inside
    for number in records:
        own = namesakes(own_stems(names[number], "catalogue"), media_by_stem)
        may_lead = bool(media) and len(own) < 2
        plan.append(PlannedUpload(number, "record", nearest(number, own) or any_media, may_lead))
    for number, sort in enumerate(sorts):
        if sort not in ("media", "record"):
            stems = own_stems(names[number], "sidecar") if sort in ("sheet", "sidecar") else []
            own = namesakes(stems, media_by_stem) or namesakes(stems, records_by_stem)
            plan.append(PlannedUpload(number, sort, nearest(number, own)))
    return plan


def _sort(path: PurePosixPath, frames_beside: int) -> UploadSort:
    in_folder, suffix, format = len(path.parts) > 1, path.suffix.lower(), format_of_path(path.name)
    if in_folder and any(part.startswith(".") for part in path.parts[1:]):
        return "hidden"
    if in_folder and suffix in FRAME_SUFFIXES and frames_beside >= FEWEST_FRAMES:
        return "frame"
    if suffix in MEDIA_SUFFIXES:
        return "media"
    if format is None:
        return "unknown" if in_folder else "sidecar"
    if format.name in ("csv", "inventory"):
        return "sheet"
    return "sidecar" if sort_of(format.name) == "sidecar" else "record"
