"""rdflib's algebra as SQL."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from rdflib import URIRef, Variable

from tocai.mapping.rdf.fields import CLASSES
from tocai.mapping.rdf.properties import tagged
from tocai.queries.sparql.sql import relations
from tocai.queries.sparql.sql.expressions import ExpressionCompiler, one_type
from tocai.queries.sparql.sql.relations import GRAPH, JoinedTable, SqlBindings, SqlRelation
from tocai.queries.sparql.sql.tallies import from_tallies
from tocai.queries.sparql.sql.triples import TriplesCompiler
from tocai.queries.sparql.sql.values import (
    TABLES,
    TEXTS,
    UNBOUND,
    NotCompilable,
    SqlValue,
    TermType,
    cast,
    compatible,
    provided,
    quotient,
    untagged,
)

_GROUP_CONCAT = {
    ("sqlite", ""): "group_concat({0}, {1})",
    # With DISTINCT, SQLite's separator is a comma. No XML, and so no description, holds character 1.
    (
        "sqlite",
        "DISTINCT ",
    ): "rtrim(replace(group_concat(DISTINCT {0} || char(1)), char(1, 44), {1}), char(1))",
    ("postgresql", ""): "string_agg({0}, {1})",
    ("postgresql", "DISTINCT "): "string_agg(DISTINCT {0}, {1})",
}


class Compiler:
    def __init__(self, types: Sequence[TermType], dialect: str) -> None:
        self.expressions = ExpressionCompiler(types, dialect, self._exists)
        self._dialect = dialect
        self._numbers = count()
        self._graph: Variable | None = None

    def select(
        self,
        node: Any,
        output: Callable[[SqlValue], str],
        *,
        terms: Sequence[Any] | None = None,
        cap: str | None = None,
    ) -> tuple[str, dict[str, SqlValue]]:
        """A SELECT with its modifiers, and the values of its columns. It gives `cap` rows at most.

        The columns are `terms`, or else the node's own projection. An empty projection stands for `*`.
        """
        part = distinct = order = None
        if node.name == "Slice":
            part, node = node, node.p
        if node.name in ("Distinct", "Reduced"):
            distinct, node = node, node.p
        projected, node = node.PV, node.p
        if node.name == "OrderBy":
            order, node = node.expr, node.p
        relation = self.pattern(node, {})
        if terms is None:
            terms = projected or [Variable(name) for name in sorted(relation.values) if " " not in name]
        values = {str(term): self.expressions.value(term, relation.values) for term in terms}
        if len(values) < len(terms) or any(name.startswith("__agg") for name in values):
            raise NotCompilable("a variable selected twice, or `*` with an aggregate")
        if distinct:
            if self._keys(order, relation.values) != self._keys(order, values):
                raise NotCompilable("DISTINCT in an order of values that it leaves out")
            sql = relation.select(_columns(values)).replace("SELECT", "SELECT DISTINCT", 1)
            relation = self._table(sql, values)
            values = relation.values
        keys = self._keys(order, relation.values)
        limit = f"@c{part.length - 1}" if part and part.length else None
        offset = f"@c{part.start - 1}" if part and part.start else None
        if limit and keys:
            self.expressions.hints.page(relation, keys, f"{limit} + {offset or 0}")
        sql = relation.select(f"{output(value)} AS c{at}" for at, value in enumerate(values.values()))
        sql += f" ORDER BY {', '.join(keys)}" if keys else ""
        if limit and cap:
            limit, cap = cast(limit, "integer"), cast(cap, "integer")
            limit = f"CASE WHEN {limit} < {cap} THEN {limit} ELSE {cap} END"
        if part or cap:
            sql += f" LIMIT {limit or cap or 2**62}"
        return sql + (f" OFFSET {offset}" if offset else ""), values

    def pattern(self, node: Any, outer: SqlBindings) -> SqlRelation:
        """`outer` is a solution that the result will be joined to. It lends rows, but binds nothing."""
        match node.name:
            case "BGP":
                return TriplesCompiler(outer, self._alias, self.expressions).translate(
                    node.triples, self._graph
                )
            case "Join" if node.p1.name == "Union" and node.p2.name == "BGP":
                # Within each branch, the triples can narrow what an index is asked for.
                branches = [self.pattern(branch, {}) for branch in _branches(node.p1)]
                return self._union(
                    [relations.join(each, self.pattern(node.p2, each.values)) for each in branches]
                )
            case "Join":
                first, second = (node.p2, node.p1) if _is_values(node.p2) else (node.p1, node.p2)
                left = self.pattern(first, outer)
                return relations.join(left, self.pattern(second, relations.merged(left.values, outer)))
            case "Filter":
                relation = self.pattern(node.p, {**_classes(node.expr), **outer})
                relation.conditions.append(self.expressions.condition(node.expr, relation.values))
                return relation
            case "Extend":
                relation = self.pattern(node.p, outer)
                value = self.expressions.value(node.expr, relation.values)
                taken = relation.values.get(str(node.var))
                is_group_key = taken is value and str(node.expr).startswith("__agg")
                if node.var is None or (taken and not is_group_key):
                    raise NotCompilable("an expression without a fresh name")
                relation.values[str(node.var)] = value
                return relation
            case "LeftJoin":
                left = self.pattern(node.p1, outer)
                right = self._beside(node.p2, left.values)
                both = relations.merged(left.values, right.values)
                condition = self.expressions.condition(node.expr, both)
                return relations.left_join(left, right, None if condition == "TRUE" else condition)
            case "Minus":
                left = self.pattern(node.p1, outer)
                return relations.minus(left, self._beside(node.p2, left.values))
            case "Union":
                return self._union([self.pattern(branch, {}) for branch in _branches(node)])
            case "Graph":
                return self._in_graph(node, outer)
            case "ToMultiSet" if _is_values(node):
                return self._values(node.p.res)
            case "ToMultiSet" if node.p and self._graph is None:
                sql, values = self.select(node.p, lambda value: value.sql)
                return self._table(sql, values)
            case "AggregateJoin":
                return self._groups(node)
        raise NotCompilable(node.name)

    def _alias(self, table: str) -> str:
        return f"{table[0]}{next(self._numbers)}"

    def _table(self, sql: str, values: SqlBindings) -> SqlRelation:
        """A SELECT whose columns are c0, c1 and so on, as a table."""
        alias = self._alias("table")
        columns = {
            name: value if value.type == "unbound" else SqlValue(value.type, f"{alias}.c{at}", value.nullable)
            for at, (name, value) in enumerate(values.items())
        }
        return SqlRelation(
            [JoinedTable(f"(SELECT *, 1 AS one FROM ({sql}) AS part)", alias, "one")], [], columns
        )

    def _beside(self, node: Any, left: SqlBindings) -> SqlRelation:
        """A pattern that is tried for each solution on the left, in that solution's graph."""
        if self._graph is not None and left.get(str(self._graph), UNBOUND).nullable:
            raise NotCompilable("a GRAPH that does not start with triples")
        return self.pattern(node, left)

    def _exists(self, node: Any, scope: SqlBindings) -> str:
        test = node.expr if node.name == "Filter" else None
        node = node if test is None else node.p
        if not _is_plain(node):
            raise NotCompilable("an EXISTS of more than triples and filters")
        relation = self._beside(node, scope)
        if test is not None:
            relation.conditions.append(
                self.expressions.condition(test, relations.merged(scope, relation.values))
            )
        return relation.exists(scope)

    def _union(self, branches: list[SqlRelation]) -> SqlRelation:
        names = dict.fromkeys(name for branch in branches for name in branch.values)
        columns = {
            name: one_type([branch.values.get(name, UNBOUND) for branch in branches]) for name in names
        }
        selects = [
            branch.select(_columns({name: values[at] for name, values in columns.items()}))
            for at, branch in enumerate(branches)
        ]
        values = {
            name: SqlValue(each[0].type, "", any(value.nullable for value in each))
            for name, each in columns.items()
        }
        return self._table(" UNION ALL ".join(selects), values)

    def _values(self, rows: list[dict[Variable, Any]]) -> SqlRelation:
        constant = self.expressions.constant
        each = [
            SqlRelation(
                values={
                    str(name): UNBOUND if term == "UNDEF" else constant(term) for name, term in row.items()
                }
            )
            for row in rows
        ]
        if len({len(row) for row in rows}) > 1:
            raise NotCompilable("VALUES with rows of different lengths")
        return each[0] if len(each) == 1 else self._union(each)

    def _in_graph(self, node: Any, outer: SqlBindings) -> SqlRelation:
        """Each triple of the fragment is in the graph of its subject's programme, which has the same IRI."""
        around, self._graph = self._graph, Variable(f"{GRAPH}{next(self._numbers)}")
        relation = self.pattern(node.p, outer)
        graph = relation.values.pop(str(self._graph), UNBOUND)
        self._graph = around
        if graph.nullable or around is not None:
            raise NotCompilable("a GRAPH without triples, or within another")
        if isinstance(node.term, Variable):
            return relations.join(relation, SqlRelation(values={str(node.term): graph}))
        named = self.expressions.constant(node.term)
        relation.conditions.append(compatible(graph, named))
        return relation

    def _groups(self, node: Any) -> SqlRelation:
        relation, keys = self.pattern(node.p.p, {}), node.p.expr or []
        if not all(isinstance(key, Variable) and str(key) in relation.values for key in keys):
            raise NotCompilable("a group by something that has no name")
        values = {str(key): relation.values[str(key)] for key in keys}
        order = ", ".join(str(at + 1) for at in range(len(values)))
        # rdflib wraps each bare variable in a SAMPLE of its own, which alone has no `distinct`.
        bare = {str(each.res): str(each.vars) for each in node.A if "distinct" not in each}
        for each in node.A:
            if "distinct" in each:
                values[str(each.res)] = self._aggregate(each, relation.values, grouped=bool(keys))
        if not values.keys() >= {*bare.values()}:
            raise NotCompilable("a variable that is neither grouped nor aggregated")
        relation, columns = from_tallies(relation, values)
        if len(keys) == 1:
            self.expressions.hints.group(relation, values[str(keys[0])].sql)
        table = self._table(relation.select(_columns(columns)) + (order and f" GROUP BY {order}"), columns)
        table.values |= {result: table.values[key] for result, key in bare.items()}
        return table

    def _aggregate(self, node: Any, scope: SqlBindings, *, grouped: bool) -> SqlValue:
        name, distinct = node.name.removeprefix("Aggregate_"), "DISTINCT " if node.distinct else ""
        if node.vars == "*" and not distinct:
            return SqlValue("integer", "COUNT(*)")
        value = self.expressions.value(node.vars, scope)
        type, argument = value.type, distinct + value.sql
        if name == "Count":
            return SqlValue("integer", f"COUNT({argument})")
        if name == "Sample" and type not in ("boolean", "unbound"):
            return SqlValue(type, f"MIN({value.sql})", value.nullable or not grouped)
        if name in ("Min", "Max") and type in ("double", "integer", *TEXTS):
            sql = f"{name}({value.sql})"
        elif name == "Sum" and type == "integer":
            sql = cast(f"COALESCE(SUM({argument}), 0)", "integer")
        elif name in ("Sum", "Avg") and type == "double":
            # Of no doubles it is the integer 0, which a column of doubles cannot hold.
            sql = f"{name}({argument})" if grouped else provided("COUNT(*) > 0", f"{name}({argument})")
        elif name == "Avg" and type == "integer" and not value.nullable:
            mean = quotient(f"SUM({argument})", f"COUNT({argument})")
            return replace(mean, sql=provided("COUNT(*) > 0", mean.sql))
        elif name == "GroupConcat" and type in TEXTS:
            sql = self._concatenated(value, distinct, node.separator)
        else:
            raise NotCompilable(f"{name} of {type}")
        if value.nullable:  # SQL passes over a NULL, where SPARQL's error spoils the whole group
            sql = f"CASE WHEN COUNT({value.sql}) = COUNT(*) THEN {sql} END"
        return SqlValue(type, sql, value.nullable or not grouped)

    def _concatenated(self, value: SqlValue, distinct: str, slot: str | None) -> str:
        if value.type == "string":
            separator = "' '" if slot is None else self.expressions.slot(int(slot)).sql
            return f"COALESCE({_GROUP_CONCAT[self._dialect, distinct].format(value.sql, separator)}, '')"
        text, tag = untagged(value)
        # Oxigraph keeps a language that all share.
        shared = f"CASE WHEN MIN({tag}) = MAX({tag}) THEN MIN({tag}) ELSE '{tagged('')}' END"
        sql = f"({self._concatenated(text, distinct, slot)} || {shared})"
        return provided(f"COUNT({distinct}{text.sql}) = COUNT({distinct}{value.sql})", sql)

    def _keys(self, order: list[Any] | None, scope: SqlBindings) -> list[str]:
        keys = []
        for condition in order or ():
            is_condition = getattr(condition, "name", None) == "OrderCondition"
            value = self.expressions.value(condition.expr if is_condition else condition, scope)
            descends = is_condition and condition.order == "DESC"
            if value.type != "unbound":
                nulls = (" NULLS LAST" if descends else " NULLS FIRST") * value.nullable
                keys.append((value.name if value.type in TABLES else value.text) + " DESC" * descends + nulls)
        return keys


def _columns(values: SqlBindings) -> list[str]:
    return [f"{value.sql} AS c{at}" for at, value in enumerate(values.values())]


def _branches(node: Any) -> list[Any]:
    return [*_branches(node.p1), node.p2] if node.name == "Union" else [node]


def _is_values(node: Any) -> bool:
    return bool(node.name == "ToMultiSet" and node.p and node.p.name == "values")


def _classes(test: Any) -> dict[str, SqlValue]:
    """The variables that a filter holds to the classes of segments, so that only segments can have them."""
    match getattr(test, "name", None):
        case "ConditionalAndExpression":
            return {
                name: value for each in (test.expr, *test.other) for name, value in _classes(each).items()
            }
        case "RelationalExpression" if test.op in ("=", "IN") and isinstance(test.expr, Variable):
            members = test.other if isinstance(test.other, list) else [test.other]
            if all(isinstance(member, URIRef) and str(member) in CLASSES.values() for member in members):
                return {str(test.expr): SqlValue("class", "NULL")}
    return {}


def _is_plain(node: Any) -> bool:
    return node.name == "BGP" or (node.name == "Join" and _is_plain(node.p1) and _is_plain(node.p2))
