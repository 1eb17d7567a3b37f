"""The views' embeddings. They cost the media and a model to make, so they are kept and never derived."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, Select, select

from tocai.archive.database import Database, insert_rows
from tocai.archive.tables import descriptions, facts, views
from tocai.model import Description
from tocai.model.views import PICTURES, Views

_MODEL_FACT = "picture-model"
_LONGEST_MODEL = 200  # the hub allows no longer name, but an imported file can hold any

_v, _d = views.c, descriptions.c


def model_facts(description: Description) -> list[tuple[str, str, str]]:
    """The derived fact that names the model whose views go with this revision, if it has the layer."""
    models = [dict(layer.settings).get("model") for layer in description.layers if layer.name == PICTURES]
    return [(_MODEL_FACT, "", model[:_LONGEST_MODEL]) for model in models[:1] if model]


def keep(connection: Connection, key: int, media: str, found: Views) -> None:
    """Those of other media and other models stay, for the revisions that name them."""
    connection.execute(
        views.delete().where(_v.description == key, _v.media == media, _v.model == found.model)
    )
    digest = sha256(found.times + found.vectors).hexdigest()
    insert_rows(
        connection, views, [(key, media, found.model, found.source, digest, found.times, found.vectors)]
    )


def current(*columns: Any) -> Select[Any]:
    """Of each description that is not removed, the views of its latest revision."""
    named = (facts.c.description == _d.key) & (facts.c.name == _MODEL_FACT) & (facts.c.value == _v.model)
    own = (_v.description == _d.key) & (_v.media == _d.media_sha256)
    return select(*columns).select_from(views.join(descriptions, own).join(facts, named)).where(~_d.deleted)


def latest(database: Database, id: str) -> Views | None:
    with database.read() as connection:
        row = connection.execute(
            current(_v.model, _v.source, _v.times, _v.vectors).where(_d.id == id)
        ).first()
    return Views(row.model, row.source, bytes(row.times), bytes(row.vectors)) if row else None


def for_copying(connection: Connection, keys: Sequence[int]) -> dict[int, tuple[Any, ...]]:
    """Each description's current row, for a store that knows no media by its hash."""
    rows = connection.execute(current(*_v).where(_d.key.in_(keys)))
    return {row[0]: (row[0], "", *row[2:]) for row in rows}


def fact_naming(row: tuple[Any, ...]) -> tuple[Any, ...]:
    key, _, model, *_ = row
    return key, _MODEL_FACT, "", model


def are_lacking(database: Database, stored: Description) -> bool:
    """As when the layer came in an exported file, which holds no embeddings."""
    if not model_facts(stored):
        return False
    with database.read() as connection:
        return connection.execute(current(_d.key).where(_d.id == stored.id)).first() is None
