"""Which stored description a file belongs with, by identifier or file name. A doubtful match is not made."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tocai.api.files import slug, stem_of
from tocai.archive import jobs, places
from tocai.archive.candidates import Candidate, candidates
from tocai.archive.fingerprints import digest_of
from tocai.archive.rows import file_stem
from tocai.archive.store import Store
from tocai.archive.words import fact_key
from tocai.extractors.media.probe import MEDIA_SUFFIXES
from tocai.mapping.formats import FORMATS
from tocai.media_files import hash_file, name_of
from tocai.model import Description

Sort = Literal["media", "catalogue", "sidecar", "whole"]

# Two files of one sort are two programmes. A whole description stands alone unless it names its media.
_PARTNERS: dict[Sort, set[Sort]] = {
    "media": {"catalogue", "sidecar", "whole"},
    "catalogue": {"media", "sidecar", "whole"},
    "sidecar": {"media", "catalogue", "whole"},
    "whole": {"media", "catalogue"},
}
_LANGUAGE = re.compile(r"\.[a-z]{2,3}([-_][a-z]{2,4})?$", re.IGNORECASE)  # as in `match.en-GB.srt`


@dataclass(frozen=True, slots=True)
class MatchingNames:
    """What a file or a stored description goes by. Stems and identifiers are folded."""

    sort: Sort
    media_stem: str | None = None
    stems: frozenset[str] = frozenset()
    identifiers: frozenset[str] = frozenset()
    ids: frozenset[str] = frozenset()
    sha256: str | None = None
    duration: float | None = None  # only where it was measured; catalogues give nominal ones

    @property
    def files(self) -> frozenset[str]:
        return self.stems | {self.media_stem} if self.media_stem else self.stems


@dataclass(frozen=True, slots=True)
class FileMatch:
    id: str | None = None
    notices: tuple[str, ...] = ()
    is_removed: bool = False
    is_sure: bool = False  # the file lies beside that description's media, or came with it
    beside: Sequence[Path] = ()  # the media of its name in its folder


class Companions:
    """The files that were given together, which are matched among themselves first."""

    def __init__(self, added: Mapping[str, str] | None = None) -> None:
        """`added` has the names of files that have been added already, each with its description's id."""
        self.paths: set[Path | None] = set()
        self.media: Counter[str] = Counter()  # by folded stem
        self.others: dict[str, list[Path]] = {}  # by name
        self.homes: dict[str, list[tuple[str, Path | None]]] = {}  # by the folded stem of media
        for name, id in (added or {}).items():
            self.homes.setdefault(own_stems(name, "catalogue")[-1], []).append((id, None))

    def expect(self, media: Iterable[Path], others: Iterable[Path]) -> None:
        for path in media:
            self.paths.add(path)
            self.media[_folded_stem(name_of(path))] += 1
        for path in others:
            self.paths.add(path)
            self.others.setdefault(path.name, []).append(path)

    def settle(self, name: str, id: str, path: Path | None) -> None:
        self.homes.setdefault(_folded_stem(name), []).append((id, path))


def sort_of(format: str | None) -> Sort:
    package = FORMATS[format].module.partition(".")[0] if format in FORMATS else ""
    if package in ("catalogues", "inventory"):
        return "catalogue"
    return "sidecar" if package in ("captions", "timelines", "logs") else "whole"


def own_stems(name: str, sort: Sort) -> list[str]:
    """The stems of media that a file of this name may lie beside, the barest last."""
    stem = stem_of(name)
    bare = _without_media_suffix(
        _LANGUAGE.sub("", _without_media_suffix(stem)) if sort == "sidecar" else stem
    )
    return [] if sort == "whole" else [fact_key(stem), fact_key(bare)]


def stem_to_keep(name: str, sort: Sort, path: Path | None) -> str | None:
    """What a file that is stored alone is found by. Beside its media, it waits for that and no namesake."""
    stems = own_stems(name, sort)
    beside = _media_beside(path) if path and stems else []
    return _placed_stem(beside[0]) if beside else next(reversed(stems), None)


def _placed_stem(media: Path) -> str:
    return digest_of(os.path.realpath(media.parent), _folded_stem(media.name))


def _folded_stem(name: str) -> str:
    return fact_key(file_stem(name))


def names_of(sort: Sort, programme: Description, stems: Iterable[str]) -> MatchingNames:
    identifiers = [identifier.value for identifier in programme.metadata.identifiers]
    return MatchingNames(
        sort,
        programme.media.name and _folded_stem(programme.media.name),
        frozenset(stems) | _files_among(identifiers),
        frozenset(map(fact_key, identifiers)),
        frozenset({*identifiers, *map(slug, identifiers)}),
        programme.media.sha256,
        float(programme.duration)
        if programme.duration and programme.media.name and sort in ("media", "whole")
        else None,
    )


def match_media(store: Store, companions: Companions, analysis: Description, path: Path) -> FileMatch:
    """The description that has been waiting for this media."""
    placed = _placed_stem(path)
    arrival = names_of("media", analysis, [placed])
    fitting = _fitting(store, arrival)
    fitting = [one for one in fitting if not _has_come_again(one, companions)]
    fitting = [one for one in fitting if placed in _stored_names(one).stems] or fitting
    if len(fitting) != 1:
        return ambiguous([one.entry.id for one in fitting])
    [found] = fitting
    is_own = placed in _stored_names(found).stems or found.entry.media_sha256 == arrival.sha256
    if companions.media[_folded_stem(name_of(path))] > 1 and not is_own:
        return ambiguous([found.entry.id], "several files of this name could belong with")
    return FileMatch(found.entry.id)


def match_file(
    store: Store,
    companions: Companions,
    sort: Sort,
    programme: Description,
    stems: Iterable[str] = (),
    path: Path | None = None,
) -> FileMatch:
    arrival = names_of(sort, programme, stems)
    if sort == "whole" and arrival.sha256:  # it has an analysis of its own
        return FileMatch()
    if beside := _media_beside(path) if path else []:
        if match := _match_beside(store, arrival, beside):
            return match
        # It is about that media and no other, and may join what else waits for it.
        arrival = replace(arrival, stems=arrival.stems | set(map(_placed_stem, beside)))
    names = arrival.files | arrival.identifiers
    if not beside and (match := _match_given(store, arrival, companions, path)):
        return match
    fitting = _fitting(store, arrival)
    described = [one.entry.id for one in fitting if one.entry.has_media]
    is_awaited = described and (beside or names & companions.media.keys() or names & _being_analysed(store))
    ids = [one.entry.id for one in fitting if not (is_awaited and one.entry.has_media)]
    if len(ids) == 1:
        return FileMatch(ids[0], beside=beside)
    if ids or beside:
        return replace(ambiguous(ids), beside=beside)
    return ambiguous(described, "its media has not been added yet, and it may not belong with")


def _match_beside(store: Store, arrival: MatchingNames, beside: Sequence[Path]) -> FileMatch | None:
    held = [one for path in beside for one in places.holding(store.database, path) if one.is_latest]
    held = [one for one in held if not one.deleted] or held
    held = [one for one in held if one.place.path in beside] or held
    if not held:
        return None
    if held[0].deleted:
        return FileMatch(held[0].id, is_removed=True, beside=beside)
    ids = _agreeing(store, arrival, {one.id: _folded_stem(beside[0].name) for one in held})
    return (
        FileMatch(ids[0], is_sure=True, beside=beside)
        if len(ids) == 1
        else replace(ambiguous(ids), beside=beside)
    )


def _match_given(
    store: Store, arrival: MatchingNames, companions: Companions, path: Path | None
) -> FileMatch | None:
    """Of the media of its name that came with it, that in the nearest folder."""
    names = arrival.files | arrival.identifiers
    given = [(id, name, media) for name in names for id, media in companions.homes.get(name, ())]
    if path and given:
        nearness = [len(set(path.parents) & set(media.parents)) if media else 0 for *_, media in given]
        given = [one for one, near in zip(given, nearness, strict=True) if near == max(nearness)]
    ids = _agreeing(store, arrival, {id: name for id, name, _ in given})
    return None if not ids else FileMatch(ids[0], is_sure=True) if len(ids) == 1 else ambiguous(ids)


def _agreeing(store: Store, arrival: MatchingNames, stems: Mapping[str, str]) -> list[str]:
    """Those of these descriptions that fit, given the stem under which each one's media came."""
    found = candidates(store.database, (), stems)
    stored = {one.entry.id: _stored_names(one) for one in found}
    return [
        id for id, names in stored.items() if _fits(arrival, replace(names, stems=names.stems | {stems[id]}))
    ]


def _fitting(store: Store, arrival: MatchingNames) -> list[Candidate]:
    found = candidates(store.database, arrival.files | arrival.identifiers, arrival.ids, arrival.sha256)
    return [one for one in found if _fits(arrival, _stored_names(one))]


def _being_analysed(store: Store) -> set[str]:
    waiting = jobs.list_jobs(store, states=["queued", "running"], limit=10_000)
    return {_folded_stem(job.arguments["name"]) for job in waiting if "upload" in job.arguments}


def _has_come_again(waiting: Candidate, companions: Companions) -> bool:
    """Whether the media comes with another file in the place of the one that waits, and so has its own."""
    for held in waiting.sources:
        namesakes = companions.others.get(held.source.name, [])
        if namesakes and held.source.path not in namesakes and held.source.identity is None:
            return all(hash_file(path) != held.source.digest for path in namesakes)
    return False


def ambiguous(ids: list[str], why: str = "it could belong with any of") -> FileMatch:
    listed = ", ".join(ids[:5]) + (", ..." if len(ids) > 5 else "")
    return FileMatch(None, (f"kept apart, since {why} {listed}; join them with --into",) if ids else ())


def _stored_names(candidate: Candidate) -> MatchingNames:
    entry = candidate.entry
    ranked = sorted(candidate.sources, key=lambda held: (held.made is None, held.source.stem is None))
    first = ranked[0].source if ranked else None
    sort = "media" if entry.has_media else sort_of(first.format if first else None)
    return MatchingNames(
        sort,
        entry.media_name and _folded_stem(entry.media_name),
        frozenset([first.stem] if first and first.stem else []) | _files_among(entry.identifiers),
        frozenset(map(fact_key, entry.identifiers)),
        frozenset({entry.id}),
        entry.media_sha256,
        entry.duration if entry.media_name and sort in ("media", "whole") else None,
    )


def _fits(arrival: MatchingNames, stored: MatchingNames) -> bool:
    if stored.sort not in _PARTNERS[arrival.sort]:
        return False
    if arrival.sha256 and stored.sha256:
        return arrival.sha256 == stored.sha256
    if (
        arrival.duration
        and stored.duration
        and abs(arrival.duration - stored.duration) > 2 + stored.duration / 50
    ):
        return False
    if arrival.files & (stored.files | stored.identifiers) or arrival.identifiers & stored.files:
        return True
    if arrival.media_stem and stored.media_stem and arrival.sort == "whole":
        return False
    # Episodes share their series' identifier, so one in common is not enough.
    shorter, longer = sorted((arrival.identifiers, stored.identifiers), key=len)
    return shorter <= longer if shorter else bool(stored.sort == "media" and arrival.ids & stored.ids)


def _files_among(identifiers: Iterable[str]) -> frozenset[str]:
    """Catalogues often keep a file's name as an identifier."""
    return frozenset(_folded_stem(value) for value in identifiers if _without_media_suffix(value) != value)


def _without_media_suffix(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and dot + suffix.lower() in MEDIA_SUFFIXES else name


def _media_beside(path: Path) -> list[Path]:
    stem, folder = stem_of(path.name), path.absolute().parent
    stems = {stem, _without_media_suffix(stem), _LANGUAGE.sub("", stem)}
    endings = [case(suffix) for suffix in MEDIA_SUFFIXES for case in (str.lower, str.upper)]
    named = (f"{folder}{os.sep}{stem}{ending}" for stem in stems for ending in endings)
    return [Path(name) for name in named if os.access(name, os.F_OK)]
