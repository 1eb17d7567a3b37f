"""The text indexes, the one thing that SQLite and PostgreSQL do differently.

Words are cut, folded and stemmed by us and never by the database, so that both give the same answers.
A tsvector keeps only 256 places of a word and 16,383 of a text, so neither index holds places:
it finds the rows that have the tokens, and a row's own text tells whether they form a phrase.
"""

from collections.abc import Hashable, Iterator
from functools import cache
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    TableClause,
    and_,
    bindparam,
    cast,
    exc,
    false,
    func,
    inspect,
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
from tocai.archive.tables import programme_words, segment_words
from tocai.archive.word_rows import LONGEST_ROW, SIGNS, TOO_LONG
from tocai.model.words import fold

_INDEXES = (segment_words.name, programme_words.name)
LONGEST_FACT = 250

_LEXEMES = (
    f"CASE WHEN octet_length(words) < {LONGEST_ROW} "
    f"THEN array_to_tsvector(string_to_array(trim(words), ' ')) ELSE '''{TOO_LONG}'''::tsvector END"
)
_OPERATORS = {"sqlite": (" AND ", " OR ", " NOT "), "postgresql": ("&", "|", "&!")}


def fact_key(value: str) -> str:
    """What a value of metadata is compared by."""
    return (fold(value) or "".join(filter(str.isprintable, value)))[:LONGEST_FACT]


def create_indexes(connection: Connection) -> None:
    for name in _INDEXES:
        if inspect(connection).has_table(name):
            continue
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql(
                f"CREATE VIRTUAL TABLE {name} USING fts5(words, onward UNINDEXED, partners UNINDEXED, "
                f"tokenize=\"ascii tokenchars '{SIGNS}'\", columnsize=0, detail=none)"
            )
        else:
            connection.exec_driver_sql(
                f"CREATE TABLE {name} (rowid bigint PRIMARY KEY, words text NOT NULL, onward text NOT NULL, "
                f"partners text NOT NULL, lexemes tsvector GENERATED ALWAYS AS ({_LEXEMES}) STORED);"
                f"CREATE INDEX {name}_by_word ON {name} USING gin(lexemes)"
            )


def damaged_indexes(connection: Connection) -> Iterator[str]:
    """SQLite's own check passes over its text indexes. PostgreSQL keeps them like any other."""
    for name in _INDEXES if connection.dialect.name == "sqlite" else ():
        try:
            connection.exec_driver_sql(f"INSERT INTO {name}({name}) VALUES ('integrity-check')")
        except exc.DatabaseError:
            yield name


def merge_indexes(connection: Connection) -> None:
    """SQLite's text indexes keep the words of deleted rows until their parts are merged."""
    for name in _INDEXES if connection.dialect.name == "sqlite" else ():
        connection.exec_driver_sql(f"INSERT INTO {name}({name}) VALUES ('optimize')")


def rebuild_indexes(connection: Connection) -> None:
    for name in _INDEXES if connection.dialect.name == "sqlite" else ():
        connection.exec_driver_sql(f"INSERT INTO {name}({name}) VALUES ('rebuild')")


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
        sought = bindparam(parameter, self.sought)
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
