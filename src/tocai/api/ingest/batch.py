"""Adding media, descriptions and folders to an archive."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from tocai.api.files import read_bytes, slug, stem_of
from tocai.api.ingest import files
from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.files import FileContents
from tocai.api.ingest.inventories import holds_inventory, keep_inventory
from tocai.api.ingest.matching import Companions
from tocai.api.ingest.media import MediaFile, keep_media, plan_media
from tocai.api.ingest.outcomes import Outcome, failed, guarded
from tocai.api.ingest.pool import Pool, Task, completed, free_memory_mb, processes
from tocai.api.ingest.recipe import Recipe
from tocai.api.ingest.records import is_sidecar, keep_contents, without_reading
from tocai.archive.fingerprints import full_path
from tocai.archive.rehearsal import Rehearsal
from tocai.archive.store import Store
from tocai.errors import InputError
from tocai.extractors.media.probe import is_media
from tocai.mapping.formats import format_of_path
from tocai.mapping.inventory.sheets import HEAD_BYTES
from tocai.mapping.inventory.workbooks import is_workbook
from tocai.media_files import files_of, media_stem, name_of, size_of, with_sequences
from tocai.model import Analysis
from tocai.workers.cores import cores

__all__ = ["Outcome", "add", "add_data"]

FileProgress = Callable[[str, float], None]

_MOST_PROCESSES = 16
_PROCESS_MB = 500  # the most that one takes, besides its models
_WORTH_PROCESSES_BYTES = 8 << 20  # of descriptions, which take about as long to read as a worker to start


def add(
    store: Store,
    paths: Iterable[str | os.PathLike[str]],
    *,
    genre: str | None = None,
    only: Sequence[str] | None = None,
    with_layers: str | Sequence[str] | None = None,
    settings: Mapping[str, str] | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: FileProgress | None = None,
    columns: Mapping[str, str] | None = None,
    dry_run: bool = False,
    **options: Any,
) -> Iterator[Outcome]:
    """Add files and folders, the media before most others. Each outcome is durable once it is yielded.

    A bad file is a `failed` outcome; a wrong call, or an archive that cannot be written, raises. `options`:
    `id` names the new description and `into` the one to merge with; `replace` lets either overwrite; `again`
    analyses what is already analysed; `format` overrides recognition; `author` signs the revisions.
    `kickoff` says where each half begins in the recording, for a log by match clock: `{1: "3:10", 2: 3900}`.
    `columns` gives fields to an inventory's headings. A `dry_run` writes nothing, and passes over media.
    `progress` is told a file's name and the fraction of the whole that is done.
    """
    store = Rehearsal(store) if dry_run else store
    call = Call(store, recipe=Recipe(genre, only, with_layers, settings).checked(), **options)
    batch = _Batch(call, workers or cores(), progress or (lambda name, done: None), columns or {})
    yield from batch.run(list(map(Path, paths)), scheduler)


def add_data(
    store: Store,
    data: bytes,
    *,
    name: str,
    together: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    dry_run: bool = False,
    **options: Any,
) -> list[Outcome]:
    """Add a description or a batch from memory, with the `options` of `add`. A bad file raises.

    `together` has the names of the media files that were sent with it, each with its description's id.
    """
    store = Rehearsal(store) if dry_run else store
    call, arrival = Call(store, companions=Companions(together), **options), Arrival(name)
    if holds_inventory(call, name, data, columns or {}):
        return list(keep_inventory(call, arrival, data, columns or {}, cores()))
    data = files.as_read(data, name)
    if outcome := without_reading(call, arrival, data):
        return [outcome]
    return list(keep_contents(call, arrival, files.read_records(data, name, call.format), lambda: data))


class _Batch:
    def __init__(self, call: Call, cores: int, progress: FileProgress, columns: Mapping[str, str]) -> None:
        self.call, self.cores, self.progress, self.columns = call, cores, progress, columns
        self.sizes: dict[Path, int] = {}
        self.total = self.done = 0
        self.media: list[Path] = []
        self.others: list[Path] = []
        self.inventories: list[Path] = []
        self.sidecars: list[Path] = []
        self.namesakes: set[Path] = set()
        self.arrivals: dict[Path, Arrival] = {}

    def run(self, paths: list[Path], scheduler: str | None) -> Iterator[Outcome]:
        unusable = list(self._sort(paths))
        if self.call.id is not None and len(self.sizes) > 1:
            raise InputError(
                f"--id names one description, but there are {len(self.sizes)} files; leave it out"
            )
        yield from unusable
        self.total = sum(self.sizes.values())
        # Of files whose names give one id, the first in order has it, whichever is finished first.
        firsts = {slug(media_stem(path)): path for path in reversed(self.media)}
        self.namesakes = set(self.media) - set(firsts.values())
        given = (self.media, self.others + self.sidecars)
        self.call.companions.expect(*([self._full(path) for path in paths] for paths in given))
        twins = yield from self._add_media(self.media, scheduler, may_wait=True)
        yield from self._add_media(twins, scheduler, may_wait=False)
        yield from self._add_others(self.others)
        yield from self._add_inventories()
        yield from self._add_others(self.sidecars)  # last, when whatever they belong with is there

    def _add_restrictions(self) -> Iterator[Outcome]:
        """Before new media, or it would be public until its record's turn came, and stay so after a kill."""
        # Only once they are stored can a record tell namesakes apart, by the nearest folder.
        unclear = {slug(media_stem(path)) for path in self.namesakes}
        clear = (path for path in self.others if slug(stem_of(path.name)) not in unclear)
        restricting = dict.fromkeys(path for path in clear if files.restricts(path, self.call.format))
        self.others = [path for path in self.others if path not in restricting]
        yield from self._add_others(list(restricting))
        yield from self._add_inventories()

    def _add_inventories(self) -> Iterator[Outcome]:
        due, self.inventories = self.inventories, []
        for path in due:
            yield from self._settle(path, partial(self._keep_inventory, path))

    def _sort(self, paths: list[Path]) -> Iterator[Outcome]:
        seen: set[Path] = set()
        for given in with_sequences(paths):
            is_folder = os.path.isdir(given)  # noqa: PTH112 (this one never raises)
            found = list(files.files_in(given)) if is_folder else [given]
            empty = InputError(f"{given}: the folder holds no files; check the path")
            yield from (failed(str(given), one) for one in found or [empty] if isinstance(one, InputError))
            for path in with_sequences(one for one in found if isinstance(one, Path)):
                if full_path(path) not in seen:
                    seen.add(full_path(path))
                    yield from guarded(path, partial(self._place, path, in_folder=is_folder))

    def _place(self, path: Path, *, in_folder: bool) -> Iterator[Outcome]:
        if in_folder and path.name.startswith("."):
            yield Outcome(str(path), "skipped", message="hidden; name it to add it")
            return
        is_file = stat.S_ISREG(files_of(path)[0].stat().st_mode)
        is_description = bool(self.call.format and not in_folder) or format_of_path(path) is not None
        if is_file and not is_description and is_media(path):
            if isinstance(self.call.store, Rehearsal):
                yield Outcome(str(path), "skipped", message="a dry run analyses no media")
                return
            self.media.append(path)
        elif in_folder and not (is_file and is_description):
            yield Outcome(str(path), "skipped", message="neither media nor named as a description")
            return
        elif is_file and self._is_inventory(path):
            self.inventories.append(path)
        elif is_file:
            (self.sidecars if is_sidecar(self.call, path.name) else self.others).append(path)
        else:
            raise InputError(f"{path}: is a pipe or a device; save it as a file first")
        self.sizes[path] = size_of(path) + 1
        self.arrivals[path] = Arrival(str(path), full_path(path), in_folder)

    def _is_inventory(self, path: Path) -> bool:
        with path.open("rb") as stream:
            start = stream.read(HEAD_BYTES)
        return holds_inventory(
            self.call, str(path), read_bytes(path) if is_workbook(start) else start, self.columns
        )

    def _keep_inventory(self, path: Path) -> Iterator[Outcome]:
        how = (self.columns, self.cores, partial(self._report, path))
        return keep_inventory(self.call, self.arrivals[path], read_bytes(path), *how)

    def _full(self, path: Path) -> Path:
        return self.arrivals[path].path or path

    def _add_media(
        self, paths: list[Path], scheduler: str | None, *, may_wait: bool
    ) -> Generator[Outcome, None, list[Path]]:
        """Returns the likely copies of other files here. They wait, to be recognised and not analysed."""
        wanted: list[tuple[Path, MediaFile]] = []
        for path in paths:
            yield from self._settle(path, partial(self._plan_media, path, wanted))
        if may_wait and any(file.earlier is None for _, file in wanted):
            yield from self._add_restrictions()
        twins = _likely_copies(wanted) if may_wait else set()
        wanted = [pair for pair in wanted if pair[0] not in twins]
        size = min(len(wanted), self.cores, _MOST_PROCESSES)
        if (models_mb := self.call.recipe.models_memory_mb()) and size > 1 and not scheduler:
            self.call.recipe.fetch_models()  # once, and here, where its progress is seen
            size = min(size, free_memory_mb() // (_PROCESS_MB + models_mb))
        if scheduler and wanted:
            from tocai.api.ingest.cluster import cluster

            yield from self._analyse_in(cluster(scheduler), wanted, share=1)
        elif size > 1:
            # Twice its share of the cores, so that the last files still keep them busy. But the threads of
            # models spin while they wait, and so must have their cores to themselves.
            share = min(self.cores, (1 if models_mb else 2) * self.cores // size)
            yield from self._analyse_in(processes(size), wanted, share)
        else:
            for path, file in wanted:
                analyse = partial(self._analysis(file, self.cores), partial(self._report, path))
                yield from self._settle(path, partial(self._keep_media, path, file, analyse))
        return [path for path in paths if path in twins]

    def _plan_media(self, path: Path, wanted: list[tuple[Path, MediaFile]]) -> Iterator[Outcome]:
        plan = plan_media(self.call, self.arrivals[path])
        if isinstance(plan, MediaFile):
            wanted.append((path, plan))
        else:
            yield self._settled_media(path, plan)

    def _analysis(self, file: MediaFile, cores: int) -> partial[Analysis]:
        recipe = self.call.recipe
        if file.earlier:
            recipe = recipe.for_stored(file.layers, file.earlier)
        return partial(files.analyse, file.path, recipe, cores, file.sha256, file.earlier)

    def _analyse_in(
        self, workers: AbstractContextManager[Pool], wanted: list[tuple[Path, MediaFile]], share: int
    ) -> Iterator[Outcome]:
        with workers as pool:
            tasks = ((pair, self._analysis(pair[1], share)) for pair in wanted)
            for (path, file), result in completed(pool, tasks, in_order=False):
                yield from self._settle(path, partial(self._keep_media, path, file, result))

    def _keep_media(self, path: Path, file: MediaFile, result: Callable[[], Analysis]) -> Iterator[Outcome]:
        outcome = keep_media(self.call, file, result(), has_namesake=path in self.namesakes)
        yield self._settled_media(path, outcome)

    def _settled_media(self, path: Path, outcome: Outcome) -> Outcome:
        if outcome.id and not outcome.error:
            self.call.companions.settle(name_of(path), outcome.id, self._full(path))
        return outcome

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
        if outcome := without_reading(self.call, self.arrivals[path], files.as_read(path, str(path))):
            yield outcome
        else:
            tasks.append((path, partial(files.read_records, path.absolute(), str(path), self.call.format)))

    def _keep_other(self, path: Path, result: Callable[[], FileContents]) -> Iterator[Outcome]:
        return keep_contents(
            self.call, self.arrivals[path], result(), partial(files.as_read, path, str(path))
        )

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


def _likely_copies(wanted: list[tuple[Path, MediaFile]]) -> set[Path]:
    """Of files that look alike, all but the one with the plainest name, such as `clip (1).mp4`."""
    sizes = Counter(file.state.size for _, file in wanted)
    firsts: dict[tuple[int, bytes], Path] = {}
    copies = set()
    for path, file in sorted(wanted, key=lambda pair: len(pair[0].name)):
        with suppress(OSError):  # its analysis will say what is wrong
            if (
                sizes[file.state.size] > 1
                and firsts.setdefault((file.state.size, file.samples), path) != path
            ):
                copies.add(path)
    return copies
