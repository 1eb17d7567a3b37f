"""Worker processes: no engine can cancel a query, but a process can be killed."""

import contextlib
import pickle
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from tocai.errors import QueryLimitError, TocaiError, UnavailableError
from tocai.workers.cancelling import CANCELLED
from tocai.workers.limits import Limits
from tocai.workers.starting import end, start

_WATCH_S = 0.025  # a runaway takes about 1 GB a second, so it passes its limit by some 25 MB
_RETIRE_S = 60  # spare workers idle for this long give their memory back
_YIELD_AFTER_S = 3  # a query that runs this long while others wait drops to the lowest priority


class _Worker:
    def __init__(self, factory: str, trusted: bool) -> None:
        self._child = start(factory, trusted=trusted)
        self.pid: int | None = None  # on Windows, `_child` may be only a launcher
        self.limits: Limits | None = None  # of the query that it is running
        self.since = time.monotonic()  # when it last became busy or idle
        self.verdict: TocaiError | None = None  # why it was killed
        self.demoted = False
        self.cancelled: threading.Event | None = None  # of its latest caller

    def ask(self, method: str, arguments: tuple[Any, ...], limits: Limits | None) -> tuple[Any, Any]:
        assert self._child.stdin and self._child.stdout
        request = pickle.dumps((method, arguments, limits and limits.seconds))
        self.since, self.limits = time.monotonic(), limits
        try:
            self._child.stdin.write(request)
            self._child.stdin.flush()
            value, error = pickle.load(self._child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise self.verdict or QueryLimitError(
                "the query's worker ended without an answer, most likely out of memory or stack; "
                "simplify the query"
            ) from None
        finally:
            self.since, self.limits = time.monotonic(), None
        return value, error

    def enforce(self, others_active: bool) -> None:
        import psutil  # a command's one query is mostly over before this is needed

        limits = self.limits
        if limits is None or self.pid is None:
            return
        elapsed = time.monotonic() - self.since
        with contextlib.suppress(psutil.Error):
            memory = (process := psutil.Process(self.pid)).memory_info()
            if self.cancelled and self.cancelled.is_set():
                self.kill(_cancelled())
            elif elapsed > limits.seconds:
                self.kill(
                    QueryLimitError(f"the query was stopped at its limit of {limits.seconds:g} s; narrow it")
                )
            elif memory.rss - getattr(memory, "shared", 0) > limits.memory_mb << 20:
                self.kill(_out_of_memory(limits))
            elif others_active and elapsed > _YIELD_AFTER_S and not self.demoted:
                self.demoted = True
                process.nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))

    @property
    def usable(self) -> bool:
        # A priority cannot be raised again without privileges.
        return self.verdict is None and not self.demoted and self._child.poll() is None

    def kill(self, verdict: TocaiError | None = None) -> None:
        self.verdict = self.verdict or verdict
        self._child.kill()

    def discard(self) -> None:
        end(self._child)


class _PoolState:
    """A pool's state, apart from the pool so that a pool that nobody holds can be collected."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.idle: list[_Worker] = []  # the warmest last
        self.busy: set[_Worker] = set()
        self.closed = False
        self.last_call = 0.0
        self.wanted = threading.Event()
        # Linux signals a child when the *thread* that started it ends, so one lasting thread starts them all.
        self.starter = ThreadPoolExecutor(1, "tocai-worker-starter")
        threading.Thread(target=self._watch, name="tocai-worker-watch", daemon=True).start()

    def _watch(self) -> None:
        while not self.closed:
            self.wanted.wait(_RETIRE_S)
            time.sleep(_WATCH_S)
            now = time.monotonic()
            with self.changed:
                busy = list(self.busy)
                if not busy:
                    self.wanted.clear()
                while len(self.idle) > 1 and now - self.idle[0].since > _RETIRE_S:
                    self.idle.pop(0).discard()
            for worker in busy:
                worker.enforce(others_active=self.last_call > worker.since + _YIELD_AFTER_S / 2)

    def close(self) -> None:
        with self.changed:
            self.closed = True
            for worker in self.busy:
                worker.kill(_closed())
            while self.idle:
                self.idle.pop().discard()
            self.changed.notify_all()
        self.wanted.set()
        self.starter.shutdown(wait=False)


class WorkerPool:
    """Up to `size` processes, started on demand, each holding one `factory(*arguments)`.

    `factory` is written `package.module:Class`. Arguments and results are pickled, and paths must be
    absolute. A `TocaiError` raised in a worker is raised in the caller. Safe to call from many threads.
    Only `trusted` workers, which run no query, have the caller's environment and working folder.
    In a `cancellable` pool, a call heeds the `cancellation` that it was made under.
    """

    def __init__(
        self,
        factory: str,
        *arguments: Any,
        limits: Limits,
        size: int = 4,
        trusted: bool = False,
        cancellable: bool = False,
    ) -> None:
        self._trusted, self._cancellable = trusted, cancellable
        self._factory, self._arguments = factory, arguments
        self._limits = limits
        self._size = size
        self._state = _PoolState()
        self.close = weakref.finalize(self, self._state.close)

    def call(self, method: str, *arguments: Any, limits: Limits | None = None) -> Any:
        """Run a method in a worker, under the pool's limits or these. Start-up is not counted."""
        limits = limits or self._limits
        cancelled = CANCELLED.get() if self._cancellable else None
        worker = self._take()
        if cancelled and cancelled.is_set():  # while it waited for its turn
            self._release(worker, keep=True)
            raise _cancelled()
        worker.cancelled = cancelled
        try:
            error = None
            if worker.pid is None:
                worker.pid, error = worker.ask("", self._arguments, None)
            if error is None:
                value, error = worker.ask(method, arguments, limits)
        except BaseException:
            self._release(worker, keep=False)
            raise
        exhausted = isinstance(error, MemoryError)
        self._release(worker, keep=worker.pid is not None and not exhausted)
        if error is not None:
            raise _out_of_memory(limits) if exhausted else error
        return value

    def _take(self) -> _Worker:
        state = self._state
        with state.changed:
            state.last_call = time.monotonic()
            if not state.changed.wait_for(
                lambda: state.closed or len(state.busy) < self._size, 2 * self._limits.seconds + 30
            ):
                raise UnavailableError("too many queries are running; try again later")
            if state.closed:
                raise _closed()
            while state.idle and not state.idle[-1].usable:
                state.idle.pop().discard()
            worker = (
                state.idle.pop()
                if state.idle
                else state.starter.submit(_Worker, self._factory, self._trusted).result()
            )
            state.busy.add(worker)
            state.wanted.set()
            return worker

    def _release(self, worker: _Worker, *, keep: bool) -> None:
        state = self._state
        with state.changed:
            state.busy.remove(worker)
            if keep and worker.usable and not state.closed:
                state.idle.append(worker)
            else:
                worker.discard()
            state.changed.notify()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _out_of_memory(limits: Limits) -> QueryLimitError:
    return QueryLimitError(
        f"the query was stopped at its limit of {limits.memory_mb} MB of memory; narrow it"
    )


def _cancelled() -> QueryLimitError:
    return QueryLimitError("the query was cancelled")


def _closed() -> UnavailableError:
    return UnavailableError("the query engine has been closed")
