"""The files that hold a piece of media: one, or a film scanner's numbered frames, which are one video.

A sequence travels as one path that is a pattern, such as `reel1/scan%05d.dpx`, and names no file itself.
"""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from pathlib import Path, PurePosixPath
from statistics import median

from tocai.errors import InputError

# Cameras number their JPEG and TIFF photographs too, so those are a video only if a pattern asks for it.
FRAME_SUFFIXES = (".dpx", ".exr")
FEWEST_FRAMES = 3
_PATTERN = re.compile(
    r"(.*)%(0\d{1,2})?d(.*\.(?:dpx|exr|cin|tiff?|png|jpe?g|jp2|j2[ck]|bmp|tga|p[gp]m))", re.I
)
_NUMBER = re.compile(r"[0-9]+")
_EXR_WINDOW = b"displayWindow\0box2i\0"


def frames_of(path: Path) -> Mapping[int, Path]:
    """A sequence's files by rising number. Any other path has none."""
    match = _PATTERN.fullmatch(path.name)
    if match is None or os.path.lexists(path):
        return {}
    before, width, after = match[1], int(match[2] or 0), match[3]
    numbered = re.compile(f"{re.escape(before)}([0-9]+){re.escape(after)}")
    frames = {}
    with suppress(OSError):
        for file in path.parent.iterdir():
            if (found := numbered.fullmatch(file.name)) and found[1] == f"{int(found[1]):0{width}}":
                frames[int(found[1])] = file
    return dict(sorted(frames.items()))


def files_of(path: Path) -> list[Path]:
    """The files that hold a piece of media: a sequence's frames, or the one file."""
    return list(frames_of(path).values()) or [path]


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in files_of(path))


def hash_file(path: Path, check: Callable[[], None] = lambda: None) -> str:
    """The SHA-256 of a file, or of a sequence's frames end to end. `check` may raise to stop the work."""
    digest = hashlib.sha256()
    for block in blocks_of(path):
        check()
        digest.update(block)
    return digest.hexdigest()


def blocks_of(path: Path) -> Iterator[bytes]:
    for name in files_of(path):
        with name.open("rb", buffering=0) as file:
            while block := file.read(1 << 20):
                yield block


def name_of(path: Path) -> str:
    """A file's name. Frames that have nothing but their number go by their folder too."""
    is_bare = sequence_stem(path.name) == "" and not os.path.lexists(path)
    return f"{path.parent.resolve().name}/{path.name}" if is_bare else path.name


def media_stem(path: Path) -> str:
    """What people call the media at a path."""
    return (not os.path.lexists(path) and sequence_stem(name_of(path))) or path.stem


def sequence_stem(name: str) -> str | None:
    """For a name that is a pattern, its words without the number, or else its folder."""
    path = PurePosixPath(name)
    if not (match := _PATTERN.fullmatch(path.name)):
        return None
    words = (part.strip(" ._-") for part in (match[1], match[3].rpartition(".")[0]))
    return "-".join(filter(None, words)) or path.parent.name


def with_sequences(files: Iterable[Path]) -> list[Path]:
    """The files in their order, with each scanned film's frames replaced by its one pattern."""
    files = list(files)
    series: dict[tuple[Path, str, str], dict[str, Path]] = defaultdict(dict)
    for file in files:
        if file.suffix.lower() in FRAME_SUFFIXES:
            name = file.name
            for number in _NUMBER.finditer(name):
                series[file.parent, name[: number.start()], name[number.end() :]][number[0]] = file
    patterns: dict[Path, Path] = {}
    # Of a name's numbers, such as reel, frame and version, the frame's is the one with most values.
    for (folder, before, after), members in sorted(series.items(), key=lambda item: -len(item[1])):
        width = min(map(len, members))
        frames = {
            int(digits): file
            for digits, file in members.items()
            if digits == f"{int(digits):0{width}}" and file not in patterns
        }
        field = f"%0{width}d" if width > 1 else "%d"
        pattern = folder / f"{before}{field}{after}"
        # A few frames that were chosen from a film are not the film.
        if _is_film(frames) and frames == frames_of(pattern):
            patterns |= dict.fromkeys(frames.values(), pattern)
    return list(dict.fromkeys(patterns.get(file, file) for file in files))


def media_at(path: Path) -> Path:
    """For a folder, the one sequence in it. Any other path stands for itself."""
    try:
        files = {file for file in path.iterdir() if not file.name.startswith(".")}
    except OSError:
        return path
    match [pattern for pattern in with_sequences(sorted(files)) if pattern not in files]:
        case [pattern]:
            return pattern
        case []:
            raise InputError(
                f"{path}: is a folder with no numbered DPX or EXR frames; give a media file, "
                "or a pattern such as frame%05d.tif"
            )
        case patterns:
            raise InputError(f"{path}: holds {len(patterns)} sequences; give one, such as {patterns[0]}")


def exact_rate(rate: Fraction) -> Fraction:
    """23.976 stands for 24000/1001, and headers keep rates as floating-point numbers."""
    ntsc = Fraction(1000 * round(rate), 1001)
    return ntsc if abs(rate - ntsc) < 0.005 < abs(rate - round(rate)) else rate.limit_denominator(100)


def _is_film(frames: Mapping[int, Path]) -> bool:
    """Pictures picked from a film, or scans of photographs, leave numbers out or differ in size."""
    numbers = sorted(frames)
    if len(numbers) < FEWEST_FRAMES or median(b - a for a, b in pairwise(numbers)) > 2:
        return False
    some = numbers[:: max(1, len(numbers) // 8)]
    sizes = [_stated_size(frames[number]) for number in some]
    return 2 * max(map(sizes.count, sizes)) > len(sizes)


def _stated_size(frame: Path) -> bytes:
    """The bytes of the header that give the picture's width and height."""
    try:
        with frame.open("rb") as file:
            header = file.read(1 << 14)
    except OSError:
        return b""
    return header[772:780] if frame.suffix.lower() == ".dpx" else header.partition(_EXR_WINDOW)[2][:20]
