"""Excerpts of a description's latest revision, read from its slices as they are needed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import orjson
from sqlalchemy import Connection, Row

from tocai.archive import slices, slicing
from tocai.archive.programme import dump_programme, load_programme
from tocai.archive.rows import key_order
from tocai.archive.slicing import CONTENTS, NAMED, PROGRAMME, REFERRED, SERIES, STRETCHES_A_SLICE, stem_of
from tocai.model import NEAR_S, Description, Segment, Series
from tocai.model.excerpts import Patch, patched, stretch_at, stretches_of, with_references


class Excerpts:
    """For one transaction. Any method may raise `UnusableSlicesError`."""

    def __init__(self, connection: Connection, row: Row[Any]) -> None:
        self._connection, self._key = connection, row.key
        self.patch_count = slices.patch_count(connection, row)
        self._slices: dict[str, bytes] = {}
        field_names, id, numbers = orjson.loads(self.slice(CONTENTS))
        if field_names != slicing.FIELD_NAMES:
            raise slices.UnusableSlicesError
        series = (
            Series(s["name"], Fraction(s["hop"]), tuple(s["values"]))
            for s in orjson.loads(self.slice(SERIES))
        )
        self.programme = replace(load_programme(self.slice(PROGRAMME), id), series=tuple(series))
        self._numbers: set[int] = set(numbers)
        self._unread = set(self._numbers)
        self._names: dict[str, list[bytes]] = {}
        self._homes: dict[str, int] = {}
        self._values: dict[str, list[Any]] = {}
        self._segments: dict[str, Segment | None] = {}
        self._during: defaultdict[int, set[str]] = defaultdict(set)

    def slice(self, name: str) -> bytes:
        if name not in self._slices:
            self._slices[name] = slices.read(self._connection, self._key, name)
        return self._slices[name]

    def excerpt(self, ids: Collection[str]) -> Description:
        """The programme with these of its segments, and those that they refer to."""
        found = with_references(self._segment, ids).values()
        return replace(self.programme, segments=tuple(sorted(found, key=lambda s: (key_order(s), s.id))))

    def during(self, stretches: Collection[int]) -> set[str]:
        for number in {stretch // STRETCHES_A_SLICE for stretch in stretches}:
            self._read(number)
        return {id for stretch in stretches for id in self._during.get(stretch, ())}

    def at_the_ends(self) -> set[str]:
        if not (timed := self._numbers - {slicing.UNTIMED}):
            return set()
        self._read(min(timed))
        self._read(max(timed))
        return self.during((min(self._during), max(self._during)))

    def starting_with(self, segments: Iterable[Segment]) -> set[str]:
        """The ids of all that start in the same second as one of these."""
        seconds = {int(segment.span.start) for segment in segments if segment.span}
        around = map(self._segment, self.during(set(map(stretch_at, seconds))))
        return {each.id for each in around if each and each.span and int(each.span.start) in seconds}

    def events_near(self, segments: Iterable[Segment]) -> set[str]:
        """The ids of the events that may supersede one of these."""
        events = (each for each in segments if each.kind == "event")
        around = map(self._segment, self.during(stretches_of(events, NEAR_S)))
        return {
            each.id
            for each in around
            if each and each.kind == "event" and self.programme.origin(each) != "detected"
        }

    def referring_to(self, ids: Iterable[str]) -> set[str]:
        return {other for id in ids for other in self._listed(REFERRED, id)}

    def related(self, ids: Collection[str]) -> set[str]:
        """These, whatever refers to them, and each id that one made from theirs could clash with."""
        return self.referring_to(ids).union(ids, *(self._listed(NAMED, stem_of(id)) for id in ids))

    def changed_slices(self, patch: Patch) -> dict[str, bytes]:
        """Packed, as `slices.change` takes them."""
        ids = [*(each.id for each in patch.segments), *patch.dropped]
        old, new = slicing.lines_of(filter(None, map(self._segment, ids))), slicing.lines_of(patch.segments)
        changed, numbers = {}, set(self._numbers)
        for name in old.keys() | new.keys():
            if (gone := set(old[name])) == (come := set(new[name])):
                continue
            is_of_names = name.startswith("names")
            held = self.slice(name).splitlines() if is_of_names or int(name) in numbers else []
            changed[name] = slicing.joined([line for line in held if line not in gone] + list(come))
            if not is_of_names:
                (numbers.add if changed[name] else numbers.discard)(int(name))
        whole = {
            CONTENTS: slicing.contents_of(self.programme.id, numbers),
            PROGRAMME: dump_programme(patched(self.programme, [patch])),
        }
        changed |= {name: data for name, data in whole.items() if data != self.slice(name)}
        return slices.packed(changed) | {str(number): b"" for number in self._numbers - numbers}

    def _segment(self, id: str) -> Segment | None:
        if id not in self._segments:
            if id not in self._values and (id in self._homes or id in self._listed(NAMED, stem_of(id))):
                self._read(self._homes[id])
            self._segments[id] = slicing.segment_of(self._values[id]) if id in self._values else None
        return self._segments[id]

    def _listed(self, said: str, key: str) -> list[str]:
        if (name := slicing.name_slice(key)) not in self._names:
            self._names[name] = self.slice(name).splitlines()
        lines, start = self._names[name], orjson.dumps((said, key.encode(errors="replace").decode()))[:-1]
        found = lines[bisect_left(lines, start + b",") : bisect_left(lines, start + b"-")]
        homes = {id: home for _, _, id, home in map(orjson.loads, found)}
        self._homes |= homes
        return list(homes)

    def _read(self, number: int) -> None:
        if number in self._unread:
            self._unread.remove(number)
            for stretches, values in slicing.timed_values(self.slice(str(number))):
                self._values[values[0]] = values
                first = number * STRETCHES_A_SLICE
                for stretch in range(
                    max(stretches.start, first), min(stretches.stop, first + STRETCHES_A_SLICE)
                ):
                    self._during[stretch].add(values[0])
