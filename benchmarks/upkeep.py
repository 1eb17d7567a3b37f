"""`check` and `reindex` as whole processes, beside another release's on the same descriptions.

python -m benchmarks.upkeep [PROGRAMMES] [--beside THAT_RELEASES_PYTHON]
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tocai
from benchmarks import corpus
from benchmarks.harness import Cost, print_table, run

# No SQL answers the first, so these make each side build its RDF store and its XPath index.
QUERIES = {
    "--sparql": "SELECT ?e { ?e tocai:label|tocai:label/tocai:label* 'goal' } GROUP BY ?e",
    "--xpath": "count(//*[@id = 's1'])",
}


def costs(python: str, files: Path, archive: Path) -> Iterator[tuple[str, Cost]]:
    def command(*words: object) -> Cost:
        return run([python, "-m", "tocai", *words, "--archive", archive])

    command("add", files)
    yield "check, with no query indexes", command("check")
    for query in QUERIES.items():
        command("query", *query)
    yield "check, the first with both indexes", command("check")
    yield "check, again", command("check")
    yield "reindex", command("reindex")


def main(count: int, beside: str | None) -> None:
    pythons = {"this": sys.executable} | ({"other": beside} if beside else {})
    with tempfile.TemporaryDirectory() as name:
        (files := Path(name, "files")).mkdir()
        for number in range(count):
            tocai.write(corpus.programme(number), files / f"{corpus.programme_id(number)}.xml")
        rows = []
        for step in zip(
            *(costs(python, files, Path(name, side)) for side, python in pythons.items()), strict=True
        ):
            what, own, other = step[0][0], step[0][1], step[-1][1]
            each = [1000 * seconds / count for _, cost in step for seconds in (cost.wall_s, cost.cpu_s)]
            rows.append([what, *each, *([other.wall_s / own.wall_s, other.cpu_s / own.cpu_s] * bool(beside))])
    units = [f"{side}, {unit}" for side in pythons for unit in ("ms", "CPU ms")]
    print_table(["For each programme", *units, *(["Ratio", "CPU ratio"] * bool(beside))], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programmes", nargs="?", type=int, default=100)
    parser.add_argument("--beside", metavar="PYTHON")
    options = parser.parse_args()
    main(options.programmes, options.beside)
