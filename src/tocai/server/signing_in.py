"""Whose a request is, by its token or its cookie."""

import hmac

from starlette.datastructures import Headers
from starlette.requests import cookie_parser
from starlette.types import Scope

from tocai.api.archive import Archive
from tocai.api.users import reader_key
from tocai.api.viewer import OWNER, VISITOR, Viewer
from tocai.server.settings import ServerSettings

READER_COOKIE = "tocai_reader"  # players and images cannot send a header; the cookie never permits a write
_FORWARDING = (b"forwarded", b"x-forwarded-", b"x-real-ip", b"via")


def token_in(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def key_in(headers: Headers) -> str:
    """A page of another site does not get to use it."""
    is_ours = headers.get("sec-fetch-site") not in ("cross-site", "same-site")
    is_link = headers.get("sec-fetch-dest") == "document"
    return cookie_parser(headers.get("cookie", "")).get(READER_COOKIE, "") if is_ours or is_link else ""


def owner_by(token: str, key: str, settings: ServerSettings) -> Viewer | None:
    if token:
        return Viewer("admin", OWNER) if _is_same(token, settings.token) else None
    return Viewer("reader", OWNER) if key and _is_same(key, reader_key(settings.token)) else None


def user_by(token: str, key: str, archive: Archive) -> Viewer | None:
    """It asks the database each time, so that a revoked token stops working at once."""
    return archive.viewer_with(token) if token else archive.viewer_with(key, is_reader_key=True)


def is_relayed(scope: Scope) -> bool:
    """Whether a proxy passed the request on. nginx adds no header unless told to, but speaks HTTP/1.0."""
    return scope["http_version"] == "1.0" or any(name.startswith(_FORWARDING) for name, _ in scope["headers"])


def stranger(settings: ServerSettings, scope: Scope) -> Viewer | None:
    """What somebody is who has no token, or a wrong one. None if they may not read."""
    if settings.public:
        return VISITOR
    return Viewer("reader") if settings.local and not is_relayed(scope) else None


def _is_same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())
