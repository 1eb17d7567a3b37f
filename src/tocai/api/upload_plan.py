"""Files that are sent one by one, but were given together, are matched among themselves first."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from tocai.api.ingest.matching import own_stems, sort_of
from tocai.archive.rows import file_stem
from tocai.archive.words import fact_key
from tocai.extractors.media.probe import MEDIA_SUFFIXES
from tocai.mapping.formats import format_of_path

_MOST_COMPANIONS = 50  # they go in an address, of which a proxy may take 8 KB


@dataclass(frozen=True, slots=True)
class PlannedUpload:
    file: int  # its place among the names, from 0
    together: list[int]  # the files that it may belong with, which must be in first
    is_media: bool = False  # by its name


def plan_uploads(names: Sequence[str]) -> list[PlannedUpload]:
    """In the order of sending: media, then records, then captions, logs and timelines."""
    media, records, sidecars = [], [], []
    for number, name in enumerate(names):
        format = format_of_path(name)
        if PurePath(name).suffix.lower() in MEDIA_SUFFIXES:
            media.append(number)
        elif format and sort_of(format.name) != "sidecar":
            records.append(number)
        else:
            sidecars.append(number)
    media_by_stem: dict[str, list[int]] = {}
    records_by_stem: dict[str, list[int]] = {}
    for number in media:
        media_by_stem.setdefault(fact_key(file_stem(names[number])), []).append(number)
    for number in records:
        records_by_stem.setdefault(own_stems(names[number], "catalogue")[-1], []).append(number)

    def namesakes(stems: list[str], among: dict[str, list[int]]) -> list[int]:
        return next((among[stem][:_MOST_COMPANIONS] for stem in stems if stem in among), [])

    plan = [PlannedUpload(number, [], is_media=True) for number in media]
    any_media = media if len(media) <= _MOST_COMPANIONS else []  # a record may name its media inside
    for number in records:
        stems = own_stems(names[number], "catalogue")
        plan.append(PlannedUpload(number, namesakes(stems, media_by_stem) or any_media))
    for number in sidecars:
        stems = own_stems(names[number], "sidecar")
        plan.append(
            PlannedUpload(number, namesakes(stems, media_by_stem) or namesakes(stems, records_by_stem))
        )
    return plan
