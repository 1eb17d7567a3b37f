"""Every failure as JSON with an `error` sentence, under the status that fits it."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tocai import errors
from tocai.api.viewer import VISITOR
from tocai.server.context import viewer_of

_STATUSES: dict[type[Exception], int] = {
    errors.LimitError: 413,
    errors.InputError: 400,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.ForbiddenError: 403,
    errors.ReadOnlyError: 403,
    errors.QueryLimitError: 503,
    errors.UnavailableError: 503,
}


class Failure(BaseModel):
    error: str
    line: int | None = None
    column: int | None = None


def install(app: FastAPI) -> None:
    app.add_exception_handler(errors.TocaiError, _ours)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(HTTPException, _of_http)
    app.add_exception_handler(ClientDisconnect, _abandoned)
    app.add_exception_handler(Exception, _unexpected)


def _reply(status: int, failure: Failure, headers: dict[str, str] | None = None) -> JSONResponse:
    failure.error = failure.error.encode(errors="replace").decode()
    return JSONResponse(failure.model_dump(exclude_none=True), status, headers)


async def _ours(request: Request, error: Exception) -> JSONResponse:
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    if status == 409 and "if-match" in request.headers:
        status = 412
    viewer = viewer_of(request) or VISITOR
    if isinstance(error, errors.ForbiddenError) and viewer.name is None:
        return _reply(401, Failure(error=f"{error}; send a token"), {"WWW-Authenticate": "Bearer"})
    if isinstance(error, errors.UnavailableError) and viewer.is_visitor:  # it may name a path or a host
        logging.getLogger(__name__).warning("a visitor was turned away: %s", error)
        later = Failure(error="the archive cannot answer now; try again later")
        return _reply(status, later, {"Retry-After": "30"})  # harvesters then come back by themselves
    place = {"line": error.line, "column": error.column} if isinstance(error, errors.QueryError) else {}
    return _reply(status, Failure.model_construct(None, error=str(error), **place))


async def _invalid(_: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    if isinstance(error.body, bytes) and error.body:  # FastAPI reads JSON only if it is called so
        return _reply(415, Failure(error="send the body with 'Content-Type: application/json'"))
    causes = (f"{' '.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
    return _reply(400, Failure.model_construct(error="; ".join(causes)))


async def _of_http(_: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, HTTPException)
    if isinstance(error.__cause__, errors.LimitError):  # FastAPI wraps what fails while it reads a body
        return _reply(413, Failure(error=str(error.__cause__)))
    return _reply(error.status_code, Failure.model_construct(error=error.detail), dict(error.headers or {}))


async def _abandoned(_: Request, __: Exception) -> JSONResponse:
    return _reply(400, Failure(error="the request broke off before its end"))


async def _unexpected(_: Request, __: Exception) -> JSONResponse:
    return _reply(500, Failure(error="the server met a fault of its own; its log has the details"))
