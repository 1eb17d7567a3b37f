"""An archive's pictures and sound. It gives only what was added or uploaded, never a document's locator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tocai.api.playback import Playback, media_of, playback
from tocai.archive.store import Store
from tocai.errors import InputError, NotFoundError, TocaiError
from tocai.media_files import files_of, frames_of
from tocai.model import Span

if TYPE_CHECKING:
    from tocai.api.ingest.recipe import Recipe
    from tocai.api.open_archive import OpenArchive
    from tocai.archive.jobs import QueuedJob


class ArchiveMedia:
    def __init__(self, archive: OpenArchive) -> None:
        self._archive = archive

    def _store_of(self, id: str) -> Store:
        """Media is in the archive alone, and a visitor reaches it only through a public programme."""
        services = self._archive.services
        is_withheld = self._archive.viewer.is_visitor and services.store.entry(id).access != "public"
        return services.store if is_withheld else services.source

    def thumbnail(self, id: str, time: Fraction | float) -> bytes:
        """The JPEG of the key frame at this second, or of the nearest."""
        if (jpeg := self._store_of(id).thumbnail(id, time)) is None:
            raise NotFoundError(f"{id} has no key frames")
        return jpeg

    def segment_thumbnail(self, id: str, segment: str) -> bytes:
        """The JPEG of a segment's key frame, or of the one nearest to its start."""
        from tocai.api.views import segment_of

        found = segment_of(self._archive.description(id), segment)
        return self.thumbnail(id, found.key_frame or (found.span.start if found.span else 0))

    def original(self, id: str) -> Path:
        if frames_of(source := media_of(self._store_of(id), id)[0]):
            raise NotFoundError(f"{id} is a sequence of frames, not one file; ask for its playback copy")
        return source

    def download_name(self, id: str, original: Path) -> str:
        """The file's own name is for staff."""
        return id + original.suffix if self._archive.viewer.is_visitor else original.name

    def is_original(self, id: str, path: Path) -> bool:
        """Whether writing to this path would overwrite the description's media."""
        try:
            return any(map(path.samefile, files_of(media_of(self._store_of(id), id)[0])))
        except (OSError, TocaiError):
            return False

    def last_verified(self, id: str) -> dict[str, datetime | None]:
        """When every byte of each copy was last found right, by its path or, if uploaded, its name."""
        from tocai.archive.fixity import last_verified

        return last_verified(self._archive.store.database, self._archive.entry(id).id)

    def playback(self, id: str) -> Playback:
        return playback(self._store_of(id), id)

    def frame_times(self, id: str, span: Span) -> list[Fraction]:
        """When the frames in a span begin, and the one on each side. Empty if the media cannot tell."""
        from tocai.api.frames import frame_times, surveyed

        return frame_times(surveyed(*media_of(self._store_of(id), id)), span)

    def request_proxy(self, id: str) -> QueuedJob:
        """Queue the making of a copy that browsers can play."""
        self._archive.require_writable()
        if not media_of(self._store_of(id), id)[1].duration:
            raise InputError(f"{id} has no duration, so there is nothing to play")
        return self._archive.jobs.submit("proxy", id=id)

    def request_layers(self, id: str, recipe: Recipe) -> QueuedJob:
        """Queue the analysis of its stored media for the layers of a recipe that it lacks."""
        self._archive.require_writable()
        media_of(self._store_of(id), id)
        options = {**asdict(recipe.checked()), "author": self._archive.author}
        return self._archive.jobs.submit("layers", id=id, options=options)

    def cut_clips(
        self, rows: Iterable[Mapping[str, Any]], folder: Path, before_s: float, after_s: float
    ) -> Iterator[Path | TocaiError]:
        """A file for each segment, numbered as the rows are. One that fails does not stop the rest."""
        from tocai.api.clips import cut_clips

        return cut_clips(self._archive.store, rows, folder, before_s, after_s)

    def cut_highlights(self, id: str, length_s: float, target: Path) -> Path:
        """A programme's best moments in one file. `target` is that MP4 file, or its folder."""
        from tocai.api.clips import cut
        from tocai.api.export_names import file_stem_for
        from tocai.model.highlights import highlights

        summary = highlights(self._archive.description(id), length_s)
        file = target if target.suffix.lower() == ".mp4" else target / f"{file_stem_for(id)}-highlights.mp4"
        return cut(self._store_of(id), id, [clip.span for clip in summary.clips], file)
