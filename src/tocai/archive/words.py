"""Text search, the one thing that SQLite and PostgreSQL do differently.

Words are cut and folded by us and never by the database, so that both give the same answers.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    TableClause,
    cast,
    exc,
    func,
    inspect,
    literal,
    select,
)

from tocai.archive.tables import programme_words, segment_words
from tocai.model.words import fold, words_of

Terms = str | ColumnElement[str]

_INDEXES = (segment_words.name, programme_words.name)
LONGEST_FACT = 250


def fact_key(value: str) -> str:
    """What a value of metadata is compared by."""
    return (fold(value) or "".join(filter(str.isprintable, value)))[:LONGEST_FACT]


@dataclass(frozen=True, slots=True)
class Phrase:
    words: tuple[str, ...]
    is_prefix: bool = False


def phrases_of(query: str) -> list[Phrase]:
    """What a user typed: words, "quoted phrases" and beginnings* of words."""
    parts = re.findall(r'["“”„][^"“”„]*["“”„]\*?|[^\s"“”„]+', query)
    return [Phrase(tuple(words), part.endswith("*")) for part in parts if (words := words_of(part))]


def create_indexes(connection: Connection) -> None:
    for name in _INDEXES:
        if inspect(connection).has_table(name):
            continue
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql(
                f"CREATE VIRTUAL TABLE {name} USING fts5(words, tokenize=ascii, columnsize=0)"
            )
        else:
            connection.exec_driver_sql(
                f"CREATE TABLE {name} (rowid bigint PRIMARY KEY, words tsvector NOT NULL);"
                f"CREATE INDEX {name}_by_word ON {name} USING gin(words)"
            )


def damaged_indexes(connection: Connection) -> Iterator[str]:
    """SQLite's own check passes over its text indexes. PostgreSQL keeps them like any other."""
    for name in _INDEXES if connection.dialect.name == "sqlite" else ():
        try:
            connection.exec_driver_sql(f"INSERT INTO {name}({name}) VALUES ('integrity-check')")
        except exc.DatabaseError:
            yield name


def rebuild_indexes(connection: Connection) -> None:
    for name in _INDEXES if connection.dialect.name == "sqlite" else ():
        connection.exec_driver_sql(f"INSERT INTO {name}({name}) VALUES ('rebuild')")


def indexed(connection: Connection, folded: str) -> str:
    """Folded text as the index takes it, which is also how it reads back."""
    if connection.dialect.name == "sqlite":
        return folded
    places: dict[str, list[str]] = {}
    for place, word in enumerate(folded.split()[:16383], 1):  # the last place that PostgreSQL counts
        places.setdefault(word, []).append(str(place))
    for word in folded.split()[16383:]:
        places.setdefault(word, ["16383"])
    return " ".join(f"'{word}':{','.join(places[word][:256])}" for word in sorted(places))


def terms(connection: Connection, phrases: list[Phrase], *, any_one: bool = False) -> str:
    """All of the phrases, or any one, in the language of the database's text index."""
    if connection.dialect.name == "sqlite":
        each = [f'"{" ".join(phrase.words)}"' + "*" * phrase.is_prefix for phrase in phrases]
        return (" OR " if any_one else " AND ").join(each)
    each = ["<->".join(f"'{word}'" for word in phrase.words) + ":*" * phrase.is_prefix for phrase in phrases]
    return ("|" if any_one else "&").join(each)


def holds(connection: Connection, index: TableClause, sought: Terms) -> ColumnElement[bool]:
    """The condition that a row of a text index holds what `terms` gave."""
    if connection.dialect.name == "sqlite":
        return index.c.words.bool_op("MATCH")(sought)
    from sqlalchemy.dialects.postgresql import TSQUERY

    return index.c.words.bool_op("@@")(cast(sought, TSQUERY))


def row_holds(connection: Connection, index: TableClause, phrase: Phrase) -> ColumnElement[bool]:
    """The same for a row that was found by other words. SQLite searches its index once a query."""
    if connection.dialect.name != "sqlite":
        return holds(connection, index, terms(connection, [phrase]))
    sought = f" {' '.join(phrase.words)}" + " " * (not phrase.is_prefix)
    return func.instr(literal(" ") + index.c.words + " ", sought) > 0


def matching(connection: Connection, index: TableClause, sought: Terms) -> Select[Any]:
    """The keys of the rows that hold the terms."""
    return select(index.c.rowid).where(holds(connection, index, sought)).correlate(None)
