"""Adding media, descriptions and folders to an archive."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from tocai.api.files import read_bytes, slug, stem_of
from tocai.api.ingest import files
from tocai.api.ingest.files import Contents, Recipe
from tocai.api.ingest.matching import Match, ambiguous, find_match, names_of, placed_stem
from tocai.api.ingest.outcomes import Outcome, failed, guarded
from tocai.api.ingest.pool import Pool, Task, completed, cores, processes
from tocai.api.ingest.records import is_sidecar, keep_contents, without_reading
from tocai.api.ingest.storing import Keeper, MediaFile
from tocai.archive.commit import check_id
from tocai.archive.rows import file_stem
from tocai.archive.sources import of_description
from tocai.archive.store import Store
from tocai.archive.words import fact_key
from tocai.errors import InputError
from tocai.extractors.media.probe import is_media
from tocai.mapping.formats import format_named, format_of_path
from tocai.model import Analysis

__all__ = ["Outcome", "add", "add_data"]

Progress = Callable[[str, float], None]

_MOST_PROCESSES = 16  # each may take 500 MB
_WORTH_PROCESSES_BYTES = 8 << 20  # of descriptions, which take about as long to read as a worker to start


def add(
    store: Store,
    paths: Iterable[str | os.PathLike[str]],
    *,
    genre: str | None = None,
    only: Sequence[str] | None = None,
    settings: Mapping[str, str] | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Iterator[Outcome]:
    """Add files and folders, the media first. Each outcome is durable by the time it is yielded.

    A bad file is a `failed` outcome; a wrong call, or an archive that cannot be written, raises. `options`:
    `id` names the new description and `into` the one to merge with; `replace` lets either overwrite; `again`
    analyses what is already analysed; `format` overrides recognition; `author` signs the revisions.
    `progress` is told a file's name and the fraction of the whole that is done.
    """
    if genre or only or settings:
        from tocai.extractors.analysis import choose_extractors, choose_settings

        choose_extractors(genre, only)
        choose_settings(settings)
    keeper = _keeper(store, recipe=Recipe(genre, only, settings), **options)
    batch = _Batch(keeper, workers or cores(), progress or (lambda name, done: None))
    yield from batch.run(list(map(Path, paths)), scheduler)


def add_data(store: Store, data: bytes, *, name: str, **options: Any) -> list[Outcome]:
    """Add a description or a batch from memory, with the `options` of `add`. A bad file raises."""
    keeper = _keeper(store, **options)
    if outcome := without_reading(keeper, name, data, None):
        return [outcome]
    return list(keep_contents(keeper, name, files.read_records(data, name, keeper.format), None))


def _keeper(store: Store, **options: Any) -> Keeper:
    keeper = Keeper(store, **options)
    if keeper.id is not None and keeper.into is not None:
        raise InputError("--id names a new description and --into an existing one; give one of them")
    if keeper.id is not None:
        check_id(keeper.id)
    if keeper.into is not None:
        store.entry(keeper.into)
    if keeper.format is not None:
        format_named(keeper.format)
    store.head()  # an archive that cannot be opened fails the call, not each file
    return keeper


class _Batch:
    def __init__(self, keeper: Keeper, cores: int, progress: Progress) -> None:
        self.keeper, self.cores, self.progress = keeper, cores, progress
        self.sizes: dict[Path, int] = {}
        self.total = self.done = 0
        self.media: list[Path] = []
        self.others: list[Path] = []
        self.sidecars: list[Path] = []
        self.namesakes: set[Path] = set()
        self.media_stems: Counter[str] = Counter()

    def run(self, paths: list[Path], scheduler: str | None) -> Iterator[Outcome]:
        unusable = list(self._sort(paths))
        if self.keeper.id is not None and len(self.sizes) > 1:
            raise InputError(
                f"--id names one description, but there are {len(self.sizes)} files; leave it out"
            )
        yield from unusable
        self.total = sum(self.sizes.values())
        # Of files whose names give one id, the first in order has it, whichever is finished first.
        firsts = {slug(stem_of(path.name)): path for path in reversed(self.media)}
        self.namesakes = set(self.media) - set(firsts.values())
        self.media_stems = Counter(fact_key(file_stem(path.name)) for path in self.media)
        yield from self._add_media(scheduler)
        yield from self._add_others(self.others)
        yield from self._add_others(self.sidecars)  # last, when whatever they belong with is there

    def _sort(self, paths: list[Path]) -> Iterator[Outcome]:
        seen: set[Path] = set()
        for given in paths:
            is_folder = os.path.isdir(given)  # noqa: PTH112 (this one never raises)
            empty = InputError(f"{given}: the folder holds no files; check the path")
            for path in (list(files.files_in(given)) or [empty]) if is_folder else [given]:
                if isinstance(path, InputError):
                    yield failed(str(given), path)
                elif path.absolute() not in seen:
                    seen.add(path.absolute())
                    yield from guarded(path, partial(self._place, path, in_folder=is_folder))

    def _place(self, path: Path, *, in_folder: bool) -> Iterator[Outcome]:
        status = path.stat()
        is_file = stat.S_ISREG(status.st_mode)
        is_description = bool(self.keeper.format and not in_folder) or format_of_path(path) is not None
        if is_file and not is_description and is_media(path):
            self.media.append(path)
        elif in_folder and not (is_file and is_description):
            yield Outcome(str(path), "skipped", message="neither media nor named as a description")
            return
        elif is_file:
            (self.sidecars if is_sidecar(self.keeper, path.name) else self.others).append(path)
        else:
            raise InputError(f"{path}: is a pipe or a device; save it as a file first")
        self.sizes[path] = status.st_size + 1

    def _add_media(self, scheduler: str | None) -> Iterator[Outcome]:
        wanted: list[MediaFile] = []
        for path in self.media:
            yield from self._settle(path, partial(self._plan_media, path, wanted))
        size = min(len(wanted), self.cores, _MOST_PROCESSES)
        if scheduler and wanted:
            from tocai.api.ingest.cluster import cluster

            yield from self._analyse_in(cluster(scheduler), wanted, share=1)
        elif size > 1:
            # Twice its share of the cores, so that the last files still keep them busy.
            yield from self._analyse_in(processes(size), wanted, min(self.cores, 2 * self.cores // size))
        else:
            for file in wanted:
                analyse = partial(self._analysis(file, self.cores), partial(self._report, file.path))
                yield from self._settle(file.path, partial(self._keep_media, file, analyse))

    def _plan_media(self, path: Path, wanted: list[MediaFile]) -> Iterator[Outcome]:
        plan = self.keeper.before_analysis(path)
        if isinstance(plan, MediaFile):
            wanted.append(plan)
        else:
            yield plan

    def _analysis(self, file: MediaFile, cores: int) -> partial[Analysis]:
        return partial(files.analyse, file.path.absolute(), self.keeper.recipe, cores, file.digest)

    def _analyse_in(
        self, workers: AbstractContextManager[Pool], wanted: list[MediaFile], share: int
    ) -> Iterator[Outcome]:
        with workers as pool:
            tasks = ((file, self._analysis(file, share)) for file in wanted)
            for file, result in completed(pool, tasks, in_order=False):
                yield from self._settle(file.path, partial(self._keep_media, file, result))

    def _keep_media(self, file: MediaFile, result: Callable[[], Analysis]) -> Iterator[Outcome]:
        analysis = result()

        def match() -> Match:
            store, place = self.keeper.store, placed_stem(file.path)
            found = find_match(store, names_of("media", analysis.description, [place]))
            has_rivals = self.media_stems[fact_key(file_stem(file.path.name))] > 1
            if (
                found.id
                and has_rivals
                and all(o.source.stem != place for o in of_description(store, found.id))
            ):
                return ambiguous([found.id], "several files of this name could belong with")
            return found

        yield self.keeper.keep_media(file, analysis, match, has_namesake=file.path in self.namesakes)

    def _add_others(self, paths: list[Path]) -> Iterator[Outcome]:
        tasks: list[tuple[Path, Task]] = []
        for path in paths:
            yield from self._settle(path, partial(self._plan_other, path, tasks))
        size = min(len(tasks), self.cores, _MOST_PROCESSES)
        is_large = size > 1 and sum(self.sizes[path] for path, _ in tasks) > _WORTH_PROCESSES_BYTES
        with processes(size) if is_large else nullcontext() as pool:
            for path, result in completed(pool, tasks, in_order=True) if pool else tasks:
                yield from self._settle(path, partial(self._keep_other, path, result))

    def _plan_other(self, path: Path, tasks: list[tuple[Path, Task]]) -> Iterator[Outcome]:
        if outcome := without_reading(self.keeper, str(path), read_bytes(path), path):
            yield outcome
        else:
            tasks.append((path, partial(files.read_records, path.absolute(), str(path), self.keeper.format)))

    def _keep_other(self, path: Path, result: Callable[[], Contents]) -> Iterator[Outcome]:
        return keep_contents(self.keeper, str(path), result(), path)

    def _settle(self, path: Path, work: Callable[[], Iterator[Outcome]]) -> Iterator[Outcome]:
        """A file is done with once it has an outcome."""
        outcome = None
        for outcome in guarded(path, work):
            yield outcome
        if outcome:
            self._report(path, 1)
            self.done += self.sizes[path]

    def _report(self, path: Path, fraction: float) -> None:
        self.progress(str(path), (self.done + fraction * self.sizes[path]) / self.total)
