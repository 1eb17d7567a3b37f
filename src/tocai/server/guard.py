"""Who may ask what: the checks that every request passes before it reaches a route."""

from functools import lru_cache

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tocai.api.archive import Archive
from tocai.api.viewer import Viewer
from tocai.errors import LimitError, TocaiError
from tocai.server import signing_in
from tocai.server.settings import MAX_BODY_BYTES, ServerSettings, host_name, is_loopback, origin_of

_READING_POSTS = frozenset(
    {"/sparql", "/xpath", "/oai", "/api/cuts"}
    | {"/api/queries", "/api/queries/form", "/api/search/like", "/api/search/marks"}
)
_UPLOADS = frozenset({"/api/descriptions", "/api/inventory", "/api/uploads/restrictions"})
_IMAGES = frozenset({"/api/search/like"})
_OPEN = frozenset({"/", "/health", "/docs", "/openapi.json", "/api/session"})  # none shows the archive
_MAX_IMAGE_BYTES = 50 << 20

_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self'; "
    b"connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
# A stored document may hold markup that a browser would run.
_DATA_POLICY = b"default-src 'none'; style-src 'unsafe-inline'; media-src 'self'; frame-ancestors 'none'"


def is_write(method: str, path: str) -> bool:
    return method not in ("GET", "HEAD", "OPTIONS") and path not in _READING_POSTS and path not in _OPEN


class Guard:
    def __init__(self, app: ASGIApp, archive: Archive, settings: ServerSettings) -> None:
        self._app, self._archive = app, archive
        self._settings = settings
        self._knows_host = lru_cache(64)(self._is_own_host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, path = Headers(scope=scope), scope["path"]
        viewer: Viewer | None = None

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                is_page = path in ("/", "/docs") or path.startswith("/static/")
                message["headers"] = [
                    *message.get("headers", ()),
                    (b"content-security-policy", _POLICY if is_page else _DATA_POLICY),
                    (b"x-content-type-options", b"nosniff"),
                    (b"referrer-policy", b"same-origin"),
                ]
                if is_page:  # or after an upgrade a browser would mix old modules with new ones
                    MutableHeaders(scope=message)["cache-control"] = "no-cache"
                elif self._settings.public or self._settings.reads_need_token or signing_in.is_relayed(scope):
                    _keep_apart(MutableHeaders(scope=message), viewer)
            await send(message)

        limit = self._body_limit(path)
        try:
            viewer = scope["viewer"] = await self._viewer(scope, headers)
            refusal = self._refusal(scope["method"], path, headers, limit, viewer)
        except TocaiError:
            refusal = 503, "the archive's database does not answer"
        if refusal:
            status, reason = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            await JSONResponse({"error": reason}, status, challenge)(scope, receive, send_with_policy)
        else:
            await self._app(scope, _counting(receive, limit), send_with_policy)

    async def _viewer(self, scope: Scope, headers: Headers) -> Viewer | None:
        token, key = signing_in.token_in(headers), signing_in.key_in(headers)
        viewer = signing_in.owner_by(token, key, self._settings)
        if viewer is None and (token or key):
            viewer = await run_in_threadpool(signing_in.user_by, token, key, self._archive)
        return viewer or signing_in.stranger(self._settings, scope)

    def _refusal(
        self, method: str, path: str, headers: Headers, limit: int, viewer: Viewer | None
    ) -> tuple[int, str] | None:
        if not self._knows_host(headers.get("host", "")):
            return 403, "this server does not answer to that Host; behind a proxy, start it with --base-url"
        if self._is_from_other_site(headers):
            return 403, "pages of other sites may not ask this server; start it with --allow-origin"
        if is_write(method, path):
            if not (viewer and viewer.name and signing_in.token_in(headers)):
                return 401, "a write needs the header 'Authorization: Bearer' with an editor's token"
            if not viewer.has("editor"):
                return 403, f"a write needs the role editor, and {viewer.name} is a {viewer.role}"
        elif path not in _OPEN and not path.startswith(("/static/", "/programmes/")) and viewer is None:
            return 401, "this server is not public: send the header 'Authorization: Bearer' with a token"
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


def _keep_apart(headers: MutableHeaders, viewer: Viewer | None) -> None:
    """One address has two answers, and no cache may give a visitor the staff's, or one since withdrawn."""
    headers.add_vary_header("Authorization, Cookie")
    caching = headers.get("cache-control", "no-cache")
    is_shared = viewer is None or viewer.is_visitor
    headers["cache-control"] = caching if is_shared or "private" in caching else f"private, {caching}"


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
