"""A set of solutions as the parts of a SELECT, and SPARQL's joins between such sets."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from tocai.queries.sparql.sql.values import NotCompilable, SqlValue, compatible

SqlBindings = Mapping[str, SqlValue]
GRAPH = "graph "  # starts the name of the variable that holds the active graph, which no query can spell

_ALIAS = re.compile(r"\b([a-z]\d+)\.")
_COMPARED = re.compile(r'\(?(?:likelihood\(@plus\d+ )?([a-z]\d+\."\w+") [<>=]')


@dataclass(frozen=True, slots=True)
class JoinedTable:
    table: str  # or a SELECT in brackets
    alias: str
    witness: str  # a column that is NULL only where an outer join found no row
    on: tuple[str, ...] | None = None  # the conditions of an outer join


@dataclass
class SqlRelation:
    sources: list[JoinedTable] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    values: dict[str, SqlValue] = field(default_factory=dict)

    def select(self, columns: Iterable[str]) -> str:
        inner = [f"{each.table} AS {each.alias}" for each in self.sources if each.on is None]
        clause = " JOIN ".join([inner[0], *(f"{each} ON TRUE" for each in inner[1:])]) if inner else ""
        for each in self.sources:
            if each.on is not None:
                clause = clause or "(SELECT 1) AS unit"
                clause += f" LEFT JOIN {each.table} AS {each.alias} ON {_all(each.on)}"
        where = f" WHERE {_all(_without_implied(self.conditions))}" if self.conditions else ""
        return f"SELECT {', '.join(columns) or '1'}{clause and ' FROM '}{clause}{where}"

    def exists(self, outer: SqlBindings) -> str:
        """The condition that one of its solutions is compatible with the outer one."""
        inner = SqlRelation(self.sources, self.conditions + _agreement(outer, self.values))
        return f"EXISTS ({inner.select([])})" if self.sources else f"(({_all(inner.conditions)}) IS TRUE)"


def join(left: SqlRelation, right: SqlRelation) -> SqlRelation:
    conditions = left.conditions + right.conditions + _agreement(left.values, right.values)
    return SqlRelation(left.sources + right.sources, conditions, merged(left.values, right.values))


def left_join(left: SqlRelation, right: SqlRelation, condition: str | None) -> SqlRelation:
    """SQLite works out a bracketed join in full before an outer join can use it, so the tables are chained.

    Each is joined only where the rest can follow, and thus either all of them have a row or none has.
    """
    pending = right.conditions + _agreement(left.values, right.values) + ([condition] if condition else [])
    inner = [source for source in right.sources if source.on is None]
    outer = [source for source in right.sources if source.on is not None]
    if _aliases(" ".join(pending)) & {source.alias for source in outer}:
        raise NotCompilable("an OPTIONAL that depends on an OPTIONAL within it")
    sources, found = list(left.sources), [] if inner else pending
    while inner:
        source = next((each for each in inner if _is_reached(each, inner, pending)), inner[0])
        inner.remove(source)
        later = {each.alias for each in inner}
        on = [each for each in pending if not _aliases(each) & later]
        pending = [each for each in pending if each not in on]
        rest = [SqlRelation(inner, pending).exists({})] if inner else []
        sources.append(replace(source, on=(*found, *on, *rest)))
        found = [f"{source.alias}.{source.witness} IS NOT NULL"]
    sources += [replace(source, on=(*found, *(source.on or ()))) for source in outer]
    columns = tuple(f"{source.alias}." for source in right.sources)

    def optional(value: SqlValue) -> SqlValue:
        is_column = value.sql.startswith(columns) and " " not in value.sql
        if is_column or found == [f"{value.sql} IS NOT NULL"] or value.type == "unbound":
            return replace(value, nullable=True)
        return SqlValue(value.type, f"CASE WHEN {_all(found)} THEN {value.sql} END", nullable=True)

    values = merged(left.values, {name: optional(value) for name, value in right.values.items()})
    return SqlRelation(sources, left.conditions, values)


def minus(left: SqlRelation, right: SqlRelation) -> SqlRelation:
    shared = [name for name in left.values if name in right.values and not name.startswith(GRAPH)]
    if not shared:
        return left
    if all(left.values[name].nullable or right.values[name].nullable for name in shared):
        raise NotCompilable("a MINUS whose sides may share no variable")
    return SqlRelation(left.sources, [*left.conditions, f"NOT {right.exists(left.values)}"], left.values)


def merged(left: SqlBindings, right: SqlBindings) -> dict[str, SqlValue]:
    """The values of two compatible solutions together."""
    values = dict(left)
    for name, b in right.items():
        a = values.get(name)
        if a is None or a.type == "unbound" or (not b.nullable and (a.nullable or (b.row and not a.row))):
            values[name] = b
        elif a.nullable and b.type != "unbound":
            if a.type != b.type:
                raise NotCompilable("a variable with values of two types")
            values[name] = SqlValue(a.type, f"COALESCE({a.sql}, {b.sql})", nullable=True)
    return values


def _agreement(left: SqlBindings, right: SqlBindings) -> list[str]:
    pairs = [(left[name], value) for name, value in right.items() if name in left]
    return [compatible(a, b) for a, b in pairs if a != b and "unbound" not in (a.type, b.type)]


def _is_reached(source: JoinedTable, unplaced: list[JoinedTable], conditions: list[str]) -> bool:
    """Whether a condition ties it to tables that are already in place."""
    names = {each.alias for each in unplaced}
    return any(len(used) > 1 and used & names == {source.alias} for used in map(_aliases, conditions))


def _without_implied(conditions: list[str]) -> list[str]:
    """A column that is compared need not be tested for a value too. SQLite would read it twice."""
    implied = {f"{found[1]} IS NOT NULL" for each in conditions if (found := _COMPARED.match(each))}
    return [each for each in conditions if each not in implied]


def _aliases(sql: str) -> set[str]:
    return set(_ALIAS.findall(sql))


def _all(conditions: Iterable[str]) -> str:
    return " AND ".join(dict.fromkeys(conditions)) or "TRUE"
