"""XPath over HTTP."""

from typing import Annotated, Any, Literal
from urllib.parse import parse_qs

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from tocai.server.abandoning import while_awaited
from tocai.server.context import archive_of
from tocai.server.rows import OR_CSV, csv_reply

router = APIRouter(tags=["Queries"])

_EXAMPLE = "//*[@tocai:kind = 'event']/@tocai:label"
_BODY = {"required": True, "content": {"text/plain": {"schema": {"type": "string", "examples": [_EXAMPLE]}}}}

Descriptions = Annotated[list[str] | None, Query(description="These descriptions alone.")]


class XPathHit(BaseModel):
    description: str
    segment: str | None
    value: Any
    start: float | None
    end: float | None


class XPathAnswer(BaseModel):
    results: list[XPathHit]
    truncated: bool


@router.get("/xpath", response_model=XPathAnswer, responses=OR_CSV)
async def xpath(
    request: Request,
    query: Annotated[str, Query(examples=[_EXAMPLE])],
    description: Descriptions = None,
    format: Literal["json", "csv"] = "json",
) -> Response:
    """Run XPath 3.1 on each description."""

    def reply() -> Response:
        queries = archive_of(request).queries
        if format == "csv":
            return csv_reply(queries.xpath(query, description))
        return Response(queries.xpath_result(query, description).to_json(), media_type="application/json")

    return await while_awaited(request, reply)


@router.post("/xpath", response_model=XPathAnswer, responses=OR_CSV, openapi_extra={"requestBody": _BODY})
async def xpath_by_post(
    request: Request, description: Descriptions = None, format: Literal["json", "csv"] = "json"
) -> Response:
    """Run XPath 3.1 that is sent as the body or as the field `query` of a form."""
    body = (await request.body()).decode("utf-8-sig", "replace")
    form = parse_qs(body) if "x-www-form-urlencoded" in request.headers.get("content-type", "") else {}
    return await xpath(request, form.get("query", [body])[0], form.get("description", description), format)
