"""Search over HTTP."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from tocai.api.notation import hits_as_csv
from tocai.api.querying import search_fields
from tocai.errors import InputError, TocaiError
from tocai.server import shapes
from tocai.server.adding import FILE_BODY, received_file
from tocai.server.context import archive_of
from tocai.server.rows import OR_CSV

router = APIRouter(tags=["Queries"])

# Images take turns anyway. On one thread, those that wait hold none, and each reuses the last one's memory.
_IMAGES = ThreadPoolExecutor(1, "tocai-images")
_MOST_HITS_A_PAGE = 10_000
_TYPES = search_fields()
_LISTS = {name for name, hint in _TYPES.items() if hint == Sequence[str]}
# A parameter that may be repeated is named in the singular, as on the command line.
_FIELDS = {name.replace("ies", "ys").removesuffix("s") if name in _LISTS else name: name for name in _TYPES}
_ADAPTERS: dict[str, TypeAdapter[Any]] = {name: TypeAdapter(hint) for name, hint in _TYPES.items()}
_SEARCH_PARAMETERS = [
    {"name": name, "in": "query", "schema": _ADAPTERS[field].json_schema()} for name, field in _FIELDS.items()
] + [{"name": "format", "in": "query", "schema": {"enum": ["json", "csv"]}}]


class SearchAnswer(BaseModel):
    hits: list[dict[str, Any]]
    total: int
    exact: bool
    programmes: list[shapes.Summary]
    programme_total: int
    facets: dict[str, list[dict[str, Any]]]


class TextsToMark(BaseModel):
    search: str
    texts: list[str] = Field(max_length=10_000)


class MarkedText(BaseModel):
    snippet: str
    marks: list[tuple[int, int]]


@router.get(
    "/api/search",
    response_model=SearchAnswer,
    responses=OR_CSV,
    openapi_extra={"parameters": _SEARCH_PARAMETERS},
)
def search(request: Request) -> Response:
    """Find segments and programmes. All parameters must hold; of a repeated one's values, any."""
    return _search_reply(request, _search_fields(request))


@router.post(
    "/api/search/like",
    response_model=SearchAnswer,
    responses=OR_CSV,
    openapi_extra={"parameters": _SEARCH_PARAMETERS, **FILE_BODY},
)
async def search_like_image(request: Request) -> Response:
    """Find the shots that look like the image in the body."""
    chosen = _search_fields(request)
    async with received_file(request, "image") as file:
        try:
            return await asyncio.wrap_future(_IMAGES.submit(_search_reply, request, chosen | {"like": file}))
        except TocaiError as error:
            error.args = (str(error).replace(str(file), "the image"),)
            raise


@router.post("/api/search/marks")
def mark_texts(request: Request, given: TextsToMark) -> list[MarkedText | None]:
    """Mark a search's words in other texts, such as titles, as they are in a hit's snippet."""
    found = archive_of(request).queries.snippets(given.search, given.texts)
    return [each and MarkedText(snippet=each.text, marks=each.marks) for each in found]


def _search_fields(request: Request) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for name, value in request.query_params.multi_items():
        field = _FIELDS.get("text" if name == "q" else name)
        if field is None and name != "format":
            raise InputError(f"search has no parameter {name!r}; choose from {', '.join(_FIELDS)}")
        try:
            if field in _LISTS and value:
                chosen.setdefault(field, []).append(value)
            elif field and value:
                chosen[field] = _ADAPTERS[field].validate_strings(value)
        except ValidationError as error:
            raise InputError(f"{name}: {error.errors()[0]['msg']}") from None
    if chosen.get("limit", 0) > _MOST_HITS_A_PAGE:
        raise InputError(f"a page holds at most {_MOST_HITS_A_PAGE:,} hits; go on with offset")
    return chosen


def _search_reply(request: Request, chosen: dict[str, Any]) -> Response:
    result = archive_of(request).search(**chosen)
    if request.query_params.get("format") == "csv":
        return Response(hits_as_csv(result), media_type="text/csv")
    return Response(result.to_json(), media_type="application/json")
