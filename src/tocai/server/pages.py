"""The browser's page, and its session."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from tocai.api.users import reader_key
from tocai.api.viewer import Role
from tocai.server.context import archive_of, base_url, settings_of, viewer_of
from tocai.server.signing_in import READER_COOKIE, is_relayed, token_in

router = APIRouter(tags=["Browser"])


class Session(BaseModel):
    name: str
    may_read: bool
    may_write: bool
    iri: str | None
    user: str | None
    role: Role | None
    layers: list[str] = Field(default=[], description="The optional layers that this server can run.")
    default_layers: list[str] = Field(
        default=[], description="Those that an upload gets unless it names others."
    )
    max_upload_mb: int | None = None


@router.get("/", include_in_schema=False)
def browser() -> Response:
    return FileResponse(Path(__file__).with_name("static") / "index.html")


@router.get("/api/session")
def get_session(request: Request, response: Response) -> Session:
    """What this client may do. Given a token, it sets a cookie with which players and images may read."""
    settings, viewer, token = settings_of(request), viewer_of(request), token_in(request.headers)
    response.headers["Cache-Control"] = "no-store"
    if viewer is None:
        return Session(name="tocai", may_read=False, may_write=False, iri=None, user=None, role=None)
    if token and viewer.name and (settings.public or settings.reads_need_token or is_relayed(request.scope)):
        is_secure = base_url(request).startswith("https:")
        response.set_cookie(
            READER_COOKIE, reader_key(token), secure=is_secure, httponly=True, samesite="strict"
        )
    layers = settings.recipe.offered_layers()
    return Session(
        name=settings.name,
        may_read=True,
        may_write=viewer.has("editor"),
        iri=archive_of(request).iri,
        user=viewer.name,
        role=viewer.role,
        layers=list(layers),
        default_layers=[name for name, is_default in layers.items() if is_default],
        max_upload_mb=settings.max_upload_mb,
    )


@router.delete("/api/session", status_code=204)
def end_session(response: Response) -> None:
    """Drop the reader's cookie."""
    response.delete_cookie(READER_COOKIE, httponly=True, samesite="strict")
