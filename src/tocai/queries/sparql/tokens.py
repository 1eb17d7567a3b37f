"""A query as tokens: enough to tell its form, bind its variables and name a place in it, without a parse."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import pyoxigraph as ox

from tocai.errors import QueryError
from tocai.mapping.rdf.names import PREFIXES
from tocai.queries.sparql.results import Binding, Form, Iri

MAX_NESTING = 100  # parsers recurse; written queries stay under 20

_LETTER = (
    r"A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u1fff\u2070-\u218f\u2c00-\u2fef\u3001-\U000effff"
)
_NAME = rf"{_LETTER}0-9_\u00b7\u0300-\u036f\u203f\u2040"
_LOCAL = rf"[{_NAME}:-]|%[0-9A-Fa-f]{{2}}|\\[-_~.!$&'()*+,;=/?\#@%]"
# By the letter of the grammar, `?a<5&&?a>1` holds an IRI. People and Oxigraph read two comparisons.
_COMPARISON = r"<[-=?$(0-9][^<>\s]*?(?:&&|[),])"
_SPACE = r"(?:[ \t\r\n]++|\#[^\r\n]*+)*+"
_KINDS = {  # in the order in which they are tried
    "variable": rf"[?$][{_NAME}]++",
    "iri": rf"""(?!{_COMPARISON})<(?:[^<>"{{}}|^`\\\x00-\x20]++|\\[uU])*+>""",
    "string": r""""{3}(?:[^"\\]|\\.|"(?!""))*+"{3} | '{3}(?:[^'\\]|\\.|'(?!''))*+'{3}
        | "(?:[^"\\\r\n]|\\.)*+" | '(?:[^'\\\r\n]|\\.)*+'""",
    "number": r"[-+]?(?:(?:[0-9]++\.[0-9]*+|\.?[0-9]++)[eE][-+]?[0-9]++|[0-9]*+\.[0-9]++|[0-9]++)",
    "blank": rf"_:(?:\.*+[{_NAME}-])++",
    "name": rf"(?:[{_LETTER}][{_NAME}.-]{{0,100}}+)?:(?:(?![.-])(?:\.*+(?:{_LOCAL}))++)?",
    "word": r"[A-Za-z][A-Za-z0-9_]*+",
    "language": r"@[A-Za-z]++(?:--?[A-Za-z0-9]++)*+",
    "mark": r"\^\^|&&|\|\||[!<>]=|<<\(?|\)?>>|\{\||\|\}|[-+*/^|?!=<>.,;~(){}\[\]]",
    "end": r"\Z",
    "stray": r".",
}
LITERALS = ("iri", "string", "number")
_TOKEN = re.compile(
    f"{_SPACE}(?:{'|'.join(f'(?P<{kind}>{pattern})' for kind, pattern in _KINDS.items())})",
    re.VERBOSE | re.DOTALL,
)
FORMS: dict[str, Form] = {"SELECT": "select", "ASK": "ask", "CONSTRUCT": "construct", "DESCRIBE": "describe"}
_DECLARATIONS: dict[str | None, list[str]] = {
    "PREFIX": ["name", "iri"],
    "BASE": ["iri"],
    "VERSION": ["string"],
}
_PREFIX = re.compile(r"[^:]*(?<!\.):")
_UPDATES = {"INSERT", "DELETE", "LOAD", "CLEAR", "CREATE", "DROP", "COPY", "MOVE", "ADD", "WITH"}
UPDATE_REFUSAL = (
    "SPARQL Update is not accepted; change descriptions through the REST API at /api/descriptions"
)


class SparqlToken(NamedTuple):
    kind: str  # a group of `_TOKEN`
    text: str
    start: int  # in the query as it was written

    @property
    def keyword(self) -> str | None:
        return self.text.upper() if self.kind == "word" else None


class TokenizedQuery:
    """`body` is what follows the PREFIX and BASE declarations, with the bound values in place."""

    def __init__(self, text: str, bindings: Mapping[str, Binding] | None = None) -> None:
        self.written = text.removeprefix("\ufeff")
        tokens = self._scan()
        self.prefixes = dict(PREFIXES)
        at = 0
        while at < len(tokens) and (kinds := _DECLARATIONS.get(tokens[at].keyword)):
            parts = tokens[at + 1 : at + 1 + len(kinds)]
            if [part.kind for part in parts] != kinds or (
                kinds[0] == "name" and not _PREFIX.fullmatch(parts[0].text)
            ):
                raise self.error("a declaration reads PREFIX name: <iri> or BASE <iri>", tokens[at].start)
            if kinds[0] == "name":
                self.prefixes[parts[0].text[:-1]] = parts[1].text[1:-1]
            at += 1 + len(kinds)
        self.prologue, self.body = tokens[:at], tokens[at:]
        self.form = self._form()
        self.is_bound = bool(bindings)
        if bindings:
            names = {token.text[1:] for token in self.body if token.kind == "variable"}
            if unknown := bindings.keys() - names:
                raise QueryError(f"a value is given for ?{min(unknown)}, which the query does not have")
            self.body = list(_bound(self.body, bindings))

    @property
    def text(self) -> str:
        if not self.is_bound:
            return self.written
        return " ".join(pieces([token.text for token in self.prologue + self.body]))

    def has(self, keyword: str) -> bool:
        return any(token.keyword == keyword for token in self.body)

    def expand(self, token: SparqlToken) -> str:
        """The IRI of an `iri` or `name` token, which may be relative."""
        if token.kind == "iri":
            return token.text[1:-1]
        prefix, _, local = token.text.partition(":")
        if prefix not in self.prefixes:
            raise self.error(f"the prefix {prefix}: is not declared; add PREFIX {prefix}: <...>", token.start)
        return self.prefixes[prefix] + local.replace("\\", "")

    def error(self, message: str, offset: int) -> QueryError:
        line = self.written.count("\n", 0, offset) + 1
        column = offset - self.written.rfind("\n", 0, offset)
        return QueryError(f"line {line}, column {column}: {message}", line, column)

    def _scan(self) -> list[SparqlToken]:
        tokens, depth = [], 0
        for match in _TOKEN.finditer(self.written):
            kind = match.lastgroup or ""
            text, start = match[kind], match.start(kind)
            if kind == "mark":
                depth += (text[0] in "({[" or text[:2] == "<<") - (text[-1] in ")}]" or text[-2:] == ">>")
                if depth > MAX_NESTING:
                    raise self.error(f"brackets nest deeper than the limit of {MAX_NESTING}", start)
            elif kind == "stray":
                raise self.error(
                    "this string is never closed" if text in "'\"" else f"unexpected {text!r}", start
                )
            elif kind == "end":
                break
            tokens.append(SparqlToken(kind, text, start))
        return tokens

    def _form(self) -> Form:
        first = self.body[0] if self.body else SparqlToken("end", "", len(self.written))
        if first.keyword in _UPDATES:
            raise self.error(UPDATE_REFUSAL, first.start)
        if first.keyword not in FORMS:
            raise self.error("expected SELECT, ASK, CONSTRUCT or DESCRIBE", first.start)
        return FORMS[first.keyword]


def split_at_literals(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The stretches of other tokens, and the IRI, string or number after each. The last has none."""
    between, literals = zip(*_stretch().findall(text), strict=True)
    return between, literals


@cache
def _stretch() -> re.Pattern[str]:
    literal = "|".join(_KINDS[kind] for kind in LITERALS)
    other = "|".join(pattern for kind, pattern in _KINDS.items() if kind not in (*LITERALS, "end"))
    return re.compile(
        rf"((?:{_SPACE}(?:{_KINDS['variable']}|(?!(?=[-+.0-9<'\"])(?:{literal}))(?:{other})))*+{_SPACE})({literal}|)",
        re.VERBOSE | re.DOTALL,
    )


def pieces(words: list[str]) -> list[str]:
    """Words that may be joined by any white space. Oxigraph allows none after CONCAT or COALESCE."""
    joined = list(words)
    for at, (word, following) in enumerate(pairwise(words)):
        if word.isalpha() and following == "(":
            joined[at : at + 2] = f"{word}(", ""
    return joined


def _bound(tokens: list[SparqlToken], bindings: Mapping[str, Binding]) -> Iterator[SparqlToken]:
    """Each bound variable becomes one term. A value is a token of its own and is never read as syntax."""
    clause, depth = "", 0  # the clause that lists variables, and the brackets open within it
    skip = 0
    for at, token in enumerate(tokens):
        if skip:
            skip -= 1
            continue
        keyword = token.keyword
        if keyword in ("SELECT", "BY", "LIMIT", "OFFSET"):
            clause, depth = keyword, 0
        elif token.text in ("{", "}") and depth == 0:
            clause = ""
        elif clause:
            depth += (token.text == "(") - (token.text == ")")
        if keyword == "BOUND" and at + 3 < len(tokens) and _value(tokens[at + 2], bindings) is not None:
            spelling, skip = ["(", "true", ")"], 3
        elif (value := _value(token, bindings)) is None:
            yield token
            continue
        elif not clause or depth:
            spelling = _term(token.text, value)
        elif clause == "SELECT":
            spelling = ["(", *_term(token.text, value), "AS", token.text, ")"]
        elif clause == "BY":
            spelling = ["(", *_term(token.text, value), ")"]
        else:
            spelling = [str(value)] if type(value) is int else _term(token.text, value)
        for text in spelling:
            match = _TOKEN.fullmatch(text)
            assert match and match.lastgroup
            yield SparqlToken(match.lastgroup, text, token.start)


def _value(token: SparqlToken, bindings: Mapping[str, Binding]) -> Binding:
    return bindings.get(token.text[1:]) if token.kind == "variable" else None


def _term(variable: str, value: Binding) -> list[str]:
    try:
        if isinstance(value, Iri):
            return [str(ox.NamedNode(value))]
        assert value is not None
        literal = ox.Literal(value)
    except (TypeError, ValueError, OverflowError) as error:
        raise QueryError(f"{value!r} cannot be the value of {variable}: {error}") from None
    if isinstance(value, str):
        return [str(literal)]
    return [f'"{literal.value}"', "^^", str(literal.datatype)]
