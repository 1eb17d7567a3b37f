"""Reading descriptions."""

import gzip
import json
from html import escape
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from tocai.api.archive import Revision
from tocai.api.formats import FORMATS, extension_of, formats_by_media_type
from tocai.errors import NotFoundError
from tocai.model.contents import OrderingKey
from tocai.server import shapes
from tocai.server.context import RevisionNumber, archive_of, base_url, json_reply, settings_of, viewer_of
from tocai.server.negotiation import negotiate
from tocai.server.tags import tagged

router = APIRouter(tags=["Descriptions"])

_BY_MEDIA_TYPE = formats_by_media_type()
_OFFERED = (*_BY_MEDIA_TYPE, "text/html")
_LONGEST_HEADER = 4000
# It leads on to the browser's own page, where staff can sign in to see what is hidden.
_NOT_SHOWN = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Not found</title>'
    '<meta http-equiv="refresh" content="0; url={page}"><main><h1>This programme cannot be shown</h1>'
    '<p>It is not in the archive, or not public. <a href="{page}">Go on to the archive</a>.</p></main></html>'
)
_IN_ANY_FORMAT: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "`X-Tocai-Omitted` is a JSON list of what the format leaves out.",
        "content": {row.media_type: {} for row in FORMATS.values()},
    },
    303: {"description": "For `Accept: text/html`, to the browser's page."},
}

FormatName = Annotated[
    str | None, Query(json_schema_extra={"enum": [*FORMATS]}, description="By default, by `Accept`.")
]


@router.get("/api/descriptions")
def list_descriptions(
    request: Request,
    order: Literal["id", "title", "added", "newest"] = "id",
    after: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    collection: str | None = None,
    removed: bool = False,
) -> shapes.DescriptionPage:
    """A page of descriptions."""
    archive, selection = archive_of(request), {"collection": collection, "deleted": removed}
    entries = archive.list(order=order, after=after, limit=limit + 1, **selection)
    return shapes.DescriptionPage(
        descriptions=list(map(shapes.Summary.of, entries[:limit])),
        total=archive.count(**selection),
        next=entries[limit - 1].id if len(entries) > limit else None,
    )


@router.get("/api/descriptions/{id}", response_class=Response, responses=_IN_ANY_FORMAT)
def get_description(
    request: Request,
    id: str,
    format: FormatName = None,
    revision: RevisionNumber = None,
    repair: bool = False,
    download: bool = False,
) -> Response:
    """A description in any format. Its ETag starts with its revision."""
    archive = archive_of(request)
    revision = _revision(request, id, revision)
    if format is None:
        accept = request.headers.get("accept", "").replace("text/xml", "application/xml")
        if (media_type := negotiate(accept, _OFFERED)) is None:
            raise HTTPException(406, f"accept one of {', '.join(_OFFERED)}, or name a format")
        if media_type == "text/html":
            return RedirectResponse(_page_of(request, id), 303, {"Vary": "Accept"})
        format = _BY_MEDIA_TYPE[media_type]
    export = archive.export(id, format, revision=revision, repair=repair, **_served_as(request, format))
    headers = {"Vary": "Accept"}
    if export.omitted:
        omitted = json.dumps(export.omitted)
        headers["X-Tocai-Omitted"] = omitted if len(omitted) < _LONGEST_HEADER else '["much; see omissions"]'
    if download:
        name = quote(id + extension_of(format), safe="")
        headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}"
    response = Response(export.data, headers=headers, media_type=export.media_type)
    return tagged(request, response, revision, is_stored=format.lower() == "mpeg7" and not repair)


@router.get("/api/descriptions/{id}/omissions")
def get_omissions(
    request: Request, id: str, format: Annotated[str, Query(json_schema_extra={"enum": [*FORMATS]})]
) -> list[str]:
    """What a format would leave out of this description."""
    return list(archive_of(request).export(id, format, **_served_as(request, format)).omitted)


@router.get("/api/descriptions/{id}/summary", response_model=shapes.Summary)
def get_summary(request: Request, id: str) -> Response:
    """A description's title, length and counts, removed or not."""
    entry = archive_of(request).entry(id, deleted=True)
    return tagged(request, json_reply(shapes.Summary.of(entry).model_dump(mode="json")), entry.revision)


@router.get("/api/descriptions/{id}/contents", response_model=shapes.Contents)
def get_contents(
    request: Request, id: str, order: OrderingKey | None = None, revision: RevisionNumber = None
) -> Response:
    """The Table of Contents and the Analytical Index, by segment id."""
    archive = archive_of(request)
    revision = _revision(request, id, revision)
    contents = json_reply(archive.contents(id, revision, order))
    return tagged(request, contents, revision, is_stored=True)


@router.get("/api/descriptions/{id}/page", response_model=dict[str, Any])
def get_page_data(
    request: Request,
    id: str,
    since: Annotated[
        int | None,
        Query(ge=1, lt=2**31, description="A revision, to get only the `changes` if it can."),
    ] = None,
) -> Response:
    """What the browser shows, in one answer. Its shape follows the page; programs should ask for a format."""
    archive = archive_of(request)
    if since and (changes := archive.page_changes(id, since)):
        return tagged(request, json_reply(changes[1]), changes[0])
    revision, data = archive.page(id)
    headers = {"Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
    else:
        data = gzip.decompress(data)
    return tagged(request, Response(data, headers=headers, media_type="application/json"), revision)


@router.get("/api/descriptions/{id}/history")
def get_history(request: Request, id: str) -> list[Revision]:
    """Its revisions, oldest first."""
    return archive_of(request).history(id)


@router.get("/api/formats")
def list_formats() -> list[dict[str, str]]:
    """The formats that descriptions come in."""
    return [
        {"name": row.name, "title": row.title, "media_type": row.media_type, "extension": row.extensions[0]}
        for row in FORMATS.values()
    ]


@router.get("/programmes/{id}", response_class=RedirectResponse, status_code=303)
def get_page(request: Request, id: str) -> Response:
    """To a programme's page in the browser. Published records give this address, which has no fragment."""
    page = _page_of(request, id)
    try:
        if viewer_of(request):  # anybody else is asked to sign in, and learns nothing
            archive_of(request).entry(id, deleted=True)
    except NotFoundError:
        return HTMLResponse(_NOT_SHOWN.format(page=escape(page)), 404)
    return RedirectResponse(page, 303)


@router.get("/resolve", response_class=RedirectResponse, status_code=303)
def resolve(request: Request, iri: str) -> str:
    """From the IRI of a description, or of any part of it, to the description in XML, RDF or HTML."""
    return f"{base_url(request)}/api/descriptions/{quote(archive_of(request).resolve(iri), safe='')}"


@router.get(
    "/iiif/{id}/manifest",
    tags=["Catalogues"],
    response_class=Response,
    responses={200: {"content": {FORMATS["iiif"].media_type: {}}}},
)
def get_manifest(request: Request, id: str) -> Response:
    """A IIIF Presentation 3 manifest."""
    return get_description(request, id, "iiif")


def _page_of(request: Request, id: str) -> str:
    return f"{base_url(request)}/#/programme/{quote(id, safe='')}"


def _served_as(request: Request, format: str) -> dict[str, Any]:
    """Only where the format needs the server's address, since a catalogue record must come back as it was."""
    settings = settings_of(request)
    named = {"base_url": base_url(request), "provider": settings.name, "aggregator": settings.aggregator}
    return named if format.lower() in ("iiif", "edm") else {}


def _revision(request: Request, id: str, wanted: int | None) -> int:
    entry = archive_of(request).entry(id, deleted=bool(wanted))
    return wanted or entry.revision
