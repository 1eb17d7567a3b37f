"""Running the parts of a pass side by side, with progress, so that they can be stopped at once.

These are threads: FFmpeg and numpy release the interpreter's lock while they work, and threads, unlike
processes, can be started from a notebook, a server, a Dask worker or a script with no `__main__` guard.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from threading import Event, Lock, Semaphore
from typing import Self, TypeVar

from tocai.errors import InputError
from tocai.workers.cores import cores

T = TypeVar("T")

_USEFUL_WORKERS = 8  # each holds a decoder and a chunk, and beyond this they would wait for the lock
_THREAD_NAME = "tocai-analysis"
_POLL_S = 0.1  # on Windows a wait with no time-out is deaf to Ctrl-C


class _OneBlasThread:
    """BLAS's own threads gain nothing on our small matrices, and spin on the cores that should be decoding.

    The limit is the whole process's, so it is lifted when the last analysis ends. Only the thread that set
    it can lift it, so it has a thread of its own.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._limit = Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users and os.environ.get("OPENBLAS_NUM_THREADS") != "1":  # as the command sets it
                from threadpoolctl import threadpool_limits

                import_module("numpy")  # only a library that is loaded can be limited
                owner = self._limit.enter_context(ThreadPoolExecutor(1, "tocai-blas"))
                limit = owner.submit(threadpool_limits, 1, "blas").result()
                self._limit.callback(owner.submit, limit.__exit__, None, None, None)
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


one_blas_thread = _OneBlasThread()


class Tasks:
    def __init__(self, workers: int | None, progress: Callable[[float], None] | None) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"cannot work with {workers} workers; give 1 or more")
        self.workers = workers or min(cores(), _USEFUL_WORKERS)
        self._pools = [ThreadPoolExecutor(self.workers, _THREAD_NAME)]
        self._stopped = Event()
        self._progress = progress
        self._shares: dict[str, tuple[float, float]] = {}
        self._reported = -1.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        for pool in reversed(self._pools):
            pool.shutdown(cancel_futures=True)

    def add_spare_thread(self) -> None:
        """For a few tasks that will use every core: three on two then take the time of one and a half.

        Over many tasks it loses more in the processor's caches than it gains at their end.
        """
        if 1 < self.workers == cores():
            self._pools.append(ThreadPoolExecutor(self.workers + 1, _THREAD_NAME))

    def start(self, work: Callable[[], T]) -> Future[T]:
        return self._pools[-1].submit(work)

    def result(self, task: Future[T]) -> T:
        """Wait for a task. Progress is reported from here, so on the caller's own thread."""
        while True:
            self._report()
            if wait([task], _POLL_S).done:
                return task.result()

    def stream(self, work: Callable[[], Iterable[T]], held: int) -> Iterator[T]:
        """Start a task that yields, and take what it yields. It pauses while `held` items wait.

        Drain streams in the order in which they were started, or later ones could hold every worker.
        """
        items: SimpleQueue[list[T]] = SimpleQueue()  # an empty list ends it
        room = Semaphore(held)

        def fill() -> None:
            for item in work():
                while not room.acquire(timeout=_POLL_S):
                    self.check()
                items.put([item])

        def drain() -> Iterator[T]:
            while True:
                self._report()
                with suppress(Empty):
                    if not (found := items.get(timeout=_POLL_S)):
                        return task.result()
                    yield found.pop()
                    room.release()

        task = self.start(fill)
        task.add_done_callback(lambda _: items.put([]))
        return drain()

    def check(self) -> None:
        """Tasks call this often; it raises once nobody waits for them."""
        if self._stopped.is_set():
            raise CancelledError

    def gauge(self, name: str, weight: float) -> Callable[[float], None]:
        """A function by which a part says what fraction of it is done, and which also checks."""

        def advance(fraction: float) -> None:
            self.check()
            self._shares[name] = weight, min(fraction, 1.0)

        advance(0.0)
        return advance

    def _report(self) -> None:
        shares = list(self._shares.values())
        if self._progress and shares:
            done = 0.99 * sum(weight * part for weight, part in shares) / sum(weight for weight, _ in shares)
            self._reported = max(done, self._reported)
            self._progress(self._reported)
