"""Functions in place of Saxon's own: `sort` knows our numbers, and `lower-case` the final sigma."""

import re
from collections.abc import Iterator

from tocai.queries.xpath.number_tests import Sorts, sort_key
from tocai.queries.xpath.origins import Origin
from tocai.queries.xpath.syntax import NAMESPACES

_LEXEME = re.compile(r"""\(:|'[^']*'|"[^"]*"|(?:Q\{[^{}]*\}|[^\W\d][\w.-]*:)?[^\W\d][\w.-]*|\d+|=>|\S""")
_COMMENT_MARK = re.compile(r"\(:|:\)")
_NAMES = {
    f"{spelling}{local}": name
    for name, prefix, local in (
        ("sort", "fn", "sort"),
        ("array:sort", "array", "sort"),
        ("lower-case", "fn", "lower-case"),
    )
    for spelling in (f"{prefix}:", f"Q{{{NAMESPACES[prefix]}}}", name.removesuffix(local))
}

# Unicode's Cased and Case_Ignorable, of which its Final_Sigma condition is made (section 3.13).
_CASED = r"\p{Lu}\p{Ll}\p{Lt}ªºⅠ-ⅿⒶ-ⓩ🄰-🅉🅐-🅩🅰-🆉"
_IGNORABLE = (
    r"\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}'.:"
    "\xb7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a"
)
_FINAL_SIGMA = f"([{_CASED}][{_IGNORABLE}]*)Σ([{_IGNORABLE}]*([^{_CASED}{_IGNORABLE}]|$))"
_LOWER_CASE = f"""function($text as xs:string?) as xs:string {{
    lower-case(if (contains($text, 'Σ')) then replace($text, "{_FINAL_SIGMA}", '$1ς$2') else $text) }}"""


def with_substitutes(text: str, sorts: Sorts | None) -> str:
    """The text must be a valid query."""
    lexemes = list(_lexemes(text))
    words = ["", *(lexeme[0] for lexeme in lexemes), ""]
    for at in range(len(lexemes), 0, -1):
        before, name, after = words[at - 1], _NAMES.get(words[at]), words[at + 1]
        if not name or before in ("$", "?") or after not in ("(", "#"):
            continue
        start, end = lexemes[at - 1].span()
        if after == "#":
            arity, end = int(words[at + 2]), lexemes[at + 1].end()
        else:
            arity = _arity(words[at + 2 :]) + (before == "=>")
        if name == "lower-case":
            text = f"{text[:start]}({_LOWER_CASE}){text[end:]}"
        elif sorts and (origin := sorts.known.get(text.count("sort", 0, start), sorts.usual)) is not None:
            text = f"{text[:start]}({_sort(name, arity, origin)}){text[end:]}"
    return text


def _sort(name: str, arity: int, origin: Origin) -> str:
    parameters = ", ".join(("$items", "$collation", "$key")[:arity])
    collation = "$collation" if arity > 1 else "()"
    keys = "$key($item)" if arity == 3 else "$item"
    return f"""function({parameters}) {{ {name}($items, {collation}, function($item) {{
        for $each in array:flatten({keys}) return {sort_key("$each", origin)} }}) }}"""


def _lexemes(text: str) -> Iterator[re.Match[str]]:
    """Names, strings and marks, less the comments, which nest."""
    at = depth = 0
    while found := (_COMMENT_MARK if depth else _LEXEME).search(text, at):
        at = found.end()
        if depth or found[0] == "(:":
            depth += 1 if found[0] == "(:" else -1
        else:
            yield found


def _arity(words: list[str]) -> int:
    """Of the call whose arguments start here. The commas of `for` and its kin part no arguments."""
    count, depth = int(words[0] != ")"), 0
    for at, word in enumerate(words):
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        if depth < 0:
            break
        binds = words[at + 1 : at + 2] == ["$"] and words[at + 3 : at + 4] in (["in"], [":"])
        count += word == "," and not depth and not binds
    return count
