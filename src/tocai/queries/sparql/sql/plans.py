"""A shape's SQL, and how its rows become the answer."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tocai.queries.sparql.results import Form
from tocai.queries.sparql.sql.algebra import Compiler
from tocai.queries.sparql.sql.expressions import DerivedParameter
from tocai.queries.sparql.sql.hints import PlannerHints
from tocai.queries.sparql.sql.parser import parse
from tocai.queries.sparql.sql.shapes import Constant, QueryShape
from tocai.queries.sparql.sql.values import TABLES, NotCompilable, SqlValue, TermType
from tocai.queries.sparql.syntax import is_harmless
from tocai.queries.sparql.tokens import FORMS, pieces


@dataclass(frozen=True, slots=True)
class Plan:
    form: Form
    sql: str
    columns: dict[str, TermType]
    derived: dict[str, DerivedParameter]
    hints: PlannerHints
    template: list[tuple[int, ...]]  # of a CONSTRUCT: each triple as the places of three columns

    def parameters(self, constants: list[Constant], base: str, limit: int) -> dict[str, Any]:
        """One row more than the `limit` is asked for, to tell whether the answer is cut."""
        values = {f"c{number}": constant for number, constant in enumerate(constants)}
        values["base"], values["cap"] = base, 1 if self.form == "ask" else limit + 1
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
    if not is_harmless(" ".join(pieces(list(shape.words))), None):
        raise NotCompilable("a fault, which the parser does not look for")
    query, triples = parse(shape.words)
    compiler = Compiler(shape.types, dialect)
    sql, values = compiler.select(query, _output, cap="@cap")
    columns = {name: value.type for name, value in values.items()}
    hints = compiler.expressions.hints
    return Plan(
        FORMS[shape.words[0]], hints.finish(sql), columns, compiler.expressions.derived, hints, triples
    )


def _output(value: SqlValue) -> str:
    return value.name if value.type in TABLES else value.text
