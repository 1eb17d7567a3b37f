"""Descriptions that are kept apart, but may be one programme, share their restrictions.

A doubtful match is not made, since it would mix two programmes. But it must not leave one of them public.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from tocai.api.ingest.call import Arrival, Call
from tocai.api.ingest.matching import names_of
from tocai.api.ingest.outcomes import Outcome
from tocai.api.ingest.restricting import restrict, stricter_fields, with_restrictions_of
from tocai.archive.candidates import Candidate, candidates
from tocai.archive.entries import Entry
from tocai.archive.rows import Prepared, file_stem
from tocai.archive.words import fact_key
from tocai.model import Description
from tocai.model.access import Access, access_of, today

_DOUBT = "since they may be one programme; `tocai edit` changes that"
_MOST_DIGITS = 12  # of a number that a spreadsheet has stripped of its zeros
_SAME_LENGTH_S = 1  # two encodings of one tape differ by some frames


def padded_numbers(programme: Description) -> set[str]:
    """Of a restricted programme, the other spellings of its identifiers, as `0042` is of `42`."""
    numbers = [each.value.lstrip("0") for each in programme.metadata.identifiers if each.value.isdecimal()]
    if not numbers or access_of(programme) == Access():
        return set()
    return {number.zfill(digits) for number in numbers for digits in range(_MOST_DIGITS + 1)}


def as_closed_as_namesakes(call: Call, media: Description, prepared: Prepared) -> tuple[Prepared, list[str]]:
    """For media that has joined nothing, such as a second copy of a restricted tape."""
    notices = []
    for other in candidates(call.store.database, names_of("media", media, ()).files):
        entry = other.entry
        is_as_long = entry.duration and abs(entry.duration - (media.duration or 0)) < _SAME_LENGTH_S
        if is_as_long or any(held.source.identity for held in other.sources):
            prepared, is_closed = with_restrictions_of(entry, prepared)
            notices += [_taken_from(entry)] if is_closed else []
    return prepared, notices


def share_restrictions(
    call: Call, arrival: Arrival, outcome: Outcome, record: Description, siblings: Collection[str] = ()
) -> Outcome:
    """Once a catalogue record is stored. `siblings` are the digests of the records of its file."""
    is_new = outcome.status == "added"
    if outcome.status == "skipped" or (not is_new and access_of(record) == Access()):
        return outcome
    names = names_of("catalogue", record, ())
    found = candidates(call.store.database, names.files | names.identifiers | padded_numbers(record))
    others = [one for one in found if one.entry.id != outcome.id]
    if not others or (own := call.entry(outcome.id)) is None:
        return outcome
    namesakes = [one.entry for one in others if _may_be_one(own, one, siblings)]
    return replace(outcome, notices=(*outcome.notices, *share(call, arrival, own, namesakes, is_new=is_new)))


def share(call: Call, arrival: Arrival, own: Entry, namesakes: list[Entry], *, is_new: bool) -> Iterator[str]:
    def closes(giver: Entry, taker: Entry) -> bool:
        if is_closing := is_stricter(giver, taker):
            call.store.edit_many(
                {taker.id: partial(restrict, least=_access(giver))}, **call.signed("add", arrival)
            )
        return is_closing

    for other in namesakes:
        if closes(own, other):
            yield f"access: {other.id} is now {_state(own)} too, {_DOUBT}"
        if is_new and closes(other, own):
            yield _taken_from(other)


def is_stricter(one: Entry, other: Entry) -> bool:
    return bool(stricter_fields(_access(one), _access(other)))


def _may_be_one(own: Entry, candidate: Candidate, siblings: Collection[str]) -> bool:
    other = candidate.entry
    ours, theirs = ({fact_key(value).lstrip("0") for value in each.identifiers} for each in (own, other))
    titles = [fact_key(each.title) for each in (own, other) if each.title]
    if len(set(titles)) > 1:
        # Each item's folder may hold a `video.mp4`, so a file's name tells only where identifiers cannot.
        return not (ours and theirs) and not _files(own).isdisjoint(_files(other) | theirs)
    if ours <= theirs or theirs <= ours:
        return True
    # Episodes share their series' identifier, and may share its title.
    is_listed_apart = any(held.source.digest in siblings for held in candidate.sources)
    return len(titles) == 2 and len({own.year, other.year} - {None}) < 2 and not is_listed_apart


def _files(entry: Entry) -> set[str]:
    return {fact_key(file_stem(entry.media_name))} if entry.media_name else set()


def _access(entry: Entry) -> Access:
    return Access(entry.access, entry.embargo)


def _state(entry: Entry) -> str:
    return _access(entry).in_words(today())


def _taken_from(other: Entry) -> str:
    return f"access: {_state(other)}, like {other.id}, {_DOUBT}"
