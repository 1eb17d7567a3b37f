"""Exporting a whole archive, on every core and in flat memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tocai.api.export_names import file_stem_for, list_ids
from tocai.api.files import replacing, write_file
from tocai.api.formats import as_named, extension_of, is_folder
from tocai.api.ingest.pool import completed, processes
from tocai.api.publishing import Publisher
from tocai.api.unsaved import refuse_losing_edits
from tocai.archive.history import parse
from tocai.errors import InputError
from tocai.mapping import formats
from tocai.mapping.formats import Export
from tocai.mapping.source_record import SourceRecord
from tocai.model.layering import FreeIds
from tocai.workers.cores import cores

if TYPE_CHECKING:
    from tocai.api.open_archive import OpenArchive

_WORTH_PROCESSES_BYTES = 8 << 20  # of XML, which takes about as long to convert as a worker to start
_PAGE = 1000

Exports = Iterable[tuple[str, Export | InputError]]


@dataclass
class ExportReport:
    written: int = 0
    problems: list[str] = field(default_factory=list)
    omitted: Counter[str] = field(default_factory=Counter)  # of how many descriptions each thing was left out

    def counting(self, exports: Exports) -> Iterator[tuple[str, bytes]]:
        for id, export in exports:
            if isinstance(export, InputError):
                self.problems.append(f"{id}: {export}")
            else:
                yield id, export.data
                self.written += 1
                self.omitted.update(export.omitted)


@dataclass(frozen=True)
class BulkExport:
    """Each description as it was when the export began, in order of id."""

    archive: "OpenArchive"
    format: str
    repair: bool = False
    publisher: Publisher | None = None

    def to_folder(self, folder: Path) -> ExportReport:
        report, names, ids = ExportReport(), FreeIds(()), {}
        for id, data in report.counting(self._exports()):
            # Names that differ only in case would be one file on most desktops.
            stem = file_stem_for(id)
            suffix = names.claim(stem.casefold()).removeprefix(stem.casefold())
            name = f"{stem}{suffix}{extension_of(self.format)}"
            refuse_losing_edits(self.archive.store, folder / name, data)
            write_file(folder / name, data)
            ids[name] = id
        list_ids(folder, ids)
        return report

    def joined(self, target: Path | Callable[[bytes], object]) -> ExportReport:
        """End to end, in a file or through a function. See `goes_in_one_file`."""
        report = ExportReport()
        if self.format == "inventory":
            if isinstance(target, Path):
                refuse_losing_edits(self.archive.store, target)
            parts = _inventory_parts(self.archive, None, report)
            if isinstance(target, Path) and target.suffix.lower() in formats.FORMATS["inventory"].extensions:
                parts = iter([as_named(Export(b"".join(parts), "text/csv"), target).data])
        else:
            parts = (data for _, data in report.counting(self._exports()))
        with ExitStack() as stack:
            if isinstance(target, Path):
                target = stack.enter_context(stack.enter_context(replacing(target)).open("wb")).write
            for data in parts:
                target(data)
        return report

    def _exports(self) -> Exports:
        archive, entries = self.archive, self.archive.list()
        stored = ((entry.id, archive.export(entry.id, revision=entry.revision)) for entry in entries)
        if self.format == "mpeg7" and not self.repair:
            yield from stored
            return
        publisher = self.publisher
        how = {"base_iri": archive.iri, "base_url": publisher and publisher.base_url, "repair": self.repair}
        hows = (how | {"publication": publisher and publisher.of(entry)} for entry in entries)
        kept = (archive.store.source_records(entry.id, entry.revision) for entry in entries)
        tasks: Iterator[tuple[str, Any]] = (
            (id, partial(_converted, xml.data, records, id, self.format, own))
            for (id, xml), records, own in zip(stored, kept, hows, strict=True)
        )
        with ExitStack() as stack:
            if cores() > 1 and sum(entry.xml_size for entry in entries) > _WORTH_PROCESSES_BYTES:
                tasks = completed(stack.enter_context(processes(min(cores(), 8))), tasks, in_order=True)
            yield from ((id, result()) for id, result in tasks)


def inventory_of(archive: "OpenArchive", collection: str | None = None) -> Export:
    data = b"".join(_inventory_parts(archive, collection, report := ExportReport()))
    return Export(data, "text/csv", tuple(report.omitted))


def _inventory_parts(archive: "OpenArchive", collection: str | None, report: ExportReport) -> Iterator[bytes]:
    """One sheet with a row for each programme, in order of id."""
    from tocai.mapping.inventory.exports import Inventory

    inventory, after = Inventory(), None
    while entries := archive.list(after=after, limit=_PAGE, collection=collection, programme=True):
        for entry in entries:
            assert entry.programme
            inventory.add(entry.id, entry.programme)
        report.omitted.update("segments" for entry in entries if entry.segments)
        report.written, after = report.written + len(entries), entries[-1].id
    yield from inventory.csv_parts()
    report.omitted += inventory.omitted


def goes_in_one_file(format: str, target: str | None) -> bool:
    """Whether many descriptions make one document, and the target is no folder."""
    if format == "inventory":
        return not (target and is_folder(target)) and (not target or bool(Path(target).suffix))
    extensions = formats.format_named(format).extensions
    return format in ("ntriples", "nquads") and (not target or target.endswith(extensions))


def _converted(
    xml: bytes, records: tuple[SourceRecord, ...], id: str, format: str, how: dict[str, Any]
) -> Export | InputError:
    try:
        document = parse(xml, id)
        document.source_records = records
        return formats.write(document, format, id=id, **how)
    except InputError as error:
        return error
