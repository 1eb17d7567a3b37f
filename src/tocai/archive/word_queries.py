"""Asking a text index, in the language of either database."""

from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    TableClause,
    and_,
    bindparam,
    cast,
    false,
    func,
    literal_column,
    or_,
    true,
)

from tocai.archive.demands import (
    ANYTHING,
    NOTHING,
    AllOf,
    AnyOf,
    Demand,
    TokenRun,
    Without,
    WordToken,
    all_of,
    any_of,
    indexed,
    parts_of,
)
from tocai.archive.word_rows import TOO_LONG

_OPERATORS = {"sqlite": (" AND ", " OR ", " NOT "), "postgresql": ("&", "|", "&!")}


class IndexQuery(NamedTuple):
    """A demand, divided between a text index and the rows that it finds."""

    dialect: str
    sought: str | None  # in the index's language. None if no row can meet the demand
    unsure: Demand  # what the index cannot tell, and the row does

    @property
    def shape(self) -> Hashable:
        """Queries of one shape can share a statement, with `sought` as its parameter."""
        return self.sought is None, self.unsure

    def found(self, index: TableClause, parameter: str) -> ColumnElement[bool]:
        if self.sought is None:
            return false()
        sought: ColumnElement[str] = bindparam(parameter, self.sought)
        if self.dialect == "sqlite":
            return literal_column(index.name).bool_op("MATCH")(sought)
        from sqlalchemy.dialects.postgresql import TSQUERY

        return literal_column(f"{index.name}.lexemes").bool_op("@@")(cast(sought, TSQUERY))

    def confirmed(self, index: TableClause) -> ColumnElement[bool]:
        if self.unsure == ANYTHING:
            return true()
        if self.dialect == "sqlite":
            return _in_row(index, self.unsure, "instr")
        # The planner would take the bare check to pass few rows, though it passes most that have the tokens.
        return func.nullif(_in_row(index, self.unsure, "strpos"), false()).is_not(None)


def index_query(dialect: str, demand: Demand, *, has_long_rows: bool) -> IndexQuery:
    if (sought := indexed(demand)) == NOTHING:
        return IndexQuery(dialect, None, ANYTHING)
    if has_long_rows and dialect != "sqlite":
        return IndexQuery(dialect, _spelt(any_of([sought, WordToken(TOO_LONG)]), dialect), demand)
    unsure = all_of(part for part in parts_of(AllOf, demand) if indexed(part) != part)
    return IndexQuery(dialect, _spelt(sought, dialect), unsure)


def _spelt(demand: Demand, dialect: str) -> str:
    """A demand that is wholly `indexed`, in the index's language. No token holds a quote."""
    both, either, but_not = _OPERATORS[dialect]
    match demand:
        case WordToken(text, is_prefix) if dialect == "sqlite":
            return f'"{text}"' + "*" * is_prefix
        case WordToken(text, is_prefix):
            return f"'{text}'" + ":*" * is_prefix
        case Without(wanted, unwanted):
            return f"({_spelt(wanted, dialect)}{but_not}{_spelt(unwanted, dialect)})"
    assert isinstance(demand, AllOf | AnyOf)
    operator = both if isinstance(demand, AllOf) else either
    return f"({operator.join(_spelt(part, dialect) for part in demand.parts)})"


def _in_row(index: TableClause, whole: Demand, finder: str) -> ColumnElement[bool]:
    find = getattr(func, finder)

    @cache
    def check(demand: Demand) -> ColumnElement[bool]:
        match demand:
            case WordToken():
                return find(index.c.words, demand.spaced) > 0  # type: ignore[no-any-return]
            case TokenRun(spaced, _, goes_on):
                text = index.c.words.concat(index.c.onward) if goes_on else index.c.words
                return find(text, spaced) > 0  # type: ignore[no-any-return]
            case AllOf(parts):
                return and_(true(), *map(check, parts))
            case AnyOf(parts):
                return or_(false(), *map(check, parts))
            case Without(wanted, unwanted):
                return check(wanted) & ~check(unwanted)
        return demand.condition

    return check(whole)
