"""Pictures and sound. Only what the operator added or uploaded is served; a locator in a document is text."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from tocai.api.jobs import submit
from tocai.api.playback import media_of, playback
from tocai.errors import InputError, NotFoundError
from tocai.server import shapes
from tocai.server.adding import job_reply
from tocai.server.context import archive_of

router = APIRouter(prefix="/api/descriptions/{id}", tags=["Media"])


class _Jpeg(Response):
    media_type = "image/jpeg"


class Playable(BaseModel):
    state: Literal["ready", "needs-proxy", "none"]
    media_type: str | None
    is_proxy: bool


@router.get("/thumbnail", response_class=_Jpeg)
def get_thumbnail(request: Request, id: str, t: Annotated[float, Query(ge=0, le=1e9)] = 0) -> Response:
    """The key frame at this second, or the nearest."""
    if (jpeg := archive_of(request).store.thumbnail(id, t)) is None:
        raise NotFoundError(f"{id} has no key frames")
    return _Jpeg(jpeg, headers={"Cache-Control": "private, max-age=600"})


@router.get("/thumbnails/{segment:path}", response_class=_Jpeg)
def get_segment_thumbnail(request: Request, id: str, segment: str) -> Response:
    """A segment's key frame, or the one nearest to its start."""
    if (found := archive_of(request).description(id).by_id.get(segment)) is None:
        raise NotFoundError(f"{id} has no segment {segment!r}")
    return get_thumbnail(request, id, float(found.key_frame or (found.span.start if found.span else 0)))


@router.get("/playback")
def get_playback(request: Request, id: str) -> Playable:
    """Whether a browser can play `media` now, or needs a proxy first."""
    return Playable.model_validate(playback(archive_of(request).store, id), from_attributes=True)


@router.head("/media", include_in_schema=False)
@router.get(
    "/media",
    response_class=FileResponse,
    responses={200: {"content": {"*/*": {}}}, 206: {"description": "A range."}},
)
def get_media(request: Request, id: str, original: bool = False) -> Response:
    """The media, or its proxy if one was made, with range requests."""
    store, headers = archive_of(request).store, {"Cache-Control": "private, no-cache"}
    playable = playback(store, id)
    if playable.path and not (original and playable.is_proxy):
        return FileResponse(playable.path, headers=headers, media_type=playable.media_type)
    source, _ = media_of(store, id)
    return FileResponse(source, headers=headers, media_type="application/octet-stream", filename=source.name)


@router.post("/proxy", status_code=202, response_model=shapes.JobOut)
def make_proxy(request: Request, id: str) -> Response:
    """Start making a copy that browsers can play."""
    store = archive_of(request).store
    if not media_of(store, id)[1].duration:
        raise InputError(f"{id} has no duration, so there is nothing to play")
    return job_reply(request, submit(store, "proxy", {"id": id}))
