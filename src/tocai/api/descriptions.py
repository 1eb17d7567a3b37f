"""Descriptions outside any archive: from media, from files, and to files."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tocai.api.files import PathLike, read_bytes, slug, stem_of, unreadable, write_file
from tocai.api.formats import as_named, format_for
from tocai.errors import InputError
from tocai.mapping import formats
from tocai.mapping.formats import Export, Imported, Record
from tocai.model import Description

if TYPE_CHECKING:
    from tocai.mapping.document import Document
    from tocai.mapping.mpeg7.validation import Report


def analyze(
    media: PathLike,
    *,
    genre: str | None = None,
    only: str | Iterable[str] | None = None,
    with_layers: str | Iterable[str] | None = None,
    settings: Mapping[str, str] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Description:
    """Decode a media file or numbered frames once and describe it. `progress` is told the fraction done."""
    from tocai.extractors.analysis import analyze_media
    from tocai.extractors.recipes import optional_layers
    from tocai.media_files import media_at, media_stem

    path, with_layers = media_at(Path(media)), optional_layers(with_layers, settings)
    analysis = analyze_media(
        path, genre=genre, only=only, with_layers=with_layers, settings=settings, progress=progress
    )
    return replace(analysis.description, id=slug(media_stem(path)))


def read(path: PathLike, *, format: str | None = None) -> "Document":
    """The one description in a file of any format. Its `.description` is the model."""
    imported = read_all(path, format=format)
    if (count := len(imported.records) + len(imported.problems)) > 1:
        raise InputError(f"{path}: holds {count} records; read them with read_all")
    return imported.records[0].document


def read_all(path: PathLike, *, format: str | None = None) -> Imported:
    """Every record in a file, and what is wrong with those that cannot be read."""
    from tocai.extractors.media.probe import MEDIA_SUFFIXES

    if Path(path).suffix.lower() in MEDIA_SUFFIXES and not format:
        raise InputError(f"{path}: is media, not a description; describe it with `tocai analyze`")
    return formats.read(_contents(path), name=str(path), format=format)


def export(
    source: "Document | Description | Record",
    format: str = "mpeg7",
    *,
    id: str | None = None,
    repair: bool = False,
) -> Export:
    """The bytes in a format, with what that format leaves out. `repair` makes foreign MPEG-7 valid.

    A catalogue record comes back whole only from its `Document`; a bare `Description` gives a new one.
    """
    return formats.write(source, format, id=id, repair=repair)


def write(source: "Document | Description", path: PathLike, format: str | None = None) -> tuple[str, ...]:
    """Write a file, by default in the format of its extension. Returns what was left out."""
    exported = as_named(export(source, format_for(path, format)), path)
    write_file(path, exported.data)
    return exported.omitted


def validate(path: PathLike, *, schema: PathLike | None = None) -> "Report":
    """Check an MPEG-7 document: its XML, its schema, and what no schema sees."""
    from tocai.mapping.mpeg7 import validation

    return validation.validate(_contents(path), name=str(path), schema=Path(schema) if schema else None)


def describe(path: PathLike) -> Description:
    """The description in a file or, of media, the one that analysing it gives."""
    from tocai.extractors.media.probe import is_media
    from tocai.media_files import media_at

    return analyze(path) if is_media(media_at(Path(path))) else read(path).description


def default_id(path: PathLike) -> str:
    return slug(stem_of(str(path)))


def _contents(path: PathLike) -> bytes:
    try:
        return read_bytes(Path(path))
    except OSError as error:
        raise unreadable(Path(path), error) from None
