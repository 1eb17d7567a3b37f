"""RDF terms as SQL. Each has one type that is known when compiling; NULL is both "unbound" and "error".

No text of a query ever enters the SQL: constants are parameters, written `@name`.
"""

from dataclasses import dataclass
from typing import Literal

from tocai.mapping.rdf.fields import CLASSES
from tocai.mapping.rdf.properties import TAG_MARK, tagged

# A `segment`, a `programme` or a `node` of its metadata is held as its row's key, and a `class` as a
# kind. A `quotient` is an xsd:decimal that is one small integer over another, held as the nearest double.
# A `tagged` is text that may have a language, as `properties.tagged` spells it.
TermType = Literal[
    "segment",
    "programme",
    "node",
    "class",
    "iri",
    "string",
    "tagged",
    "double",
    "decimal",
    "quotient",
    "integer",
    "boolean",
    "unbound",
]
RESOURCES: tuple[TermType, ...] = ("segment", "programme", "node", "class", "iri")
TEXTS: tuple[TermType, ...] = ("string", "tagged")
NUMBERS: tuple[TermType, ...] = ("double", "decimal", "integer")
TABLES = {"segment": "segments", "programme": "descriptions", "node": "properties"}

LARGEST_DIVISOR = 10**7  # with a dividend up to ten times this, a double still tells the fraction

_SQL_TYPES = {
    **dict.fromkeys(("double", "decimal", "quotient"), "DOUBLE PRECISION"),
    **dict.fromkeys(("segment", "programme", "node", "integer"), "BIGINT"),
    "boolean": "BOOLEAN",
}
_LONGEST_SQL = 100_000  # a chain of BINDs can double it at each step


class NotCompilable(Exception):
    """The query is outside the compiled fragment, and goes to the RDF store."""


@dataclass(frozen=True, slots=True)
class SqlValue:
    type: TermType
    sql: str
    nullable: bool = False
    row: str | None = None  # the alias of the row whose key this is, if that row is at hand
    slot: int | None = None  # which of the query's constants this is

    def __post_init__(self) -> None:
        if len(self.sql) > _LONGEST_SQL:
            raise NotCompilable("a huge expression")

    @property
    def text(self) -> str:
        """A resource's IRI, or a string."""
        if self.type in TABLES:
            return f"(@base || {self.name})"
        if self.type == "class":
            cases = " ".join(f"WHEN '{kind}' THEN '{iri}'" for kind, iri in CLASSES.items())
            return f"CASE {self.sql} {cases} END"
        return self.sql

    @property
    def name(self) -> str:
        """The IRI of a segment, programme or node, less the archive's."""
        return (
            f"{self.row}.name"
            if self.row
            else f"(SELECT name FROM {TABLES[self.type]} WHERE key = {self.sql})"
        )


UNBOUND = SqlValue("unbound", "NULL", nullable=True)


def cast(sql: str, type: TermType) -> str:
    return f"CAST({sql} AS {_SQL_TYPES.get(type, 'TEXT')})"


def provided(condition: str, sql: str) -> str:
    """Where the condition is false this overflows, in both databases, and the store answers instead."""
    overflow = f"abs({cast(f'CASE WHEN NOT ({condition}) THEN -1 ELSE 0 END', 'integer')} - {2**63 - 1})"
    return f"CASE WHEN {overflow} > 0 THEN {sql} END"


def quotient(dividend: str, divisor: str) -> SqlValue:
    is_small = f"abs({dividend}) <= {10 * LARGEST_DIVISOR} AND abs({divisor}) <= {LARGEST_DIVISOR}"
    return SqlValue(
        "quotient", provided(is_small, f"{cast(dividend, 'double')} / NULLIF({divisor}, 0)"), nullable=True
    )


def as_tagged(value: SqlValue) -> SqlValue:
    if value.type != "string":
        return value
    return SqlValue("tagged", f"({value.sql} || '{tagged('')}')", value.nullable)


def untagged(value: SqlValue) -> tuple[SqlValue, str]:
    """Its text as a string, and the SQL of all that follows the text."""
    mark = f"strpos({value.sql}, '{TAG_MARK}')"
    text = SqlValue("string", f"substr({value.sql}, 1, {mark} - 1)", value.nullable)
    return text, f"substr({value.sql}, {mark})"


def same_term(a: SqlValue, b: SqlValue) -> str:
    """The condition that two bound values are one RDF term."""
    if a.type == b.type:
        return f"{a.sql} = {b.sql}"
    if a.type in TEXTS and b.type in TEXTS:
        return f"{as_tagged(a).sql} = {as_tagged(b).sql}"
    if a.type not in RESOURCES or b.type not in RESOURCES:
        raise NotCompilable("a comparison of unlike terms")
    if b.type in TABLES:
        a, b = b, a
    if a.type in ("segment", "programme") and (key := key_of(a.type, b)):
        return f"{a.sql} = {key}"
    return f"{a.text} = {b.text}"


def compatible(a: SqlValue, b: SqlValue) -> str:
    """As a join has it: an unbound value goes with any other."""
    either = [f"{value.sql} IS NULL" for value in (a, b) if value.nullable]
    return f"({' OR '.join([*either, same_term(a, b)])})"


def key_of(type: TermType, value: SqlValue) -> str | None:
    """The key of the segment or programme that a value names, where an index can tell."""
    if value.type == type:
        return value.sql
    return f"COALESCE({_key(type, value.sql)}, -1)" if value.type == "iri" and not value.nullable else None


def _key(type: TermType, iri: str) -> str:
    """The key of the row that an IRI names."""
    name = f"substr({iri}, length(@base) + 1)"
    wanted = f"name = {name} AND substr({iri}, 1, length(@base)) = @base"
    if type == "programme":
        return f"(SELECT key FROM descriptions WHERE {wanted})"
    owner = f"(SELECT key FROM descriptions WHERE name = substr({name}, 1, strpos({name} || '#', '#') - 1))"
    return f"(SELECT key FROM segments WHERE description = {owner} AND {wanted})"
