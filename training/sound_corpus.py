"""The recordings of sound_sources.tsv as 16 kHz samples: fetched from Debian 12, decoded once and cached.

A row's `use` is `train`, `check` (left out of training, but watched while the design was chosen), `test`
(left out of both) or `tools`. `files` is a regular expression, and `weight` the row's share of its class.
"""

import csv
import hashlib
import io
import re
import struct
import subprocess
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from benchmarks.harness import CACHE, SHARED
from tocai.extractors.sound.features import RATE, Floats

FOLDER = CACHE / "sound"
_RAW = {
    ".g722": ("g722", {}),
    ".gsm": ("gsm", {}),
    ".ALS": ("u8", {"sample_rate": "11025"}),
    ".SB": ("mp3", {}),
}
_MOST_FILES = 1200


@dataclass(frozen=True)
class Source:
    use: str
    label: str
    package: str
    files: str
    weight: float

    @property
    def name(self) -> str:
        return self.files.split("/")[1].rstrip("_") if self.package == "shared" else self.package

    def contents(self) -> list[tuple[str, bytes]]:
        root = SHARED / "audio" if self.package == "shared" else unpacked(self.package)
        found = list(_files(root, re.compile(self.files)))
        if not found:
            raise FileNotFoundError(f"{self.package} holds nothing that matches {self.files}")
        return found[:: -(-len(found) // _MOST_FILES)]

    def clips(self) -> list[Floats]:
        key = hashlib.sha256(f"{self.use} {self.package} {self.files}".encode()).hexdigest()[:8]
        cached = FOLDER / f"{self.name}-{key}.npz"
        if not cached.exists():
            seconds = 90 if self.use == "train" else 30
            clips = [decode(name, data, seconds) for name, data in self.contents()]
            FOLDER.mkdir(parents=True, exist_ok=True)
            np.savez(
                cached, *(clip.astype(np.float16) for clip in clips if len(clip) > RATE // 10 and clip.any())
            )
        with np.load(cached) as stored:
            return [clip.astype(np.float32) for clip in stored.values()]


def sources(use: str) -> list[Source]:
    with Path(__file__).with_name("sound_sources.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["use"] == use]
    return [Source(use, row["label"], row["package"], row["files"], float(row["weight"])) for row in rows]


def decode(name: str, data: bytes, seconds: float) -> Floats:
    """The first `seconds` of a file."""
    format_, options = _RAW.get(Path(name).suffix, (None, {}))
    resampler, pieces = av.AudioResampler("flt", "mono", RATE, threads=1), [np.zeros(0, np.float32)]
    with av.open(io.BytesIO(data), "r", format_, options, metadata_errors="ignore") as container:
        heard_s = 0.0
        for frame in container.decode(audio=0):
            pieces += [piece.to_ndarray()[0] for piece in resampler.resample(frame)]
            heard_s += frame.samples / frame.sample_rate
            if heard_s >= seconds:
                break
    return np.concatenate(pieces)


def unpacked(package: str) -> Path:
    root = FOLDER / package
    if not root.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", package], cwd=FOLDER, check=True)
        (archive,) = FOLDER.glob(f"{package}_*.deb")
        subprocess.run(["dpkg-deb", "-x", archive, root], check=True)
        archive.unlink()
    return root


def _files(root: Path, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    """Those that match, looking inside the games' own bundles too."""
    for path in sorted(path for path in root.rglob("*") if path.is_file()):
        name = path.relative_to(root).as_posix()
        if path.suffix == ".pk3" or path.name == "public.zip":
            with zipfile.ZipFile(path) as bundle:
                members = [member for member in bundle.namelist() if wanted.search(f"{name}/{member}")]
                yield from ((member, bundle.read(member)) for member in members)
        elif path.suffix == ".1c":  # ScummVM's table: a count, then each name, bundle, offset and size
            data = path.read_bytes()
            table = data[15 : 15 + 21 * int.from_bytes(data[13:15])]
            for padded, _, offset, size in struct.iter_unpack(">12sBII", table):
                member = padded.rstrip(b"\0").decode()
                if wanted.search(f"{name}/{member}"):
                    yield member, data[offset : offset + size]
        elif wanted.search(name):
            yield name, path.read_bytes()
