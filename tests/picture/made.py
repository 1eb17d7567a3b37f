"""Pictures and features made to order."""

from fractions import Fraction
from itertools import accumulate, pairwise

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from tocai.extractors.picture.features import PictureFeatures
from tocai.extractors.picture.reducer import PictureReducer
from tocai.model import Segment, Span


def texture(seed, width=320, height=180, cell=20):
    """Smooth blobs of a few colours that depend on the seed."""
    random = np.random.default_rng(seed)
    palette = random.integers(30, 256, (3, 3), dtype=np.uint8)
    cells = palette[random.integers(3, size=(max(2, height // cell), max(2, width // cell)))]
    return av.VideoFrame.from_ndarray(cells, "rgb24").reformat(width, height).to_ndarray().copy()


def tiled(kind, durations, labels=None):
    """Segments of these lengths, end to end."""
    edges = pairwise(accumulate(map(Fraction, durations), initial=Fraction(0)))
    return tuple(
        Segment(f"{kind[0]}{index + 1}", kind, Span(*edge), labels and labels[index])
        for index, edge in enumerate(edges)
    )


def reduced(pictures, *, rate=10, start=0, rotation=0):
    """The features of RGB pictures, as the decoding pass would give them."""
    height, width = pictures[0].shape[:2]
    reducer = PictureReducer(aspect=height / width if rotation % 180 else width / height, rotation=rotation)
    scaler = VideoReformatter()
    for index, picture in enumerate(pictures, start):
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
        thumb = scaler.reformat(frame, 64, 36, "yuv444p", interpolation="AREA", threads=1).to_ndarray()
        reducer.add(frame, Fraction(index, rate), thumb)
    return reducer.finish()


def features(stretches):
    """Features without any decoding, from (seconds, 18 by 32 picture, pan, tilt and zoom)."""
    samples = [picture for seconds, picture, _ in stretches for _ in range(round(2 * seconds))]
    motion = [(*move, 0) for seconds, _, move in stretches for _ in range(round(4 * seconds))]
    steps = np.arange(len(motion))[:, None] / 4 + (0, 0.2499)
    return PictureFeatures(
        np.arange(len(samples)) / 2, np.array(samples), steps, np.array(motion, np.float32), (), 16 / 9
    )
