"""The browser's page, its session, and the page that lists the API."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel, Field

from tocai.api.users import reader_key
from tocai.api.viewer import Role
from tocai.server.context import archive_of, base_url, settings_of, viewer_of
from tocai.server.signing_in import READER_COOKIE, token_in

router = APIRouter(tags=["Browser"])


class Session(BaseModel):
    name: str
    may_read: bool
    may_write: bool
    iri: str | None
    user: str | None
    role: Role | None
    layers: list[str] = Field([], description="The optional layers that this server can run.")
    default_layers: list[str] = Field([], description="Those that an upload gets unless it names others.")
    max_upload_mb: int | None = None


@router.get("/", include_in_schema=False)
def browser() -> Response:
    return FileResponse(
        Path(__file__).with_name("static") / "index.html", headers={"Cache-Control": "no-cache"}
    )


@router.get("/api/session")
def get_session(request: Request, response: Response) -> Session:
    """What this client may do. Given a token, it sets a cookie with which players and images may read."""
    settings, viewer, token = settings_of(request), viewer_of(request), token_in(request.headers)
    response.headers["Cache-Control"] = "no-store"
    if viewer is None:
        return Session(name="tocai", may_read=False, may_write=False, iri=None, user=None, role=None)
    if token and viewer.name and (settings.public or settings.reads_need_token):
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


@router.get("/docs", include_in_schema=False)
def api_page(request: Request) -> Response:
    sections: dict[str, list[str]] = {}
    for path, operations in request.app.openapi()["paths"].items():
        for method, operation in operations.items():
            sections.setdefault(operation["tags"][-1], []).extend(_operation(method, path, operation))
    body = "".join(f"<h2>{escape(tag)}</h2>{''.join(parts)}" for tag, parts in sections.items())
    return HTMLResponse(
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>tocai API</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<link rel="stylesheet" href="static/api.css"><main><h1>tocai API</h1>'
        f'<p>The same as <a href="openapi.json">OpenAPI</a>, with every schema.</p>{body}</main></html>'
    )


def _operation(method: str, path: str, operation: dict[str, Any]) -> Iterator[str]:
    token = "" if {} in operation["security"] else " <small>needs a token</small>"
    yield f"<section><h3><code>{method.upper()} {escape(path)}</code>{token}</h3>"
    yield f"<p>{escape(operation.get('description', ''))}</p><ul>"
    for parameter in operation.get("parameters", ()):
        if parameter["in"] != "path":
            schema = next(iter(parameter["schema"].get("anyOf", ())), parameter["schema"])
            values = ", ".join(
                parameter["schema"].get("enum") or schema.get("enum") or [schema.get("type", "")]
            )
            about = f"({parameter['in']}; {values}) {parameter.get('description', '')}"
            yield f"<li><code>{escape(parameter['name'])}</code> {escape(about)}</li>"
    if body := operation.get("requestBody"):
        yield f"<li>Body: {escape(' or '.join(body['content']))}</li>"
    yield "</ul></section>"
