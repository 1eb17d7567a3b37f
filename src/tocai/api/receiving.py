"""Taking in a file that was sent rather than named: it has a name, and no place of its own."""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tocai.api.files import read_bytes
from tocai.api.ingest.outcomes import Outcome
from tocai.api.ingest.recipe import Recipe
from tocai.errors import InputError
from tocai.extractors.media.probe import MEDIA_SUFFIXES, is_media
from tocai.mapping.formats import format_of_path
from tocai.model.access import Access

if TYPE_CHECKING:
    from tocai.api.open_archive import OpenArchive
    from tocai.archive.jobs import QueuedJob

_ABANDONED_AFTER_S = 24 * 3600


class Inbox:
    def __init__(self, archive: OpenArchive) -> None:
        self._archive = archive

    def folder(self) -> Path:
        """Where to receive files, each in a folder of its own. It is cleared of what a killed server left."""
        folder = self._archive.store.cache_dir / "incoming"
        folder.mkdir(parents=True, exist_ok=True)
        for file in folder.glob("*/upload*"):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > _ABANDONED_AFTER_S:
                    shutil.rmtree(file.parent)
        return folder

    def add(
        self,
        file: Path,
        name: str,
        *,
        recipe: Recipe = Recipe(),  # noqa: B008 (frozen)
        together: Mapping[str, str] | None = None,
        columns: Mapping[str, str] | None = None,
        dry_run: bool = False,
        least_access: Access | None = None,
        **options: Any,
    ) -> QueuedJob | list[Outcome]:
        """Media moves into the archive, and a job will analyse it. Anything else is added at once.

        `together` has the name of each file that was given with this one, and the id that it got.
        New media is from the first no more open than `least_access`.
        """
        from tocai.api.ingest.batch import add_data

        self._archive.require_writable()
        options["author"] = self._archive.author
        if format_of_path(name) is None and file.stat().st_size and is_media(file):
            if dry_run:
                raise InputError(f"{name}: a dry run analyses no media; send it without one")
            if least := least_access:  # a job's arguments are JSON
                options["least_access"] = (least.level, least.embargo and str(least.embargo))
            # A wrong genre or layer fails now, and not in the job.
            return self._archive.jobs.submit_upload(file, name, **asdict(recipe.checked()), **options)
        return unless_all_failed(
            add_data(
                self._archive.store,
                read_bytes(file, name),
                name=name,
                together=together,
                columns=columns,
                dry_run=dry_run,
                **options,
            )
        )


def scratch_name(name: str) -> str:
    """What to call a file while it arrives. Of the sender's name it keeps only a hint for the decoder."""
    suffix = Path(name).suffix.lower()
    return f"upload{suffix if suffix in MEDIA_SUFFIXES else ''}"


def unless_all_failed(outcomes: Iterable[Outcome]) -> list[Outcome]:
    listed = list(outcomes)
    if listed and listed[0].error and all(outcome.error for outcome in listed):
        raise listed[0].error
    return listed
