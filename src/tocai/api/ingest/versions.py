"""When a file or a record is another version of one that is stored. A name alone never makes it so."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress

from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.kickoffs import digest_of_match_log
from tocai.api.ingest.matching import sort_of
from tocai.archive import sources
from tocai.archive.candidates import candidates
from tocai.archive.sources import AddedSource, HeldSource, RecordIdentity
from tocai.archive.words import fact_key
from tocai.errors import ConflictError
from tocai.model import Description
from tocai.model.layering import statement


def versions_of_record(call: Call, source: AddedSource, *, is_alone: bool) -> list[HeldSource]:
    """The stored catalogue records that this one is, in any format; those of removed descriptions last."""
    assert source.identity
    database, values = call.store.database, source.identity.values
    if source.identity.address and (found := sources.with_address(database, source.identity.address)):
        return found
    found = sources.with_identity(database, source.identity)
    if len(found) > sources.MOST_NAMESAKES:
        return []
    if not found:  # it may have gained or lost an identifier, or a copy
        found = [held for one in candidates(database, set(map(fact_key, values))) for held in one.sources]
        found += sources.at_path(database, source.path) if is_alone and source.path else []
    return [held for held in found if is_same_record(held, source, is_alone=is_alone)]


def is_same_record(held: HeldSource, new: AddedSource, *, is_alone: bool) -> bool:
    """`is_alone`: the new one is the only record in its file."""
    old = held.source
    if old.identity is None or new.identity is None:
        return False
    if (
        (one := old.identity.address)
        and (other := new.identity.address)
        and _repository(one) == _repository(other)
    ):
        return one == other  # it knows its own records apart, whatever identifiers they share
    ours, theirs = old.identity.values, new.identity.values
    has_title = new.identity.title is not None and old.identity.title == new.identity.title
    is_own_file = is_alone and is_same_file(held, new)
    if not ours or not theirs:
        return has_title and (is_own_file or (ours == theirs and old.name == new.name))
    is_confirmed = has_title or is_own_file
    if ours == theirs or old.identity.own_values == new.identity.own_values:
        return is_confirmed or old.format != new.format or not _given_by_others(old.identity, new.identity)
    # Episodes share their series' identifier, so one in common is not enough.
    compared = (ours, theirs), (old.identity.own_values, new.identity.own_values)
    return is_confirmed and any(one < other or other < one for one, other in compared)


def is_same_file(held: HeldSource, source: AddedSource) -> bool:
    """Whether a record comes from where a stored one did. Of that, archive format 1 kept only the name."""
    is_of_format_1 = held.source.path is None and not held.is_kept
    return held.source.name == source.name if is_of_format_1 else _is_same_path(held.source, source)


def is_astray(source: AddedSource) -> bool:
    """Whether it is unknown where its next version would come from."""
    return source.path is None or not os.path.exists(source.path)  # noqa: PTH110 (this one never raises)


def replaced_by(
    call: Call, arrival: Arrival, source: AddedSource, held: Sequence[HeldSource], *, is_alone: bool
) -> list[HeldSource]:
    """Those of one description's sources that this one takes the place of, the latest first."""
    others = [
        one for one in reversed(held) if one.source.digest != source.digest or not _is_whole(one, source)
    ]
    found = [
        one
        for one in others
        if (is_alone and _is_same_path(one.source, source))
        or (digest_of_match_log(one.source) or one.source.digest) in source.digests
        or (one.source.format in (None, source.format) and is_same_record(one, source, is_alone=is_alone))
    ]
    if found or not call.replace:
        return found
    return _meant(arrival, source, [one for one in others if one.source.path not in call.companions.paths])


def possibly_replaced_by(
    source: AddedSource, held: Sequence[HeldSource], gone: Sequence[HeldSource]
) -> list[HeldSource]:
    """Beside those that are `gone`, their copies; with none gone, a namesake that may have moved."""
    if source.path is None or source.identity:
        return []
    others = [one for one in held if one not in gone and not one.source.identity]
    if layers := {one.source.layer for one in gone}:
        return [one for one in others if one.source.layer in layers]
    return [one for one in others if one.source.name == source.name and is_astray(one.source)]


def repeats(incoming: Description, description: Description, layer: str | None) -> bool:
    """Whether a file says again half or more of what a layer's own file said."""
    said = {statement(s) for s in description.segments if s.layer == layer and s.review != "corrected"}
    return bool(said) and 2 * len(said.intersection(map(statement, incoming.standing))) >= len(said)


def twin_among(source: AddedSource, held: Collection[HeldSource]) -> HeldSource | None:
    """One that says just the same; if there are several, the one from this path."""
    twins = [one for one in held if one.source.digest == source.digest and _is_whole(one, source)]
    return min(twins, key=lambda one: (one.deleted, one.source.path != source.path), default=None)


def _is_same_path(old: AddedSource, new: AddedSource) -> bool:
    """A link, or another case or mount point, may lead to the same file."""
    if old.path is None or new.path is None:
        return False
    with suppress(OSError):
        return old.path == new.path or old.path.samefile(new.path)
    return False


def _is_whole(held: HeldSource, source: AddedSource) -> bool:
    """Archive format 1 kept no record, so adding one again is news."""
    return held.is_kept or not source.records


def _meant(arrival: Arrival, source: AddedSource, others: Sequence[HeldSource]) -> list[HeldSource]:
    """The one that `--replace` means: of this name, or else the only one of its kind."""
    alike = [one for one in others if source.name in (one.source.name, one.source.layer)]
    alike = alike or [one for one in others if one.source.format == source.format]
    if not alike and sort_of(source.format) == "catalogue":
        alike = [one for one in others if one.source.identity]
    if len(layers := {str(one.source.layer) for one in alike}) > 1:
        raise ConflictError(
            f"{arrival.name}: --replace could mean any of the layers {', '.join(sorted(layers))}; "
            "add it from the path of the one that it replaces, or give it that layer's name"
        )
    return alike


def _repository(address: str) -> list[str]:
    """From `oai:archive.example:42` or `https://archive.example/42`."""
    return re.split(r"[:/]+", address)[:-1][:2]


def _given_by_others(one: RecordIdentity, other: RecordIdentity) -> bool:
    """Two stations may each have a tape 42."""
    ours, theirs = (
        {giver.casefold() for value, giver in each.identifiers if giver and value in each.own_values}
        for each in (one, other)
    )
    return bool(ours and theirs) and ours.isdisjoint(theirs)
