"""Recognising a media file, and the one safe way to open it."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING

from tocai.errors import InputError
from tocai.media_files import files_of

if TYPE_CHECKING:
    from av.container import InputContainer

_VIDEO = """264 265 3g2 3gp asf avi divx dv f4v flv gxf h264 hevc ivf m1v m2t m2ts m2v m4v mj2 mkv mov mp4
    mpeg mpg mpv mts mxf nut ogm ogv qt rm rmvb ts vob webm wmv wtv y4m"""
_SOUND = """aac ac3 aif aifc aiff amr ape au bwf caf dts eac3 flac m4a m4b mka mp2 mp3 oga ogg opus ra rf64
    spx w64 wav weba wma wv"""
_STILL = "avif bmp dpx exr gif j2k jp2 jpeg jpg pgm png ppm tif tiff webp"
MEDIA_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{_VIDEO} {_SOUND} {_STILL}".split())

# Lists of other files or addresses, and the readers that would show any text file as a film of its words.
_REFUSED_FORMATS = frozenset(
    {
        "concat",
        "dash",
        "hls",
        "imf",
        "rtp",
        "rtsp",
        "sap",
        "sdp",
        "vobsub",
        "adf",
        "bin",
        "idf",
        "tty",
        "xbin",
    }
)
_PLAYLIST_STARTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"v=0")
_INDEX_ENTRY_BYTES, _AVI_TRAILER_BYTES, _HELD_FRAMES = 24, 1 << 14, 3


def is_media(path: str | os.PathLike[str]) -> bool:
    """Whether a file is named as media or, under another name, opens as media."""
    if Path(path).suffix.lower() in MEDIA_SUFFIXES:
        return True
    try:
        with _open_file(Path(path)) as file:
            if b"\0" not in file.read(4096):  # text: spare the time that loading FFmpeg takes
                return False
        with open_media(path) as container:
            return bool(container.streams.video or container.streams.audio)
    except InputError:
        return False


@contextmanager
def open_media(
    path: str | os.PathLike[str], most_pixels: int | None = None, *, section: range | None = None
) -> Iterator["InputContainer"]:
    """Open a file, a section of its bytes, or a sequence's first frame, for decoding.

    FFmpeg gets the open file and no protocol, so it can open nothing else.
    Opening may decode a frame, to learn its size; `most_pixels` stops that for a larger one.
    """
    import av

    with _open_file(files_of(Path(path))[0], section) as file:
        start = file.read(16).removeprefix(b"\xef\xbb\xbf")
        # FFmpeg takes the suffix as a hint, and would take a name such as `a%d.png` for a pattern.
        suffix = Path(path).suffix.lower()
        file.name = f"media{suffix if suffix in MEDIA_SUFFIXES else ''}"

        def opened(**more: str) -> "InputContainer":
            file.seek(0)
            return av.open(
                file,
                "r",
                container_options={
                    "protocol_whitelist": "none",
                    "format_whitelist": _allowed_formats(),
                    **more,
                },
                options={"max_pixels": str(most_pixels)} if most_pixels else None,
                metadata_errors="surrogateescape",
                buffer_size=1 << 18,
            )

        try:
            # An AVI's stamps are counts of its chunks. Read by its index, it keeps count through damage.
            is_avi = start[8:12] == b"AVI "
            container = opened(fflags="+sortdts") if is_avi else opened()
            if is_avi and not _is_indexed(container, os.fstat(file.fileno()).st_size):
                container.close()
                container = opened()
        except (av.FFmpegError, OSError) as error:
            if start.startswith(_PLAYLIST_STARTS):
                raise InputError(f"{path}: is a playlist, not media; give the files that it lists") from None
            raise InputError(
                f"{path}: cannot be read as audio or video ({error.strerror or error}); "
                "check that it is a media file and was copied whole"
            ) from None
        with container:
            try:
                yield container
            except av.FFmpegError as error:
                raise InputError(
                    f"{path}: cannot be decoded ({error.strerror}); convert it to another format"
                ) from None


def _is_indexed(avi: "InputContainer", size: int) -> bool:
    """Whether its index is whole: it counts what the header does, and little but itself lies beyond it."""
    indexes = [stream.index_entries for stream in (*avi.streams.video, *avi.streams.audio)]
    if not indexes or not all(map(len, indexes)):
        return False
    beyond = size - max(index[-1].pos + index[-1].size for index in indexes)
    # The last frame may be held for a moment by empty chunks, which the index leaves out.
    is_counted = all(s.index_entries[-1].timestamp + _HELD_FRAMES >= s.frames > 0 for s in avi.streams.video)
    return is_counted and 0 <= beyond < _INDEX_ENTRY_BYTES * sum(map(len, indexes)) + _AVI_TRAILER_BYTES


class _FileSection(FileIO):
    """Some of a file's bytes, as if they were all."""

    def __init__(self, path: Path, section: range) -> None:
        super().__init__(path)
        self._section = section
        self.seek(0)

    def tell(self) -> int:
        return super().tell() - self._section.start

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        base = (0, self.tell(), len(self._section))[whence]
        return super().seek(self._section.start + max(base + offset, 0)) - self._section.start

    def read(self, size: int | None = -1, /) -> bytes:
        left = max(len(self._section) - self.tell(), 0)
        return super().read(left if size is None or size < 0 else min(size, left))


def _open_file(path: Path, section: range | None = None) -> FileIO:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: is a folder, pipe or device; give a media file")
        if not status.st_size:
            raise InputError(f"{path}: the file is empty; check that it was copied whole")
        return FileIO(path) if section is None else _FileSection(path, section)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}); check the path and its rights"
        ) from None


@cache
def _allowed_formats() -> str:
    import av

    return ",".join(sorted(av.formats_available - _REFUSED_FORMATS))
