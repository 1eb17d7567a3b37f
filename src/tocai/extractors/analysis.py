"""From a media file to its description."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from tocai.extractors import pretrained
from tocai.extractors.layers import EXTRACTORS, foundations
from tocai.extractors.passes.readings import Readings, read_media
from tocai.extractors.passes.tasks import one_blas_thread
from tocai.extractors.recipes import (
    LayerNames,
    choose_extractors,
    choose_settings,
    fetch_models,
    frame_rate,
    layer_record,
)
from tocai.media_files import media_at
from tocai.model import Analysis, Description, Segment
from tocai.model.match_clock import stating
from tocai.model.views import PICTURES

# What needs numpy is imported late, so that `read_media` can open the file while it loads.
if TYPE_CHECKING:
    from tocai.extractors.findings import Findings


def analyze_media(
    path: str | os.PathLike[str],
    *,
    genre: str | None = None,
    only: LayerNames = None,
    with_layers: LayerNames = None,
    settings: Mapping[str, str] | None = None,
    workers: int | None = None,
    progress: Callable[[float], None] | None = None,
    sha256: str | None = None,
    earlier: Description | None = None,
) -> Analysis:
    """Decode a file or a sequence once and describe it. The number of `workers` changes nothing.

    `only` names the layers wanted, and `with_layers` optional ones besides. `progress` is given the fraction
    done, on the calling thread, and may raise to stop the work. `sha256` spares hashing a file that the
    caller has hashed. `earlier` is what is stored of this file, and supplies the facts about a picture or
    sound that is not decoded this time, and the segments of optional layers that others consult.
    """
    names, chosen = list(choose_extractors(genre, only, with_layers)), choose_settings(settings)
    source, running = media_at(Path(path)), set(names).union(*map(foundations, names))
    rows = {name: row for name, row in EXTRACTORS.items() if name in running}
    feeds = {feed for row in rows.values() for feed in row.reads}
    stored_rate = earlier.media.video.rate if earlier and earlier.media.video else None
    bar = _OverallProgress(progress, decoding_share=0.5 if "samples" in feeds or PICTURES in rows else 1)
    fetch_models(rows, chosen)
    load_extractors = cache(lambda: [resolve_name(row.code) for row in rows.values() if not row.optional])

    def while_decoding(fraction: float) -> None:
        load_extractors()  # on the calling thread, which has nothing else to do just now
        bar.of_decoding(fraction)

    with pretrained.running([name for name, row in rows.items() if row.optional], workers), one_blas_thread():
        watchers = {name: resolve_name(r.code)(chosen) for name, r in rows.items() if "frames" in r.reads}
        readings = read_media(
            source,
            feeds,
            subscribers=list(watchers.values()),
            frame_rate=frame_rate(chosen) or stored_rate,
            workers=workers,
            progress=while_decoding,
            sha256=sha256,
        )
        if earlier and earlier.media.sha256 != readings.media.sha256:
            earlier = None
        if earlier and not readings.whole:
            readings = _completed(readings, earlier)
        from tocai.extractors.findings import Findings

        found = Findings(readings, chosen, watchers, bar.of_extracting, running, earlier)
        analysis = _described(found, names, earlier.by_id if earlier else ())
    if progress:
        progress(1.0)
    return analysis


class _OverallProgress:
    """One rising fraction for the decoding and for the models that run afterwards."""

    def __init__(self, report: Callable[[float], None] | None, decoding_share: float) -> None:
        self._report, self._share, self._done = report, decoding_share, 0.0

    def of_decoding(self, fraction: float) -> None:
        self._reach(self._share * fraction)

    def of_extracting(self, fraction: float) -> None:
        self._reach(0.99 * (self._share + (1 - self._share) * fraction))

    def _reach(self, done: float) -> None:
        self._done = max(done, self._done)
        if self._report:
            self._report(self._done)


def _completed(readings: Readings, earlier: Description) -> Readings:
    audio = readings.media.audio if readings.sound else earlier.media.audio
    return replace(
        readings,
        media=replace(readings.media, audio=audio),
        duration=earlier.duration or readings.duration,
        warnings=tuple(dict.fromkeys((*earlier.warnings, *readings.warnings))),
    )


def _described(found: "Findings", wanted: Sequence[str], stored_ids: Collection[str]) -> Analysis:
    from tocai.extractors.sound import loudness

    readings, sound = found.readings, found.readings.sound
    # An empty layer says that we looked and found nothing; what a file lacks needs no saying.
    layers = {name: found[name] for name in wanted if found.has(EXTRACTORS[name].reads[0])}
    if readings.survey.still and "shots" in wanted:
        from tocai.extractors.picture.images import describe_still

        shot, found.thumbnails = describe_still(readings.survey.path)
        layers = {"shots": [shot], **layers}
    ids = {segment.id for segments in layers.values() for segment in segments}.union(stored_ids)
    records = (
        layer_record(n, found.settings, readings.media, revised=readings.survey.revised) for n in layers
    )
    description = Description(
        duration=readings.duration,
        metadata=readings.metadata,
        media=readings.media,
        loudness=loudness.integrated(sound) if sound else None,
        layers=tuple(stating(layer, found.kickoffs.get(layer.name, {})) for layer in records),
        segments=tuple(_in_layer(segment, name, ids) for name in layers for segment in layers[name]),
        series=loudness.series(sound) if sound else (),
        warnings=readings.warnings,
    )
    thumbnails = found.view_thumbnails | (found.thumbnails if "shots" in layers else {})
    return Analysis(description, thumbnails, found.views)


def _in_layer(segment: Segment, layer: str, ids: Collection[str]) -> Segment:
    """With no link to a segment of a layer that was not asked for."""
    parent = segment.parent if segment.parent in ids else None
    return replace(
        segment, layer=layer, parent=parent, evidence=tuple(id_ for id_ in segment.evidence if id_ in ids)
    )
