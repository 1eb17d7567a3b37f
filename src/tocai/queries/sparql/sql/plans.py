"""A shape's SQL, and how its rows become the answer."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rdflib.plugins.sparql.algebra import translateQuery, traverse
from rdflib.plugins.sparql.parser import Query, parseQuery

from tocai.queries.sparql.sql.algebra import Compiler
from tocai.queries.sparql.sql.expressions import DerivedParameter
from tocai.queries.sparql.sql.hints import PlannerHints
from tocai.queries.sparql.sql.shapes import Constant, QueryShape
from tocai.queries.sparql.sql.values import TABLES, NotCompilable, SqlValue, TermType
from tocai.queries.sparql.syntax import is_harmless

Query.streamline()  # or the first parse would, while somebody waits


@dataclass(frozen=True, slots=True)
class Plan:
    sql: str
    columns: dict[str, TermType]
    derived: dict[str, DerivedParameter]
    hints: PlannerHints
    template: list[tuple[int, ...]]  # of a CONSTRUCT: each triple as the places of three columns

    def parameters(self, constants: list[Constant]) -> dict[str, Any]:
        values = {f"c{number}": constant for number, constant in enumerate(constants)}
        for name, (function, slots) in self.derived.items():
            values[name] = function(*(constants[slot] for slot in slots))
        return values


@lru_cache(512)
def plan_for(shape: QueryShape, dialect: str) -> Plan | None:
    """None for a shape outside the fragment, so that this too is found out only once."""
    try:
        return compile_shape(shape, dialect)
    except (NotCompilable, RecursionError):
        return None


def compile_shape(shape: QueryShape, dialect: str) -> Plan:
    if not is_harmless(shape.template, None):
        raise NotCompilable("a fault that rdflib might let pass")
    query = _algebra(shape.template)
    if query.datasetClause:
        raise NotCompilable("FROM")
    terms, triples = None, []
    if query.name == "AskQuery":
        terms = []
    elif query.name == "ConstructQuery":
        if not query.template:
            raise NotCompilable("a CONSTRUCT without a template")
        terms = list(dict.fromkeys(term for triple in query.template for term in triple))
        triples = [tuple(map(terms.index, triple)) for triple in query.template]
    compiler = Compiler(shape.types, dialect)
    sql, values = compiler.select(query.p, _output, terms=terms, cap="@cap")
    columns = {name: value.type for name, value in values.items()}
    hints = compiler.expressions.hints
    return Plan(hints.finish(sql), columns, compiler.expressions.derived, hints, triples)


def _output(value: SqlValue) -> str:
    return value.name if value.type in TABLES else value.text


def _algebra(template: str) -> Any:
    try:
        tree = parseQuery(template)
        traverse(tree[1], _refuse_inner_star)
        algebra = translateQuery(tree).algebra
    except Exception as error:  # rdflib raises bare Exceptions; the store will say what is wrong
        raise NotCompilable(f"rdflib does not read it: {error}") from None
    if not tree[1].projection:
        if tree[1].groupby or tree[1].having:
            raise NotCompilable("groups without a projection")
        # For `*`, rdflib also lists the variables that only filters mention, and in no fixed order.
        node = algebra.p
        while node.name != "Project":
            node = node.p
        node["PV"] = []
    return algebra


def _refuse_inner_star(node: Any) -> None:
    if getattr(node, "name", None) == "SubSelect" and not node.projection:
        raise NotCompilable("`*` in a subquery")
