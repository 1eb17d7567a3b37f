"""XPath over HTTP."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from tocai.errors import InputError
from tocai.server.abandoning import while_awaited
from tocai.server.context import archive_of
from tocai.server.plain_routes import PlainRoute, fields_of, text_of
from tocai.server.rows import OR_CSV, csv_reply

router = APIRouter(tags=["Queries"], route_class=PlainRoute)

_EXAMPLE = "//*[@tocai:kind = 'event']/@tocai:label"
_BODY = {"required": True, "content": {"text/plain": {"schema": {"type": "string", "examples": [_EXAMPLE]}}}}
_FORMATS = ["json", "csv"]
_PARAMETERS = [
    {"name": "query", "in": "query", "required": True, "schema": {"type": "string", "examples": [_EXAMPLE]}},
    {
        "name": "description",
        "in": "query",
        "description": "These descriptions alone.",
        "schema": {"type": "array", "items": {"type": "string"}},
    },
    {"name": "format", "in": "query", "schema": {"type": "string", "enum": _FORMATS, "default": "json"}},
]


class XPathHit(BaseModel):
    description: str
    segment: str | None
    value: Any
    start: float | None
    end: float | None


class XPathAnswer(BaseModel):
    results: list[XPathHit]
    truncated: bool


@router.get("/xpath", response_model=XPathAnswer, responses=OR_CSV, openapi_extra={"parameters": _PARAMETERS})
async def xpath(request: Request) -> Response:
    """Run XPath 3.1 on each description."""
    return await _answer(request, fields_of(request.scope["query_string"]))


@router.post(
    "/xpath",
    response_model=XPathAnswer,
    responses=OR_CSV,
    openapi_extra={"parameters": _PARAMETERS[1:], "requestBody": _BODY},
)
async def xpath_by_post(request: Request) -> Response:
    """Run XPath 3.1 that is sent as the body or as the field `query` of a form."""
    body, fields = await request.body(), fields_of(request.scope["query_string"])
    # curl calls any body a form.
    is_form = "x-www-form-urlencoded" in request.headers.get("content-type", "") and (
        "query" in fields or b"&query=" in b"&" + body
    )
    return await _answer(request, fields | (fields_of(body) if is_form else {"query": [text_of(body)]}))


async def _answer(request: Request, fields: dict[str, list[str]]) -> Response:
    if "query" not in fields:
        raise InputError("give the XPath as the parameter query")
    query, descriptions = fields["query"][-1], fields.get("description")
    if (format := fields.get("format", _FORMATS[:1])[-1]) not in _FORMATS:
        raise InputError(f"the format is json or csv, not {format!r:.60}")

    def reply() -> Response:
        queries = archive_of(request).queries
        if format == "csv":
            return csv_reply(queries.xpath(query, descriptions))
        return Response(queries.xpath_result(query, descriptions).to_json(), media_type="application/json")

    return await while_awaited(request, reply)
