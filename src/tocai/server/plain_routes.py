"""Routes that read their own parameters. FastAPI's reading takes as long as a quick query does."""

from codecs import BOM_UTF8
from collections.abc import Callable, Coroutine, Iterable
from typing import Any
from urllib.parse import unquote_to_bytes

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from tocai.errors import InputError


class PlainRoute(APIRoute):
    """Its function takes the request alone, and gives a response."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


class Shortcut:
    """The innermost middleware. It calls plain routes itself, since FastAPI's routing takes as long again."""

    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._routes = {
            (method, route.path): route
            for route in routes
            if isinstance(route, PlainRoute)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (route := scope["type"] == "http" and self._routes.get((scope["method"], scope["path"]))):
            await self._app(scope, receive, send)
            return
        scope["route"], request = route, Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except Exception as error:
            handlers = request.app.exception_handlers
            kind = next(each for each in type(error).__mro__ if each in handlers)
            if kind is Exception:  # the outermost middleware answers, and has it logged
                raise
            response = await handlers[kind](request, error)
        await response(scope, receive, send)


def fields_of(encoded: bytes) -> dict[str, list[str]]:
    """Blank fields are dropped, since forms send those for what is not given."""
    fields: dict[str, list[str]] = {}
    try:
        for field in encoded.removeprefix(BOM_UTF8).split(b"&"):
            name, _, value = field.partition(b"=")
            if value:
                fields.setdefault(_unquoted(name), []).append(_unquoted(value))
    except UnicodeDecodeError:
        raise InputError("the parameters are not UTF-8") from None
    return fields


def _unquoted(encoded: bytes) -> str:
    """As a string's escapes, which Python reads in a twentieth of the time that urllib takes over a query."""
    encoded = encoded.replace(b"+", b" ")
    try:
        escaped = encoded.replace(b"\\", b"%5C").replace(b"%", rb"\x")
        return escaped.decode("unicode_escape").encode("latin-1").decode()
    except UnicodeDecodeError:  # perhaps only a % that stands for itself
        return unquote_to_bytes(encoded).decode()


def text_of(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("the request is not UTF-8") from None
