"""Functions of strings, on arrays. Each takes the shard, the number of iterations and its arguments."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
from elementpath.regex import RegexError, translate_pattern

from tocai.queries.xpath.sequences import (
    MAX_ITEMS,
    STRINGS,
    NeedsSaxon,
    Sequences,
    TooLarge,
    atomised,
    counting,
    mapped,
    objects,
    one_each,
    texts,
    window_of,
)
from tocai.queries.xpath.shard import Shard
from tocai.queries.xpath.tree import Array

_SPACE = re.compile(r"[ \t\r\n]+")
# Most escapes, counts, class subtraction and stacked quantifiers are where the two regex dialects part.
_PORTABLE_PATTERN = re.compile(
    r"(?!.*([*+?(][*+?]|\[[^\]]*\[|--|\\d-|\[\^?\]))(\\[d.]|[A-Za-z0-9 |()^$.*+?\[\]:_-])*"
)


def _as_strings(shard: Shard, values: Sequences) -> Sequences:
    values = atomised(shard, values)
    if values.type in STRINGS:
        return Sequences(values.owners, values.items, "string", values.literal, values.is_lone)
    if values.type not in ("integer", "boolean"):
        raise NeedsSaxon
    return Sequences(values.owners, objects(str(item).lower() for item in values.items.tolist()), "string")


def string(shard: Shard, size: int, values: Sequences) -> Sequences:
    values = _as_strings(shard, values).at_most_one()
    if len(values) == size:
        return values
    result = np.full(size, "" if values.items.dtype == object else 0, values.items.dtype)
    result[values.owners] = values.items
    return one_each(result, "string")


def of_strings(
    function: Callable[..., Any], type: str, shard: Shard, size: int, *given: Sequences
) -> Sequences:
    if any(values.type not in ("node", *STRINGS) for values in given):
        raise NeedsSaxon
    first, *rest = (string(shard, size, values) for values in given)
    dtype = {"string": object, "boolean": bool, "integer": np.int64}[type]
    fixed = [values.literal[0] for values in rest if values.literal]
    if len(fixed) == len(rest):
        return one_each(mapped(shard, first.items, lambda text: function(text, *fixed), dtype), type)
    columns = [texts(shard, values.items) for values in (first, *rest)]
    return one_each(np.fromiter(map(function, *columns), dtype, size), type)


def holding(shard: Shard, name: str, codes: Array, part: str) -> Array:
    """contains(), starts-with() or ends-with() of stored strings. Most need not be read."""
    if name == "starts-with":
        low, high = shard.starting_with(part)
        return (codes >= low) & (codes < high)
    likely = shard.may_contain(part, codes) if part else None
    places = counting(len(codes)) if likely is None else likely.nonzero()[0]
    function, result = STRING_FUNCTIONS[name][0], np.zeros(len(codes), bool)
    result[places] = mapped(shard, codes.take(places), lambda text: function(text, part), bool)
    return result


def searching(name: str, shard: Shard, size: int, text: Sequences, part: Sequences) -> Sequences:
    if text.type == "node" and part.type == "string" and part.literal and len(part.literal) == 1:
        text = string(shard, size, text)
        if text.items.dtype != object:
            return one_each(holding(shard, name, text.items, str(part.literal[0])), "boolean")
    return of_strings(*STRING_FUNCTIONS[name], shard, size, text, part)


def concat(shard: Shard, size: int, *given: Sequences) -> Sequences:
    strings = (string(shard, size, values) for values in given)
    return of_strings(lambda *parts: "".join(parts), "string", shard, size, *strings)


def string_join(shard: Shard, size: int, values: Sequences, separator: Sequences | None = None) -> Sequences:
    if separator is not None and not (separator.type == "string" and len(separator.literal or ()) == 1):
        raise NeedsSaxon
    glue = str(separator.literal[0]) if separator is not None and separator.literal else ""
    pieces = texts(shard, _as_strings(shard, values).items).tolist()
    bounds = [0, *np.cumsum(values.counts(size)).tolist()]
    return one_each(objects(glue.join(pieces[start:stop]) for start, stop in pairwise(bounds)), "string")


@lru_cache(64)
def _pattern(pattern: str, options: str) -> re.Pattern[str]:
    if options not in ("", "i") or not _PORTABLE_PATTERN.fullmatch(pattern):
        raise NeedsSaxon
    try:
        return re.compile(translate_pattern(pattern), re.IGNORECASE if options else 0)
    except (RegexError, re.error):
        raise NeedsSaxon from None


def _matches(text: str, pattern: str, options: str = "") -> bool:
    return _pattern(pattern, options).search(text) is not None


def matching(shard: Shard, size: int, text: Sequences, *pattern: Sequences) -> Sequences:
    if not all(values.literal for values in pattern):
        raise NeedsSaxon
    return of_strings(_matches, "boolean", shard, size, text, *pattern)


def tokenize(shard: Shard, size: int, values: Sequences) -> Sequences:
    spaced = of_strings(*STRING_FUNCTIONS["normalize-space"], shard, size, values)
    words: list[list[str]] = [text.split(" ") if text else [] for text in spaced.items]
    counts = list(map(len, words))
    if sum(counts) > MAX_ITEMS:
        raise TooLarge
    return Sequences(np.repeat(spaced.owners, counts), objects(chain.from_iterable(words)), "string")


def substring(shard: Shard, size: int, values: Sequences, *bounds: Sequences) -> Sequences:
    window = slice(*window_of(*bounds))
    return of_strings(lambda text: text[window], "string", shard, size, values)


STRING_FUNCTIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "contains": (lambda text, part: part in text, "boolean"),
    "starts-with": (str.startswith, "boolean"),
    "ends-with": (str.endswith, "boolean"),
    "matches": (_matches, "boolean"),
    "substring-before": (lambda text, part: text[: max(text.find(part), 0)], "string"),
    "substring-after": (lambda text, part: text.partition(part)[2] if part else text, "string"),
    "lower-case": (str.lower, "string"),
    "upper-case": (str.upper, "string"),
    "normalize-space": (lambda text: _SPACE.sub(" ", text).strip(" "), "string"),
    "string-length": (len, "integer"),
}
