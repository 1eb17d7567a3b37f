"""Adding descriptions and media, and the jobs that do the slow part."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import anyio
from fastapi import APIRouter, HTTPException, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from tocai.api.ingest.outcomes import Outcome
from tocai.api.ingest.recipe import Recipe, is_layer_setting
from tocai.api.job_queue import QueuedJob, State
from tocai.api.notation import headings_with_fields
from tocai.api.receiving import scratch_name
from tocai.api.upload_plan import MediaRestriction, PlannedUpload, plan_uploads, restrictions_of
from tocai.errors import InputError, UnavailableError
from tocai.model.access import Access
from tocai.model.restrictions import Level
from tocai.server import shapes
from tocai.server.context import archive_of, base_url, json_reply, settings_of

router = APIRouter(tags=["Adding"])


FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


@router.post(
    "/api/descriptions",
    status_code=201,
    response_model=shapes.Added,
    responses={
        200: {"model": shapes.Added, "description": "Merged into a description, or already there."},
        202: {"model": shapes.JobOut, "description": "Media: it is stored, and this job will analyse it."},
    },
    openapi_extra=FILE_BODY,
)
async def add_description(
    request: Request,
    name: Annotated[
        str, Query(min_length=1, max_length=255, description="The file's name, which gives the id.")
    ] = "upload",
    id: str | None = None,
    into: Annotated[str | None, Query(description="Merge into this description.")] = None,
    genre: Annotated[str | None, Query(examples=["soccer"])] = None,
    with_layers: Annotated[
        str | None,
        Query(
            alias="with",
            description="Optional layers, such as `transcript,pictures`, in place of the server's.",
        ),
    ] = None,
    replace: Annotated[
        bool, Query(description="Take the place of `id`'s file, or of the merged file of this name.")
    ] = False,
    column: Annotated[
        list[str] | None, Query(description="`HEADING=FIELD`: how to read a column of an inventory.")
    ] = None,
    kickoff: Annotated[
        str | None,
        Query(description="For a log by match clock, where each half begins: `1=3:10,2=1:05:00`."),
    ] = None,
    dry_run: Annotated[bool, Query(description="Say what would change, and write nothing.")] = False,
    together: Annotated[
        list[str] | None,
        Query(description="`NAME/ID`: a file that was given with this one, and the id that it got."),
    ] = None,
    access: Annotated[Level, Query(description="New media is at first no more open than this.")] = "public",
    embargo: Annotated[
        date | None, Query(description="New media is private until this day at least.")
    ] = None,
) -> Response:
    """Add a description, a batch of records or a media file. The body is the file itself."""
    if id is not None and into is not None:
        raise InputError("id names a new description and into an existing one; give one of them")
    for key in request.query_params:
        if key in ("set", "settings") or is_layer_setting(key):
            raise InputError(f"{key}: only `tocai serve --set` chooses that; ask for a layer by with=LAYER")
    name = bare_name(name)
    companions, archive = _companions(together or []), archive_of(request)
    own = settings_of(request).recipe
    recipe = Recipe(genre, None, own.with_layers, own.settings)
    recipe = recipe if with_layers is None else recipe.with_instead(with_layers)
    least = Access(access, embargo)
    await run_in_threadpool(archive.require_writable)
    async with received_file(request, name) as file:
        result = await run_in_threadpool(
            archive.inbox.add,
            file,
            name,
            recipe=recipe,
            together=companions,
            id=id,
            into=into,
            replace=replace,
            kickoff=kickoff,
            columns=headings_with_fields(column or []),
            dry_run=dry_run,
            least_access=None if least == Access() else least,
        )
    return (
        job_reply(request, result)
        if isinstance(result, QueuedJob)
        else _outcomes_reply(request, result, dry_run)
    )


@router.post("/api/uploads/plan")
def get_upload_plan(given: shapes.FileNames) -> list[PlannedUpload]:
    """The order in which to send files that were given together, and what each names as `together`."""
    return plan_uploads(given.names)


@router.post("/api/uploads/restrictions", openapi_extra=FILE_BODY)
async def get_restrictions(
    request: Request, name: Annotated[str, Query(min_length=1, max_length=255)] = "upload"
) -> list[MediaRestriction]:
    """The `access` and `embargo` to send media with, so that it is not public until this record follows."""
    async with received_file(request, name) as file:
        return await run_in_threadpool(restrictions_of, file, bare_name(name))


def bare_name(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2] or "upload"


def _companions(pairs: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        name, _, id = pair.rpartition("/")
        if not (name and id):
            raise InputError(f"together should read NAME/ID, such as match.mp4/match, not {pair!r:.80}")
        if found.setdefault(name, id) != id:
            raise InputError(f"both {found[name]} and {id} came as {name}; merge this file into one of them")
    return found


@asynccontextmanager
async def received_file(request: Request, name: str) -> AsyncIterator[Path]:
    """The request's body as a file, which lasts as long as the block."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, as `curl --data-binary @FILE` does")
    try:
        folder = await run_in_threadpool(archive_of(request).inbox.folder)
        async with anyio.TemporaryDirectory(dir=str(folder)) as scratch:
            file = Path(scratch, scratch_name(name))
            async with await anyio.open_file(file, "wb") as stream:
                async for block in request.stream():
                    await stream.write(block)
            yield file
    except OSError as error:
        raise UnavailableError(
            f"the upload cannot be kept ({error.strerror}); check the server's disk"
        ) from None


def _outcomes_reply(request: Request, outcomes: list[Outcome], dry_run: bool) -> Response:
    id = next((outcome.id for outcome in outcomes if outcome.id), None)
    body = shapes.Added(id=id, outcomes=list(map(shapes.OutcomeOut.model_validate, outcomes))).model_dump()
    if dry_run:
        return json_reply(body)
    location = {"Location": f"{base_url(request)}/api/descriptions/{quote(id, safe='')}"} if id else {}
    return json_reply(body, 201 if any(outcome.status == "added" for outcome in outcomes) else 200, location)


def job_reply(request: Request, job: QueuedJob) -> Response:
    location = {"Location": f"{base_url(request)}/api/jobs/{job.id}"}
    return json_reply(shapes.JobOut.model_validate(job).model_dump(mode="json"), 202, location)


@router.get("/api/jobs")
def list_jobs(request: Request, state: Annotated[list[State] | None, Query()] = None) -> list[shapes.JobOut]:
    """The latest hundred jobs, newest first."""
    return list(map(shapes.JobOut.model_validate, archive_of(request).jobs.latest(state)))


@router.get("/api/jobs/{id}")
def get_job(request: Request, id: str) -> shapes.JobOut:
    """A job's state and progress and, once done, the description's id in `result`."""
    return shapes.JobOut.model_validate(archive_of(request).jobs.get(id))
