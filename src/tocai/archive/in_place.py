"""Correcting segments at a cost that follows the correction, and not the length of the programme.

The correction runs on an excerpt. That excerpt's rows are derived before and after, just as a whole
description's are, and what differs is written. An excerpt grows until it holds all that the change reaches.
"""

import zlib
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Row, select

from tocai.archive.database import in_parts
from tocai.archive.history import Lineage, StoredPatch, parse
from tocai.archive.keys import KEY_SPAN
from tocai.archive.rebuilding import carried_on
from tocai.archive.rows import Prepared, counts_column, prepare_xml
from tocai.archive.tables import segments
from tocai.archive.word_rows import NEXT, partners_of
from tocai.errors import InputError, TocaiError
from tocai.mapping.syntax.limits import MAX_XML_BYTES
from tocai.model import NEAR_S, Description, Segment
from tocai.model.excerpts import Excerpts, Patch, patched, references_of, stretches_of, with_references
from tocai.model.links import check_crowding

MOST_PATCHES = 1000  # in a row; reading as many takes about half a second

_REACH_S = NEAR_S + 1  # no link, and no run of captions, bridges a longer gap
_AMPLE_S = 20  # so that the first excerpt is usually the last
_MOST_TRIES = 6


class Corrected(NamedTuple):
    before: Description
    after: Description


class LocalChange(NamedTuple):
    patch: Patch
    dropped: str  # as it is stored
    before: Prepared  # the excerpt's rows
    after: Prepared


@dataclass
class Draft:
    """A description's latest revision, kept in memory from one correction to the next."""

    excerpts: Excerpts
    xml_sha256: str
    patch_count: int

    @classmethod
    def of(cls, row: Row[Any], lineage: Lineage) -> "Draft | None":
        """None for a document that holds more than the model does, as another tool's may."""
        if lineage.patches:
            return cls(Excerpts(lineage.description(row.id)), row.xml_sha256, len(lineage.patches))
        document = parse(lineage.xml, row.id)
        return cls(Excerpts(document.description), row.xml_sha256, 0) if document.is_as_written else None

    def corrected(self, change: Callable[[Description], Description], named: Collection[str]) -> Corrected:
        """An excerpt around the named segments, before and after. It is the whole if no less will do."""
        excerpts = self.excerpts
        own = [each for each in excerpts.excerpt(named).segments if each.id in named]
        ids = excerpts.related(named) | excerpts.at_the_ends() | self._around(own, _AMPLE_S)
        for _ in range(_MOST_TRIES):
            before = excerpts.excerpt(ids)
            try:
                after = change(before)
            except TocaiError:  # it may only miss something outside the excerpt
                break
            if (patch := Patch.between(before, after)) is None:
                break
            touched = patch.touched(before)
            wanted = excerpts.related([each.id for each in touched]) | self._around(touched, _REACH_S)
            if excerpts.excerpt(wanted).by_id.keys() <= before.by_id.keys():
                return Corrected(before, after)
            ids |= wanted
        return Corrected(whole := excerpts.whole, change(whole))

    def local_change(self, connection: Connection, row: Row[Any], corrected: Corrected) -> LocalChange | None:
        """What is to be written. None if the whole description must be."""
        patch = Patch.between(*corrected)
        if patch is None or not all(each.span for each in patch.touched(corrected.before)):
            return None
        try:
            stored = StoredPatch.of(_self_contained(patch, corrected.after))
        except InputError:
            return None  # writing the whole gives the refusal under the programme's name
        if self.patch_count >= MOST_PATCHES or row.xml_size + len(stored.xml) > MAX_XML_BYTES // 2:
            return None
        as_read = stored.read(row.id)  # writing rounds some values
        patch = Patch.between(corrected.before, patched(corrected.before, [as_read]))
        assert patch is not None
        touched = patch.touched(corrected.before)
        if not touched or row.cover in {
            float(each.key_frame) for each in touched if each.key_frame is not None
        }:
            return None
        ids = {id for each in touched for id in references_of(each)}
        reached = touched
        for _ in range(_MOST_TRIES):
            old = self._placed(ids := ids | self._around(reached, _AMPLE_S))
            new = patched(old, [patch])
            try:
                check_crowding(new)
            except ValueError:
                return None
            before, after = prepare_xml(b"", old), prepare_xml(b"", new)
            reached = [*touched, *_reached(before, after, old), *_reached(after, before, new)]
            if self._around(reached, _REACH_S) <= ids:
                if not _has_stored_keys(connection, row.key, before):
                    return None
                return LocalChange(
                    patch, stored.dropped, before, _as_revision(connection, row, stored, before, after)
                )
        return None

    def take_in(self, change: LocalChange) -> None:
        self.xml_sha256 = change.after.columns["xml_sha256"]  # if the commit fails, this shows it stale
        self.excerpts.apply(change.patch)
        self.patch_count += 1

    def _around(self, some: Collection[Segment], reach_s: float) -> set[str]:
        during = self.excerpts.during(stretches_of(some, reach_s))
        return during | self.excerpts.referring_to(each.id for each in some)

    def _placed(self, ids: set[str]) -> Description:
        """An excerpt with all that decides the keys of its segments."""
        excerpts = self.excerpts
        while True:
            excerpt = excerpts.excerpt(ids)
            deciding = excerpts.starting_with(excerpt.segments) | excerpts.events_near(excerpt.segments)
            if deciding <= ids:
                return excerpt
            ids = ids | deciding


def _as_revision(
    connection: Connection, row: Row[Any], stored: StoredPatch, before: Prepared, after: Prepared
) -> Prepared:
    """With the patch for its XML, and the columns of the whole description."""
    counts = Counter(orjson.loads(row.counts))
    counts.update(orjson.loads(after.columns["counts"]))
    counts.subtract(orjson.loads(before.columns["counts"]))
    digest = sha256(f"{row.xml_sha256}{stored.dropped}".encode() + stored.xml).hexdigest()
    after = carried_on(connection, row, after)
    columns = after.columns | {"xml_sha256": digest, "counts": counts_column(counts)}
    return replace(after, xml=zlib.compress(stored.xml), columns=columns)


def _self_contained(patch: Patch, after: Description) -> Patch:
    """With the segments that its own refer to, since MPEG-7 cannot refer to what it does not hold."""
    return replace(
        patch, segments=tuple(with_references(after.by_id, [each.id for each in patch.segments]).values())
    )


def _reached(one: Prepared, other: Prepared, description: Description) -> list[Segment]:
    """The segments whose rows are in `one` alone, and the captions that those rows run on into."""
    places = {row[0] for row in set(one.segments) - set(other.segments)}
    for place, _, _, partners in set(one.segment_words) - set(other.segment_words):
        places.update((place, *partners_of(place, partners, NEXT)))
    for source, relation, target in set(one.links) - set(other.links):
        places.update((source, target) if relation == "depicts" else ())
    return [description.by_id[id] for place, id in _ids(one).items() if place in places]


def _ids(prepared: Prepared) -> dict[int, str]:
    return {place: values[0] for place, *_, values in prepared.segments}


def _has_stored_keys(connection: Connection, key: int, excerpt: Prepared) -> bool:
    """Where very many segments start together, an excerpt may not give them the keys that they have."""
    wanted = [(key * KEY_SPAN + place, id) for place, id in _ids(excerpt).items()]
    for some in map(dict, in_parts(wanted)):
        stored = connection.execute(select(segments.c.key, segments.c.id).where(segments.c.key.in_(some)))
        if dict(map(tuple, stored)) != some:
            return False
    return True
