"""Running the application on a socket."""

import ctypes
import gc
import logging
import socket
import sys
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn

from tocai.api.archive import Archive
from tocai.errors import UnavailableError
from tocai.server.app import create_app
from tocai.server.settings import ServerSettings
from tocai.server.stalling import WatchedConnection

_M_ARENA_MAX = -8


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket and its address. Binding first gives a plain error, and the true port for port 0."""
    is_six = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_six else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise UnavailableError(f"cannot listen on {host}:{port} ({cause}); choose another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{f'[{host}]' if is_six else host}:{listener.getsockname()[1]}"


def run(archive: Archive, settings: ServerSettings, listener: socket.socket, *, log_requests: bool) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("uvicorn.access").setLevel(logging.INFO)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)  # or glibc keeps what each thread has freed for that thread alone
    config = configured(archive, settings, access_log=log_requests)
    gc.freeze()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def configured(archive: Archive, settings: ServerSettings, **options: Any) -> uvicorn.Config:
    connection: Any = partial(WatchedConnection, patience_s=settings.stall_s)
    return uvicorn.Config(
        create_app(archive, settings),
        http=connection,
        log_config=None,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=5,
        **options,
    )
