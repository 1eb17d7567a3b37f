"""What the picture's descriptors cost, and whether a degraded still finds its shot."""

import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import av
import cv2
import numpy as np

from benchmarks.harness import CACHE, SHARED, print_table
from tocai.extractors import built_in
from tocai.extractors.analysis import analyze_media
from tocai.extractors.picture import camera, colour, key_frames, looks
from tocai.extractors.picture.images import describe_image
from tocai.extractors.picture.reducer import PictureReducer
from tocai.extractors.soccer import events as soccer
from tocai.model.likeness import distance

CLIPS = ("video/bbb_middle.mp4", "video/tos_battle.webm", "soccer/goal_03.mp4")
WORK = {
    "during": [(PictureReducer, "add"), (PictureReducer, "finish")],
    "after": [
        *((colour, "with_colours"), (camera, "with_motion"), (camera, "find_camera_moves")),
        *(
            (key_frames, "with_key_frames"),
            (looks, "with_looks"),
            (built_in, "find_scenes"),
            (soccer, "find_events"),
        ),
    ],
}


def cost(clip: Path) -> list[float]:
    """CPU-seconds for five minutes: during the decoding pass, after it, and of the whole analysis."""
    spent = Counter()

    def timed(work, when):
        def call(*arguments, **options):
            started = time.thread_time()
            result = work(*arguments, **options)
            spent[when] += time.thread_time() - started
            return result

        return call

    with ExitStack() as patches:
        for when, calls in WORK.items():
            for owner, name in calls:
                patches.enter_context(patch.object(owner, name, timed(getattr(owner, name), when)))
        started = time.process_time()
        description = analyze_media(clip, genre="soccer", workers=1).description
        spent["all"] = time.process_time() - started
    return [spent[when] * 300 / float(description.duration) for when in (*WORK, "all")]


def ranks(clips: list[Path]) -> list[int]:
    """Where each shot comes, among all, when asked for by its middle frame at half size as a poor JPEG."""
    shots, queries = [], []
    for clip in clips:
        waiting = list(analyze_media(clip, only="shots").description.of_kind("shot"))
        shots += waiting
        with av.open(str(clip)) as container:
            for frame in container.decode(video=0):
                if waiting and frame.time >= (waiting[0].span.start + waiting[0].span.end) / 2:
                    small = frame.to_ndarray(width=frame.width // 2, height=frame.height // 2, format="bgr24")
                    cv2.imwrite(str(CACHE / "query.jpg"), small, [cv2.IMWRITE_JPEG_QUALITY, 30])
                    queries.append((describe_image(CACHE / "query.jpg"), waiting.pop(0)))
    return [
        sum(distance(query, other) <= distance(query, shot) for other in shots) for query, shot in queries
    ]


def main() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    clips = [SHARED / name for name in CLIPS]
    rows = [(clip.name, *min(cost(clip) for _ in range(3))) for clip in clips]
    print_table(("CPU-seconds for five minutes", "During the pass", "After it", "Whole analysis"), rows)
    found = np.array(ranks(clips))
    print_table(
        ("Shots", "Found first", "In the first five"), [(len(found), sum(found == 1), sum(found <= 5))]
    )


if __name__ == "__main__":
    main()
