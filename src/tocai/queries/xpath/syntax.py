"""From a query's text to `expressions`, by way of elementpath's syntax tree."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any

from elementpath.exceptions import ElementPathError
from elementpath.tdop import Parser
from elementpath.xpath31 import XPath31Parser

from tocai.errors import QueryError
from tocai.queries.xpath.expressions import (
    ANY_CHILD,
    ANY_NODE,
    POSITION,
    Atom,
    AxisStep,
    Bind,
    Context,
    Expression,
    Filter,
    Function,
    FunctionCall,
    Literal,
    NodeTest,
    Opaque,
    Path,
    Root,
    SimpleMap,
    Variable,
)
from tocai.queries.xpath.shapes import Shapes
from tocai.queries.xpath.tree import NodeKind
from tocai.schemas.terms import MPEG7, NAMESPACE

NAMESPACES = {
    "": MPEG7,
    "mpeg7": MPEG7,
    "tocai": NAMESPACE,
    "xml": "http://www.w3.org/XML/1998/namespace",
    "xs": "http://www.w3.org/2001/XMLSchema",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "fn": "http://www.w3.org/2005/xpath-functions",
    **{name: f"http://www.w3.org/2005/xpath-functions/{name}" for name in ("map", "array", "math")},
}
NUMERIC_ATTRIBUTES = (
    "start",
    "end",
    "loudness",
    "confidence",
    "rise",
)  # ours; they compare and sort as numbers

GENERAL_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
VALUE_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
ARITHMETIC = ("+", "-", "*", "div", "idiv", "mod")
STRING_TESTS = ("contains", "starts-with", "ends-with", "matches")
_BOOLEANS = {
    *(*GENERAL_COMPARISONS, *VALUE_COMPARISONS, *STRING_TESTS),
    *("and", "or", "not", "exists", "empty", "boolean", "is", "<<", ">>", "contains-token", "deep-equal"),
    *("instance", "castable"),
}
_OPERATORS = {*_BOOLEANS, *ARITHMETIC, ",", "|", "intersect", "except", "||", "to"}
_REVERSE_AXES = ("parent", "ancestor", "ancestor-or-self", "preceding", "preceding-sibling")
_AXES_WITH_ANY_KIND = ("self", "parent", "ancestor", "ancestor-or-self", "descendant-or-self")
_KIND_TESTS = {"text": NodeKind.TEXT, "comment": NodeKind.COMMENT, "element": NodeKind.ELEMENT}
_FOCUS_BY_DEFAULT = (
    *("string", "data", "number", "string-length", "normalize-space"),
    *("name", "local-name", "namespace-uri", "node-name", "has-children", "nilled"),
)
# These reach nodes that are not among their arguments, or tell a projected document from the whole.
_REACHING = (
    *("root", "id", "idref", "element-with-id", "path", "lang", "base-uri", "document-uri", "generate-id"),
    *("parse-xml-fragment", "json-to-xml", "analyze-string", "doc", "collection"),
)


class DoubtfulSyntax(Exception):
    """elementpath refuses the text. Saxon has the last word; `args[0]` is the error to give if it agrees."""


def query_error(cause: str, line: int | None = None, column: int | None = None) -> QueryError:
    return QueryError(
        f"XPath, line {line}, column {column}: {cause}" if line else f"XPath: {cause}", line, column
    )


def parse(text: str, variables: Mapping[str, tuple[Atom, ...]]) -> Expression:
    names = {name: Literal(values) for name, values in variables.items()}
    try:
        with suppress(QueryError):  # only a new tree tells the error's place
            return _lower(_SHAPES.tree(text), names)
        # XPath31Parser.parse would go on to evaluate what needs no document, such as unparsed-text().
        return _lower(Parser.parse(_parser(), text), names)
    except ElementPathError as error:
        raise DoubtfulSyntax(
            query_error(error.message, *(() if error.token is None else error.token.position))
        ) from None
    except (RecursionError, ValueError, TypeError, IndexError, AssertionError):
        _parser.cache_clear()
        return Opaque()


@cache
def _parser() -> Any:
    return XPath31Parser(namespaces=NAMESPACES)


_SHAPES = Shapes(_parser)


def _lower(token: Any, names: Mapping[str, Expression]) -> Expression:
    symbol, label, size = token.symbol, str(token.label), len(token)
    if symbol in ("/", "//"):
        outer = _lower(token[0], names) if size == 2 else Root()
        join = _join if symbol == "/" else _descend
        return join(outer, _lower(token[-1], names)) if size else outer
    if (symbol == "[" and label == "operator") or step_of(token):
        return _filtered(token, names)
    if label == "literal":
        return Literal((token.value,))
    if symbol == "$":
        return _variable(token, names)
    if symbol in ("for", "let", "some", "every"):
        return _bind(symbol, list(token), names)
    if symbol == "function" and label == "inline function":
        inner = {**names, **{name: Variable(name) for name in token.varnames}}
        return Function(tuple(token.varnames), _lower(token.body, inner))
    if symbol == "=>":
        name = function_name(token[1])
        rest = commas(token[2][0]) if len(token[2]) else []
        return _call(name, [_lower(part, names) for part in (token[0], *rest)]) if name else Opaque()
    if name := function_name(token):
        return _call(name, [_lower(part, names) for part in (token[1] if symbol == ":" else token)])
    return _operation(token, names)


def _operation(token: Any, names: Mapping[str, Expression]) -> Expression:
    symbol, size = {"union": "|"}.get(token.symbol, token.symbol), len(token)
    if symbol == ".":
        return Context()
    if is_parenthesis(token):
        return _lower(token[0], names) if size else Literal(())
    if symbol == "!":
        return SimpleMap(_lower(token[0], names), _lower(token[1], names))
    if symbol == "?" and size:  # without operands it marks a partial application
        holder = _lower(token[0], names) if size == 2 else Context()
        is_name = token[-1].symbol in ("(name)", "*") and not len(token[-1])
        return FunctionCall("?", (holder, Literal(()) if is_name else _lower(token[-1], names)))
    if symbol in ("cast", "castable", "instance"):
        return FunctionCall(symbol, (_lower(token[0], names),))
    if token.label == "map":
        entries = zip(token, token._values, strict=True)
        return FunctionCall("map", tuple(_lower(part, names) for entry in entries for part in entry))
    if symbol not in _OPERATORS and symbol != "if" and token.label != "array":
        return Opaque()
    parts = [_lower(part, names) for part in (commas(token) if symbol == "," else token)]
    match symbol, parts:
        case ",", _ if all(isinstance(part, Literal) for part in parts):
            return Literal(
                tuple(value for part in parts if isinstance(part, Literal) for value in part.values)
            )
        case "-", [Literal((int() | float() as number,))] if not isinstance(number, bool):
            return Literal((-number,))
        case "-", [Literal((Decimal() as decimal,))]:
            return Literal((decimal.copy_negate() if decimal else decimal,))
        case "-" | "+", [operand]:
            return FunctionCall("*", (operand, Literal((int(f"{symbol}1"),))))
    return FunctionCall(symbol, tuple(parts))


def is_parenthesis(token: Any) -> bool:
    """elementpath gives `($f)` and the call `$f()` one shape; only in the first does the bracket lead."""
    if token.symbol != "(" or token.label != "expression":
        return False
    return len(token) == 0 or (len(token) == 1 and token.span[0] < token[0].span[0])


def commas(token: Any) -> list[Any]:
    parts = []
    while token.symbol == ",":
        parts.append(token[1])
        token = token[0]
    return [token, *reversed(parts)]


def _variable(token: Any, names: Mapping[str, Expression]) -> Expression:
    if token[0].symbol != "(name)":
        return Opaque()
    name = token[0].value
    if name not in names:
        raise query_error(f"the variable ${name} has no value", *token.position)
    return names[name]


def _bind(keyword: str, parts: list[Any], names: Mapping[str, Expression]) -> Expression:
    if len(parts) == 1:
        return _lower(parts[0], names)
    variable, source, *rest = parts
    if variable[0].symbol != "(name)":
        return Opaque()
    name, value = variable[0].value, _lower(source, names)
    if keyword == "let" and isinstance(value, Literal):
        return _bind(keyword, rest, {**names, name: value})
    return Bind(keyword, name, value, _bind(keyword, rest, {**names, name: Variable(name)}))


def function_name(token: Any) -> str | None:
    prefix = ""
    if token.symbol == ":":
        prefix, token = ("" if token[0].value == "fn" else f"{token[0].value}:"), token[1]
    is_function = str(token.label) in ("function", "constructor function", "function__constructor_function")
    return prefix + token.symbol if is_function else None


def _call(name: str, arguments: list[Expression]) -> Expression:
    if name in _REACHING:
        return Opaque()
    if name in ("true", "false") and not arguments:
        return Literal((name == "true",))
    if not arguments and name in _FOCUS_BY_DEFAULT:
        arguments = [
            FunctionCall("string", (Context(),))
            if name in ("string-length", "normalize-space")
            else Context()
        ]
    return FunctionCall(name, tuple(arguments))


def step_of(token: Any) -> AxisStep | None:
    if token.symbol == "..":
        return AxisStep("parent", ANY_NODE)
    axis = "child"
    if token.symbol == "@" or str(token.label) == "axis":
        axis, token = "attribute" if token.symbol == "@" else token.symbol, token[0]
    test = _node_test(token, axis)
    return AxisStep(axis, test) if test and axis != "namespace" else None


def _node_test(token: Any, axis: str) -> NodeTest | None:
    kinds = (NodeKind.ATTRIBUTE if axis == "attribute" else NodeKind.ELEMENT,)
    if token.symbol == "(name)":
        return NodeTest(kinds, token.value, "" if axis == "attribute" else MPEG7)
    if token.symbol == "*" and not len(token):
        return NodeTest(kinds)
    if token.symbol == ":" and token[1].symbol == "(name)":
        if token[0].symbol == "*":
            return NodeTest(kinds, token[1].value)
        return (
            NodeTest(kinds, token[1].value, NAMESPACES[token[0].value])
            if token[0].value in NAMESPACES
            else None
        )
    if str(token.label) == "kind test" and not len(token) and axis != "attribute":
        if token.symbol == "node":
            return ANY_NODE if axis in _AXES_WITH_ANY_KIND else ANY_CHILD
        if token.symbol in _KIND_TESTS:
            return NodeTest((_KIND_TESTS[token.symbol],))
    return None


def _filtered(token: Any, names: Mapping[str, Expression]) -> Expression:
    predicates: list[Expression] = []
    while token.symbol == "[" and token.label == "operator":
        predicates[:0] = _conjuncts(_lower(token[1], names))
        token = token[0]
    step = step_of(token)
    if step is None:
        result = _lower(token, names)
    else:
        hints = next((index for index, p in enumerate(predicates) if _is_positional(p)), len(predicates))
        match predicates:
            case [Literal((int() as first,)), *_] if not isinstance(first, bool) and 0 < first < 1 << 20:
                result = AxisStep(step.axis, step.test, first=first)
            case _:
                result = AxisStep(step.axis, step.test, tuple(predicates[:hints]))
    for predicate in predicates:
        result = Filter(result, predicate, reverse=step is not None and step.axis in _REVERSE_AXES)
    return result


def _conjuncts(predicate: Expression) -> list[Expression]:
    """`[a and b]` becomes `[a][b]`, so that `b` is tried only where `a` holds."""
    match predicate:
        case FunctionCall("and", parts) if not any(map(_is_positional, parts)):
            return [conjunct for part in parts for conjunct in _conjuncts(part)]
    return [predicate]


def _is_positional(predicate: Expression) -> bool:
    """Whether it might be a number, or asks for the position."""
    return POSITION in predicate.uses or _may_be_number(predicate)


def _may_be_number(expression: Expression) -> bool:
    match expression:
        case AxisStep() | Bind("some" | "every"):
            return False
        case Path(_, last) | Filter(last, _):
            return _may_be_number(last)
        case FunctionCall(name):
            return name not in _BOOLEANS and name != "|"
        case Literal(values):
            return not all(isinstance(value, str | bool) for value in values)
    return True


def _join(outer: Expression, inner: Expression) -> Expression:
    """`a/b[p]` becomes `(a/b)[p]`, so that `a/b` is worked out once even where `p` uses a variable."""
    if isinstance(inner, Filter) and not _is_positional(inner.inner):
        return Filter(_join(outer, inner.outer), inner.inner)
    return Path(outer, inner)


def _descend(outer: Expression, inner: Expression) -> Expression:
    """`outer//inner`, without visiting every node where that can be helped."""
    match inner:
        case Filter(base, predicate) if not _is_positional(predicate):
            return Filter(_descend(outer, base), predicate)
        case AxisStep("child" | "attribute" as axis, test, hints):
            return Path(
                outer, AxisStep("descendant" if axis == "child" else "descendant-attribute", test, hints)
            )
        case FunctionCall("|", arguments) if all(isinstance(part, AxisStep) for part in arguments):
            return FunctionCall("|", tuple(_descend(outer, part) for part in arguments))
    step = inner
    while isinstance(step, Filter):
        step = step.outer
    if isinstance(step, AxisStep) and step.axis == "child":
        below = AxisStep("descendant", step.test, step.hints, is_written=False)
        return Path(Path(Path(outer, below), AxisStep("parent", ANY_NODE)), inner)
    return Path(Path(outer, AxisStep("descendant-or-self", ANY_NODE)), inner)
