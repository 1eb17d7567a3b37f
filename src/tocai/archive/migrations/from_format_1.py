"""Format 1 knew one place for a description's media, and its other files by their names."""

import os
import re
import time
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select, text

from tocai.archive import places, sources, tables
from tocai.archive.database import create_tables
from tocai.archive.history import parse, read_xml
from tocai.archive.places import MediaPlace
from tocai.archive.sources import AddedSource, RecordIdentity
from tocai.archive.tables import revisions, upload_parts, uploads
from tocai.errors import TocaiError
from tocai.mapping.formats import format_of_path
from tocai.model import Description, Layer, Metadata
from tocai.model.layering import FreeIds
from tocai.model.statements import Claims, digest

_CATALOGUES = ("pbcore", "ebucore", "mods", "dc")
_EDIT = re.compile("add a segment|add highlights|merge harvest")  # actions that name no file
_UNKNOWN = "?"  # in place of a digest that was not kept
_SOURCE = tables.sources.c
_DESCRIPTIONS = text(
    "SELECT key, id, revision, deleted, media_path, media_upload, media_of FROM descriptions ORDER BY key"
)
_OLD_SOURCES = text("SELECT * FROM old_sources WHERE description = :key")


def reshape(connection: Connection) -> None:
    run = connection.exec_driver_sql
    for index in ("ix_sources_digest", "ix_sources_stamp", "ix_sources_stem", "descriptions_by_upload"):
        run(f"DROP INDEX IF EXISTS {index}")
    for table in ("sources", "thumbnails"):
        run(f"ALTER TABLE {table} RENAME TO old_{table}")
        if connection.dialect.name == "postgresql":
            run(f"ALTER INDEX {table}_pkey RENAME TO old_{table}_pkey")
    create_tables(connection)
    run(
        "INSERT INTO thumbnails SELECT description, COALESCE(media_sha256, ''), millisecond, jpeg "
        "FROM old_thumbnails JOIN descriptions ON key = description"
    )
    for row in connection.execute(_DESCRIPTIONS).all():
        old = connection.execute(_OLD_SOURCES, {"key": row.key}).all()
        if row.media_path or row.media_upload:
            places.remember(connection, row.key, _place(connection, row, old))
        with suppress(TocaiError):  # a damaged revision stays, and `check` reports it
            _replay_sources(connection, row, old)
    _keep_replaced_uploads(connection)
    # Everything was public. Harvesters must hear of a programme that its rights now close.
    run(f"UPDATE descriptions SET last_public = CASE WHEN deleted THEN changed ELSE {int(time.time())} END")
    for table in ("old_sources", "old_thumbnails"):
        run(f"DROP TABLE {table}")
    # Without them, a server of the first release that is still running can no longer write.
    for column in ("media_path", "media_upload", "media_of"):
        run(f"ALTER TABLE descriptions DROP COLUMN {column}")


def _place(connection: Connection, row: Row[Any], old: Any) -> MediaPlace:
    if row.media_upload:
        upload = connection.execute(select(uploads).where(uploads.c.id == row.media_upload)).first()
        name, size = (upload.name, upload.size) if upload else ("upload", None)
        return MediaPlace(row.media_of or "", name, upload=row.media_upload, size=size)
    path = Path(os.fsdecode(bytes(row.media_path)))
    stamp = next((one.stamp for one in old if one.role == "media" and one.digest == row.media_of), None)
    return MediaPlace(
        row.media_of or "", path.name, path, size=stamp and int(stamp.partition(":")[0]), stamp=stamp
    )


def _replay_sources(connection: Connection, row: Row[Any], old: Any) -> None:
    """Format 1 listed only the latest version of each file, and no path. The history tells of the others."""
    own = select(revisions.c.number, revisions.c.action).where(revisions.c.description == row.key)
    history = connection.execute(own.order_by(revisions.c.number)).all()
    described = lru_cache(2)(partial(_description, connection, row))
    first = next((one for one in old if one.role == "record"), None)
    merged = {one.name: one for one in old if one.role == "merged"}
    made = [number for number, action in history if first and action == f"add {first.name}"] or [1]
    for number, action in (revision for revision in history if not _EDIT.fullmatch(revision.action)):
        verb, _, name = action.partition(" ")
        if restored := re.fullmatch(r"restore revision (\d+)", action):
            sources.restore(connection, row.key, int(restored[1]), number)
        elif verb == "add":
            sources.withdraw(connection, row.key, number)
        elif verb == "merge" and (source := _merged(name, merged.get(name), described(number))):
            same = (*_standing(row), _SOURCE.layer == source.layer)
            stem = connection.scalar(select(_SOURCE.stem).where(*same))
            connection.execute(tables.sources.update().where(*same), {"until": number})
            sources.add(connection, row.key, replace(source, stem=stem), number)
        if first and number in made:
            source = _first(first, described(number), described(row.revision - row.deleted))
            source = source if number == made[-1] else replace(source, digest=_UNKNOWN)
            sources.add(connection, row.key, source, number, made=number)
    for one in merged.values():
        same = (*_standing(row), _SOURCE.name == one.name, _SOURCE.made.is_(None))
        connection.execute(tables.sources.update().where(*same), {"digest": one.digest})


def _standing(row: Row[Any]) -> tuple[ColumnElement[bool], ...]:
    return _SOURCE.description == row.key, _SOURCE.until.is_(None)


def _first(old: Row[Any], said: Description, latest: Description) -> AddedSource:
    """The file that a description was made of."""
    identity = RecordIdentity.of(said.metadata) if old.recipe in _CATALOGUES else None
    # Only a log or captions were given a layer; one of a record's name holds a later version.
    layer = None if identity else _layer_of(old.name, latest)
    name = layer.name if layer else FreeIds(layer.name for layer in latest.layers).claim(old.name)
    return AddedSource(old.name, old.recipe, old.digest, name, None, old.stem, identity)


def _merged(name: str, old: Row[Any] | None, description: Description) -> AddedSource | None:
    if (layer := _layer_of(name, description)) is None:
        return None
    claims, said = Claims.of([layer]).made, description.metadata
    own = Metadata(
        tuple(title for title in said.titles if digest("titles", title) in claims) or said.titles,
        tuple(value for value in said.identifiers if digest("identifiers", value) in claims)
        or said.identifiers,
    )
    # With --into no format was noted, and `.xml` names none.
    named = format_of_path(name)
    format = (old and old.recipe) or (named.name if named and named.name != "mpeg7" else None)
    identity = RecordIdentity.of(own) if format in (None, *_CATALOGUES) and own.identifiers else None
    return AddedSource(name, format, _UNKNOWN, layer.name, identity=identity)


def _layer_of(name: str, description: Description) -> Layer | None:
    return next((layer for layer in description.layers if layer.author == name), None)


def _description(connection: Connection, row: Row[Any], revision: int) -> Description:
    return parse(read_xml(connection, row, revision), row.id).description


def _keep_replaced_uploads(connection: Connection) -> None:
    """An upload that only earlier revisions describe was left to be purged. It may still be here."""
    in_use = text("SELECT media_upload FROM descriptions WHERE media_upload IS NOT NULL")
    used = set(connection.scalars(in_use))
    for upload in connection.execute(select(uploads).where(uploads.c.size.is_not(None))).all():
        if upload.id in used:
            continue
        whole, own = sha256(), upload_parts.c.upload == upload.id
        for number in connection.scalars(select(upload_parts.c.number).where(own).order_by("number")).all():
            whole.update(
                connection.scalar(select(upload_parts.c.data).where(own, upload_parts.c.number == number))
                or b""
            )
        place = MediaPlace(whole.hexdigest(), upload.name, upload=upload.id, size=upload.size)
        actions = [f"{verb} {upload.name}" for verb in ("add", "analyse")]
        named = select(revisions.c.description, revisions.c.xml).where(revisions.c.action.in_(actions))
        for key, xml in connection.execute(named).all():
            with suppress(zlib.error):
                if place.sha256.encode() in zlib.decompress(xml):
                    places.remember(connection, key, place)
