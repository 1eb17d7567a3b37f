"""How a rewritten query tells, as it runs, which of its items are our numbers."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tocai.queries.xpath.origins import Origin
from tocai.queries.xpath.syntax import NUMERIC_ATTRIBUTES

# An attribute is reached by its name, by a wildcard, or by a test of its kind.
_REACHES = re.compile(
    rf"[:}}]({'|'.join(NUMERIC_ATTRIBUTES)})\b|@\s*(\w+:|Q\{{[^}}]*\}})?\*|@\s*node|attribute"
)
_REFUSAL = (
    "error((), 'the value ' || {} || ' was taken from its node, and so may be a time or a measurement, "
    "which compares as a number, or may compare as text; put it in number() or string()')"
)


class Sorts(NamedTuple):
    """Where the untyped values among the keys of a query's sorts come from."""

    usual: Origin
    # By how often `sort` is written before it. None where no key can be one of our numbers.
    known: Mapping[int, Origin | None]


def reaches_numbers(text: str) -> bool:
    return _REACHES.search(text) is not None


def comparison(symbol: str, left: Origin, right: Origin) -> str:
    """Of the items `$a` and `$b`, given where each comes from if it is an untyped value."""
    readable = f"{_reads_as_number('$a')} and {_reads_as_number('$b')}"
    as_numbers, as_text = f"number($a) {symbol} number($b)", f"$a {symbol} $b"
    branches = [f"if (({_is_ours('$a', left)} or {_is_ours('$b', right)}) and {readable}) then {as_numbers}"]
    matters = f"{readable} and ({as_numbers}) ne ({as_text})"
    branches += [
        f"if ({_is_parted(item)} and {matters}) then {_REFUSAL.format(item)}"
        for item, origin in (("$a", left), ("$b", right))
        if origin == Origin.EITHER
    ]
    return " else ".join([*branches, as_text])


def sort_key(item: str, origin: Origin) -> str:
    """Led by 0 for a number and 1 for all else, so that no number is compared with text."""
    branches = [f"if (({_is_ours(item, origin)}) and {_reads_as_number(item)}) then (0, number({item}))"]
    if origin == Origin.EITHER:
        branches.append(f"if ({_is_parted(item)} and {_reads_as_number(item)}) then {_REFUSAL.format(item)}")
    return " else ".join([*branches, f"(if ({item} instance of xs:numeric) then 0 else 1, data({item}))"])


def _is_ours(item: str, origin: Origin) -> str:
    tests = [f"{item} instance of attribute(tocai:{name})" for name in NUMERIC_ATTRIBUTES]
    return " or ".join([*tests, _is_parted(item)] if origin == Origin.OURS else tests)


def _is_parted(item: str) -> str:
    return f"{item} instance of xs:untypedAtomic"


def _reads_as_number(item: str) -> str:
    return f"data({item}) instance of xs:untypedAtomic and {item} castable as xs:double"
