"""Steering SQLite's planner, which is given no statistics so that its plans are the same in every archive."""

from typing import Any, TypeVar

from sqlalchemy import Boolean, ColumnElement, FunctionElement, UnaryExpression
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

T = TypeVar("T")


class _Unindexed(UnaryExpression[T]):
    inherit_cache = True


def unindexed(column: ColumnElement[T], when: bool = True) -> ColumnElement[T]:
    """The column, but SQLite uses no index on it. PostgreSQL has statistics, which a disguise would spoil."""
    return _Unindexed(column, type_=column.type) if when else column


@compiles(_Unindexed)
def _spell(element: _Unindexed[Any], compiler: SQLCompiler, **options: Any) -> str:
    return ("+" if compiler.dialect.name == "sqlite" else "") + compiler.process(element.element, **options)


class _InTurn(FunctionElement[bool]):
    inherit_cache = True
    type = Boolean()


def in_turn(cheap: ColumnElement[bool], dear: ColumnElement[bool]) -> ColumnElement[bool]:
    """Both, but SQLite tries the second only after the first, even if its table comes earlier in a join."""
    return _InTurn(cheap, dear)


@compiles(_InTurn)
def _spell_in_turn(element: _InTurn, compiler: SQLCompiler, **options: Any) -> str:
    form = "CASE WHEN {} THEN {} END" if compiler.dialect.name == "sqlite" else "(({}) AND ({}))"
    return form.format(*(compiler.process(part, **options) for part in element.clauses))
