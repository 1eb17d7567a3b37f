"""The files to add: finding, naming and reading them. None of it needs the archive, so workers can do it."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from tocai.api.files import read_bytes, unreadable
from tocai.api.ingest.matching import sort_of
from tocai.api.ingest.recipe import Recipe
from tocai.archive.database import FILE_NAME
from tocai.archive.index import for_id
from tocai.archive.rows import Prepared, prepare, prepare_xml
from tocai.errors import InputError
from tocai.extractors.media.probe import MEDIA_SUFFIXES
from tocai.mapping import formats
from tocai.mapping.document import Document
from tocai.mapping.inventory.log_sheets import log_as_csv
from tocai.mapping.returning.files import ReturnedFile
from tocai.mapping.source_record import SourceRecord
from tocai.model import Analysis, Description, Span
from tocai.model.restrictions import restrictions_in

_SAMPLED_SPANS = 9
_CLUTTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"})


@dataclass(frozen=True, slots=True)
class ReadRecord:
    """One description from a file, ready to store."""

    prepared: Prepared
    programme: Description  # less its segments
    format: str
    notices: tuple[str, ...]
    source_records: tuple[SourceRecord, ...]
    spans: tuple[Span, ...]  # of a few of its segments, by which an export of ours is found

    @classmethod
    def of(cls, record: formats.Record, spans: tuple[Span, ...] = ()) -> "ReadRecord":
        programme = replace(record.description, segments=(), series=())
        facts = (record.format, record.notices, record.source_records, spans)
        return cls(prepare(record.document), programme, *facts)

    @classmethod
    def of_row(cls, programme: Description, format: str, id: str) -> "ReadRecord":
        """A row's XML says just what was written, unless a character had to be replaced.

        Reading it back would take a fifth of the time that a long sheet takes.
        """
        document = Document.from_description(programme)
        xml = document.to_bytes()
        stored = document.description if "\N{REPLACEMENT CHARACTER}".encode() in xml else programme
        return cls(for_id(prepare_xml(xml, stored), id, stored), programme, format, (), (), ())


@dataclass(frozen=True, slots=True)
class FileContents:
    digest: str
    records: list[ReadRecord]
    problems: list[str]


def files_in(folder: Path) -> Iterator[Path | InputError]:
    """A folder's files at any depth, in order of name, less hidden folders, clutter and archives."""
    try:
        children = sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError as error:
        yield unreadable(folder, error)
        return
    if any(child.name == FILE_NAME for child in children):
        children = [
            child for child in children if child.name != "cache" and not child.name.startswith(FILE_NAME)
        ]
    for child in children:
        is_hidden = child.name.startswith(".") and not _may_be_meant(child)
        if is_hidden or child.name.startswith("~$") or child.name.lower() in _CLUTTER:
            continue
        if child.is_dir(follow_symlinks=False):
            yield from files_in(Path(child.path))
        else:
            yield Path(child.path)


def _may_be_meant(hidden: os.DirEntry[str]) -> bool:
    """Whether it is named as media or a description, and is not a system's or our own note on a folder."""
    if hidden.name.startswith(("._", ".tocai-")) or hidden.is_dir():
        return False
    return bool(formats.format_of_path(hidden.name)) or Path(hidden.name).suffix.lower() in MEDIA_SUFFIXES


def analyse(
    path: Path,
    recipe: Recipe,
    workers: int | None,
    digest: str | None,
    earlier: Description | None,
    progress: Callable[[float], None] | None = None,
) -> Analysis:
    from tocai.extractors.analysis import analyze_media

    return analyze_media(
        path,
        genre=recipe.genre,
        only=recipe.only,
        with_layers=recipe.with_layers,
        settings=recipe.settings,
        workers=workers,
        progress=progress,
        sha256=digest,
        earlier=earlier,
    )


def as_read(content: Path | bytes, name: str) -> bytes:
    """A file that is no inventory. A workbook is known by its cells, since each saving changes its bytes."""
    data = content if isinstance(content, bytes) else read_bytes(content)
    return log_as_csv(data, name, has_target=True) or data


def read_records(content: Path | bytes, name: str, format: str | None) -> FileContents:
    data = as_read(content, name)
    imported = formats.read(data, name=name, format=format)
    records, problems = [], list(imported.problems)
    for number, record in enumerate(imported.records, 1):
        try:
            records.append(ReadRecord.of(record, _sampled_spans(data, record)))
        except InputError as error:
            if len(imported.records) == 1 and not problems:
                raise type(error)(f"{name}: {error}") from None
            problems.append(f"{name}, record {number}: {error}")
    return FileContents(sha256(data).hexdigest(), records, problems)


def restricts(path: Path, format: str | None) -> bool:
    """Whether it limits access to a programme. What is wrong with a file is said when its turn comes."""
    try:
        records = formats.read(read_bytes(path), name=str(path), format=format).records
    except Exception:
        return False
    return any(restrictions_in(record.description.metadata) for record in records)


def _sampled_spans(data: bytes, record: formats.Record) -> tuple[Span, ...]:
    if (
        sort_of(record.format) != "sidecar"
        or not ReturnedFile(data, record.format, record.description).could_be_ours
    ):
        return ()
    segments = record.description.segments
    spread = segments[:: 1 + len(segments) // _SAMPLED_SPANS]
    return tuple(segment.span for segment in spread if segment.span)
