"""Small clips whose truth is arithmetic: textured shots that pan, encoded by the `ffmpeg` program."""

import shutil
import subprocess
from functools import cache

import numpy as np

from tests.support import require

WIDTH, HEIGHT = 320, 240
X264 = "-c:v libx264 -preset veryfast -crf 26 -pix_fmt yuv420p -g 25 -sc_threshold 0"
MPEG2 = "-c:v mpeg2video -q:v 6 -g 12 -bf 2"
TONE = "-f lavfi -i sine=440:r=48000:d=6"


@cache
def scenery(colour):
    y, x = np.mgrid[100 : 100 + HEIGHT, :960]
    channels = {
        "red": (170 + 60 * np.sin(x / 9) * np.cos(y / 13), 50 + 35 * np.sin(x / 17 + y / 7), 30),
        "blue": (25, 60 + 40 * np.sin(np.hypot(x - 300, y - 200) / 6), 190 + 55 * np.cos(x / 11 - y / 19)),
        "green": (70 + 50 * np.sin(y / 5) * np.sin(x / 23), 190 + 50 * np.sin(x / 7 + y / 29), 45),
    }[colour]
    return np.stack(np.broadcast_arrays(*channels), axis=-1).astype(np.uint8)


def shot(colour, count):
    """RGB frames of a pan to the right, two pixels a frame."""
    return np.array([scenery(colour)[:, 2 * frame : 2 * frame + WIDTH] for frame in range(count)])


def three_shots(red=50, blue=40, green=60):
    return np.concatenate([shot("red", red), shot("blue", blue), shot("green", green)])


def ffmpeg(path, *arguments, feed=None):
    """Strings are split at spaces; paths and lists are passed as they are."""
    require(shutil.which("ffmpeg"), "the ffmpeg program")
    words = []
    for argument in arguments:
        words += (
            argument.split()
            if isinstance(argument, str)
            else argument
            if isinstance(argument, list)
            else [argument]
        )
    command = ["ffmpeg", "-v", "error", "-y", "-filter_threads", "1", *words, "-threads", "1", path]
    subprocess.run(command, input=feed or b"", check=True)
    return path


def encode(path, frames, *options, rate=25, before=""):
    source = f"{before} -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -framerate {rate} -i -"
    return ffmpeg(path, source, "-sws_flags fast_bilinear", *options, feed=frames.astype(np.uint8).tobytes())
