"""The OAI-PMH endpoint."""

from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from tocai.api.publishing import Publisher
from tocai.server.context import archive_of, base_url, settings_of

router = APIRouter(tags=["Catalogues"])

_VERB = {
    "name": "verb",
    "in": "query",
    "required": True,
    "schema": {"type": "string", "examples": ["Identify"]},
}
_FORM = {"type": "object", "properties": {"verb": _VERB["schema"]}, "required": ["verb"]}
_BODY = {"required": True, "content": {"application/x-www-form-urlencoded": {"schema": _FORM}}}


class _Xml(Response):
    media_type = "text/xml"


@router.get("/oai", response_class=_Xml, openapi_extra={"parameters": [_VERB]})
def harvest(request: Request) -> Response:
    """OAI-PMH 2.0. Its own errors come as XML with status 200, as the protocol says."""
    return _respond(request, request.query_params.multi_items())


@router.post("/oai", response_class=_Xml, openapi_extra={"requestBody": _BODY})
async def harvest_by_form(request: Request) -> Response:
    """OAI-PMH 2.0, with the arguments as a form."""
    pairs = parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True)
    return await run_in_threadpool(_respond, request, pairs)


def _respond(request: Request, pairs: list[tuple[str, str]]) -> Response:
    settings = settings_of(request)
    publisher = Publisher(base_url(request), settings.name, settings.aggregator)
    repository = archive_of(request).oai_repository(publisher, settings.admin_email)
    return _Xml(repository.respond(pairs))
