"""What the operator chooses about a server."""

import secrets
from dataclasses import dataclass, field
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from tocai.api.ingest.recipe import Recipe
from tocai.errors import InputError

MAX_BODY_BYTES = 1 << 20  # of any request but an upload
_USUAL_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class ServerSettings:
    host: str = "127.0.0.1"
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    public: bool = False  # anyone who can reach the server sees what is public
    base_url: str | None = None  # the address that users see, behind a reverse proxy
    allowed_origins: tuple[str, ...] = ()  # sites whose pages may read; `*` for all
    max_upload_mb: int = 20_000
    stall_s: float = 30  # how long a client may keep the server waiting
    name: str = "tocai archive"
    aggregator: str | None = None  # who passes its records on to Europeana
    admin_email: str = "admin@localhost.localdomain"  # OAI-PMH requires one
    jobs: int = 1  # background jobs at a time
    recipe: Recipe = field(default_factory=Recipe)  # the optional layers and the settings for uploads

    def __post_init__(self) -> None:
        if not self.token or not (self.token.isascii() and self.token.isprintable()):
            raise InputError("the token must be plain ASCII text, and not empty")
        if self.base_url and not (self.base_url.startswith(("http://", "https://")) and self.base_host):
            raise InputError(f"the base URL should read https://HOST/PATH, not {self.base_url}")
        origins = tuple(site if site == "*" else origin_of(site) for site in self.allowed_origins)
        if None in origins:
            wrong = self.allowed_origins[origins.index(None)]
            raise InputError(f"an allowed origin should read https://HOST or *, not {wrong}")
        object.__setattr__(self, "allowed_origins", origins)

    @property
    def base_host(self) -> str | None:
        return host_name(self.base_url.partition("//")[2]) if self.base_url else None

    @property
    def local(self) -> bool:
        """Whether only this machine can reach the server. A reverse proxy opens it as an address does."""
        return is_loopback(self.host) and is_loopback(self.base_host or self.host)

    @property
    def reads_need_token(self) -> bool:
        return not (self.local or self.public)


def host_name(authority: str) -> str | None:
    try:
        return urlsplit(f"//{authority}").hostname
    except ValueError:
        return None


def origin_of(address: str) -> str | None:
    """The site of a page's address, spelt as browsers spell it in `Origin`."""
    scheme, _, rest = address.lower().partition("://")
    if not host_name(rest):
        return None
    authority = urlsplit(f"//{rest}").netloc
    return f"{scheme}://{authority.removesuffix(_USUAL_PORTS.get(scheme, ''))}"


@lru_cache(64)
def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False
