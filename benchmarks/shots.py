"""The accuracy of editing effects beside PySceneDetect's.

    python -m benchmarks.shots [footage] [films] [soccer] [aged] [recut] [--alone] [--faults]

The first three are real clips. `aged` is the films in black and white with grain and flicker, and `recut` is
the soccer shots joined by FFmpeg's own transitions; both need the `ffmpeg` program.
"""

import argparse
import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scenedetect

from benchmarks.harness import CACHE, SHARED, print_table
from benchmarks.shot_scoring import Mark, Score
from tocai.extractors.analysis import analyze_media
from tocai.extractors.media.probe import open_media
from training.effect_shots import labelled_clips

_AGEING = "scale=384:-2,hue=s=0,eq=contrast=0.8:brightness='0.05*random(1)':eval=frame,noise=c0s=24:c0f=t"
_RECUTS = (
    *(("fade", "dissolve", 20), ("wipeleft", "wipe", 15), ("fadeblack", "fade", 25), ("fade", "dissolve", 8)),
    *(
        ("circleopen", "wipe", 20),
        ("fade", "dissolve", 35),
        ("wipedown", "wipe", 10),
        ("fadewhite", "fade", 15),
    ),
)
_RECUT_FRAMES = 100


class Clip(NamedTuple):
    path: Path
    truth: list[Mark]
    ignored: list[list[int]]


def films(folder: str = "video") -> Iterator[Clip]:
    for path, labels in labelled_clips(SHARED / folder):
        yield Clip(path, [Mark(**mark) for mark in labels["transitions"]], labels["ignore"])


def soccer() -> Iterator[Clip]:
    labels = json.loads(Path(__file__).with_name("soccer_transitions.json").read_text())
    for name, marks in labels["clips"].items():
        yield Clip(SHARED / "soccer" / f"{name}.mp4", [Mark(*mark) for mark in marks], [])


def aged() -> Iterator[Clip]:
    for clip in films():
        options = ["-i", clip.path, "-map", "0:v:0", "-vf", f"{_AGEING},setpts=N/25/TB", "-r", "25"]
        yield clip._replace(path=_encoded(f"{clip.path.stem}-aged.mp4", options))


def recut() -> Iterator[Clip]:
    """The first frames of each long soccer shot, each joined to the next."""
    shots = [
        (clip.path, before.end + 2)
        for clip in soccer()
        for before, after in pairwise([Mark("", 0, 0), *clip.truth, Mark("", len(frame_times(clip.path)), 0)])
        if after.start - before.end > _RECUT_FRAMES + 4
    ]
    for number, (pair, (effect, kind, length)) in enumerate(zip(pairwise(shots), cycle(_RECUTS))):
        sides = "".join(
            f"[{side}:v]trim=start_frame={first}:end_frame={first + _RECUT_FRAMES},scale=480:270,setsar=1,"
            f"settb=1/25,setpts=N,fps=25[{side}s];"
            for side, (_, first) in enumerate(pair)
        )
        start = _RECUT_FRAMES - length - 2
        graph = f"{sides}[0s][1s]xfade={effect}:duration={length / 25}:offset={start / 25}"
        path = _encoded(f"recut-{number}.mp4", ["-i", pair[0][0], "-i", pair[1][0], "-filter_complex", graph])
        yield Clip(path, [Mark(kind, start, start + length)], [])


def _encoded(name: str, options: list[object]) -> Path:
    path = CACHE / "shots" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        encoding = "-an -c:v libx264 -preset veryfast -crf 28 -pix_fmt yuv420p".split()  # noqa: SIM905
        subprocess.run(
            ["ffmpeg", "-v", "error", "-y", *options, *encoding, path.with_stem("draft")], check=True
        )
        path.with_stem("draft").replace(path)
    return path


def frame_times(path: Path) -> np.ndarray:
    """Of each frame shown, from the first."""
    with open_media(path) as container:
        packets = [packet for packet in container.demux(video=0) if packet.size and not packet.is_discard]
        stamped = packets[0].pts is not None
        ticks = sorted(p.pts for p in packets) if stamped else np.cumsum([p.duration for p in packets])
        return (np.array(ticks) - ticks[0]) * float(packets[0].time_base)


def ours(path: Path, *, method: str = "network") -> list[Mark]:
    found = analyze_media(path, only="shots,transitions", settings={"shots": method}).description
    first, *shots = found.of_kind("shot")
    starts = [float(shot.span.start - first.span.start) for shot in shots]
    return _marks(path, [transition.label for transition in found.of_kind("transition")], starts)


def _marks(path: Path, kinds: list[str], starts: list[float]) -> list[Mark]:
    """Every detector is scored on where it starts each shot, so a long span gains nothing."""
    times = frame_times(path)
    frames = [int(np.abs(times - start).argmin()) for start in starts]
    return list(map(Mark, kinds, frames, frames))


def peer(path: Path, detector: Callable[[], scenedetect.SceneDetector]) -> list[Mark]:
    manager = scenedetect.SceneManager()
    manager.add_detector(detector())
    manager.detect_scenes(scenedetect.open_video(str(path)))
    starts = [start.seconds for start, _ in manager.get_scene_list()[1:]]
    return _marks(path, ["cut"] * len(starts), starts)


def main() -> None:
    sets = {
        "footage": partial(films, "footage"),
        "films": films,
        "soccer": soccer,
        "aged": aged,
        "recut": recut,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", default=list(sets))
    parser.add_argument("--alone", action="store_true", help="only tocai's default method")
    parser.add_argument("--faults", action="store_true", help="list each of tocai's errors")
    arguments = parser.parse_args()
    rows = []
    for name in arguments.sets:
        sides = {"tocai": ours}
        if not arguments.alone:
            sides["tocai, `shots=hmm`"] = partial(ours, method="hmm")
            sides["PySceneDetect adaptive"] = partial(peer, detector=scenedetect.AdaptiveDetector)
            sides["PySceneDetect content"] = partial(peer, detector=scenedetect.ContentDetector)
        clips = list(sets[name]())
        for side, detect in sides.items():
            score = Score()
            for clip in clips:
                score.add(clip.path.stem, detect(clip.path), clip.truth, clip.ignored)
            f1s = (f"{score.f1(*groups):.3f}" for groups in (["cut"], ["gradual"], ["cut", "gradual"]))
            rows.append([name, side, *f1s, score.exact("cut"), score.exact("gradual")])
            if arguments.faults and side == "tocai":
                print(f"{name}, {side}:", *score.faults, sep="\n  ")
    print_table(
        ["Set", "Detector", "Cuts F1", "Gradual F1", "All F1", "Cuts on the frame", "Right kind"], rows
    )


if __name__ == "__main__":
    main()
