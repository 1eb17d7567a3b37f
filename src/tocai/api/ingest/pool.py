"""Running the reading and analysing of many files, here or in worker processes."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from tocai.errors import InputError, QueryLimitError

T = TypeVar("T")
Task = Callable[[], Any]


@dataclass(frozen=True, slots=True)
class Pool:
    """Somewhere to run tasks, which are pickled. A task's result or error comes back through its future."""

    submit: Callable[[Task], "Future[Any]"]
    size: Callable[[], int]


class TaskRunner:
    """What each worker process holds."""

    def run(self, task: Task) -> Any:
        return task()


def free_memory_mb() -> int:
    """Of the machine or, if that is less, the limit of our container."""
    import psutil

    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or no limit
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free >> 20


@contextmanager
def processes(size: int) -> Iterator[Pool]:
    """Workers that end with this block or this process. A file that crashes one costs that file alone."""
    from tocai.workers.limits import UNLIMITED
    from tocai.workers.pool import WorkerPool

    # The processes are killed first, so that the threads have nothing to wait for.
    with (
        ThreadPoolExecutor(size) as threads,
        WorkerPool(f"{__name__}:TaskRunner", limits=UNLIMITED, size=size, trusted=True) as workers,
    ):

        def run(task: Task) -> Any:
            try:
                return workers.call("run", task)
            except QueryLimitError:
                raise crashed() from None

        yield Pool(lambda task: threads.submit(run, task), lambda: size)


def crashed() -> InputError:
    return InputError("the worker that read it crashed or was killed; check the file, and add it again")


def completed(pool: Pool, tasks: Iterable[tuple[T, Task]], *, in_order: bool) -> Iterator[tuple[T, Task]]:
    """Each item, with a call that gives its result. Few tasks run ahead, so memory is bounded."""
    waiting = iter(tasks)
    running: dict[Future[Any], T] = {}
    while True:
        for item, task in islice(waiting, max(0, 2 * pool.size() - len(running))):
            running[pool.submit(task)] = item
        if not running:
            return
        done, _ = wait(list(islice(running, 1)) if in_order else running, 1, FIRST_COMPLETED)
        for future in [future for future in running if future in done]:
            yield running.pop(future), future.result
