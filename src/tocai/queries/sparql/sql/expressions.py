"""SPARQL's expressions in SQL. Its errors and SQL's NULL follow one three-valued logic."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tocai.mapping.rdf.fields import KINDS_BY_CLASS
from tocai.mapping.rdf.properties import NO_TAG
from tocai.queries.sparql.sql.constants import divisor, folded, place
from tocai.queries.sparql.sql.hints import PlannerHints
from tocai.queries.sparql.sql.regex import like_pattern, like_text, portable
from tocai.queries.sparql.sql.relations import SqlBindings
from tocai.queries.sparql.sql.shapes import XSD
from tocai.queries.sparql.sql.tree import Call, Exists, Expression, Pattern, Slot, Term, Variable
from tocai.queries.sparql.sql.values import (
    NUMBERS,
    RESOURCES,
    TEXTS,
    UNBOUND,
    NotCompilable,
    SqlValue,
    TermType,
    as_tagged,
    cast,
    quotient,
    same_term,
    untagged,
)

# Functions of strings: the result's type, and SQL that both databases read alike. See `database.py`.
_OF_STRINGS: dict[str, tuple[TermType, str]] = {
    "STRLEN": ("integer", "length({0})"),
    "LANG": ("string", "substr({0}, 1, 0)"),
    "LANGMATCHES": (
        "boolean",
        "CASE WHEN {1} = '*' THEN {0} <> '' ELSE strpos(lower({0}) || '-', lower({1}) || '-') = 1 END",
    ),
    "CONTAINS": ("boolean", "(strpos({0}, {1}) > 0)"),
    "STRSTARTS": ("boolean", "(substr({0}, 1, length({1})) = {1})"),
    "STRENDS": ("boolean", "(substr({0}, length({0}) - length({1}) + 1) = {1})"),
    "STRBEFORE": (
        "string",
        "CASE strpos({0}, {1}) WHEN 0 THEN '' ELSE substr({0}, 1, strpos({0}, {1}) - 1) END",
    ),
    "STRAFTER": (
        "string",
        "CASE strpos({0}, {1}) WHEN 0 THEN '' ELSE substr({0}, strpos({0}, {1}) + length({1})) END",
    ),
}
_BLIND_TO_LANGUAGE = ("STR", "STRLEN", "CONTAINS", "STRSTARTS", "STRENDS", "REGEX")
_KEEPING_LANGUAGE = ("LCASE", "UCASE", "SUBSTR")
# SQLite's own functions know only ASCII, and are several times quicker than a call into Python.
_CASE_CHANGES = {
    "sqlite": "CASE WHEN length({0}) = length(CAST({0} AS BLOB)) THEN {1}({0}) ELSE unicode_{1}({0}) END",
    "postgresql": '({1}({0} COLLATE "und-x-icu") COLLATE "C")',
}
_MATCHES = {"sqlite": "({0} REGEXP {1})", "postgresql": "({0} ~ {1})"}
_SIGNS = {"-": "(- {})", "+": "{}", "ABS": "abs({})"}
_ROUNDINGS = {"FLOOR": "floor({0})", "CEIL": "ceil({0})", "ROUND": "floor({0} + 0.5)"}
_TESTS: dict[str, Sequence[TermType]] = {
    "ISIRI": RESOURCES,
    "ISURI": RESOURCES,
    "ISBLANK": (),
    "ISNUMERIC": (*NUMBERS, "quotient"),
    "ISLITERAL": (*NUMBERS, *TEXTS, "quotient", "boolean"),
}

DerivedParameter = tuple[
    Callable[..., Any], tuple[int, ...]
]  # a parameter as a function of some of the constants


class ExpressionCompiler:
    def __init__(
        self, types: Sequence[TermType], dialect: str, exists: Callable[[Pattern, SqlBindings], str]
    ) -> None:
        self._types, self._dialect, self._exists = types, dialect, exists
        self.derived: dict[str, DerivedParameter] = {}
        self.hints = PlannerHints(is_wanted=dialect == "sqlite")

    def constant(self, term: Slot | Term) -> SqlValue:
        if isinstance(term, Term):
            kind = KINDS_BY_CLASS.get(term.iri)
            return SqlValue("class", f"'{kind}'") if kind else SqlValue("iri", self._text(f"'{term.iri}'"))
        type, name = self._types[term.number], f"@c{term.number}"
        sql = self._text(name) if type in (*TEXTS, "iri") else cast(name, type)
        return SqlValue(type, sql, slot=term.number)

    def condition(self, node: Expression, scope: SqlBindings) -> str:
        """The effective boolean value."""
        value = self.value(node, scope)
        if value.type == "boolean":
            return value.sql
        if value.type == "tagged":
            raise NotCompilable("the truth of text that may have a language")
        if value.type in ("string", "quotient", *NUMBERS):
            return f"({value.sql} <> {repr('') if value.type == 'string' else 0})"
        return cast("NULL", "boolean")

    def value(self, node: Expression, scope: SqlBindings) -> SqlValue:
        if isinstance(node, Variable):
            return scope.get(node.name, UNBOUND)
        if isinstance(node, Exists):
            return SqlValue("boolean", f"({self._exists(node.pattern, scope)})")
        if not isinstance(node, Call):
            return self.constant(node)
        match node:
            case Call("&&" | "||" as operator, given):
                parts = [self.condition(each, scope) for each in given]
                return SqlValue("boolean", f"({(' AND ' if operator == '&&' else ' OR ').join(parts)})", True)
            case Call("!", [test]):
                sql = f"(NOT {self.condition(test, scope)})"
                return SqlValue("boolean", sql, nullable=not isinstance(test, Exists))
            case Call("IF", [test, *given]):
                yes, no = one_type([self.value(each, scope) for each in given])
                truth = self.condition(test, scope)
                sql = f"CASE {truth} WHEN TRUE THEN {yes.sql} WHEN FALSE THEN {no.sql} END"
                return SqlValue(yes.type, sql, nullable=True)
        name, arguments = node.name, [self.value(each, scope) for each in node.arguments]
        match name, arguments:
            case "=" | "!=" | "<" | "<=" | ">" | ">=", [a, b]:
                return self._comparison(a, name, b)
            case "+" | "-" | "*" | "/", [a, b]:
                return self._arithmetic(a, name, b)
            case "IN", [a, *members]:
                return self._membership(a, members)
            case "BOUND", [a]:
                return SqlValue("boolean", f"({a.sql} IS NOT NULL)")
            case "COALESCE", _:
                choices = one_type(arguments)
                sql = f"COALESCE({', '.join(each.sql for each in choices)}, NULL)"
                return SqlValue(choices[0].type, sql, all(each.nullable for each in choices))
        if ":" in name and not name.startswith(XSD):
            raise NotCompilable("an extension function")
        if any(argument.type == "unbound" for argument in arguments):
            return UNBOUND
        type, sql = self._function(name, arguments)
        if self._dialect == "sqlite" and (quick := self._quick_test(node, scope)):
            sql = f"({quick} AND {sql})"
        return SqlValue(
            type, sql, name == XSD + "integer" or any(argument.nullable for argument in arguments)
        )

    def _function(self, name: str, arguments: list[SqlValue]) -> tuple[TermType, str]:
        types, sql = {argument.type for argument in arguments}, [argument.sql for argument in arguments]
        if name.startswith(XSD) and len(arguments) > 1:
            raise NotCompilable("a call with the wrong number of arguments")
        first = arguments[0]
        if name in _TESTS:
            return "boolean", f"CASE WHEN {first.sql} IS NOT NULL THEN {first.type in _TESTS[name]} END"
        if name == "SAMETERM":
            return "boolean", f"({same_term(*arguments)})"
        if first.type == "tagged":
            return self._of_tagged(name, *arguments)
        if name in ("STR", XSD + "string") and first.type in (*RESOURCES, "string", "integer"):
            return "string", self._text(first.text)
        if (
            name == "SUBSTR"
            and first.type == "string"
            and all(each.type == "integer" for each in arguments[1:])
        ):
            places = [f"CAST({self._derive(place, [each])} AS INTEGER)" for each in arguments[1:]]
            return "string", f"substr({first.sql}, {', '.join(places)})"
        if types == {"string"}:
            if name in _OF_STRINGS:
                return _OF_STRINGS[name][0], _OF_STRINGS[name][1].format(*sql)
            if name in ("LCASE", "UCASE"):
                return "string", _CASE_CHANGES[self._dialect].format(
                    sql[0], "lower" if name == "LCASE" else "upper"
                )
            if name == "CONCAT":
                return "string", f"({' || '.join(sql)})"
            if name == "REGEX":
                return "boolean", _MATCHES[self._dialect].format(
                    sql[0], self._derive(portable, arguments[1:])
                )
        if first.type in NUMBERS:
            if name in _SIGNS:
                return first.type, _SIGNS[name].format(*sql)
            if name in _ROUNDINGS and first.type != "decimal":
                return first.type, _ROUNDINGS[name].format(*sql) if first.type == "double" else first.sql
            if name == XSD + "double":
                return "double", cast(first.sql, "double")
            if name == XSD + "integer" and first.type != "decimal":
                return (
                    "integer",
                    f"CASE WHEN abs({first.sql}) < 9e18 THEN {cast(f'trunc({first.sql})', 'integer')} END",
                )
        raise NotCompilable(f"the function {name} of these arguments")

    def _of_tagged(self, name: str, first: SqlValue, *others: SqlValue) -> tuple[TermType, str]:
        text, tag = untagged(first)
        if name == "LANG":
            return "string", f"replace(substr({tag}, 2), '{NO_TAG}', '')"
        if name not in (*_BLIND_TO_LANGUAGE, *_KEEPING_LANGUAGE):
            raise NotCompilable(f"the function {name} of text that may have a language")
        type, sql = self._function(name, [text, *others])
        return ("tagged", f"({sql} || {tag})") if name in _KEEPING_LANGUAGE else (type, sql)

    def _quick_test(self, node: Call, scope: SqlBindings) -> str | None:
        """A test that passes all that a text filter does, and spares most rows the slower, exact one."""
        function: Callable[[str], str]
        match node:
            case Call("REGEX", [text, sought, *_]):
                function = like_pattern
            case Call("CONTAINS", [Call("LCASE", [text]), Call("LCASE", [sought]) | sought]):
                function = like_text
            case _:
                return None
        if (constant := self.value(sought, scope)).slot is None:
            return None
        return f"{self.value(text, scope).sql} LIKE {self._derive(function, [constant])}"

    def _membership(self, left: SqlValue, members: list[SqlValue]) -> SqlValue:
        if left.type != "unbound" and {member.type for member in members} == {left.type}:
            sql = self.hints.compare(left.sql, "IN", f"({', '.join(member.sql for member in members)})")
        else:
            sql = " OR ".join(self._comparison(left, "=", member).sql for member in members)
        return SqlValue("boolean", f"({sql})", nullable=True)

    def _comparison(self, a: SqlValue, operator: str, b: SqlValue) -> SqlValue:
        types = {a.type, b.type}
        if "unbound" in types:
            sql = cast("NULL", "boolean")
        elif types <= {*NUMBERS} or types <= {"quotient", "integer"} or types == {"string"}:
            sql = f"({self.hints.compare(a.sql, operator, b.sql)})"
        elif operator in ("=", "!="):
            sql = f"({'NOT ' * (operator == '!=')}{same_term(a, b)})"
        else:
            raise NotCompilable("an order between things that have none")
        return SqlValue("boolean", sql, a.nullable or b.nullable)

    def _arithmetic(self, a: SqlValue, operator: str, b: SqlValue) -> SqlValue:
        types = {a.type, b.type}
        if "unbound" in types:
            return UNBOUND
        if types <= {"integer", "decimal"} and None not in (a.slot, b.slot) and operator != "/":
            type: TermType = "decimal" if "decimal" in types else "integer"
            return SqlValue(type, cast(self._derive(partial(folded, operator), [a, b]), type))
        if types == {"integer"} and operator == "/":
            return quotient(a.sql, b.sql)
        # SQL has no twin of Oxigraph's decimals, and an integer product can overflow.
        if not (types <= {*NUMBERS} and "double" in types) and not (
            types == {"integer"} and operator in "+-"
        ):
            raise NotCompilable("arithmetic without doubles")
        right = cast(self._derive(divisor, [b]), "double") if operator == "/" else b.sql
        return SqlValue(
            "double" if "double" in types else "integer",
            f"({a.sql} {operator} {right})",
            a.nullable or b.nullable,
        )

    def _derive(self, function: Callable[..., Any], arguments: list[SqlValue]) -> str:
        slots = tuple(argument.slot for argument in arguments if argument.slot is not None)
        if len(slots) < len(arguments):
            raise NotCompilable("a divisor or pattern that is no constant")
        self.derived[name := f"d{len(self.derived)}"] = (function, slots)
        return f"@{name}"

    def _text(self, sql: str) -> str:
        text = cast(sql, "string")
        return text if self._dialect == "sqlite" else f'({text} COLLATE "C")'


def one_type(values: Sequence[SqlValue]) -> list[SqlValue]:
    """Alternatives for one variable or column, as values of a single type."""
    types = {value.type for value in values} - {"unbound"}
    if len(types) > 1 and types <= {*RESOURCES}:
        values = [
            each if each.type == "unbound" else SqlValue("iri", each.text, each.nullable) for each in values
        ]
        types = {"iri"}
    if types == {*TEXTS}:
        values, types = list(map(as_tagged, values)), {"tagged"}
    if len(types) != 1:
        raise NotCompilable("alternatives of different types")
    type = types.pop()
    return [replace(UNBOUND, type=type, sql=cast("NULL", type)) if v.type == "unbound" else v for v in values]
