"""The files to add: finding, naming and reading them. None of it needs the archive, so workers can do it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import file_digest, sha256
from pathlib import Path

from tocai import __version__
from tocai.api.files import read_bytes, unreadable
from tocai.archive.database import FILE_NAME
from tocai.archive.rows import Prepared, prepare
from tocai.errors import InputError
from tocai.mapping import formats
from tocai.model import Analysis, Description

_CLUTTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin"})


@dataclass(frozen=True, slots=True)
class Recipe:
    """How to analyse media."""

    genre: str | None = None
    only: Sequence[str] | None = None
    settings: Mapping[str, str] | None = None

    def __str__(self) -> str:
        only = self.only.split(",") if isinstance(self.only, str) else self.only or ()
        return repr((__version__, self.genre, sorted(only), sorted((self.settings or {}).items())))


@dataclass(frozen=True, slots=True)
class Record:
    """One description from a file, ready to store."""

    prepared: Prepared
    programme: Description  # less its segments
    format: str
    notices: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Contents:
    digest: str
    records: list[Record]
    problems: list[str]


def files_in(folder: Path) -> Iterator[Path | InputError]:
    """A folder's files at any depth, in order of name, less hidden ones and archives."""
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
        if child.name.startswith((".", "~$")) or child.name.lower() in _CLUTTER:
            continue
        if child.is_dir(follow_symlinks=False):
            yield from files_in(Path(child.path))
        else:
            yield Path(child.path)


def digest_of(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()


def stamp_of(path: Path) -> str:
    """Changes whenever the file does. It starts with the size and a colon."""
    status = path.stat()
    return f"{status.st_size}:{digest_of(str(path.absolute()), status.st_mtime_ns, status.st_ctime_ns)}"


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def analyse(
    path: Path,
    recipe: Recipe,
    workers: int | None,
    digest: str | None,
    progress: Callable[[float], None] | None = None,
) -> Analysis:
    from tocai.extractors.analysis import analyze_media

    return analyze_media(
        path,
        genre=recipe.genre,
        only=recipe.only,
        settings=recipe.settings,
        workers=workers,
        progress=progress,
        sha256=digest,
    )


def read_records(content: Path | bytes, name: str, format: str | None) -> Contents:
    data = content if isinstance(content, bytes) else read_bytes(content)
    imported = formats.read(data, name=name, format=format)
    records, problems = [], list(imported.problems)
    for number, record in enumerate(imported.records, 1):
        try:
            programme = replace(record.description, segments=(), series=())
            records.append(Record(prepare(record.document), programme, record.format, record.notices))
        except InputError as error:
            if len(imported.records) == 1 and not problems:
                raise type(error)(f"{name}: {error}") from None
            problems.append(f"{name}, record {number}: {error}")
    return Contents(sha256(data).hexdigest(), records, problems)
