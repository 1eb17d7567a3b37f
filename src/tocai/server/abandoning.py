"""A query ends when its client goes, so that it keeps no worker from the next."""

import asyncio
from collections.abc import Callable
from threading import Event
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Request

from tocai.api.querying import cancellation

Result = TypeVar("Result")

# Queries that wait for a worker or for the index must not use up the threads that other routes share.
_THREADS = CapacityLimiter(200)


async def while_awaited(request: Request, ask: Callable[[], Result]) -> Result:
    """Run `ask` in a thread. Any body of the request must have been read."""
    with cancellation() as cancelled:
        watch = asyncio.create_task(_cancel_on_leaving(request, cancelled))
        try:
            return await to_thread.run_sync(ask, limiter=_THREADS)
        finally:
            watch.cancel()


async def _cancel_on_leaving(request: Request, cancelled: Event) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    cancelled.set()
