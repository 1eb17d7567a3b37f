"""Where a person and a source's new version have corrected the same statement, the person's stands alone."""

from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from difflib import SequenceMatcher
from operator import attrgetter
from typing import Any, NamedTuple

from tocai.model.metadata import Copy, Metadata
from tocai.model.restrictions import restrictions_in
from tocai.model.statements import digest

_WORDS = {
    "titles": "text",
    "dates": "value",
    "notes": "text",
}  # where a second one would contradict the first
_OF_A_COPY = [field.name for field in fields(Copy)]


class Settled(NamedTuple):
    present: Metadata  # a person's copies, with what only the source changed in them
    incoming: Metadata  # less what people's corrections outrank
    clashes: list[str]  # the fields in which something new was left out


def settled(present: Metadata, earlier: Metadata, incoming: Metadata, by_people: Collection[str]) -> Settled:
    """`earlier` and `incoming` are two versions of one record."""
    restricting = {each.digest for each in restrictions_in(incoming)}
    lists: dict[str, Any] = {}
    clashes: list[str] = []
    for field in _WORDS:
        ours, old, new = (getattr(each, field) for each in (present, earlier, incoming))
        by_hand = [item for item in ours if digest(field, item) in by_people]
        outranked = [
            i
            for i in _outranked(_WORDS[field], ours, old, new, by_hand)
            if digest(field, i) not in restricting
        ]
        lists[field] = tuple(item for item in new if item not in outranked)
        clashes += [field] if any(item not in old for item in outranked) else []
    copies, lists["copies"], of_copies = _copies(present.copies, earlier.copies, incoming.copies, by_people)
    return Settled(replace(present, copies=copies), replace(incoming, **lists), clashes + of_copies)


def _outranked(
    words: str, ours: Sequence[Any], old: Sequence[Any], new: Sequence[Any], by_hand: Sequence[Any]
) -> list[Any]:
    def sort(item: Any) -> tuple[object, ...]:
        return item.type, getattr(item, "internal", None), getattr(item, "language", None)

    text = attrgetter(words)
    standing, said, said_now = (set(map(text, items)) for items in (ours, old, new))
    # Each that a person changed or took out, and the source too, outranks one successor.
    contested = [i for i in old if text(i) not in said_now and (text(i) not in standing or i in by_hand)]
    filled_in = set(map(sort, by_hand)) - set(map(sort, old))
    lacking = [item for item in new if text(item) not in standing]
    found = [item for item in lacking if text(item) in said or sort(item) in filled_in]
    for item in contested:
        successors = [each for each in lacking if sort(each) == sort(item) and each not in found]
        likeness = [SequenceMatcher(None, text(item)[:500], text(each)[:500]).ratio() for each in successors]
        found += [successors[likeness.index(max(likeness))]] if successors else []
    return found


def _copies(
    ours: Sequence[Copy], old: Sequence[Copy], new: Sequence[Copy], by_people: Collection[str]
) -> tuple[tuple[Copy, ...], tuple[Copy, ...], list[str]]:
    """Three-way, by attribute, for each copy that a person has changed."""
    by_hand = [copy for copy in ours if digest("copies", copy) in by_people]
    successors = [copy for copy in new if copy not in old]
    result, taken, clashes = list(ours), [], []
    for base in (copy for copy in old or [Copy()] if copy not in ours or copy in by_hand):
        mine = _likest(base, by_hand) if by_hand else None
        if base in new:
            taken.append(base)
        elif mine and successors:
            taken.append(theirs := _likest(base, successors))
            changed = [name for name in _differences(base, theirs) if name in _differences(mine, theirs)]
            clashes += (contested := [name for name in changed if name in _differences(base, mine)])
            values = {name: getattr(theirs, name) for name in changed if name not in contested}
            result[result.index(mine)] = replace(mine, **values)
    return tuple(result), tuple(copy for copy in new if copy not in taken), clashes


def _likest(copy: Copy, others: list[Copy]) -> Copy:
    """It is taken out of `others`."""
    others.remove(found := min(others, key=lambda other: len(_differences(copy, other))))
    return found


def _differences(one: Copy, other: Copy) -> list[str]:
    return [name for name in _OF_A_COPY if getattr(one, name) != getattr(other, name)]
