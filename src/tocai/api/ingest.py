"""Adding media, descriptions and folders to an archive."""

import logging
import os
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from tocai.api import ingest_files as files
from tocai.api.ingest_files import Contents, Recipe, Record, slug, stem_of
from tocai.api.ingest_matching import Match, ambiguous, find_match, names_of, own_stems, sort_of
from tocai.api.ingest_pool import Pool, Task, completed, cores, processes
from tocai.api.ingest_storing import Keeper, MediaFile, Outcome
from tocai.archive.commit import Source, check_id
from tocai.archive.rows import file_stem
from tocai.archive.store import Store
from tocai.archive.words import fact_key
from tocai.errors import InputError, TocaiError, UnavailableError
from tocai.extractors.probe import is_media
from tocai.mapping.formats import format_named, format_of_path
from tocai.model import Analysis, Description

__all__ = ["Outcome", "add", "add_data"]

T = TypeVar("T")
Progress = Callable[[str, float], None]

_MOST_PROCESSES = 16  # each may take 500 MB
_WORTH_PROCESSES_BYTES = 8 << 20  # of descriptions, which take about as long to read as a worker to start

_log = logging.getLogger(__name__)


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
    outcome = _without_reading(keeper, name, data, None)
    return (
        [outcome]
        if outcome
        else list(_keep_contents(keeper, name, files.read_records(data, name, keeper.format), data))
    )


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
        yield from self._add_others()

    def _sort(self, paths: list[Path]) -> Iterator[Outcome]:
        seen: set[Path] = set()
        for given in paths:
            is_folder, before = os.path.isdir(given), len(seen)  # noqa: PTH112 (never raises)
            for path in files.files_in(given) if is_folder else [given]:
                if isinstance(path, InputError):
                    yield _failed(str(given), path)
                elif path.absolute() not in seen:
                    seen.add(path.absolute())
                    yield from _guarded(path, partial(self._place, path, in_folder=is_folder))
            if is_folder and not seen and not before:
                yield _failed(str(given), InputError(f"{given}: the folder holds no files; check the path"))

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
            self.others.append(path)
        else:
            raise InputError(f"{path}: is a pipe or a device; save it as a file first")
        self.sizes[path] = status.st_size + 1

    def _add_media(self, scheduler: str | None) -> Iterator[Outcome]:
        wanted: list[MediaFile] = []
        for path in self.media:
            for result in _guarded(path, lambda: [self.keeper.before_analysis(path)]):  # noqa: B023 (run at once)
                if isinstance(result, MediaFile):
                    wanted.append(result)
                else:
                    self._finished(path)
                    yield result
        recipe, size = self.keeper.recipe, min(len(wanted), self.cores, _MOST_PROCESSES)
        with ExitStack() as stack:
            if scheduler and wanted:
                from tocai.api.cluster import cluster

                results = self._analysed(stack.enter_context(cluster(scheduler)), wanted, 1)
            elif size > 1:
                # Twice its share, so that the last files still keep the cores busy.
                share = min(self.cores, 2 * self.cores // size)
                results = self._analysed(stack.enter_context(processes(size)), wanted, share)
            else:
                results = (
                    (
                        file,
                        partial(
                            files.analyse,
                            file.path,
                            recipe,
                            self.cores,
                            file.digest,
                            partial(self._report, file.path),
                        ),
                    )
                    for file in wanted
                )
            for file, result in results:
                yield from _guarded(file.path, partial(self._keep_media, file, result))
                self._finished(file.path)

    def _analysed(self, pool: Pool, wanted: list[MediaFile], share: int) -> Iterator[tuple[MediaFile, Task]]:
        recipe = self.keeper.recipe
        tasks = (
            (file, partial(files.analyse, file.path.absolute(), recipe, share, file.digest))
            for file in wanted
        )
        return completed(pool, tasks, in_order=False)

    def _keep_media(self, file: MediaFile, result: Callable[[], Analysis]) -> Iterator[Outcome]:
        analysis = result()

        def match() -> Match:
            found = find_match(self.keeper.store, names_of("media", analysis.description))
            if found.id and self.media_stems[fact_key(file_stem(file.path.name))] > 1:
                return ambiguous([found.id], "several files of this name could belong with")
            return found

        yield self.keeper.keep_media(file, analysis, match, has_namesake=file.path in self.namesakes)

    def _add_others(self) -> Iterator[Outcome]:
        # Sidecars come last, when whatever they belong with is there.
        sidecars = {path for path in self.others if _is_sidecar(self.keeper, path.name)}
        for group in (
            [path for path in self.others if path not in sidecars],
            [p for p in self.others if p in sidecars],
        ):
            unread: list[Path] = []
            for path in group:
                outcomes = list(_guarded(path, partial(self._try_without_reading, path)))
                if outcomes:
                    self._finished(path)
                    yield from outcomes
                else:
                    unread.append(path)
            yield from self._read_and_keep(unread)

    def _try_without_reading(self, path: Path) -> Iterator[Outcome]:
        if outcome := _without_reading(self.keeper, str(path), files.read_bytes(path), path):
            yield outcome

    def _read_and_keep(self, paths: list[Path]) -> Iterator[Outcome]:
        results: Iterator[tuple[Path, Task]] = (
            (path, partial(files.read_records, path.absolute(), str(path), self.keeper.format))
            for path in paths
        )
        size = min(len(paths), self.cores, _MOST_PROCESSES)
        with ExitStack() as stack:
            if size > 1 and sum(self.sizes[path] for path in paths) > _WORTH_PROCESSES_BYTES:
                results = completed(stack.enter_context(processes(size)), results, in_order=True)
            for path, result in results:
                yield from _guarded(path, lambda: _keep_contents(self.keeper, str(path), result(), path))  # noqa: B023
                self._finished(path)

    def _report(self, path: Path, fraction: float) -> None:
        self.progress(str(path), (self.done + fraction * self.sizes[path]) / self.total)

    def _finished(self, path: Path) -> None:
        self._report(path, 1)
        self.done += self.sizes[path]


def _is_sidecar(keeper: Keeper, name: str) -> bool:
    format = format_named(keeper.format) if keeper.format else format_of_path(name)
    return format is not None and sort_of(format.name) == "sidecar"


def _without_reading(keeper: Keeper, name: str, data: bytes, path: Path | None) -> Outcome | None:
    """Skip a file that is done; merge one whose place is known, since its times may need that description."""
    source = Source(Path(name).name, "merged", sha256(data).hexdigest())
    if outcome := keeper.skip_record(name, source.digest):
        return outcome
    into = keeper.into
    if not keeper.target and _is_sidecar(keeper, name):
        into = find_match(
            keeper.store, names_of("sidecar", Description(), own_stems(name, "sidecar"), path)
        ).id
    return keeper.merge_file(name, data, into, source) if into else None


def _keep_contents(keeper: Keeper, name: str, contents: Contents, content: Path | bytes) -> Iterator[Outcome]:
    path = content if isinstance(content, Path) else None
    is_batch = len(contents.records) + len(contents.problems) > 1
    if is_batch and keeper.id is not None:
        raise InputError(f"{name}: holds several records, so --id cannot name them; leave it out")
    yield from (_failed(name, InputError(problem)) for problem in contents.problems)

    def stems(record: Record) -> list[str]:
        return [] if is_batch else own_stems(name, sort_of(record.format))

    # All are matched before any is stored, since two that claim one description are both in doubt.
    matches = [
        Match()
        if keeper.id
        else find_match(
            keeper.store, names_of(sort_of(r.format), r.programme, stems(r), None if is_batch else path)
        )
        for r in contents.records
    ]
    claims = Counter(match.id for match in matches)
    identities = [
        sorted(identifier.value for identifier in r.programme.metadata.identifiers) for r in contents.records
    ]
    uses = Counter(map(tuple, identities))
    for number, (record, match, identifiers) in enumerate(
        zip(contents.records, matches, identities, strict=True), 1
    ):
        if match.id and claims[match.id] > 1:
            match = ambiguous([match.id], "other records of this file could also belong with")
        is_tracked = (
            path and identifiers and uses[tuple(identifiers)] == 1 and sort_of(record.format) == "catalogue"
        )
        source = Source(
            Path(name).name,
            "record",
            record.prepared.columns["xml_sha256"] if is_batch else contents.digest,
            record.format,
            files.digest_of(str(path.absolute()), identifiers) if path and is_tracked else None,
            next(reversed(stems(record)), None),
        )
        own_id = record.programme.id or next(
            (one.value for one in record.programme.metadata.identifiers), None
        )
        stem = slug((own_id or f"{stem_of(name)}-{number}") if is_batch else stem_of(name))

        def keep(
            record: Record = record, source: Source = source, match: Match = match, stem: str = stem
        ) -> Iterator[Outcome]:
            yield (
                keeper.skip_record(name, source.digest)
                or keeper.update_record(name, record, source)
                or keeper.keep_record(name, record, source, match, stem)
            )

        yield from _guarded(name, keep) if is_batch else keep()


def _guarded(path: Path | str, work: Callable[[], Iterable[T]]) -> Iterator[T | Outcome]:
    """What goes wrong with one file is that file's outcome, unless it would go wrong with all."""
    name = str(path)
    try:
        yield from work()
    except UnavailableError:
        raise
    except TocaiError as error:
        message = str(error).replace(str(Path(path).absolute()), name)  # as a worker knew it
        error.args = (message if Path(path).name in message else f"{name}: {message}",)
        yield _failed(name, error)
    except OSError as error:
        yield _failed(name, files.unreadable(Path(path), error))
    except Exception as error:
        _log.debug("adding %s failed", name, exc_info=True)
        cause = f"{type(error).__name__}: {str(error).strip().rpartition(chr(10))[2]}"
        yield _failed(name, TocaiError(f"{name}: an internal error ({cause}); please report it"))


def _failed(name: str, error: TocaiError) -> Outcome:
    return Outcome(name, "failed", message=str(error), error=error)
