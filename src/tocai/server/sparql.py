"""The query operation of the SPARQL 1.1 Protocol, and the service's description."""

from functools import lru_cache
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from tocai.api.sparql_protocol import ACCEPTED_TYPES, GRAPH_TYPES, RESULT_TYPES, describe_service, query_among
from tocai.server.abandoning import while_awaited
from tocai.server.context import archive_of, base_url
from tocai.server.failures import Failure
from tocai.server.negotiation import ranked
from tocai.server.plain_routes import PlainRoute, fields_of, text_of

router = APIRouter(tags=["Queries"], route_class=PlainRoute)

_FORM, _DIRECT = "application/x-www-form-urlencoded", "application/sparql-query"
_TEXT = {"type": "string"}
_FIELDS: dict[str, dict[str, Any]] = {
    "query": {**_TEXT, "examples": ["SELECT ?goal { ?goal a tocai:Event ; tocai:label 'goal' }"]},
    "default-graph-uri": {"type": "array", "items": _TEXT},
    "named-graph-uri": {"type": "array", "items": _TEXT},
}
_PARAMETERS = [{"name": name, "in": "query", "schema": schema} for name, schema in _FIELDS.items()]
_BODIES = {
    _FORM: {"schema": {"type": "object", "properties": _FIELDS, "required": ["query"]}},
    _DIRECT: {"schema": _FIELDS["query"]},
}
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The answer. The header `X-Tocai-Truncated` marks one that was cut at the row limit.",
        "content": {media_type: {} for media_type in RESULT_TYPES},
    },
    400: {"model": Failure, "description": "The query is malformed or refused."},
    406: {"model": Failure, "description": "No format that the client accepts is on offer."},
    415: {"model": Failure, "description": "The body is neither a form nor a query."},
    503: {"model": Failure, "description": "The query was stopped at a limit, or the store is away."},
}


@router.get(
    "/sparql", response_class=Response, responses=_RESPONSES, openapi_extra={"parameters": _PARAMETERS}
)
async def sparql(request: Request) -> Response:
    """Answer a SPARQL query. Without one, describe the service."""
    fields = fields_of(request.scope["query_string"])
    if "query" in fields or "update" in fields:
        return await _answer(request, fields)
    media_type = next(iter(ranked(request.headers.get("accept"), GRAPH_TYPES)), GRAPH_TYPES[0])
    data = describe_service(f"{base_url(request)}/sparql", media_type)
    return Response(data, media_type=media_type, headers={"Vary": "Accept"})


@router.post(
    "/sparql",
    response_class=Response,
    responses=_RESPONSES,
    openapi_extra={"parameters": _PARAMETERS[1:], "requestBody": {"required": True, "content": _BODIES}},
)
async def sparql_by_post(request: Request) -> Response:
    """Answer a SPARQL query sent as a form or as the whole body."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "application/sparql-update":
        return await _answer(request, {"update": []})
    if media_type not in (_FORM, _DIRECT):
        raise HTTPException(415, f"send the query as {_FORM} or {_DIRECT}")
    body, address = await request.body(), request.scope["query_string"]
    fields = fields_of(address + b"&" + body if media_type == _FORM else address)
    if media_type == _DIRECT:
        fields.setdefault("query", []).append(text_of(body))
    return await _answer(request, fields)


async def _answer(request: Request, fields: dict[str, list[str]]) -> Response:
    query = query_among(fields)
    if not (accepted := _accepted(request.headers.get("accept"))):
        raise HTTPException(406, f"accept one of {', '.join(RESULT_TYPES)}")
    archive = archive_of(request)
    default, named = fields.get("default-graph-uri", ()), fields.get("named-graph-uri", ())
    result = None if default or named else archive.sparql_at_once(query, accepted)
    result = result or await while_awaited(
        request,
        lambda: archive.queries.sparql_result(query, accepted, default_graphs=default, named_graphs=named),
    )
    headers = {"Vary": "Accept", "X-Tocai-Engine": result.engine}
    if result.truncated:
        headers["X-Tocai-Truncated"] = "true"
    return Response(result.data, media_type=result.media_type, headers=headers)


@lru_cache(64)
def _accepted(accept: str | None) -> list[str]:
    return ranked(accept, ACCEPTED_TYPES)
