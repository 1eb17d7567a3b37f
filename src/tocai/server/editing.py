"""Correcting descriptions. Each write names the revision that it builds on, so that none is lost."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from tocai.api.archive import Revision
from tocai.api.editor import Editor
from tocai.api.undoing import undoable
from tocai.api.views import fields_view, highlights_view, metadata_view, segment_view
from tocai.model import Segment
from tocai.server import shapes
from tocai.server.context import (
    IfMatch,
    RevisionNumber,
    archive_of,
    json_reply,
)
from tocai.server.tags import etag, expected_revision, tagged

router = APIRouter(prefix="/api/descriptions/{id}", tags=["Correcting"])


def _editor(request: Request, id: str, if_match: IfMatch = None) -> Editor:
    return archive_of(request).edit(id, revision=expected_revision(if_match))


Editing = Annotated[Editor, Depends(_editor)]


@router.delete("", status_code=204)
def remove_description(request: Request, id: str, if_match: IfMatch = None) -> Response:
    """Take a description out of every list and query. `restore` undoes it."""
    revision = expected_revision(if_match, required=False)
    entry = archive_of(request).remove(id, expected_revision=revision)
    return Response(status_code=204, headers=etag(entry.revision))


@router.post("/restore")
def restore(
    request: Request,
    response: Response,
    id: str,
    revision: RevisionNumber = None,
    if_match: IfMatch = None,
) -> shapes.Summary:
    """Make an earlier revision the latest again or, with none given, undo a removal."""
    expected = expected_revision(if_match, required=revision is not None)
    entry = archive_of(request).restore(id, revision, expected_revision=expected)
    response.headers.update(etag(entry.revision))
    return shapes.Summary.of(entry)


@router.get("/undo")
def get_undoable(request: Request, id: str) -> Revision | None:
    """The change that `undo` would take back, or null."""
    return undoable(archive_of(request).history(id))


@router.post("/undo")
def undo(request: Request, response: Response, id: str, if_match: IfMatch = None) -> shapes.Summary:
    """Take back the latest change that still stands. Asked again, it goes further back."""
    entry = archive_of(request).undo(id, expected_revision=expected_revision(if_match))
    response.headers.update(etag(entry.revision))
    return shapes.Summary.of(entry)


@router.get("/fields", response_model=shapes.Fields)
def get_fields(request: Request, id: str) -> Response:
    """Its row of the inventory: the values of each field that has some."""
    entry = archive_of(request).entry(id, programme=True)
    assert entry.programme is not None
    return tagged(request, json_reply(fields_view(entry.programme)), entry.revision, is_stored=True)


@router.patch("/fields", response_model=shapes.Fields)
def change_fields(editor: Editing, fields: shapes.Fields) -> Response:
    """Give each of these fields its values. An empty list clears one."""
    editor.set_fields(fields)
    return json_reply(fields_view(editor.description), headers=etag(editor.revision))


@router.get("/metadata", response_model=shapes.MetadataFields)
def get_metadata(request: Request, id: str) -> Response:
    """Titles, creators, dates, rights and the rest."""
    entry = archive_of(request).entry(id, programme=True)
    assert entry.programme is not None
    return tagged(request, json_reply(metadata_view(entry.programme)), entry.revision, is_stored=True)


@router.patch("/metadata", response_model=shapes.MetadataFields)
def change_metadata(editor: Editing, fields: shapes.MetadataFields) -> Response:
    """Change the fields given."""
    editor.set_metadata(**fields.model_dump(exclude_unset=True))
    return json_reply(metadata_view(editor.description), headers=etag(editor.revision))


@router.put("/highlights", response_model=list[dict[str, Any]])
def keep_highlights(editor: Editing, length: shapes.HighlightsLength) -> Response:
    """Store a summary of this length, and return its clips."""
    editor.keep_highlights(length.seconds)
    return json_reply(highlights_view(editor.description), headers=etag(editor.revision))


@router.post("/segments", status_code=201, response_model=shapes.SegmentOut)
def add_segment(editor: Editing, fields: shapes.SegmentFields) -> Response:
    """Add a segment, by default an event."""
    return _reply(editor, editor.add(**fields.model_dump(exclude_unset=True)), 201)


@router.post("/segments/{segment:path}/split", response_model=list[shapes.SegmentOut])
def split_segment(editor: Editing, segment: str, place: shapes.SplitAt) -> Response:
    """Cut a segment in two."""
    parts = editor.split(segment, place.at)
    return json_reply(
        [segment_view(editor.description, part.id) for part in parts], headers=etag(editor.revision)
    )


@router.post("/segments/{segment:path}/merge", response_model=shapes.SegmentOut)
def merge_segment(editor: Editing, segment: str) -> Response:
    """Join a segment and the one that follows it."""
    return _reply(editor, editor.merge_with_next(segment))


@router.get("/segments/{segment:path}", response_model=shapes.SegmentOut)
def get_segment(request: Request, id: str, segment: str) -> Response:
    """One segment."""
    archive = archive_of(request)
    revision = archive.entry(id).revision
    found = json_reply(segment_view(archive.description(id, revision), segment))
    return tagged(request, found, revision, is_stored=True)


@router.patch("/segments/{segment:path}", response_model=shapes.SegmentOut)
def change_segment(editor: Editing, segment: str, fields: shapes.SegmentFields) -> Response:
    """Relabel, accept, reject or move a segment. A shot's neighbour, scene and cut move with its boundary."""
    return _reply(editor, editor.change(segment, **fields.model_dump(exclude_unset=True)))


@router.delete("/segments/{segment:path}", status_code=204)
def remove_segment(editor: Editing, segment: str) -> Response:
    """Remove a segment. A detected one is kept as rejected, so that no analysis brings it back."""
    editor.remove(segment)
    return Response(status_code=204, headers=etag(editor.revision))


def _reply(editor: Editor, segment: Segment, status: int = 200) -> Response:
    return json_reply(segment_view(editor.description, segment.id), status, etag(editor.revision))
