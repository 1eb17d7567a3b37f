"""Saved questions, texts that are run like them, and cuts of their answers."""

from dataclasses import asdict
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from tocai.api.formats import CUT_FORMATS, FORMATS, HANDLE_S, extension_of
from tocai.api.notation import rows_as_csv, safe_for_javascript
from tocai.api.querying import Answer, Queries
from tocai.api.vocabulary import QueryTerm, query_terms
from tocai.errors import InputError
from tocai.server.abandoning import while_awaited
from tocai.server.context import archive_of, json_reply
from tocai.server.rows import OR_CSV, csv_reply, truncation

router = APIRouter(tags=["Queries"])

Language = Literal["sparql", "xpath"]
CutFormat = Literal["otio", "edl", "fcp-xml"]
AllRows = Annotated[bool, Query(description="Lift the limit of rows. A visitor may not.")]

_CUT_TYPES: dict[str, Any] = {FORMATS[name].media_type: {} for name in CUT_FORMATS}
_NOT_PARAMETERS = ("language", "format", "all_rows")


class QuestionParameter(BaseModel):
    name: str
    type: Literal["text", "number", "integer", "boolean", "time"]
    default: str | float | bool | None
    help: str
    required: bool
    unit: str | None
    menu: str | None = Field(description="Where its known values come from.")


class SavedQuestion(BaseModel):
    name: str
    title: str
    parameters: list[QuestionParameter]
    texts: dict[str, str] = Field(description="By language.")
    problem: str | None = Field(description="Why its file cannot be used.")


class Draft(BaseModel):
    language: Language
    text: str
    parameters: dict[str, str | float | bool] = {}
    saved: str | None = Field(None, description="The question that it began as, whose parameters it keeps.")


class DraftParameter(QuestionParameter):
    choices: list[tuple[str, str]] = Field(description="Each known value, and a name for it.")
    is_inherited: bool = Field(description="Whether only the saved question declares it.")


class DraftForm(BaseModel):
    title: str | None = Field(description="The one in its opening comment.")
    parameters: list[DraftParameter]


class DraftAnswer(BaseModel):
    columns: list[str]
    rows: list[dict[str, Any]]
    truncated: bool


class DraftTable(DraftAnswer):
    """Whole numbers past 2^53, and those that are not finite, are given as text."""

    moments: list[dict[str, str | float | None] | None] = Field(description="What each row is about.")
    titles: dict[str, str | None] = Field(description="Of the programmes, by id.")
    times: list[str] = Field(description="The columns that hold seconds of a programme.")
    csv: str = Field(description="The same rows.")


class CutList(BaseModel):
    segments: list[tuple[str, str]] = Field(description="A description's id and a segment's, in order.")
    title: str = Field("Cut", min_length=1, max_length=300)
    before: float = Field(HANDLE_S, description="Seconds before each segment.")
    after: float = Field(HANDLE_S, description="Seconds after it.")


@router.get("/api/queries", response_model=list[SavedQuestion])
def list_questions(request: Request) -> Response:
    """The saved questions, with their parameters and their text in each language."""
    return json_reply([asdict(question) for question in archive_of(request).queries.saved().values()])


@router.post("/api/queries", response_model=DraftAnswer | DraftTable, responses=OR_CSV)
async def try_question(
    request: Request,
    draft: Draft,
    format: Annotated[
        Literal["json", "csv", "table"], Query(description="`table` adds what the query page shows.")
    ] = "json",
    all_rows: AllRows = False,
) -> Response:
    """Run a text as if it were a saved question. Nothing is saved, and no token is needed."""

    def reply() -> Response:
        queries = _queries(request, all_rows)
        answer = queries.answer_draft(draft.text, draft.language, draft.parameters, draft.saved)
        if format == "csv":
            return csv_reply(answer)
        plain = {"columns": answer.columns, "rows": list(answer), "truncated": answer.truncated}
        return json_reply(plain | _table(queries, answer) if format == "table" else plain)

    return await while_awaited(request, reply)


@router.post("/api/queries/form", response_model=DraftForm)
def get_form(request: Request, draft: Draft) -> Response:
    """The parameters that a text takes, with their known values. It is not run."""
    queries = archive_of(request).queries
    question = queries.draft(draft.text, draft.language, draft.saved)
    own = queries.draft(draft.text, draft.language).parameters
    parameters = [
        asdict(one) | {"choices": list(map(tuple, queries.choices(one))), "is_inherited": one not in own}
        for one in question.parameters
    ]
    title = None if question.title == question.name else question.title
    return json_reply({"title": title, "parameters": parameters})


@router.get(
    "/api/queries/{name}",
    response_model=list[dict[str, Any]] | dict[str, Any],
    responses={200: {"content": {"text/csv": {}, **_CUT_TYPES}}},
)
async def ask(
    request: Request,
    name: str,
    language: Language | None = None,
    format: Literal["json", "csv", CutFormat] = "json",
    all_rows: AllRows = False,
) -> Response:
    """A saved question's rows, or a cut of them with the seconds `before` and `after` as its handles.

    Its own parameters go in the query string. `X-Tocai-Truncated` marks an answer that was cut short.
    """
    parameters = {key: value for key, value in request.query_params.items() if key not in _NOT_PARAMETERS}
    is_cut = format in CUT_FORMATS
    handles = [_handle(key, parameters.pop(key, HANDLE_S)) for key in ("before", "after") if is_cut]

    def reply() -> Response:
        answer = _queries(request, all_rows).answer(name, parameters, language)
        if format == "csv":
            return csv_reply(answer)
        response = _cut(request, answer, format, name, *handles) if is_cut else json_reply(list(answer))
        response.headers.update(truncation(answer))
        return response

    return await while_awaited(request, reply)


@router.post("/api/cuts", response_class=Response, responses={200: {"content": _CUT_TYPES}})
def make_cut(request: Request, given: CutList, format: CutFormat = "otio") -> Response:
    """These segments one after another, as a sequence for an editor. Nothing is saved."""
    rows = [{"description": id, "segment": segment} for id, segment in given.segments]
    return _cut(request, rows, format, given.title, given.before, given.after)


@router.get("/api/vocabulary")
def list_terms() -> list[QueryTerm]:
    """The classes and properties for SPARQL, and the attributes and elements for XPath."""
    return query_terms()


def _queries(request: Request, all_rows: bool) -> Queries:
    archive = archive_of(request)
    if not all_rows:
        return archive.queries
    archive.viewer.require("reader", "lifting the limit of rows")
    return archive.queries.with_all_rows()


def _table(queries: Queries, answer: Answer) -> dict[str, Any]:
    moments, titles, times = queries.context_of(answer)
    return {
        "rows": safe_for_javascript(answer),
        "moments": [moment and moment._asdict() for moment in moments],
        "titles": titles,
        "times": times,
        "csv": rows_as_csv(answer.columns, answer),
    }


def _cut(
    request: Request, rows: list[dict[str, Any]], format: str, title: str, before: float, after: float
) -> Response:
    cut = archive_of(request).cut(rows, format, before=before, after=after, title=title, with_paths=False)
    file = quote(title + extension_of(format), safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{file}"}
    return Response(cut.data, headers=headers, media_type=cut.media_type)


def _handle(name: str, given: str | float) -> float:
    try:
        return float(given)
    except ValueError:
        raise InputError(f"{name} must be a number of seconds, not {given!r:.60}") from None
