"""Basic graph patterns as rows of the archive's tables, by the field-predicate table."""

from collections.abc import Callable

from tocai.mapping.rdf import fields, properties
from tocai.queries.sparql.sql.expressions import ExpressionCompiler
from tocai.queries.sparql.sql.relations import JoinedTable, SqlBindings, SqlRelation
from tocai.queries.sparql.sql.tree import Node, Term, Triple, Variable
from tocai.queries.sparql.sql.values import (
    TABLES,
    UNBOUND,
    NotCompilable,
    SqlValue,
    TermType,
    key_of,
    same_term,
)

# A predicate's subject, column and object.
_COLUMNS: dict[str, tuple[TermType, str, TermType]] = {
    fields.FRAGMENT_OF: ("segment", "description", "programme"),
    fields.ORIGIN: ("segment", "origin", "string"),
    fields.RDF_TYPE: ("segment", "kind", "class"),
    properties.EXACT_MATCH: ("node", "iri", "iri"),
    **{predicate: ("node", column, "string") for predicate, column in properties.OF_NODES.items()},
    **{f.predicate: ("segment", f'"{f.name}"', f.type) for f in fields.SEGMENT_FIELDS if f.type != "layer"},
    **{
        f.predicate: ("programme", f'"{f.name}"', f.type)
        for f in fields.PROGRAMME_FIELDS
        if f.type != "layer"
    },
}
_PROPERTIES: dict[str, TermType] = {
    **dict.fromkeys(properties.TAGGED, "tagged"),
    **dict.fromkeys(properties.PLAIN, "string"),
    **dict.fromkeys(properties.TO_NODES, "node"),
}
# Things that no table holds have these too, so each needs a sign of what its subject is.
_ONLY_OF: dict[str, TermType] = {
    **dict.fromkeys((*properties.OF_NODES, properties.EXACT_MATCH), "node"),
    **dict.fromkeys(properties.NOT_ONLY_OF_PROGRAMMES, "programme"),
}
_ALWAYS_PRESENT = {"description", "origin", "kind", '"id"', '"open_rights"'}
_LINKS = {predicate: relation for relation, predicate in fields.LINKS.items()}


class TriplesCompiler:
    """One basic pattern. All that is said of one subject is read from one row.

    `outer` holds what the pattern will be joined to, so that rows already at hand are used again.
    """

    def __init__(
        self, outer: SqlBindings, alias: Callable[[str], str], expressions: ExpressionCompiler
    ) -> None:
        self._outer, self._alias = outer, alias
        self._constant, self._hints = expressions.constant, expressions.hints
        self._relation = SqlRelation()
        self._constants: dict[Node, SqlValue] = {}

    def translate(self, triples: list[Triple], graph: Variable | None = None) -> SqlRelation:
        for subject, predicate, object in sorted(triples, key=lambda t: (_needs_a_sign(t), t[1] in _LINKS)):
            owner = self._add(subject, predicate, object)
            if graph is not None and owner.type == "programme":
                self._match(graph, owner)
            elif graph is not None:
                self._match(graph, SqlValue("programme", f"{self._row(subject, owner.type)}.description"))
        return self._relation

    def _add(self, subject: Node, predicate: str, object: Node) -> SqlValue:
        """Add one triple's conditions, and return its subject."""
        conditions = self._relation.conditions
        if predicate in _LINKS:
            link = self._source("links", "source")
            conditions.append(f"{link}.relation = '{_LINKS[predicate]}'")
            self._match(subject, SqlValue("segment", f"{link}.source"))
            self._match(object, SqlValue("segment", f"{link}.target"))
            if row := (self._known(object) or UNBOUND).row:
                self._hints.linked_to.add(row)
            return SqlValue("segment", f"{link}.source")
        if predicate == fields.DEPICTS:
            link, shown = self._source("links", "source"), self._source("segments", "key")
            conditions += [f"{link}.relation = 'depicts'", f"{shown}.key = {link}.target"]
            conditions += [f"{shown}.kind = 'depiction'", f"{shown}.label IS NOT NULL"]
            self._match(subject, SqlValue("segment", f"{link}.source"))
            self._match(object, SqlValue("string", f"{shown}.label"))
            return SqlValue("segment", f"{link}.source")
        if predicate in _ONLY_OF and (self._known(subject) or UNBOUND).type != _ONLY_OF[predicate]:
            raise NotCompilable("a predicate of something that no table need hold")
        if predicate in _PROPERTIES:
            return self._property(subject, predicate, object)
        if predicate not in _COLUMNS:
            raise NotCompilable("a predicate that no column holds")
        if predicate == properties.EXACT_MATCH and isinstance(object, Variable):
            raise NotCompilable("a link that need not be an IRI")
        owner, column, type = _COLUMNS[predicate]
        if predicate == fields.RDF_TYPE:
            if isinstance(object, Term) and object.iri in fields.PROGRAMME_CLASSES:
                row = self._row(subject, "programme")
                return SqlValue("programme", f"{row}.key", row=row)
            known = [self._known(term) for term in (subject, object)]
            if not any(value and value.type in ("segment", "class") for value in known):
                raise NotCompilable("the type of something that need not be a segment")
        row = self._row(subject, owner)
        if column not in _ALWAYS_PRESENT:
            conditions.append(f"{row}.{column} IS NOT NULL")
        self._match(object, SqlValue(type, f"{row}.{column}"))
        is_own = any(source.alias == row for source in self._relation.sources)
        if (
            is_own
            and type == "class"
            and not isinstance(object, Variable)
            and (kind := self._constant(object)).type == type
        ):
            self._hints.kinds[row] = kind.sql
        return SqlValue(owner, f"{row}.key", row=row)

    def _property(self, subject: Node, predicate: str, object: Node) -> SqlValue:
        """One of a programme's several values. A node is its own row, which has its label too."""
        row, type = self._source("properties", "key"), _PROPERTIES[predicate]
        self._relation.conditions.append(f"{row}.predicate = '{predicate}'")
        self._match(subject, programme := SqlValue("programme", f"{row}.description"))
        self._match(
            object,
            SqlValue(type, f"{row}.key", row=row) if type == "node" else SqlValue(type, f"{row}.value"),
        )
        return programme

    def _row(self, subject: Node, type: TermType) -> str:
        known = self._known(subject)
        if known and known.type == type and known.row:
            row = known.row
        else:
            row = self._source(TABLES[type], "key")
            self._relation.conditions += self._hints.rows(row)
            if type == "programme":
                self._relation.conditions.append(f"NOT {row}.deleted")
        self._match(subject, SqlValue(type, f"{row}.key", row=row))
        return row

    def _source(self, table: str, witness: str) -> str:
        self._relation.sources.append(JoinedTable(table, alias := self._alias(table), witness))
        return alias

    def _known(self, term: Node) -> SqlValue | None:
        if not isinstance(term, Variable):
            return self._constants.get(term) or self._constant(term)
        value = self._relation.values.get(term.name) or self._outer.get(term.name)
        return value if value and not value.nullable else None

    def _match(self, term: Node, value: SqlValue) -> None:
        before = self._relation.values.get(term.name) if isinstance(term, Variable) else self._known(term)
        if before and before.sql != value.sql:
            is_plain = before.type == value.type
            test = self._hints.compare(before.sql, "=", value.sql) if is_plain else same_term(before, value)
            self._relation.conditions.append(test)
        known = self._known(term) if value.type == "programme" else None
        if known and known.sql != value.sql and (key := key_of("programme", known)):
            self._relation.conditions += self._hints.ranges_of_keys(value.sql, key)
        if isinstance(term, Variable) and (value.row or before is None):
            self._relation.values[term.name] = value
        elif value.row:
            self._constants[term] = value


def _needs_a_sign(triple: Triple) -> bool:
    """Whether it must wait for the others to show what its subject is. The vocabulary has types too."""
    _, predicate, object = triple
    return predicate in _ONLY_OF or (predicate == fields.RDF_TYPE and isinstance(object, Variable))
