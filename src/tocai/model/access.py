"""Who may see a programme on a given day.

The strictest statement holds. A person who sets the access, or the embargo, overrules what the records then
say of it. Those statements stay in the description, and any that comes later holds again.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import get_args

from tocai.model.description import Description
from tocai.model.layering import EDITS, with_layers
from tocai.model.metadata import Metadata
from tocai.model.restrictions import Level, Restriction, lifting_day, restrictions_in
from tocai.model.statements import with_digests

LEVELS: tuple[Level, ...] = get_args(Level)  # the strictest last
ACCESS_FIELDS = ("access", "embargo")

_OVERRULED = "overruled"  # a setting of the layer of edits


@dataclass(frozen=True, slots=True)
class Access:
    level: Level = "public"
    embargo: date | None = None  # before this day it is private, whatever its level

    def on(self, day: date) -> Level:
        return "private" if self.embargo and day < self.embargo else self.level

    def in_words(self, day: date) -> str:
        if self.on(day) == self.level:
            return self.level
        return f"embargoed until {self.embargo}, and {self.level} from then"


def today() -> date:
    """In UTC, so that every host of an archive lifts an embargo at the same moment."""
    return datetime.now(UTC).date()


def access_of(description: Description) -> Access:
    return _strictest(_holding(description))


def _strictest(holding: Collection[Restriction]) -> Access:
    level = max((each.level for each in holding if not each.lifts), key=LEVELS.index, default=LEVELS[0])
    return Access(level, max((each.lifts for each in holding if each.lifts), default=None))


def access_notices(before: Description, after: Description) -> tuple[str, ...]:
    """What a file has changed about who may see the programme."""
    known, holding, day = set(_holding(before)), _holding(after), today()
    new = [each for each in holding if each not in known and not (each.lifts and each.lifts <= day)]
    state = _strictest(holding).in_words(day)
    if not new:
        return () if state == _strictest(known).in_words(day) else (f"access: now {state}",)
    said = ", ".join(dict.fromkeys(repr(each.words[:120]) for each in new))
    if unclear := [each for each in new if not each.is_understood]:
        remedy = "embargo=DAY" if unclear[0].is_embargo else "access=public"
        return (
            f"access: {state}, since it is unclear what {said} allows; `tocai edit --set {remedy}` decides",
        )
    return (f"access: {state}, since it says {said}",)


def as_set(metadata: Metadata, before: Metadata) -> Metadata:
    """With the access and embargo that a person typed in our own spelling. Raises ValueError for others."""
    if metadata.access != before.access:
        metadata = replace(metadata, access=tuple(word.casefold() for word in metadata.access))
        if unknown := set(metadata.access) - set(LEVELS):
            raise ValueError(f"access is public, listed or private, not {min(unknown)[:60]!r}")
    if metadata.embargo != before.embargo:
        if unknown := {words for words in metadata.embargo if lifting_day(words) is None}:
            raise ValueError(f"an embargo is a day, such as 2035-01-31, not {min(unknown)[:60]!r}")
        metadata = replace(metadata, embargo=tuple(str(lifting_day(words)) for words in metadata.embargo))
    return metadata


def overruling(description: Description, decided: Collection[str] = ()) -> Description:
    """Note that a person has `decided` these fields, and forget overruled statements that have gone."""
    edits = next((layer for layer in description.layers if layer.name == EDITS.name), None)
    if edits is None:
        return description
    before = _overruled(description)

    def is_overruled(restriction: Restriction) -> bool:
        if restriction.is_embargo and "embargo" in decided:
            return True
        if "access" in decided and not restriction.lifts:
            return bool(description.metadata.access)  # cleared, it leaves it to the records
        return _key(restriction) in before

    keys = {
        _key(each) for each in restrictions_in(description.metadata) if each.digest and is_overruled(each)
    }
    layers = with_layers(description.layers, [with_digests(edits, _OVERRULED, keys)])
    return description if keys == before else replace(description, layers=layers)


def _holding(description: Description) -> list[Restriction]:
    overruled = _overruled(description)
    return [each for each in restrictions_in(description.metadata) if _key(each) not in overruled]


def _overruled(description: Description) -> set[str]:
    edits = (dict(layer.settings) for layer in description.layers if layer.name == EDITS.name)
    return {key for settings in edits for key in settings.get(_OVERRULED, "").split()}


def _key(restriction: Restriction) -> str:
    """One statement may both limit access and hold an embargo."""
    return f"{restriction.digest}:{'embargo' if restriction.is_embargo else restriction.level}"
