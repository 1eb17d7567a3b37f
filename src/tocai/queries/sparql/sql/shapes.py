"""A query less its constants. Queries of one shape share a plan, so only the first of them is parsed."""

import re
from typing import NamedTuple

from tocai.mapping.rdf import fields, properties
from tocai.mapping.rdf.names import PREFIXES
from tocai.mapping.syntax.iris import is_iri
from tocai.queries.sparql.sql.values import NotCompilable, TermType
from tocai.queries.sparql.tokens import SparqlToken, TokenizedQuery

SLOT = "slot:"  # the scheme of the IRIs that stand in for constants
XSD = PREFIXES["xsd"]

_MOST_TOKENS = 1000
_VOCABULARY = {
    *(field.predicate for field in fields.SEGMENT_FIELDS + fields.PROGRAMME_FIELDS),
    *fields.CLASSES.values(),
    *fields.PROGRAMME_CLASSES,
    *fields.LINKS.values(),
    *(*properties.TAGGED, *properties.PLAIN, *properties.TO_NODES, *properties.OF_NODES),
    *(fields.RDF_TYPE, fields.FRAGMENT_OF, fields.ORIGIN, fields.DEPICTS, properties.EXACT_MATCH),
    *(XSD + name for name in ("double", "integer", "string")),
}
_LANGUAGE = re.compile(r"@[A-Za-z]{2,3}(?:-[A-Za-z]{4})?(?:-[A-Za-z]{2})?")  # the rest may be malformed
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.)", re.DOTALL)
_ESCAPED = dict(zip("tbnrf\"'\\", "\t\b\n\r\f\"'\\", strict=True))
_NUMBERS: dict[TermType, re.Pattern[str]] = {
    # Short enough that no sum overflows, and that a decimal is told apart by the nearest double.
    "integer": re.compile(r"[-+]?[0-9]{1,12}"),
    "decimal": re.compile(r"(?=.{1,16}$)[-+]?[0-9]*\.[0-9]+"),
    "double": re.compile(r"[-+]?([0-9]{1,20}\.?[0-9]*|\.[0-9]+)([eE][-+]?0*1?[0-9])?"),
}

Constant = str | int | float | bool


class QueryShape(NamedTuple):
    words: tuple[str, ...]  # SPARQL, with `<slot:n>` for constant `n`, or a number where no IRI may stand
    types: tuple[TermType, ...]


def shape_of(
    query: TokenizedQuery, starts: dict[int, int] | None = None
) -> tuple[QueryShape, list[Constant]]:
    """`starts` gets the number of each constant that is a single token, by where that starts."""
    tokens = query.body
    if len(tokens) > _MOST_TOKENS:
        raise NotCompilable("a long query")
    if not all(is_iri(token.text[1:-1]) for token in query.prologue if token.kind == "iri"):
        raise NotCompilable("a relative or malformed declaration")
    words: list[str] = []
    types: list[TermType] = []
    constants: list[Constant] = []
    at = depth = 0
    while at < len(tokens):
        token = tokens[at]
        kind, text, _ = token
        at += 1
        slot = f"<{SLOT}{len(constants)}>"
        constant: tuple[TermType, Constant]
        if kind in ("iri", "name"):
            iri = query.expand(token)
            if iri in _VOCABULARY:
                words.append(f"<{iri}>")
                continue
            constant = _iri(iri)
        elif kind == "string":
            constant = "string", _unquoted(text)
            if at + 1 < len(tokens) and tokens[at].text == "^^":
                constant = _typed(str(constant[1]), tokens[at + 1], query)
                at += 2
            elif at < len(tokens) and _LANGUAGE.fullmatch(tag := tokens[at].text):
                constant = "tagged", properties.tagged(str(constant[1]), tag[1:].lower())
                at += 1
            elif words[-2:] == ["SEPARATOR", "="]:
                slot = f'"{len(constants)}"'
        elif kind == "number":
            constant = _untyped_number(text)
            if words[-1] in ("LIMIT", "OFFSET") and text.isdigit():
                slot = str(len(constants))
            elif (
                depth
                and text[0] in "+-"
                and (words[-1][0] in "?$)" or (words[-1][1:2].isalpha() and words[-1][0] == "<"))
            ):
                words.append("+")  # the sign was the operator: `?end -5` is `?end + -5`
        elif text in ("true", "false"):
            constant = "boolean", text == "true"
        else:
            if kind == "language":
                raise NotCompilable("an unusual language tag")
            depth += (text == "(") - (text == ")")
            words.append(text.upper() if kind == "word" and text != "a" else text)
            continue
        if starts is not None and tokens[at - 1] is token:
            starts[token.start] = len(constants)
        words.append(slot)
        types.append(constant[0])
        constants.append(constant[1])
    return QueryShape(tuple(words), tuple(types)), constants


def constant_of(literal: str) -> tuple[TermType, Constant] | None:
    """Of a single IRI, string or number. None for an IRI of the vocabulary, which is part of a shape."""
    if literal[0] == "<":
        return None if literal[1:-1] in _VOCABULARY else _iri(literal[1:-1])
    return ("string", _unquoted(literal)) if literal[0] in "'\"" else _untyped_number(literal)


def _iri(iri: str) -> tuple[TermType, Constant]:
    if not is_iri(iri):
        raise NotCompilable("a relative or malformed IRI")
    return "iri", iri


def _untyped_number(text: str) -> tuple[TermType, Constant]:
    return _number(text, "double" if "e" in text.lower() else "decimal" if "." in text else "integer")


def _unquoted(text: str) -> str:
    quotes = 3 if len(text) >= 6 and text[0] == text[1] else 1
    text = text[quotes:-quotes]
    try:
        text = _ESCAPE.sub(lambda m: _ESCAPED.get(m[1]) or chr(int(m[1][1:], 16)), text)
        if b"\0" not in text.encode() and properties.TAG_MARK not in text:
            return text
    except (ValueError, OverflowError):
        pass
    raise NotCompilable("a string that is malformed, or that SQL cannot hold")


def _typed(text: str, datatype: SparqlToken, query: TokenizedQuery) -> tuple[TermType, Constant]:
    iri = query.expand(datatype) if datatype.kind in ("iri", "name") else ""
    if iri == XSD + "string":
        return "string", text
    if iri == XSD + "boolean" and text in ("true", "false"):
        return "boolean", text == "true"
    for type in _NUMBERS:
        if iri == XSD + type:
            return _number(text, type)
    raise NotCompilable("a datatype that no column has")


def _number(text: str, type: TermType) -> tuple[TermType, Constant]:
    if not _NUMBERS[type].fullmatch(text):
        raise NotCompilable("a number out of range")
    return type, int(text) if type == "integer" else float(text)
