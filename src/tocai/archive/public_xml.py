"""A stored description's public view as MPEG-7. It needs no database, so any process can make it."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from urllib.parse import quote, unquote

from tocai.archive import index
from tocai.archive.fingerprints import digest_of
from tocai.archive.programme import load_programme
from tocai.archive.public_source import Original
from tocai.archive.rows import Prepared, prepare_xml
from tocai.errors import TocaiError
from tocai.mapping.document import Document
from tocai.mapping.mpeg7.writer import document_xml
from tocai.mapping.syntax.collector import collector_paused
from tocai.model import Description, Layer
from tocai.schemas.public import public_view

_MARK = re.compile(rb"tocai-public:[0-9a-f]{8}:([\w.%~]{1,3000})")

_log = logging.getLogger(__name__)


def public_mark(archive_iri: str, id: str) -> str:
    """The word by which a visitor's copy is known. It may stand in an XML comment."""
    return f"tocai-public:{digest_of(archive_iri)[:8]}:{quote(id, safe='').replace('-', '%2D')}"


def with_public_mark(record: bytes, archive_iri: str, id: str) -> bytes:
    """For a catalogue's XML, which has no place for the layer that holds the mark."""
    before, last_tag, after = record.rpartition(b"</")
    return b"".join([before, f"<!-- {public_mark(archive_iri, id)} -->".encode(), last_tag, after])


def marked_ids(archive_iri: str, data: bytes) -> list[str]:
    """The programmes of this archive whose public copies a file holds."""
    marks = (
        (unquote(match[1].decode()), match[0].decode()) for match in _MARK.finditer(data.replace(b"\0", b""))
    )
    return list(dict.fromkeys(id for id, mark in marks if mark == public_mark(archive_iri, id)))


def public_xml(archive_iri: str, id: str, xml: bytes, day: date) -> bytes | None:
    view = _view(archive_iri, Original(id, xml, is_xml=True), day)
    return None if view is None else document_xml(view)


@collector_paused()
def prepared_views(
    archive_iri: str, originals: Sequence[Original | None], day: date
) -> list[Prepared | None]:
    views = (original and _view(archive_iri, original, day) for original in originals)
    return [
        index.for_id(prepare_xml(document_xml(view), view), view.id or "", view) if view else None
        for view in views
    ]


def _view(archive_iri: str, original: Original, day: date) -> Description | None:
    """Written afresh from the model, so that nothing of another tool's document passes unjudged."""
    id, data, is_xml = original
    try:
        whole = (
            replace(Document.parse(data, name=id).description, id=id) if is_xml else load_programme(data, id)
        )
        view = public_view(whole, day)
    except (TocaiError, ValueError, LookupError) as error:
        _log.warning("%s cannot be read, and so is not shown to visitors: %s", id, error)
        return None
    mark = Layer("public-view", "imported", version=public_mark(archive_iri, id))
    return view and replace(view, layers=(*view.layers, mark))
