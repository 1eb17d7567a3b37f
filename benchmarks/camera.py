"""Camera motion against labelled real stretches, and against known paths over real stills."""

import json
import math
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.harness import CACHE, SHARED, print_table
from tocai.extractors.analysis import analyze_media

SECONDS = 2
WIDTH, HEIGHT = 512, 288
ENCODERS = {
    "H.264": ("libx264", "yuv420p", {"preset": "fast", "crf": "26"}),
    "MPEG-2": ("mpeg2video", "yuv420p", {"bf": "2", "g": "12", "qmin": "5", "qmax": "5"}),
    "HEVC": ("libx265", "yuv420p", {"preset": "ultrafast", "x265-params": "log-level=none:pools=none"}),
    "ProRes": ("prores", "yuv422p10le", {"profile": "0"}),
}


@dataclass(frozen=True)
class Sweep:
    """Each a second: widths to the right, widths upward, and the logarithm of the scale."""

    pan: float = 0.0
    tilt: float = 0.0
    zoom: float = 0.0


@dataclass(frozen=True)
class Setup:
    codec: str = "H.264"
    rate: Fraction = Fraction(25)
    rotation: int = 0
    players: bool = False  # a fifth of the picture moves its own way, under a fixed caption
    bars: bool = False


PATHS = (
    *(Sweep(pan=pan) for pan in (0.03, -0.15, 0.6)),
    Sweep(tilt=0.08),
    *(Sweep(zoom=zoom) for zoom in (0.05, -0.25)),
    Sweep(pan=-0.2, zoom=0.15),
)
SETUPS = {
    **{codec: Setup(codec) for codec in ENCODERS},
    "H.264 at 12 frames a second": Setup(rate=Fraction(12)),
    "H.264 at 59.94": Setup(rate=Fraction(60000, 1001)),
    "H.264 stored on its side": Setup(rotation=90),
    "H.264 with bars": Setup(bars=True),
    "H.264 with players and a caption": Setup(players=True),
    "HEVC with players and a caption": Setup("HEVC", players=True),
}
STILLS = (("video/tos_vp9.webm", 100), ("video/bbb_apple.mp4", 30), ("soccer/play_06.mp4", 20))


def film(file: Path, still: np.ndarray, path: Sweep, setup: Setup) -> None:
    """Move a camera over a still, which is mirrored beyond its edges."""
    encoder, pixel_format, options = ENCODERS[setup.codec]
    with av.open(str(file), "w", format="mov") as container:
        stream = container.add_stream(encoder, setup.rate, options | {"threads": "1"})
        stream.width, stream.height = (HEIGHT, WIDTH) if setup.rotation % 180 else (WIDTH, HEIGHT)
        stream.pix_fmt = pixel_format
        if setup.rotation:
            stream.set_display_rotation(setup.rotation)
        centre = np.array(still.shape[1::-1]) / 2
        for index in range(round(SECONDS * setup.rate)):
            time = float(index / setup.rate)
            step = 0.6 * still.shape[1] / WIDTH * math.exp(-path.zoom * (time - SECONDS / 2))
            corner = centre - step * np.array([WIDTH - 1, HEIGHT - 1]) / 2
            view = np.array([[step, 0, corner[0]], [0, step, corner[1]]])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            pixels = cv2.warpAffine(still, view, (WIDTH, HEIGHT), flags=flags, borderMode=cv2.BORDER_REFLECT)
            centre += np.array([path.pan, -path.tilt]) * WIDTH * step / float(setup.rate)
            if setup.players:
                _add_players(pixels, still, time)
            if setup.bars:
                pixels[: HEIGHT // 8] = pixels[-HEIGHT // 8 :] = 0
            stored = np.ascontiguousarray(np.rot90(pixels, -setup.rotation // 90))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(stored, "rgb24")))
        container.mux(stream.encode(None))


def measure(file: Path) -> Sweep:
    """The path as the description gives it: from the amounts of the shots' moves."""
    total = Sweep()
    for shot in analyze_media(file, only="shots", workers=1).description.of_kind("shot"):
        amount = {move.label: move.amount / SECONDS for move in shot.moves}.get
        zoom_in, zoom_out = (-math.log1p(-amount(way, 0) * SECONDS) / 2 for way in ("zoom-in", "zoom-out"))
        total = replace(
            total,
            pan=total.pan + amount("pan-right", 0) - amount("pan-left", 0),
            tilt=total.tilt + (amount("tilt-up", 0) - amount("tilt-down", 0)) * HEIGHT / WIDTH,
            zoom=total.zoom + (zoom_in - zoom_out) / SECONDS,
        )
    return total


def error(true: Sweep, found: Sweep) -> float:
    """The worst relative error among the axes that move."""
    pairs = ((true.pan, found.pan), (true.tilt, found.tilt), (true.zoom, found.zoom))
    return max(abs(measured / wanted - 1) for wanted, measured in pairs if wanted)


def _add_players(pixels: np.ndarray, still: np.ndarray, time: float) -> None:
    for number, (left, top, speed) in enumerate(((60, 110, 45), (250, 130, -30), (380, 70, 12))):
        left = round(left + speed * time)
        pixels[top : top + 140, left : left + 70] = 255 - still[200:340, 300 * number : 300 * number + 70]
    pixels[14:40, 20:170] = 20
    cv2.putText(pixels, "RED 1-0 WHT", (26, 35), cv2.FONT_HERSHEY_SIMPLEX, 0.65, (255, 255, 255), 2)


def _still(name: str, frame: int) -> np.ndarray:
    with av.open(str(SHARED / name)) as container:
        found = next(picture for index, picture in enumerate(container.decode(video=0)) if index == frame)
        return found.to_ndarray(format="rgb24")


def leading_move(file: Path, start: float, end: float) -> str:
    seconds = Counter({"none": 0.0})
    for move in _moves(file):
        seconds[move.label] += max(0, min(float(move.span.end), end) - max(float(move.span.start), start))
    return seconds.most_common(1)[0][0]


@cache
def _moves(file: Path) -> list:
    return analyze_media(file, only="camera").description.of_kind("camera")


def real() -> None:
    labels = json.loads(Path(__file__).with_name("camera_moves.json").read_text())
    sets = {name: labels[name] for name in ("set aside", "tuned on")}
    sets["footage, tuned on"] = [
        (file.with_suffix(".mp4"), move["start"], move["end"], move["label"])
        for file in sorted((SHARED / "footage").glob("*.json"))
        for move in json.loads(file.read_text())["camera"]
    ]
    rows = []
    for name, stretches in sets.items():
        right = sum(leading_move(SHARED / file, a, b) in label.split("|") for file, a, b, label in stretches)
        rows.append((name, f"{right} of {len(stretches)}"))
    print_table(("Real stretches", "Leading move right"), rows)


def synthetic() -> None:
    folder = CACHE / "camera"
    folder.mkdir(parents=True, exist_ok=True)
    stills = [_still(*still) for still in STILLS]
    rows = []
    for row, (name, setup) in enumerate(SETUPS.items()):
        errors = []
        for number, (still, path) in enumerate((still, path) for still in stills for path in PATHS):
            if not (file := folder / f"{row}-{number}.mov").exists():
                film(file, still, path, setup)
            errors.append(100 * error(path, measure(file)))
        within = f"{sum(found <= 10 for found in errors)} of {len(errors)}"
        rows.append((name, within, float(np.median(errors)), max(errors)))
    print_table(("Set-up", "Within 10%", "Median error, %", "Worst, %"), rows)


if __name__ == "__main__":
    real()
    synthetic()
