"""The archive's tables, the same in SQLite and PostgreSQL.

`revisions` holds the record, which is MPEG-7 XML. Whatever is marked as derived can be rebuilt from it.
Only standing segments have derived rows. A removed description keeps none but the facts of its collections.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    column,
    table,
    text,
)

from tocai.mapping.rdf.fields import SEGMENT_FIELDS

FORMAT = 2  # raised by any change that an earlier release would misread; see `migrations`

metadata = MetaData()

_Text = Text().with_variant(Text(collation="C"), "postgresql")  # code-point order, as in SQLite and SPARQL
_Long = BigInteger().with_variant(Integer(), "sqlite")  # only INTEGER makes a key SQLite's rowid


def _key(name: str, type: Any = _Long) -> Column[Any]:
    return Column(name, type, primary_key=True, autoincrement=False)


def _required(name: str, type: Any = _Text) -> Column[Any]:
    return Column(name, type, nullable=False)


def _sparse(name: str, *columns: str, holding: str) -> Index:
    """`database.create_tables` gives it its condition, since naming a dialect here would import that."""
    return Index(name, *columns, info={"where": text(f"{holding} IS NOT NULL")})


# `format`, `iri`, `instance`, those of `traces.py`, and what callers keep through `Store.set_value`.
settings = Table("settings", metadata, _key("name", _Text), _required("value"))

descriptions = Table(
    "descriptions",
    metadata,
    Column("key", _Long, primary_key=True),
    Column("id", _Text, nullable=False, unique=True),
    Column("name", _Text, nullable=False, index=True, unique=True),  # its IRI less the archive's
    _required("revision", Integer),
    _required("deleted", Boolean),
    Column("change", _Long, nullable=False, index=True),  # the number of its last change
    _required("created", _Long),  # times of day are UTC seconds since 1970
    _required("changed", _Long),
    Column("has_media", Boolean),  # whether `places` has the latest revision's media
    Column("last_public", _Long),  # when a change last found it on show to visitors
    Column("last_purge", _Long),  # the number of the change that erased an earlier description of this id
    # Derived, to the last:
    Column("access", _Text),  # once any embargo has lifted
    Column("embargo", _Text, index=True),  # the day that it lifts, in ISO 8601
    Column("xml_sha256", _Text),  # after a patch, of the one before and the patch
    Column("xml_size", _Long),
    Column("title", _Text),
    Column("sort_title", _Text),
    Column("duration", Double),
    Column("loudness", Double),
    Column("year", Integer),
    Column("open_rights", Boolean),
    Column("cover", Double),  # the time of the key frame that stands for the programme
    Column("media_name", _Text),
    Column("media_sha256", _Text, index=True),
    Column("counts", _Text),  # JSON: standing segments by kind
    Index("descriptions_by_title", "sort_title", "key"),
    Index("descriptions_by_year", "year"),
    Index("descriptions_by_datestamp", "changed"),
)

users = Table(
    "users",
    metadata,
    _key("name", _Text),
    _required("role"),
    _required("created", _Long),
    Column("token_sha256", _Text, nullable=False, unique=True),
    Column("reader_key_sha256", _Text, nullable=False, unique=True),
)

revisions = Table(
    "revisions",
    metadata,
    _key("description"),
    _key("number", Integer),
    _required("time", _Long),
    Column("author", _Text),
    _required("action"),
    Column("xml", LargeBinary),  # zlib, whose checksum shows damage; NULL for a removal
    # With a base, it is that revision again or, if it has `dropped`, a patch to it; see `history`.
    Column("base", Integer),
    Column("dropped", _Text),
)

# Numbers have no gaps and are in the order of commits.
changes = Table(
    "changes",
    metadata,
    _key("number"),
    _required("id"),
    _required("revision", Integer),
    _required("deleted", Boolean),
    _required("time", _Long),
)

# `media` is a hash, or '' for a description that gives none. Earlier revisions may be of other media.
thumbnails = Table(
    "thumbnails",
    metadata,
    _key("description"),
    _key("media", _Text),
    _key("millisecond"),
    _required("jpeg", LargeBinary),
)

# The fields of `model.views.Views`. `media` is as in `thumbnails`.
views = Table(
    "views",
    metadata,
    _key("description"),
    _key("media", _Text),
    _key("model", _Text),
    _required("source"),
    _required("digest"),
    _required("times", LargeBinary),
    _required("vectors", LargeBinary),
)

# Where the media of any revision lies. Paths are bytes, since a file's name need not be text.
places = Table(
    "places",
    metadata,
    _key("description"),
    _key("sha256", _Text),
    _key("locator", _Text),  # the upload's id, or a digest of the path, which may be too long for an index
    _required("name"),
    Column("path", LargeBinary),
    Column("upload", _Text),
    Column("size", _Long),
    Column("stamp", _Text),  # recognises the file at its path without reading it
    Column("samples", LargeBinary),  # recognise a damaged copy
    Column("verified", _Long),
    *(Index(f"places_by_{name}", name) for name in ("sha256", "locator", "size")),
    Index("places_by_name", "name", "size"),
)

# The other files and records that went into a description.
sources = Table(
    "sources",
    metadata,
    _key("description"),
    _key("number", Integer),
    _required("since", Integer),  # the first revision that it stands in
    Column("until", Integer),  # the first that it does not
    _required("undone", Boolean),  # whether it was a return to an earlier revision that ended it
    Column("made", Integer),  # the revision that is this file and nothing else, if the description began so
    _required("name"),  # a label, never an identity
    Column("format", _Text),
    _required("digest"),
    Column("layer", _Text),  # the layer that holds its statements
    Column("path", LargeBinary),
    Column("locator", _Text),
    Column("stem", _Text),  # folded: the name by which files that belong with it find it
    Column("identity", _Text),  # of a catalogue record: a digest of its identifiers
    Column("address", _Text),  # a digest of its identifier in an OAI-PMH repository
    Column("known_by", _Text),  # its `RecordIdentity`, as JSON
    Column("records", LargeBinary),  # zlib of JSON: the format and XML of each record, as it came
    Index("sources_by_digest", "digest"),
    *(
        _sparse(f"sources_by_{name}", name, "until", holding=name)
        for name in ("locator", "stem", "identity", "address")
    ),
)

# The edited export that made a revision, against which its next version is compared.
returned_files = Table(
    "returned_files",
    metadata,
    _key("description"),
    _key("revision", Integer),
    _required("undone", Boolean),  # by a return to an earlier revision
    _required("digest"),
    Column("locator", _Text),
    _required("data", LargeBinary),  # zlib
)

uploads = Table(
    "uploads", metadata, _key("id", _Text), _required("name"), Column("size", _Long), _required("time", _Long)
)

upload_parts = Table(
    "upload_parts", metadata, _key("upload", _Text), _key("number", Integer), _required("data", LargeBinary)
)

jobs = Table(
    "jobs",
    metadata,
    _key("id", _Text),
    _required("kind"),
    _required("arguments"),  # JSON
    _required("state"),
    _required("progress", Double),
    _required("attempts", Integer),
    _required("created", Double),
    _required("updated", Double),  # by the database's clock; a running job's worker keeps it fresh
    Column("result", _Text),  # JSON
    Column("error", _Text),
    Index("jobs_by_state", "state", "created"),
)

# Derived, for long descriptions that hold no more than the model: see `slicing.py` and `slices.py`.
slices = Table("slices", metadata, _key("description"), _key("name", _Text), _required("data", LargeBinary))

# See `seals.py`. A description needs none.
seals = Table("seals", metadata, _key("description"), _required("digest"))

# Derived: the Description less its segments and series, as JSON.
programmes = Table("programmes", metadata, _key("description"), _required("json", LargeBinary))

# Derived: the finished `oai_dc` element, which nearly every harvester asks for.
dublin_core = Table("dublin_core", metadata, _key("description"), _required("xml"))

# Derived: what programmes are filtered and matched by. `schemas.fields` gives the names.
STALE_ON = "stale on"  # the fact that gives the day on which the calendar outdates a description's rows
facts = Table(
    "facts",
    metadata,
    _key("description"),
    _key("name", _Text),
    _key("folded", _Text),
    _required("value"),
    Index("facts_by_value", "name", "folded", "description", "value"),
    sqlite_with_rowid=False,
)

# Derived, for SPARQL: `mapping.rdf.properties`, with keys made as those of segments are.
properties = Table(
    "properties",
    metadata,
    _key("key"),
    _required("description", _Long),
    _required("predicate"),
    Column("name", _Text),  # a node's IRI less the archive's
    Column("value", _Text),
    Column("role", _Text),
    Column("iri", _Text),
    # Both hold the value, or SQLite would scan the one that does. PostgreSQL's index rows cannot.
    Index("properties_by_programme", "predicate", "description", "value").ddl_if(dialect="sqlite"),
    Index("properties_by_value", "predicate", "value", "description").ddl_if(dialect="sqlite"),
    Index("properties_by_predicate", "predicate", "description").ddl_if(dialect="postgresql"),
)

_COLUMN_TYPES: dict[str, Any] = {
    "double": Double,
    "integer": Integer,
    "boolean": Boolean,
    "string": _Text,
    "layer": _Text,
}

_MEASURES = ("start", "end", "duration", "loudness", "confidence")
_OF_LABELS = ("label", "kind", "key", "description", *_MEASURES, "speed")

# Derived, with a column for each field of a segment that has one value and a predicate.
segments = Table(
    "segments",
    metadata,
    _key("key"),
    _required("description", _Long),
    _required("name"),  # its IRI less the archive's, which SQL could not spell
    Column("parent", _Long),  # keys; NULL too where that segment does not stand
    Column("timeline", _Long),
    _required("id"),
    _required("kind"),
    _required("origin"),
    Column("key_frame", Double),
    *(Column(field.name, _COLUMN_TYPES[field.type]) for field in SEGMENT_FIELDS if field.type != "segment"),
    Index("segments_by_id", "description", "id", unique=True),
    Index("segments_by_programme", "description", "kind", *_MEASURES, "rise"),
    Index("segments_by_kind", "kind", "key"),
    # With labels, so that a range is narrowed or counted by label without reading the table.
    *(Index(f"segments_by_{name}", "kind", name, "key", "label") for name in ("start", "duration")),
    *(
        _sparse(f"segments_by_{name}", "kind", name, "key", "label", holding=name)
        for name in ("loudness", "confidence", "rise")
    ),
    # Wide, so that the commonest questions about a label need not read the table. A name may be too long for
    # a row of PostgreSQL's indexes.
    _sparse("segments_by_label", *_OF_LABELS, "name", holding="label").ddl_if(dialect="sqlite"),
    _sparse("segments_by_label", *_OF_LABELS, holding="label").ddl_if(dialect="postgresql"),
    _sparse("segments_by_colour", "colour", "kind", "key", holding="colour"),
    _sparse("segments_by_parent", "parent", holding="parent"),
    # For SPARQL's filters on text. PostgreSQL limits the size of an index's rows, so it cannot hold the text.
    _sparse("segments_texts", "kind", "key", "text", holding="text").ddl_if(dialect="sqlite"),
    _sparse("segments_with_text", "key", holding="text").ddl_if(dialect="postgresql"),
)

# Derived: `model.links.temporal_links`, between segments' keys.
links = Table(
    "links",
    metadata,
    _key("source"),
    _key("relation", _Text),
    _key("target"),
    Index("links_by_target", "target", "relation", "source"),
    sqlite_with_rowid=False,
)

# Derived: counts of segments, so that facets cost the same however many there are. No value is ''.
FACETS = ("kind", "label", "colour", "origin")
tallies = Table(
    "tallies",
    metadata,
    _key("description"),
    *(_key(name, _Text) for name in FACETS),
    _required("count", _Long),
    sqlite_with_rowid=False,
)
totals = Table(
    "totals",
    metadata,
    *(_key(name, _Text) for name in FACETS),
    _required("count", _Long),
    sqlite_with_rowid=False,
)

# Derived: for each segment with picture descriptors, its place (4 bytes) and `model.likeness.pack` of it.
looks = Table("looks", metadata, _key("description"), _required("data", LargeBinary))

# Derived: the text indexes, by a segment's key and by a description's. `word_rows.py` says what they hold,
# and `words.py` makes and searches them.
segment_words, programme_words = (
    table(name, column("rowid", _Long), *(column(each, _Text) for each in ("words", "onward", "partners")))
    for name in ("segment_words", "programme_words")
)
