"""Every feature through the library, the command line, HTTP and the browser, at three sizes.

A cell is milliseconds when small, usual, and ten times that. Memory is the command's peak at the last.
"""

import argparse
import inspect
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from benchmarks.everything.archives import catalogue, questions, upkeep
from benchmarks.everything.descriptions import editing, formats
from benchmarks.everything.media import content, media
from benchmarks.everything.place import Feature
from benchmarks.harness import TOCAI, call, cpu_s, print_table, run

PARTS = {part.__name__: part for part in (media, content, formats, editing, questions, upkeep, catalogue)}
_INTERFACES = {"library": "Library", "command": "Command line", "http": "HTTP", "browser": "Browser"}
_WORTH_REPEATING_S = 1


def _seconds(work: Callable[[], object], by_cpu: bool) -> float:
    before = cpu_s(os.getpid())
    wall_s = call(work).wall_s
    return cpu_s(os.getpid()) - before if by_cpu else wall_s


def _best_s(work: Callable[[], object], by_cpu: bool) -> float:
    """A quick call is taken a second time, warm."""
    first = _seconds(work, by_cpu)
    return min(first, _seconds(work, by_cpu)) if first < _WORTH_REPEATING_S else first


def measure(part: Callable[[int], Iterator[Feature]], sizes: Sequence[int], by_cpu: bool) -> None:
    cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: {side: [] for side in _INTERFACES})
    memory: dict[str, float] = {}
    for size in sizes:
        for feature in part(size):
            for side, times in cells[feature.name].items():
                if (work := getattr(feature, side)) and side == "command":
                    cost = run([*TOCAI, *work()], memory=size == sizes[-1])
                    times.append(cost.cpu_s if by_cpu else cost.wall_s)
                    memory[feature.name] = cost.memory_mb
                elif work:
                    if side == "browser":
                        work()  # the first call starts the browser
                    times.append(_best_s(work, by_cpu))
    print(f"### {part.__name__.capitalize()}\n\n{inspect.getdoc(part)}\n")
    print_table(
        ["Feature", *_INTERFACES.values(), "MB"],
        (
            [
                name,
                *(" / ".join(f"{1000 * s:,.0f}" for s in times) for times in sides.values()),
                memory.get(name, ""),
            ]
            for name, sides in cells.items()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--sizes", nargs="+", type=int, choices=range(3), default=range(3))
    parser.add_argument(
        "--cpu", action="store_true", help="count the CPU time of all processes, on a busy machine"
    )
    options = parser.parse_args()
    for name in options.parts or PARTS:
        measure(PARTS[name], options.sizes, options.cpu)


if __name__ == "__main__":
    main()
