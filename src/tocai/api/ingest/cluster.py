"""Analysing on a Dask cluster. Workers need tocai and the files at the same paths, but not the archive.

For an optional layer each also needs its extra, and any model's folder at the same path.
"""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from tocai import __version__
from tocai.api.ingest.pool import Pool, Task, crashed
from tocai.errors import UnavailableError

_CONNECT_S = 15
_ANSWER_S = 60
_NO_WORKER_S = 120


@contextmanager
def cluster(address: str) -> Iterator[Pool]:
    """Dask runs a dead worker's task on another, and gives up on a task that has killed several."""
    try:
        import distributed
    except ImportError:
        raise UnavailableError("--scheduler needs Dask: pip install 'tocai[dask]'") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise UnavailableError(f"{address}: no Dask scheduler answers ({cause}); check the address") from None
    with client:
        scheduler: Any = client.scheduler
        last_worker = time.monotonic()
        lost = UnavailableError(f"{address}: lost the Dask scheduler; add again, and what is done is skipped")

        def submit(task: Task) -> "Future[Any]":
            outcome: Future[Any] = Future()

            def settle(remote: Any) -> None:
                try:
                    outcome.set_result(remote.result())
                except distributed.KilledWorker:
                    outcome.set_exception(crashed())
                except CancelledError:
                    outcome.set_exception(lost)
                except Exception as error:
                    outcome.set_exception(error)

            if client.status != "running":
                raise lost
            client.submit(_run, task, __version__, pure=False).add_done_callback(settle)
            return outcome

        def size() -> int:
            """Asked about once a second while results are awaited, so it also ends a wait that is in vain."""
            nonlocal last_worker
            try:
                threads: int = sum(client.sync(scheduler.ncores, callback_timeout=_ANSWER_S).values())
            except (OSError, AttributeError, RuntimeError):  # as a closed client fails
                raise lost from None
            if threads:
                last_worker = time.monotonic()
            elif time.monotonic() - last_worker > _NO_WORKER_S:
                raise UnavailableError(
                    f"{address}: the cluster has no workers; start `dask worker {address}`"
                )
            return max(1, threads)

        yield Pool(submit, size)


def _run(task: Task, version: str) -> Any:
    if version != __version__:
        raise UnavailableError(
            f"a Dask worker has tocai {__version__}, not {version}; install the same on all"
        )
    return task()
