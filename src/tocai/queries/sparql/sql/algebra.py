"""SPARQL's algebra as SQL."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from tocai.mapping.rdf.fields import CLASSES
from tocai.mapping.rdf.properties import tagged
from tocai.queries.sparql.sql import relations, tree
from tocai.queries.sparql.sql.expressions import ExpressionCompiler, one_type
from tocai.queries.sparql.sql.relations import GRAPH, JoinedTable, SqlBindings, SqlRelation
from tocai.queries.sparql.sql.tallies import from_tallies
from tocai.queries.sparql.sql.tree import Call, Expression, Pattern, Term, Variable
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
        self, node: tree.Select, output: Callable[[SqlValue], str], cap: str | None = None
    ) -> tuple[str, dict[str, SqlValue]]:
        """A SELECT with its modifiers, and the values of its columns. It gives `cap` rows at most."""
        relation, columns, order = self.pattern(node.pattern, {}), node.columns, node.order
        if columns is None:
            columns = {name: Variable(name) for name in sorted(relation.values) if " " not in name}
        values = {name: self.expressions.value(term, relation.values) for name, term in columns.items()}
        if node.is_distinct:
            if self._keys(order, relation.values) != self._keys(order, values):
                raise NotCompilable("DISTINCT in an order of values that it leaves out")
            sql = relation.select(_columns(values)).replace("SELECT", "SELECT DISTINCT", 1)
            relation = self._table(sql, values)
            values = relation.values
        keys = self._keys(order, relation.values)
        limit, offset = (slot and f"@c{slot.number}" for slot in (node.limit, node.offset))
        if limit and keys:
            self.expressions.hints.page(relation, keys, f"{limit} + {offset or 0}")
        sql = relation.select(f"{output(value)} AS c{at}" for at, value in enumerate(values.values()))
        sql += f" ORDER BY {', '.join(keys)}" if keys else ""
        if limit and cap:
            limit, cap = cast(limit, "integer"), cast(cap, "integer")
            limit = f"CASE WHEN {limit} < {cap} THEN {limit} ELSE {cap} END"
        if limit or offset or cap:
            sql += f" LIMIT {limit or cap or 2**62}"
        return sql + (f" OFFSET {offset}" if offset else ""), values

    def pattern(self, node: Pattern, outer: SqlBindings) -> SqlRelation:
        """`outer` is a solution that the result will be joined to. It lends rows, but binds nothing."""
        match node:
            case tree.Triples(triples):
                return TriplesCompiler(outer, self._alias, self.expressions).translate(triples, self._graph)
            case tree.Join(tree.Union(choices), tree.Triples() as rest):
                # Within each branch, the triples can narrow what an index is asked for.
                branches = [self.pattern(branch, {}) for branch in choices]
                return self._union(
                    [relations.join(each, self.pattern(rest, each.values)) for each in branches]
                )
            case tree.Join(second, tree.Values() as first) | tree.Join(first, second):
                left = self.pattern(first, outer)
                return relations.join(left, self.pattern(second, relations.merged(left.values, outer)))
            case tree.Filter(inner, test):
                relation = self.pattern(inner, {**_classes(_parts(test)), **outer})
                relation.conditions += [self.expressions.condition(t, relation.values) for t in _parts(test)]
                return relation
            case tree.Extend(inner, name, value):
                relation = self.pattern(inner, outer)
                if name in relation.values:
                    raise NotCompilable("an expression without a fresh name")
                relation.values[name] = self.expressions.value(value, relation.values)
                return relation
            case tree.LeftJoin():
                left = self.pattern(node.left, outer)
                right = self._beside(node.right, left.values)
                both = relations.merged(left.values, right.values)
                condition = None if node.test is None else self.expressions.condition(node.test, both)
                return relations.left_join(left, right, condition)
            case tree.Minus():
                left = self.pattern(node.left, outer)
                return relations.minus(left, self._beside(node.right, left.values))
            case tree.Union(choices):
                return self._union([self.pattern(branch, {}) for branch in choices])
            case tree.Graph():
                return self._in_graph(node, outer)
            case tree.Values():
                return self._values(node)
            case tree.Select() if self._graph is None:
                return self._table(*self.select(node, lambda value: value.sql))
            case tree.Groups():
                return self._groups(node)
        raise NotCompilable("a subquery within a GRAPH")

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

    def _beside(self, node: Pattern, left: SqlBindings) -> SqlRelation:
        """A pattern that is tried for each solution on the left, in that solution's graph."""
        if self._graph is not None and left.get(self._graph.name, UNBOUND).nullable:
            raise NotCompilable("a GRAPH that does not start with triples")
        return self.pattern(node, left)

    def _exists(self, node: Pattern, scope: SqlBindings) -> str:
        node, test = node if isinstance(node, tree.Filter) else (node, None)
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

    def _values(self, node: tree.Values) -> SqlRelation:
        value = self.expressions.value
        each = [
            SqlRelation(values={name: value(term, {}) if term else UNBOUND for name, term in row.items()})
            for row in node.rows
        ]
        return each[0] if len(each) == 1 else self._union(each)

    def _in_graph(self, node: tree.Graph, outer: SqlBindings) -> SqlRelation:
        """Each triple of the fragment is in the graph of its subject's programme, which has the same IRI."""
        around, self._graph = self._graph, Variable(f"{GRAPH}{next(self._numbers)}")
        relation = self.pattern(node.pattern, outer)
        graph = relation.values.pop(self._graph.name, UNBOUND)
        self._graph = around
        if graph.nullable or around is not None:
            raise NotCompilable("a GRAPH without triples, or within another")
        if isinstance(node.name, Variable):
            return relations.join(relation, SqlRelation(values={node.name.name: graph}))
        named = self.expressions.constant(node.name)
        relation.conditions.append(compatible(graph, named))
        return relation

    def _groups(self, node: tree.Groups) -> SqlRelation:
        relation, keys = self.pattern(node.pattern, {}), node.keys
        if not relation.values.keys() >= {*keys}:
            raise NotCompilable("a group by something that has no value")
        values = {key: relation.values[key] for key in keys}
        order = ", ".join(str(at + 1) for at in range(len(values)))
        for name, aggregate in node.aggregates.items():
            values[name] = self._aggregate(aggregate, relation.values, grouped=bool(keys))
        relation, columns = from_tallies(relation, values)
        if len(keys) == 1:
            key = columns[keys[0]]
            columns = {**columns, keys[0]: replace(key, sql=self.expressions.hints.group(relation, key.sql))}
        return self._table(relation.select(_columns(columns)) + (order and f" GROUP BY {order}"), columns)

    def _aggregate(self, node: tree.Aggregate, scope: SqlBindings, *, grouped: bool) -> SqlValue:
        name, distinct = node.function, "DISTINCT " * node.is_distinct
        if node.argument is None:
            if distinct:
                raise NotCompilable("a count of distinct solutions")
            return SqlValue("integer", "COUNT(*)")
        value = self.expressions.value(node.argument, scope)
        type, argument = value.type, distinct + value.sql
        if name == "COUNT":
            return SqlValue("integer", f"COUNT({argument})")
        if name == "SAMPLE" and type not in ("boolean", "unbound"):
            return SqlValue(type, f"MIN({value.sql})", value.nullable or not grouped)
        if name in ("MIN", "MAX") and type in ("double", "integer", *TEXTS):
            sql = f"{name}({value.sql})"
        elif name == "SUM" and type == "integer":
            sql = cast(f"COALESCE(SUM({argument}), 0)", "integer")
        elif name in ("SUM", "AVG") and type == "double":
            # Of no doubles it is the integer 0, which a column of doubles cannot hold.
            sql = f"{name}({argument})" if grouped else provided("COUNT(*) > 0", f"{name}({argument})")
        elif name == "AVG" and type == "integer" and not value.nullable:
            mean = quotient(f"SUM({argument})", f"COUNT({argument})")
            return replace(mean, sql=provided("COUNT(*) > 0", mean.sql))
        elif name == "GROUP_CONCAT" and type in TEXTS:
            sql = self._concatenated(value, distinct, node.separator)
        else:
            raise NotCompilable(f"{name} of {type}")
        if value.nullable:  # SQL passes over a NULL, where SPARQL's error spoils the whole group
            sql = f"CASE WHEN COUNT({value.sql}) = COUNT(*) THEN {sql} END"
        return SqlValue(type, sql, value.nullable or not grouped)

    def _concatenated(self, value: SqlValue, distinct: str, slot: tree.Slot | None) -> str:
        if value.type == "string":
            separator = "' '" if slot is None else self.expressions.constant(slot).sql
            return f"COALESCE({_GROUP_CONCAT[self._dialect, distinct].format(value.sql, separator)}, '')"
        text, tag = untagged(value)
        # Oxigraph keeps a language that all share.
        shared = f"CASE WHEN MIN({tag}) = MAX({tag}) THEN MIN({tag}) ELSE '{tagged('')}' END"
        sql = f"({self._concatenated(text, distinct, slot)} || {shared})"
        return provided(f"COUNT({distinct}{text.sql}) = COUNT({distinct}{value.sql})", sql)

    def _keys(self, order: list[tuple[Expression, bool]], scope: SqlBindings) -> list[str]:
        keys = []
        for expression, descends in order:
            value = self.expressions.value(expression, scope)
            if value.type != "unbound":
                nulls = (" NULLS LAST" if descends else " NULLS FIRST") * value.nullable
                keys.append((value.name if value.type in TABLES else value.text) + " DESC" * descends + nulls)
        return keys


def _columns(values: SqlBindings) -> list[str]:
    return [f"{value.sql} AS c{at}" for at, value in enumerate(values.values())]


def _parts(test: Expression) -> list[Expression]:
    """Tests that must all hold."""
    if isinstance(test, Call) and test.name == "&&":
        return [part for each in test.arguments for part in _parts(each)]
    return [test]


def _classes(tests: list[Expression]) -> dict[str, SqlValue]:
    """The variables that a filter holds to the classes of segments, so that only segments can have them."""
    held = {}
    for test in tests:
        match test:
            case Call("=" | "IN", [Variable(name), *members]):
                if all(isinstance(member, Term) and member.iri in CLASSES.values() for member in members):
                    held[name] = SqlValue("class", "NULL")
    return held


def _is_plain(node: Pattern) -> bool:
    return isinstance(node, tree.Triples) or (isinstance(node, tree.Join) and all(map(_is_plain, node)))
