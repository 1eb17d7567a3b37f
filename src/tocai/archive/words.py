"""The text indexes, which SQLite and PostgreSQL keep differently.

Words are cut, folded and stemmed by us and never by the database, so that both give the same answers.
A tsvector keeps only 256 places of a word and 16,383 of a text, so neither index holds places:
it finds the rows that have the tokens, and a row's own text tells whether they form a phrase.
"""

from collections.abc import Iterator

from sqlalchemy import (
    Connection,
    exc,
    inspect,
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
