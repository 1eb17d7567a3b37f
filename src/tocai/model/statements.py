"""Whose each catalogue statement is, so that a source's next version takes back its own and no others.

A layer lists digests of the statements that it made. Where two sources say the same thing, one with more
detail, the description holds it once, and the digests tell what is left when either takes its own back.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields, replace
from hashlib import blake2b
from itertools import combinations
from typing import Any

from tocai.model.languages import bibliographic_code
from tocai.model.metadata import Agent, Date, Identifier, Metadata, Term, Title
from tocai.model.segment import Layer

METADATA_FIELDS = tuple(field.name for field in fields(Metadata))

_MADE, _FOUND = "statements", "found"  # a layer's settings
_JOINABLE = (Title, Date, Term, Agent, Identifier)  # the first field is the statement, the rest its detail
_DETAILS: dict[type, list[tuple[str, Any]]] = {
    kind: [(field.name, field.default) for field in fields(kind)[1:]] for kind in _JOINABLE
}


@dataclass(frozen=True, slots=True)
class Claims:
    """Digests of what one layer states, and of what it restated that was there with no author."""

    made: frozenset[str] = frozenset()
    found: frozenset[str] = frozenset()

    @classmethod
    def of(cls, layers: Iterable[Layer]) -> "Claims":
        settings = [dict(layer.settings) for layer in layers]
        return cls(*(frozenset(d for s in settings for d in s.get(k, "").split()) for k in (_MADE, _FOUND)))

    def on(self, layer: Layer) -> Layer:
        listed = ((_MADE, self.made), (_FOUND, self.found))
        for key, some in listed:
            layer = with_digests(layer, key, some)
        return layer


def with_digests(layer: Layer, key: str, some: Collection[str]) -> Layer:
    """The layer with one of its settings replaced."""
    settings = dict(layer.settings) | {key: " ".join(sorted(some))}
    return replace(layer, settings=tuple(pair for pair in settings.items() if pair[1]))


def digest(field: str, item: Any) -> str:
    """Stored in documents. Only words count, so a new field of the model changes no digest.

    But to keep something back is another statement, which a source's next version must not take for its own.
    """
    words = [field, *_words(item if isinstance(item, str) else astuple(item))]
    if getattr(item, "internal", False) or getattr(item, "cleared", None) is False:
        words.append("withheld")
    return blake2b("\0".join(words).encode(errors="replace"), digest_size=5).hexdigest()


def digests(metadata: Metadata) -> frozenset[str]:
    return frozenset(digest(field, item) for field in METADATA_FIELDS for item in getattr(metadata, field))


def joined(first: Metadata, second: Metadata) -> Metadata:
    both: dict[str, Any] = {n: _joined(getattr(first, n), getattr(second, n)) for n in METADATA_FIELDS}
    return Metadata(**both)


def respelt(incoming: Metadata, present: Metadata, *, own: Claims, others: Claims) -> Metadata:
    """With `eng` for `en` and `LCSH` for `lcsh` where that is how another has made the same statement.

    A source's digests are made of this, so that they are found in what the two become.
    """
    lists: dict[str, Any] = {}
    its_alone = own.made - own.found - others.made - others.found
    for field in METADATA_FIELDS:
        standing: dict[object, list[Any]] = {}
        for item in getattr(present, field):
            if not its_alone or digest(field, item) not in its_alone:
                standing.setdefault(_statement(item), []).append(item)
        lists[field] = tuple(_respelt(i, standing.get(_statement(i), [])) for i in getattr(incoming, field))
    return Metadata(**lists)


def restated(
    present: Metadata, incoming: Metadata, *, own: Claims, others: Claims, by_people: Collection[str]
) -> tuple[Metadata, frozenset[str]]:
    """Three-way: a source changes its own statements, and brings back none that a person removed.

    Also returns what the source has found there with no author, which is never its to take back.
    """
    merged: dict[str, Any] = {}
    found = set(own.found)
    for field in METADATA_FIELDS:
        items, theirs = getattr(present, field), getattr(incoming, field)
        said = {_statement(item) for item in theirs}
        shared, standing, kept = others.made | others.found | own.found, set[str](), list[Any]()
        for item in items:
            forms = {digest(field, form): form for form in _with_less_detail(item)}
            if mine := forms.keys() & own.made:
                standing |= mine
                kept += _joined([], [form for key, form in forms.items() if key in shared])
            else:
                kept.append(item)
                if _statement(item) in said and shared.isdisjoint(forms):
                    found.add(digest(field, item))
        removed = own.made - standing
        theirs = [item for item in theirs if digest(field, item) not in removed]
        whole = _joined(theirs, kept)
        if not set(whole) <= set(items):
            items = sorted(whole, key=lambda item: _is_by_none(field, item, by_people))
        merged[field] = tuple(item for item in items if item in whole)
    return Metadata(**merged), frozenset(found)


def less_revived(after: Metadata, before: Metadata, outdated: Metadata) -> Metadata:
    """Without those of the `outdated` statements that were not there `before`."""
    lists: dict[str, Any] = {}
    for field in METADATA_FIELDS:
        old, present = (set(map(_statement, getattr(each, field))) for each in (outdated, before))
        revived = old - present
        lists[field] = tuple(item for item in getattr(after, field) if _statement(item) not in revived)
    return Metadata(**lists)


def _words(value: object) -> Iterator[str]:
    if isinstance(value, tuple):
        yield from (word for part in value for word in _words(part))
    elif value and isinstance(value, str):
        yield value


def _is_by_none(field: str, item: Any, by_people: Collection[str]) -> bool:
    return not by_people or all(digest(field, form) not in by_people for form in _with_less_detail(item))


def _details(item: Any) -> list[tuple[str, Any]]:
    return _DETAILS.get(type(item), [])


def _statement(item: Any) -> object:
    return getattr(item, fields(item)[0].name) if isinstance(item, _JOINABLE) else item


def _with_less_detail(item: Any) -> Iterator[Any]:
    given = [(name, unset) for name, unset in _details(item) if getattr(item, name) != unset]
    for count in range(len(given), 0, -1):
        yield from (replace(item, **dict(dropped)) for dropped in combinations(given, count))
    yield item


def _joined(items: Sequence[Any], more: Iterable[Any]) -> tuple[Any, ...]:
    """`items`, and after them those of `more` that say something else."""
    result = list(dict.fromkeys(items))
    places: dict[object, list[int]] = {}
    for place, item in enumerate(result):
        places.setdefault(_statement(item), []).append(place)
    for item in more:
        same = places.setdefault(_statement(item), [])
        if any(result[place] == item for place in same):
            continue
        for place in same:
            if (union := _union(result[place], item)) is not None:
                result[place] = union
                break
        else:
            same.append(len(result))
            result.append(item)
    return tuple(result)


def _union(one: Any, other: Any) -> Any:
    """One statement with the detail of both; None where they disagree."""
    details = {}
    for name, unset in _details(one):
        mine, theirs = getattr(one, name), getattr(other, name)
        if mine == unset:
            details[name] = theirs
        elif theirs != unset and _meaning(name, mine) != _meaning(name, theirs):
            return None
    return replace(one, **details)


def _meaning(name: str, detail: Any) -> Any:
    if name == "language":
        return bibliographic_code(detail)
    return detail.casefold() if name in ("scheme", "source") else detail


def _respelt(item: Any, namesakes: list[Any]) -> Any:
    if item in namesakes or (both := next(filter(None, (_union(n, item) for n in namesakes)), None)) is None:
        return item
    given = (name for name, unset in _details(item) if getattr(item, name) != unset)
    return replace(item, **{name: getattr(both, name) for name in given})
