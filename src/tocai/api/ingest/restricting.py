"""No file or old revision opens a programme by taking its place, or by arriving before its record."""

import zlib
from collections.abc import Collection
from dataclasses import replace
from datetime import date
from typing import Any

from tocai.archive.entries import Entry
from tocai.archive.rows import Prepared, prepare
from tocai.archive.store import Store
from tocai.mapping.document import Document
from tocai.model import Description
from tocai.model.access import LEVELS, Access, access_of, today
from tocai.model.layering import EDITS
from tocai.model.merging import with_metadata


def with_restrictions_of(held: Entry | None, prepared: Prepared) -> tuple[Prepared, tuple[str, ...]]:
    """With the access and the embargo of `held` where those are stricter, and a notice if any was."""
    if held is None or held.is_purged:
        return prepared, ()
    return at_least(Access(held.access, held.embargo), prepared, held.id)


def at_least(least: Access, prepared: Prepared, id: str) -> tuple[Prepared, tuple[str, ...]]:
    embargo = prepared.columns["embargo"]
    present = Access(prepared.columns["access"], embargo and date.fromisoformat(embargo))
    if not stricter_fields(least, present):
        return prepared, ()
    document = Document.parse(zlib.decompress(prepared.xml), name=id)
    restrict(document, least)
    state = access_of(document.description).in_words(today())
    return prepare(document), (f"access: still {state}; `tocai edit` changes that",)


def closed_by_people(store: Store, ids: Collection[str]) -> list[Entry]:
    """One that came back after a removal or a purge is so from its first revision on."""
    entries = store.entries(ids=list(ids)) if ids else []
    closed = [each.id for each in entries if Access(each.access, each.embargo) != Access()]
    return [
        each
        for each in (store.entries(ids=closed, programme=True) if closed else ())
        if each.programme and any(layer.name == EDITS.name for layer in each.programme.layers)
    ]


def restrict(document: Document, least: Access) -> None:
    """As a person would, so that no record opens it again."""
    description = document.description
    fields = stricter_fields(least, access_of(description))
    document.rewrite(with_metadata(description, replace(description.metadata, **fields)))


def restricted(description: Description, least: Access) -> Description:
    """With statements of `least` beside its own, where that is stricter. They overrule nothing."""
    metadata = description.metadata
    added = stricter_fields(least, access_of(description))
    stated = {name: (*getattr(metadata, name), *values) for name, values in added.items()}
    return replace(description, metadata=replace(metadata, **stated)) if stated else description


def stricter_fields(wanted: Access, present: Access) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if LEVELS.index(wanted.level) > LEVELS.index(present.level):
        fields["access"] = (wanted.level,)
    if wanted.embargo and wanted.embargo > max(present.embargo or today(), today()):
        fields["embargo"] = (str(wanted.embargo),)
    return fields
