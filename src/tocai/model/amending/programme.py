"""A file's edits to what is said of the whole programme, where nobody has changed the same since."""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from tocai.model.amending.three_way import Amended
from tocai.model.description import Description
from tocai.model.layering import with_layers
from tocai.model.merging import SEMANTIC_FIELDS, with_metadata
from tocai.model.metadata import Metadata
from tocai.model.segment import Layer

EXCERPT = Layer("excerpt", "imported", "tocai")  # it holds no segment, and says that others were left out

_SAME_NAME = 0.8  # a slip of one letter in five


def with_programme_edits(
    description: Description,
    exported: Description,
    current: Description,
    returned: Description,
    is_whole: bool,
) -> Amended:
    """The last three are as one format shows them."""
    changes, refusals = [], []

    def edited(names: Sequence[str], *versions: object) -> dict[str, Any]:
        values = {}
        for name in names:
            own, was, now, theirs = (getattr(version, name) for version in versions)
            if theirs not in (was, now):
                if now == was:
                    if (value := _carried(own, now, theirs) if isinstance(own, tuple) else theirs) != own:
                        values[name] = value
                        changes.append(f"changed the {name}")
                else:
                    refusals.append(f"the {name} have been changed since the export and stay so")
        return values

    versions = (description, exported, current, returned)
    names = [field.name for field in fields(Metadata)]
    if metadata := edited(names, *(version.metadata for version in versions)):
        description = with_metadata(description, replace(description.metadata, **metadata))
    known = {layer.name for layer in (*description.layers, *exported.layers, EXCERPT)}
    layers = with_layers(description.layers, [layer for layer in returned.layers if layer.name not in known])
    description = replace(
        description, layers=layers, **edited(SEMANTIC_FIELDS if is_whole else (), *versions)
    )
    return Amended(description, tuple(changes), tuple(refusals))


def _carried(own: tuple[Any, ...], shown: tuple[Any, ...], edited: tuple[Any, ...]) -> tuple[Any, ...]:
    """An item keeps what the format does not show of it. What the format hides or adds is left as it is."""
    if own == shown:
        return edited
    places = _places(own, shown)
    gone = [at for at, item in enumerate(shown) if edited.count(item) < shown[: at + 1].count(item)]
    if not gone and len(edited) == len(own) == len(places) == len(shown):  # only put in another order
        return tuple(own[places[at]] for at in sorted(places, key=lambda at: edited.index(shown[at])))
    new = [item for item in edited if item not in shown]
    result: list[Any] = list(own)
    for at in (at for at in gone if at in places):
        # It was reworded if something new stands in its place, or says the same words.
        successors = (item for item in new if _words(item) == _words(shown[at]))
        in_place = edited[at] if len(edited) == len(shown) and edited[at] in new else None
        if successor := next(successors, in_place):
            new.remove(successor)
        result[places[at]] = successor and _reworded(own[places[at]], shown[at], successor)
    first = [item for item in new if item == edited[0]]
    return tuple(item for item in (*first, *result, *new[len(first) :]) if item is not None)


def _places(own: tuple[Any, ...], shown: tuple[Any, ...]) -> dict[int, int]:
    """For the place of each shown item, that of the stored one. A format may sort and reword them."""
    places: dict[int, int] = {}
    free = dict(enumerate(own))
    tests: tuple[Callable[[Any, Any], bool], ...] = (
        lambda ours, theirs: ours == theirs,
        lambda ours, theirs: _words(ours) == _words(theirs),
        lambda ours, theirs: bool(_words(ours)) and _words(ours) in _words(theirs),
        lambda *_: len(own) == len(shown),
    )
    for is_same in tests:
        for at, item in enumerate(shown):
            place = None if at in places else next((n for n in free if is_same(free[n], item)), None)
            if place is not None:
                places[at] = place
                del free[place]
    return places


def _words(item: Any) -> str:
    values = (getattr(item, field.name) for field in fields(item)) if is_dataclass(item) else (item,)
    return next((value for value in values if isinstance(value, str)), "")


def _reworded(own: Any, shown: Any, edited: Any) -> Any:
    """A term or agent with quite another name is another one, which the stored IRI does not stand for."""
    is_another = SequenceMatcher(None, _words(shown)[:500], _words(edited)[:500]).ratio() < _SAME_NAME
    if not is_dataclass(edited) or _words(own) != _words(shown) or (is_another and getattr(own, "iri", None)):
        return edited
    names = (field.name for field in fields(edited))
    return replace(own, **{n: getattr(edited, n) for n in names if getattr(edited, n) != getattr(shown, n)})
