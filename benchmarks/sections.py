"""Sections on tapes that are made around real clips, and on the real clips as they are.

    python -m benchmarks.sections [--with screen-text]

A tape is drawn, joined and worn by the `ffmpeg` program. A section is right when both ends are within 0.5 s.
"""

import argparse
import subprocess
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import CACHE, SHARED, print_table
from tocai.extractors.analysis import analyze_media

_SIZE = "s=320x240:r=25"
_SILENCE, _HISS = "anullsrc=r=16000:cl=mono", "anoisesrc=r=16000:a=0.002"
_SOUND = "anoisesrc=r=16000:a=0.2:c=pink"
_WORN = "gblur=sigma=0.8,eq=contrast=0.85:saturation=0.6:brightness=0.03,hue=h=12,noise=alls=14:allf=t"
_NAMES = ("Directed by", "A. FIRST", "Camera", "B. SECOND", "Music", "C. THIRD", "Editor", "D. FOURTH")
_TOLERANCE_S = 0.5
_VIDEO = (".mp4", ".webm", ".mpg", ".ts", ".h264")


class Part(NamedTuple):
    label: str | None
    seconds: float
    picture: str  # a filter graph
    sound: str = _SILENCE


def _text(words: str, y: object, size: int = 16, colour: str = "white") -> str:
    return f"drawtext=text='{words}':fontcolor={colour}:fontsize={size}:x=(w-tw)/2:y={y}"


def _card(ground: str, *lines: str, colour: str = "white", roll: int = 0) -> str:
    places = (f"{240 + 26 * at}-{roll}*t" if roll else 60 + 30 * at for at in range(len(lines)))
    written = (_text(line, y, colour=colour) for line, y in zip(lines, places, strict=True))
    return ",".join([f"color={ground}:{_SIZE}", *written])


def bars(seconds: float, source: str = "smptebars", hertz: int = 1000) -> Part:
    return Part("bars", seconds, f"{source}={_SIZE}", f"sine={hertz}:r=16000")


def black(seconds: float) -> Part:
    return Part("black", seconds, f"color=black:{_SIZE}", _HISS)


def slate(seconds: float, ground: str = "navy", colour: str = "white") -> Part:
    lines = ("TITLE Harbour Lights", "EPISODE 12", "DATE 4 May 1987", "DURATION 28 min")
    return Part("slate", seconds, _card(ground, *lines, colour=colour))


def countdown(seconds: int, *, sweep: bool) -> Part:
    hand = "if(lt(mod(atan2(X-40,30-Y)+2*PI,2*PI),2*PI*mod(T,1)),110,170)"
    dial = f"color=s=80x60:r=25,geq='if(lt(abs(hypot(X-40,Y-30)-24),1),235,{hand})':128:128,scale=320:240"
    figure = _text(rf"%{{eif\:{seconds + 2}-floor(t)\:d}}", "(h-th)/2", 110, "black" if sweep else "white")
    return Part("countdown", seconds, f"{dial if sweep else f'color=black:{_SIZE}'},{figure}")


def rolling(seconds: float) -> Part:
    return Part(
        "credits", seconds, _card("black", *_NAMES * 3, roll=40) + ",trim=3,setpts=PTS-STARTPTS", _SOUND
    )


def pages() -> list[Part]:
    return [
        Part("credits", 2.5, _card("black", *_NAMES[at : at + 2 + at % 4 // 2]), _SOUND) for at in (0, 2, 4)
    ]


def title(seconds: float) -> Part:
    return Part(None, seconds, _card("black", "HARBOUR LIGHTS"), _SOUND)


def footage(seconds: float, path: Path) -> Part:
    return Part(None, seconds, f"movie={path},setpts=PTS-STARTPTS,fps=25,scale=320:240", _SOUND)


def record(path: Path, parts: list[Part], *, worn: bool = False) -> list[tuple[str, float, float]]:
    """Write the tape, unless it is there, and give its sections."""
    if not path.exists():
        graph = "".join(
            f"{part.picture},trim=duration={part.seconds},setsar=1,format=yuv420p[v{at}];"
            f"{part.sound},atrim=duration={part.seconds}[a{at}];"
            for at, part in enumerate(parts)
        )
        graph += "".join(f"[v{at}][a{at}]" for at in range(len(parts)))
        graph += f"concat={len(parts)}:1:1[v][a];[v]{_WORN if worn else 'null'}[w]"
        output = ["-map", "[w]", "-map", "[a]", "-r", "25", "-preset", "veryfast", "-crf", "28", path]
        subprocess.run(["ffmpeg", "-v", "error", "-filter_complex", graph, *output], check=True)
    ends = list(accumulate(part.seconds for part in parts))
    spans = [(part, end - part.seconds, end) for part, end in zip(parts, ends, strict=True)]
    sections = [(part.label, start, end) for part, start, end in spans if part.label not in (None, "credits")]
    sections += [("tone", start, end) for part, start, end in spans if part.sound.startswith("sine")]
    for label, members in (("programme", (None, "credits")), ("credits", ("credits",))):
        if inside := [(start, end) for part, start, end in spans if part.label in members]:
            sections.append((label, inside[0][0], inside[-1][1]))
    return sections


def sections_of(path: Path, with_layers: str | None = None) -> list[tuple[str, float, float]]:
    found = analyze_media(path, only="sections", with_layers=with_layers).description.of_kind("section")
    return [(each.label, float(each.span.start), float(each.span.end)) for each in found]


def unmatched(some: list[tuple], others: list[tuple]) -> list[tuple]:
    def agree(one: tuple, other: tuple) -> bool:
        return one[0] == other[0] and max(abs(one[1] - other[1]), abs(one[2] - other[2])) <= _TOLERANCE_S

    return [one for one in some if not any(agree(one, other) for other in others)]


def _tapes() -> list[list[Part]]:
    news, film, sport = (
        footage(20, SHARED / "footage" / f"{name}.mp4")
        for name in ("ccu_news", "casablanca", "longjump_1980")
    )
    return [
        [bars(6), black(2), slate(5), countdown(6, sweep=True), black(2), news, rolling(8), black(4)],
        [bars(5, "pal100bars", 440), slate(4, "white", "black"), black(3), film, *pages(), black(3)],
        [black(3), bars(5, "smptehdbars"), black(3), title(3), sport, black(2), bars(3)],
        [countdown(8, sweep=False), black(2), film],
        [slate(5, "black"), black(2), sport],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--with", dest="layers")
    layers = parser.parse_args().layers
    (CACHE / "sections").mkdir(parents=True, exist_ok=True)
    rows = []
    for state in ("clean", "worn"):
        total = missed = false = 0
        for number, parts in enumerate(_tapes()):
            truth = record(path := CACHE / "sections" / f"{state}-{number}.mp4", parts, worn=state == "worn")
            found = sections_of(path, layers)
            faults = unmatched(truth, found), unmatched(found, truth)
            total, missed, false = total + len(truth), missed + len(faults[0]), false + len(faults[1])
            if any(faults):
                print(f"{path.name}: missed {faults[0]}, false {faults[1]}")
        rows.append([state, f"{total - missed} of {total}", false])
    print_table(["Tapes", "Right", "False"], rows)
    folders = (SHARED / name for name in ("footage", "video", "soccer", "content"))
    clips = [path for folder in folders for path in sorted(folder.rglob("*")) if path.suffix in _VIDEO]
    print(f"All that is marked in {len(clips)} real clips:")
    for path in clips:
        if found := sections_of(path, layers):
            print(path.name, found)


if __name__ == "__main__":
    main()
