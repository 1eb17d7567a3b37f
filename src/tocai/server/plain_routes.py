"""Routes that read their own parameters. FastAPI's reading takes as long as a quick query does."""

from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import parse_qs

from fastapi import Request, Response
from fastapi.routing import APIRoute

from tocai.errors import InputError


class PlainRoute(APIRoute):
    """Its function takes the request alone, and gives a response."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def fields_of(encoded: bytes) -> dict[str, list[str]]:
    """Blank fields are dropped, since forms send those for what is not given."""
    try:
        return parse_qs(text_of(encoded), errors="strict")
    except UnicodeDecodeError:
        raise InputError("the parameters are not UTF-8") from None


def text_of(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("the request is not UTF-8") from None
