"""Correcting at a cost that follows the correction, and not the length of the programme.

The correction runs on an excerpt. That excerpt's rows are derived before and after, just as a whole
description's are, and what differs is written. An excerpt grows until it holds all that the change reaches.
"""

import zlib
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Row, select

from tocai.archive import slices, slicing
from tocai.archive.database import in_parts
from tocai.archive.excerpts import Excerpts
from tocai.archive.history import StoredPatch
from tocai.archive.keys import KEY_SPAN
from tocai.archive.programme import dump_programme, load_programme
from tocai.archive.rebuilding import carried_on
from tocai.archive.rows import Prepared, counts_column, prepare_xml
from tocai.archive.tables import segments
from tocai.archive.word_rows import NEXT, partners_of
from tocai.errors import InputError, TocaiError
from tocai.mapping.syntax.limits import MAX_XML_BYTES
from tocai.model import NEAR_S, Description, Segment
from tocai.model.excerpts import Patch, patched, references_of, stretches_of, with_references
from tocai.model.links import check_crowding

MOST_PATCHES = 1000  # in a row; reading as many takes about half a second

_REACH_S = NEAR_S + 1  # no link, and no run of captions, bridges a longer gap
_AMPLE_S = 20  # so that the first excerpt is usually the last
_MOST_TRIES = 6


class Corrected(NamedTuple):
    before: Description
    after: Description


class LocalChange(NamedTuple):
    dropped: str | None  # as it is stored; None if the revision repeats an earlier one
    before: Prepared  # the excerpt's rows
    after: Prepared  # with the slices that change


class Draft:
    """The next revision of a locked row. A method gives None where only the whole description will do."""

    def __init__(self, connection: Connection, row: Row[Any]) -> None:
        self._connection, self._row = connection, row
        self._excerpts = Excerpts(connection, row)

    def corrected(
        self, change: Callable[[Description], Description], named: Collection[str]
    ) -> Corrected | None:
        """An excerpt around the named segments, before and after."""
        excerpts = self._excerpts
        own = [each for each in excerpts.excerpt(named).segments if each.id in named]
        ids = excerpts.related(named) | excerpts.at_the_ends() | self._around(own, _AMPLE_S)
        for _ in range(_MOST_TRIES):
            before = excerpts.excerpt(ids)
            try:
                after = change(before)
            except TocaiError:  # it may only miss something outside the excerpt
                return None
            if (patch := Patch.between(before, after)) is None:
                return None
            touched = patch.touched(before)
            wanted = excerpts.related([each.id for each in touched]) | self._around(touched, _REACH_S)
            if excerpts.excerpt(wanted).by_id.keys() <= before.by_id.keys():
                return Corrected(before, after)
            ids |= wanted
        return None

    def patching(self, corrected: Corrected) -> LocalChange | None:
        row, before, count = self._row, corrected.before, self._excerpts.patch_count
        if (patch := Patch.between(*corrected)) is None:
            return None
        try:
            stored = StoredPatch.of(_self_contained(patch, corrected.after))
        except InputError:
            return None  # writing the whole gives the refusal under the programme's name
        if count >= MOST_PATCHES or row.xml_size + len(stored.xml) > MAX_XML_BYTES // 2:
            return None
        as_read = patched(before, [stored.read(row.id)])  # writing rounds some values
        patch = Patch.between(before, as_read)
        if patch is None or as_read == before or (change := self._change(patch, before)) is None:
            return None
        digest = sha256(f"{row.xml_sha256}{stored.dropped}".encode() + stored.xml).hexdigest()
        undoing = {slices.UNDOING + digest: self._undoing(patch, before)}
        after = replace(
            change.after,
            xml=zlib.compress(stored.xml),
            columns=change.after.columns | {"xml_sha256": digest},
            slices={**change.after.slices, **slices.packed(undoing), **slices.state(digest, count + 1)},
        )
        return LocalChange(stored.dropped, change.before, after)

    def restoring(self, revision: int) -> LocalChange | None:
        """If that is the revision to which the present one's patch was made."""
        name = slices.UNDOING + self._row.xml_sha256
        base, columns, programme, replaced, added = orjson.loads(self._excerpts.slice(name))
        if base != revision:
            return None
        earlier = load_programme(programme.encode(), "") if programme else self._excerpts.programme
        patch = Patch(
            earlier.layers, tuple(map(slicing.segment_of, replaced)), tuple(added), earlier.metadata
        )
        change = self._change(patch, self._excerpts.excerpt([*added, *(each.id for each in patch.segments)]))
        if change is None:
            return None
        state = slices.state(columns["xml_sha256"], self._excerpts.patch_count - 1)
        own = {**change.after.slices, **state, name: b""}
        return change._replace(
            after=replace(change.after, columns=change.after.columns | columns, slices=own)
        )

    def _undoing(self, patch: Patch, before: Description) -> bytes:
        row, olds = self._row, before.by_id
        ids = [*(each.id for each in patch.segments), *patch.dropped]
        programme = dump_programme(before).decode() if patch.metadata or patch.layers != before.layers else ""
        replaced = [slicing.values_of(olds[id]) for id in ids if id in olds]
        columns = {"xml_sha256": row.xml_sha256, "cover": row.cover}
        return orjson.dumps(
            (row.revision, columns, programme, replaced, [id for id in ids if id not in olds]), default=str
        )

    def _change(self, patch: Patch, excerpt: Description) -> LocalChange | None:
        touched = reached = patch.touched(excerpt)
        # The programme's language decides how the words of all its segments are stemmed.
        if (patch.metadata or excerpt.metadata).languages != excerpt.metadata.languages:
            return None
        if not all(each.span for each in touched):
            return None
        ids = {id for each in touched for id in references_of(each)}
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
                break
        else:
            return None
        cover = self._row.cover
        if cover is None or cover in _key_frames(old) - _key_frames(new):
            cover = after.columns["cover"]  # one close by
        if (cover is None and self._row.cover is not None) or not self._has_stored_keys(before):
            return None
        counts = Counter(orjson.loads(self._row.counts))
        counts.update(orjson.loads(after.columns["counts"]))
        counts.subtract(orjson.loads(before.columns["counts"]))
        after = carried_on(self._connection, self._row, after)
        columns = after.columns | {"counts": counts_column(counts), "cover": cover}
        try:
            changed = self._excerpts.changed_slices(patch)
        except orjson.JSONEncodeError:
            return None
        return LocalChange(None, before, replace(after, xml=b"", columns=columns, slices=changed))

    def _around(self, some: Collection[Segment], reach_s: float) -> set[str]:
        during = self._excerpts.during(stretches_of(some, reach_s))
        return during | self._excerpts.referring_to(each.id for each in some)

    def _placed(self, ids: set[str]) -> Description:
        """An excerpt with all that decides the keys of its segments."""
        excerpts = self._excerpts
        while True:
            excerpt = excerpts.excerpt(ids)
            deciding = excerpts.starting_with(excerpt.segments) | excerpts.events_near(excerpt.segments)
            if deciding <= ids:
                return excerpt
            ids = ids | deciding

    def _has_stored_keys(self, excerpt: Prepared) -> bool:
        """Where very many segments start together, an excerpt may not give them the keys that they have."""
        wanted = [(self._row.key * KEY_SPAN + place, id) for place, id in _ids(excerpt).items()]
        for some in map(dict, in_parts(wanted)):
            stored = select(segments.c.key, segments.c.id).where(segments.c.key.in_(some))
            if dict(map(tuple, self._connection.execute(stored))) != some:
                return False
        return True


def _key_frames(description: Description) -> set[float]:
    return {float(each.key_frame) for each in description.standing if each.key_frame is not None}


def _self_contained(patch: Patch, after: Description) -> Patch:
    """With the segments that its own refer to, since MPEG-7 cannot refer to what it does not hold."""
    return replace(
        patch, segments=tuple(with_references(after.by_id.get, [each.id for each in patch.segments]).values())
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
