"""A long description cut into slices, from which an excerpt is read without reading the rest.

A slice of time has a line for each segment in its two minutes. A slice of names says in which of those an id
is, and what refers to it. Lines are JSON, and are sorted, so a patched slice equals one that is made afresh.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields
from operator import attrgetter
from typing import Any, get_type_hints
from zlib import crc32

import orjson

from tocai.archive.programme import dump_programme, loader_of
from tocai.model import Description, Segment
from tocai.model.excerpts import references_of, stretches_during

CONTENTS, PROGRAMME, SERIES = "contents", "programme", "series"
NAMED, REFERRED = "=", ">"  # what a line of names says of its key
STRETCHES_A_SLICE = 8
UNTIMED = -1  # the number of a slice
FIELD_NAMES = [field.name for field in fields(Segment)]

_NAME_SLICES = [f"names {number}" for number in range(16)]
_DERIVED_ID = re.compile(r"(-\d+|-was)+$")  # as `FreeIds` and corrections make one id from another
_MOST_SLICES_EACH = 8  # on average; a segment is in each slice that it reaches
_VALUES = attrgetter(*FIELD_NAMES)


def slices_of(description: Description) -> dict[str, bytes]:
    """By name. There are none if they would be many times the description's size."""
    try:
        lines = lines_of(description.segments, _MOST_SLICES_EACH * len(description.segments) + 10_000)
        whole = {
            SERIES: orjson.dumps(description.series, default=str),
            PROGRAMME: dump_programme(description),
        }
    except (OverflowError, orjson.JSONEncodeError):  # or a number is too large for JSON
        return {}
    times = [name for name in lines if name not in _NAME_SLICES]
    whole[CONTENTS] = contents_of(description.id, map(int, times))
    return whole | {name: joined(lines[name]) for name in (*times, *_NAME_SLICES)}


def contents_of(id: str | None, numbers: Iterable[int]) -> bytes:
    return orjson.dumps([FIELD_NAMES, id, sorted(numbers)])


def lines_of(segments: Iterable[Segment], most: float = float("inf")) -> defaultdict[str, list[bytes]]:
    """By the name of their slice."""
    lines: defaultdict[str, list[bytes]] = defaultdict(list)
    for segment in segments:
        id, line, (first, last) = segment.id, *_line_and_slices(segment)
        if (most := most - (last - first + 1)) < 0:
            raise OverflowError
        for number in range(first, last + 1):
            lines[str(number)].append(line)
        lines[name_slice(stem := stem_of(id))].append(orjson.dumps((NAMED, stem, id, first)))
        for other in set(references_of(segment)):
            lines[name_slice(other)].append(orjson.dumps((REFERRED, other, id, first)))
    return lines


def joined(lines: Iterable[bytes]) -> bytes:
    return b"\n".join(sorted(lines))


def name_slice(key: str) -> str:
    return _NAME_SLICES[crc32(key.encode(errors="replace")) % len(_NAME_SLICES)]


def stem_of(id: str) -> str:
    return _DERIVED_ID.sub("", id) if "-" in id else id


def values_of(segment: Segment) -> tuple[Any, ...]:
    values: tuple[Any, ...] = _VALUES(segment)
    return values


def timed_values(data: bytes) -> Iterator[tuple[range, list[Any]]]:
    """The stretches and the values of each segment in a slice of time."""
    for first, stop, values in map(orjson.loads, data.splitlines()):
        yield range(first, stop), values


def segment_of(values: list[Any]) -> Segment:
    return Segment(*[load(value) for load, value in zip(_LOADERS, values, strict=True)])


def _line_and_slices(segment: Segment) -> tuple[bytes, tuple[int, int]]:
    during = stretches_during(segment)
    line = orjson.dumps((during.start, during.stop, _VALUES(segment)), default=str)
    if not during:
        return line, (UNTIMED, UNTIMED)
    return line, (during[0] // STRETCHES_A_SLICE, during[-1] // STRETCHES_A_SLICE)


_LOADERS = [loader_of(hint) for hint in get_type_hints(Segment).values()]
