"""Who may ask what: the checks that every request passes before it reaches a route."""

import hmac
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.requests import cookie_parser
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tocai.errors import LimitError
from tocai.server.settings import MAX_BODY_BYTES, ServerSettings, host_name, is_loopback, origin_of

READER_COOKIE = "tocai_reader"  # players and images cannot send a header; the cookie never permits a write

_READING_POSTS = frozenset({"/sparql", "/xpath", "/oai", "/api/queries", "/api/search/like"})
_UPLOADS = frozenset({"/api/descriptions"})
_IMAGES = frozenset({"/api/search/like"})
_OPEN = frozenset({"/", "/health", "/docs", "/openapi.json", "/api/session"})  # none shows the archive
_MAX_IMAGE_BYTES = 50 << 20

_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self'; "
    b"connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
# A stored document may hold markup that a browser would run.
_DATA_POLICY = b"default-src 'none'; style-src 'unsafe-inline'; media-src 'self'; frame-ancestors 'none'"


def reader_key(token: str) -> str:
    return hmac.new(token.encode(), b"reader", "sha256").hexdigest()


def holds_token(headers: Headers, settings: ServerSettings) -> bool:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode(), settings.token.encode())


def may_read(headers: Headers, settings: ServerSettings) -> bool:
    if not settings.reads_need_token or holds_token(headers, settings):
        return True
    key = cookie_parser(headers.get("cookie", "")).get(READER_COOKIE, "")
    return hmac.compare_digest(key.encode(), reader_key(settings.token).encode())


def is_write(method: str, path: str) -> bool:
    return method not in ("GET", "HEAD", "OPTIONS") and path not in _READING_POSTS and path not in _OPEN


class Guard:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app = app
        self._settings = settings
        self._knows_host = lru_cache(64)(self._is_own_host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, path = Headers(scope=scope), scope["path"]

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                is_page = path in ("/", "/docs") or path.startswith("/static/")
                message["headers"] = [
                    *message.get("headers", ()),
                    (b"content-security-policy", _POLICY if is_page else _DATA_POLICY),
                    (b"x-content-type-options", b"nosniff"),
                    (b"referrer-policy", b"same-origin"),
                ]
            await send(message)

        limit = self._body_limit(path)
        if refusal := self._refusal(scope["method"], path, headers, limit):
            status, reason = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            await JSONResponse({"error": reason}, status, challenge)(scope, receive, send_with_policy)
        else:
            await self._app(scope, _counting(receive, limit), send_with_policy)

    def _refusal(self, method: str, path: str, headers: Headers, limit: int) -> tuple[int, str] | None:
        settings = self._settings
        if not self._knows_host(headers.get("host", "")):
            return 403, "this server does not answer to that Host; behind a proxy, start it with --base-url"
        if self._is_from_other_site(headers):
            return 403, "pages of other sites may not ask this server; start it with --allow-origin"
        if is_write(method, path):
            if not holds_token(headers, settings):
                return 401, "a write needs the header 'Authorization: Bearer' with the server's token"
        elif path not in _OPEN and not path.startswith("/static/") and not may_read(headers, settings):
            return 401, "this server is not public: send the header 'Authorization: Bearer' with its token"
        length = headers.get("content-length", "")
        if length.isascii() and length.isdigit() and (len(length) > 18 or int(length) > limit):
            return 413, _too_long(limit)
        return None

    def _is_own_host(self, authority: str) -> bool:
        """A foreign name for a loopback server is how a page of another site would rebind to it."""
        name = host_name(authority)
        return (
            not is_loopback(self._settings.host)
            or is_loopback(name)
            or (bool(name) and name == self._settings.base_host)
        )

    def _is_from_other_site(self, headers: Headers) -> bool:
        """Such a page could not read the answer, but could time it, or embed pictures and sound."""
        allowed = self._settings.allowed_origins
        if headers.get("sec-fetch-site") not in ("cross-site", "same-site") or self._settings.public:
            return False
        is_link = headers.get("sec-fetch-dest") == "document"
        # A player or an image names its page's site in Referer alone.
        site = headers.get("origin") or origin_of(headers.get("referer", ""))
        return not (is_link or "*" in allowed or site in allowed)

    def _body_limit(self, path: str) -> int:
        if path in _UPLOADS:
            return self._settings.max_upload_mb << 20
        return _MAX_IMAGE_BYTES if path in _IMAGES else MAX_BODY_BYTES


def _counting(receive: Receive, limit: int) -> Receive:
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise LimitError(_too_long(limit))
        return message

    return counted


def _too_long(limit: int) -> str:
    return f"the request's body is over the limit of {limit >> 20:,} MB"
