"""The worker's side of `pool.WorkerPool`: answer pickled calls until the parent goes."""

import ctypes
import faulthandler
import gc
import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, BinaryIO

from tocai.errors import TocaiError

_PR_SET_PDEATHSIG = 1
_LARGE_JOB_S = 0.25
_GRACE_S = 2  # the parent stops a late query first, and says why


def serve(factory: str, trusted: bool) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # Native engines print to descriptor 1, so the replies move to another.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    gc.disable()  # imports make many objects and no garbage
    with suppress(Exception):  # `start` will meet it again, and can report it
        resolve_name(factory)
    gc.freeze()
    gc.enable()
    if not trusted:
        os.environ.clear()
    handler: Any = None

    def start(*arguments: Any) -> int:
        nonlocal handler
        handler = resolve_name(factory)(*arguments)
        return os.getpid()

    while True:
        try:
            method, arguments, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)
        if seconds and sys.platform != "linux":
            # This timer needs no GIL: where no signal tells of a parent's death, it ends the orphan.
            faulthandler.dump_traceback_later(seconds + _GRACE_S, exit=True)
        began = time.monotonic()
        _answer(start if handler is None else getattr(handler, method), arguments, replies)
        faulthandler.cancel_dump_traceback_later()
        if time.monotonic() - began > _LARGE_JOB_S:
            _give_memory_back()


def _give_memory_back() -> None:
    """glibc keeps what a large job has freed, for as long as the worker lives."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _answer(function: Callable[..., Any], arguments: tuple[Any, ...], replies: BinaryIO) -> None:
    try:
        reply = pickle.dumps((function(*arguments), None))
    except (TocaiError, MemoryError) as error:
        reply = pickle.dumps((None, error))
    except Exception:
        reply = pickle.dumps((None, RuntimeError(f"a worker failed:\n{traceback.format_exc()}")))
    replies.write(reply)
    replies.flush()
