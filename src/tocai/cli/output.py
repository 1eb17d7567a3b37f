"""Results to standard output; progress and warnings to standard error."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tocai.api.conversion import Delivery
    from tocai.api.formats import Export

_TIMES = frozenset({"start", "end", "duration"})
_NARROWEST_CUT, _WIDEST_PAD = 24, 60


def plain(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def say(line: str = "") -> None:
    emit(f"{plain(line)}\n".encode(sys.stdout.encoding, "replace"))


def emit(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def tell(message: str) -> None:
    clear = "\r\x1b[K" if sys.stderr.isatty() else ""  # a progress bar may hold the line
    print(f"{clear}tocai: {plain(message)}", file=sys.stderr)


def deliver(export: "Export", target: str | Path | None, name: str) -> None:
    from tocai.api.files import write_file
    from tocai.api.formats import as_named

    if target in (None, "-"):
        emit(export.data)
    else:
        write_file(target or "", as_named(export, target or "").data)
    for change in export.changes:
        tell(f"{name}: repaired: {change}")
    if export.omitted:
        tell(f"{name}: left out: {'; '.join(export.omitted)}")


def deliver_all(deliveries: Iterable["Delivery"]) -> None:
    for export, target, source, notices in deliveries:
        for notice in notices:
            tell(f"{source}: {notice}")
        deliver(export, target, source)


def print_json(value: object) -> None:
    import orjson

    emit(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def print_rows(columns: Sequence[str], rows: Sequence[Mapping[str, Any]], format: str) -> None:
    if format == "json":
        print_json(list(rows))
    elif format == "csv":
        from tocai.api.notation import rows_as_csv

        emit(rows_as_csv(columns, rows).encode())
    else:
        print_table([columns, *([_cell(column, row.get(column)) for column in columns] for row in rows)])


def print_table(lines: Iterable[Sequence[str]]) -> None:
    cells = [[plain(cell) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - 2 * len(widths)
        for _ in widths:
            if sum(widths) > room and max(widths) > _NARROWEST_CUT:
                widths[widths.index(max(widths))] = max(max(widths) - (sum(widths) - room), _NARROWEST_CUT)
        rows = [list(map(_fitted, line, widths)) for line in cells]
    else:  # nothing is cut, and one long cell does not pad every line
        rows = [
            [cell.ljust(min(width, _WIDEST_PAD)) for cell, width in zip(line, widths, strict=True)]
            for line in cells
        ]
    text = "".join(f"{'  '.join(row).rstrip()}\n" for row in rows)
    emit(text.encode(sys.stdout.encoding, "replace"))


def _fitted(cell: str, width: int) -> str:
    return cell.ljust(width) if len(cell) <= width else f"{cell[: width - 1]}…"


def _cell(column: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        from tocai.model import clock

        return clock(value) if column in _TIMES and abs(value) < 1e9 else f"{value:.10g}"
    return "" if value is None else str(value)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Gives a function to call with a file's name and the fraction done. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda name, done: None
        return
    from tqdm import tqdm

    with tqdm(total=1.0, bar_format="{desc} {percentage:3.0f}% |{bar}| {remaining} left", leave=False) as bar:

        def advance(name: str, done: float) -> None:
            bar.set_description_str(plain(Path(name).name)[:40], refresh=False)
            bar.update(min(done, 1) - bar.n)

        yield advance
