"""Closing connections whose client has stopped. uvicorn times only the silence after a response."""

import asyncio
import socket
from contextlib import suppress
from typing import Any, Literal

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_LONGEST_HEAD_BYTES = 1 << 20
# The system would take megabytes at once, after which a slow reader would seem to have stopped.
_UNSENT_BYTES = 128 << 10
_LOOKS = 6  # within one patience
# A player reads in bursts, and its system tells of free room only when much is free.
_PATIENCE_WITH_READERS = 2


class _HeadWithBody:
    """A response's transport. uvicorn sends a head by itself, which costs both ends another wake-up."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self._head: bytes | None = None  # empty once it is sent

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
            self._loop.call_soon(self._send_head)  # if no body follows at once
        elif self._head:
            head, self._head = self._head, b""
            self._transport.writelines((head, data))
        else:
            self._transport.write(data)

    def close(self) -> None:
        self._send_head()
        self._transport.close()

    def _send_head(self) -> None:
        head, self._head = self._head, b""
        if head and not self._transport.is_closing():
            self._transport.write(head)


class _Parser(HttpRequestParser):
    """It stops after a head that offers another protocol, and uvicorn's would drop the body."""

    unread = b""

    def __init__(self, connection: Any) -> None:
        super().__init__(connection)
        self.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does

    def feed_data(self, data: Any) -> None:
        try:
            super().feed_data(data)
        except HttpParserUpgrade as stop:
            self.unread = data[stop.args[0] :]


class WatchedConnection(HttpToolsProtocol):
    """A request's head must arrive whole within `patience_s`. A body and a response need only keep moving.

    The time that the server itself takes never counts.
    """

    def __init__(self, *arguments: Any, patience_s: float, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.parser: _Parser = _Parser(self)
        self._plain_head = b""  # to be read in place of one that offers an upgrade, as Java's client does
        self._interval_s = patience_s / _LOOKS
        self._expected: Literal["head", "body"] = "head"
        self._head_bytes = self._unsent = 0
        self._looks_without_input = self._looks_without_output = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        with suppress(AttributeError, OSError):  # Windows lacks it
            own = transport.get_extra_info("socket")
            own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
        self._timer = self.loop.call_later(self._interval_s, self._look)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._expected == "head":
            self._head_bytes += len(data)
        elif not self.cycle.response_complete:  # the rest of a refused upload is not worth waiting for
            self._looks_without_input = 0
        super().data_received(data)
        while self._plain_head:
            data, self._plain_head, self.parser = self._plain_head + self.parser.unread, b"", _Parser(self)
            super().data_received(data)
        if self._head_bytes > _LONGEST_HEAD_BYTES:
            self.transport.abort()

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade() and b"upgrade" in dict(self.headers):
            start = (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
            kept = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
            self._plain_head = b"\r\n".join([b"%s %s HTTP/%s" % start, *kept, b"", b""])
            return
        super().on_headers_complete()
        self.cycle.transport = _HeadWithBody(self.transport, self.loop)  # type: ignore[assignment]
        self._expected, self._head_bytes, self._looks_without_input = "body", 0, 0

    def on_message_complete(self) -> None:
        if not self._plain_head:
            super().on_message_complete()
            self._expected = "head"

    def resume_writing(self) -> None:
        self._looks_without_output = 0
        super().resume_writing()

    def _look(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        self._looks_without_output = self._looks_without_output + 1 if 0 < unsent == self._unsent else 0
        self._looks_without_input = (
            self._looks_without_input + 1 if self._awaits_input() and not unsent else 0
        )
        self._unsent = unsent
        if self._looks_without_input > _LOOKS or self._looks_without_output > _LOOKS * _PATIENCE_WITH_READERS:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(self._interval_s, self._look)

    def _awaits_input(self) -> bool:
        if self.cycle is None or self.cycle.response_complete:
            return True
        return self._expected == "body" and not (self.flow.read_paused or self.cycle.waiting_for_100_continue)
