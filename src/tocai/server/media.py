"""Pictures and sound. Only what the operator added or uploaded is served; a locator in a document is text."""

from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from tocai.model import Span
from tocai.server import shapes
from tocai.server.adding import job_reply
from tocai.server.context import archive_of, settings_of
from tocai.server.tags import tagged, unless_held

router = APIRouter(prefix="/api/descriptions/{id}", tags=["Media"])

_FRAMES_S = 4
_KEPT_A_WHILE = {"Cache-Control": "private, max-age=600"}


class _Jpeg(Response):
    media_type = "image/jpeg"


class Playable(BaseModel):
    state: Literal["ready", "needs-proxy", "none"]
    media_type: str | None
    is_proxy: bool


class WantedLayers(BaseModel):
    layers: list[str] = Field([], description="Optional layers.", examples=[["transcript"]])
    genre: str | None = Field(None, examples=["soccer"])


class MediaCopy(BaseModel):
    name: str
    verified: datetime | None = Field(description="When every byte was last read, and found right.")


@router.get("/thumbnail", response_class=_Jpeg)
def get_thumbnail(request: Request, id: str, t: Annotated[float, Query(ge=0, le=1e9)] = 0) -> Response:
    """The key frame at this second, or the nearest."""
    return tagged(request, _Jpeg(archive_of(request).media.thumbnail(id, t), headers=_KEPT_A_WHILE))


@router.get("/thumbnails/{segment:path}", response_class=_Jpeg)
def get_segment_thumbnail(request: Request, id: str, segment: str) -> Response:
    """A segment's key frame, or the one nearest to its start."""
    return tagged(
        request, _Jpeg(archive_of(request).media.segment_thumbnail(id, segment), headers=_KEPT_A_WHILE)
    )


@router.get("/playback")
def get_playback(request: Request, id: str) -> Playable:
    """Whether a browser can play `media` now, or needs a proxy first."""
    return Playable.model_validate(archive_of(request).media.playback(id), from_attributes=True)


@router.get("/frames")
def list_frames(request: Request, id: str, t: Annotated[int, Query(ge=0, le=10**9)] = 0) -> list[float]:
    """When each frame of the four seconds from `t` begins, and the one on each side.

    Empty if the file has no usable timestamps; its frames then follow one another at its rate.
    """
    span = Span(Fraction(t), Fraction(t + _FRAMES_S))
    return list(map(float, archive_of(request).media.frame_times(id, span)))


@router.get("/copies")
def list_copies(request: Request, id: str) -> list[MediaCopy]:
    """The files that hold its media, without their folders."""
    copies = archive_of(request).media.last_verified(id)
    names = {path: Path(path).name.encode(errors="replace").decode() for path in copies}
    return [MediaCopy(name=names[path], verified=time) for path, time in copies.items()]


@router.head("/media", include_in_schema=False)
@router.get(
    "/media",
    response_class=FileResponse,
    responses={200: {"content": {"*/*": {}}}, 206: {"description": "A range."}},
)
def get_media(request: Request, id: str, original: bool = False) -> Response:
    """The media, or its proxy if one was made, with range requests."""
    media = archive_of(request).media
    playable = media.playback(id)
    if playable.path and not (original and playable.is_proxy):
        return _file(request, playable.path, playable.media_type)
    source = media.original(id)
    return _file(request, source, "application/octet-stream", media.download_name(id, source))


def _file(request: Request, path: Path, media_type: str | None, name: str | None = None) -> Response:
    headers = {"Cache-Control": "private, no-cache"}
    return unless_held(
        request, FileResponse(path, 200, headers, media_type, filename=name, stat_result=path.stat())
    )


@router.post("/proxy", status_code=202, response_model=shapes.JobOut)
def make_proxy(request: Request, id: str) -> Response:
    """Start making a copy that browsers can play."""
    return job_reply(request, archive_of(request).media.request_proxy(id))


@router.post("/layers", status_code=202, response_model=shapes.JobOut)
def add_layers(request: Request, id: str, wanted: WantedLayers) -> Response:
    """Start analysing its stored media for more layers. Corrections stay."""
    recipe = replace(settings_of(request).recipe.with_instead(wanted.layers), genre=wanted.genre)
    return job_reply(request, archive_of(request).media.request_layers(id, recipe))
