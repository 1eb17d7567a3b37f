"""Exporting a whole archive, on every core and in flat memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from tocai.api.archive import Archive
from tocai.api.files import replacing, write_file
from tocai.api.ingest.pool import completed, cores, processes
from tocai.archive.store import parse
from tocai.errors import InputError
from tocai.mapping import formats
from tocai.mapping.formats import Export
from tocai.model.layering import Names

_WORTH_PROCESSES_BYTES = 8 << 20  # of XML, which takes about as long to convert as a worker to start

Exports = Iterable[tuple[str, Export | InputError]]


@dataclass
class Tally:
    written: int = 0
    problems: list[str] = field(default_factory=list)
    omitted: Counter[str] = field(default_factory=Counter)

    def passed(self, exports: Exports) -> Iterator[tuple[str, bytes]]:
        for id, export in exports:
            if isinstance(export, InputError):
                self.problems.append(f"{id}: {export}")
            else:
                yield id, export.data
                self.written += 1
                self.omitted.update(export.omitted)


def export_all(
    archive: Archive, format: str, *, repair: bool = False, base_url: str | None = None
) -> Exports:
    """Each description as it was when the export began, in order of id."""
    store, entries = archive.store, archive.list()
    if format == "mpeg7" and not repair:
        yield from ((entry.id, archive.export(entry.id, revision=entry.revision)) for entry in entries)
        return
    how = {"base_iri": store.iri, "base_url": base_url, "repair": repair}
    tasks: Iterator[tuple[str, Any]] = (
        (entry.id, partial(_converted, store.xml(entry.id, entry.revision), entry.id, format, how))
        for entry in entries
    )
    with ExitStack() as stack:
        if cores() > 1 and sum(entry.xml_size for entry in entries) > _WORTH_PROCESSES_BYTES:
            tasks = completed(stack.enter_context(processes(min(cores(), 8))), tasks, in_order=True)
        yield from ((id, result()) for id, result in tasks)


def write_separately(exports: Exports, folder: Path, extension: str) -> Tally:
    tally, names = Tally(), Names(())
    for id, data in tally.passed(exports):
        # Ids that differ only in case would be one file on most desktops.
        suffix = names.claim(id.casefold()).removeprefix(id.casefold())
        write_file(folder / f"{id}{suffix}{extension}", data)
    return tally


def write_joined(exports: Exports, target: Path | Callable[[bytes], object]) -> Tally:
    tally = Tally()
    with ExitStack() as stack:
        if isinstance(target, Path):
            target = stack.enter_context(stack.enter_context(replacing(target)).open("wb")).write
        for _, data in tally.passed(exports):
            target(data)
    return tally


def _converted(xml: bytes, id: str, format: str, how: dict[str, Any]) -> Export | InputError:
    try:
        return formats.write(parse(xml, id), format, id=id, **how)
    except InputError as error:
        return error
