"""Stopping the queries that nobody waits for any more."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

# The engines between a request and its workers need not pass it on.
CANCELLED: ContextVar[Event | None] = ContextVar("cancelled", default=None)


@contextmanager
def cancellation() -> Iterator[Event]:
    """Setting the event, from any thread, stops the queries that were begun in this block."""
    event = Event()
    token = CANCELLED.set(event)
    try:
        yield event
    finally:
        CANCELLED.reset(token)
