"""A query ends when its client goes, so that it keeps no worker from the next.

PostgreSQL or an external store may go on with it until the time limit.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Event
from typing import TypeVar

from fastapi import Request

from tocai.api.querying import cancellation

Result = TypeVar("Result")

# Queries that wait for a worker or for the index must not use up the threads that other routes share.
_THREADS = ThreadPoolExecutor(200, "tocai-query")
_UNWATCHED_S = 0.02  # most queries are over by then, and a watch would add a tenth to their time


async def while_awaited(request: Request, ask: Callable[[], Result]) -> Result:
    """Run `ask` in a thread. Any body of the request must have been read."""
    loop = asyncio.get_running_loop()
    watches: list[asyncio.Task[None]] = []
    with cancellation() as cancelled:
        timer = loop.call_later(
            _UNWATCHED_S, lambda: watches.append(loop.create_task(_cancel_on_leaving(request, cancelled)))
        )
        try:
            return await loop.run_in_executor(_THREADS, copy_context().run, ask)
        finally:
            cancelled.set()  # if the server is stopping
            timer.cancel()
            for watch in watches:
                watch.cancel()


async def _cancel_on_leaving(request: Request, cancelled: Event) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    cancelled.set()
