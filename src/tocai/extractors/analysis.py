"""From a media file to its description."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from tocai import __version__
from tocai.errors import InputError
from tocai.extractors.layers import EXTRACTORS, GENRES, SETTINGS, Extractor, Findings
from tocai.extractors.media.passes import Readings, read_media
from tocai.extractors.media.tasks import one_blas_thread
from tocai.extractors.sound import loudness
from tocai.model import Analysis, Description, Layer, Segment


def analyze_media(
    path: str | os.PathLike[str],
    *,
    genre: str | None = None,
    only: str | Iterable[str] | None = None,
    settings: Mapping[str, str] | None = None,
    workers: int | None = None,
    progress: Callable[[float], None] | None = None,
    sha256: str | None = None,
) -> Analysis:
    """Decode a file once and describe it. The result is the same for any number of `workers`.

    `only` names the layers wanted. `progress` is given the fraction done, on the calling thread, and may
    raise to stop the work. `sha256` spares hashing a file that the caller has hashed.
    """
    rows, chosen = choose_extractors(genre, only), choose_settings(settings)
    parts = {part for row in rows.values() for part in row.reads}
    with one_blas_thread():
        readings = read_media(Path(path), parts, workers=workers, progress=progress, sha256=sha256)
        analysis = (
            _of_still(Path(path), readings, rows) if readings.still else _of_programme(readings, rows, chosen)
        )
    if progress:
        progress(1.0)
    return analysis


def choose_extractors(genre: str | None, only: str | Iterable[str] | None) -> Mapping[str, Extractor]:
    genre = _one_of("genre", genre, GENRES) if genre else None
    usable = {name: row for name, row in EXTRACTORS.items() if row.genre in (None, genre)}
    names = [name for name in (only.split(",") if isinstance(only, str) else only or ()) if name.strip()]
    wanted = {_one_of("layer", name, EXTRACTORS) for name in names}
    for name in sorted(wanted - usable.keys()):
        raise InputError(
            f"the layer {name} is found only for a genre; give the genre {EXTRACTORS[name].genre}"
        )
    return {name: row for name, row in usable.items() if name in wanted or not wanted}


def choose_settings(settings: Mapping[str, str] | None) -> Mapping[str, str]:
    chosen = {name: values[0] for name, values in SETTINGS.items()}
    for given, value in (settings or {}).items():
        name = _one_of("setting", given, SETTINGS)
        chosen[name] = _one_of(f"{name} method", value, SETTINGS[name])
    return chosen


def _one_of(what: str, given: str, known: Collection[str]) -> str:
    if (name := given.strip().lower()) not in known:
        raise InputError(f"there is no {what} {given!r}; choose from {', '.join(known)}")
    return name


def _of_programme(readings: Readings, rows: Mapping[str, Extractor], settings: Mapping[str, str]) -> Analysis:
    found, sound = Findings(readings, settings), readings.sound
    # An empty layer says that we looked and found nothing; words that a file lacks need no saying.
    names = [
        name
        for name, row in rows.items()
        if found[name] or (row.origin == "detected" and found.has(row.reads[0]))
    ]
    ids = {segment.id for name in names for segment in found[name]}
    description = Description(
        duration=readings.duration,
        metadata=readings.metadata,
        media=readings.media,
        loudness=loudness.integrated(sound) if sound else None,
        layers=tuple(_layer(name, settings) for name in names),
        segments=tuple(_in_layer(segment, name, ids) for name in names for segment in found[name]),
        series=loudness.series(sound) if sound else (),
        warnings=readings.warnings,
    )
    return Analysis(description, found.thumbnails if "shots" in names else {})


def _of_still(path: Path, readings: Readings, rows: Mapping[str, Extractor]) -> Analysis:
    from tocai.extractors.picture.images import describe_still

    description = Description(metadata=readings.metadata, media=readings.media)
    if "shots" not in rows:
        return Analysis(description)
    shot, thumbnails = describe_still(path)
    segments = (replace(shot, layer="shots"),)
    return Analysis(replace(description, layers=(_layer("shots", {}),), segments=segments), thumbnails)


def _layer(name: str, settings: Mapping[str, str]) -> Layer:
    row = EXTRACTORS[name]
    used = [(key, settings[key]) for key in row.settings if key in settings]
    genre = [("genre", row.genre)] if row.genre else []
    return Layer(name, row.origin, f"tocai {row.algorithm}", __version__, tuple(sorted(used + genre)))


def _in_layer(segment: Segment, layer: str, ids: Collection[str]) -> Segment:
    """With no link to a segment of a layer that was not asked for."""
    parent = segment.parent if segment.parent in ids else None
    return replace(
        segment, layer=layer, parent=parent, evidence=tuple(id_ for id_ in segment.evidence if id_ in ids)
    )
