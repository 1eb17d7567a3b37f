"""Starting a worker's process. This imports little, so that a command can do it before all else."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# What an interpreter may need to start at all. The worker then clears these too.
_LOADER_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
# Unlike multiprocessing, this never imports the caller's script, which therefore needs no main guard.
_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[1:]; from tocai.workers.child import serve; serve({!r}, {})"

_started_early: dict[tuple[str, bool], "subprocess.Popen[bytes]"] = {}


def start(factory: str, *, trusted: bool) -> "subprocess.Popen[bytes]":
    """A process that imports the factory's module, and then waits for calls."""
    if child := _started_early.pop((factory, trusted), None):
        return child
    search_path = (str(Path(entry).absolute()) for entry in sys.path)
    bare = {name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-I", "-c", _BOOTSTRAP.format(factory, trusted), *search_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Idle BLAS threads would spin, on cores that other workers need.
        env={**(os.environ if trusted else bare), "OPENBLAS_NUM_THREADS": "1"},
        cwd=None if trusted else Path(sys.executable).anchor,
        process_group=0,  # Ctrl-C is the parent's to handle
    )


def end(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    with suppress(OSError), child:  # closes the pipes and reaps it
        pass


@contextmanager
def head_start(factory: str) -> Iterator[None]:
    """Start a query's worker now, for the first pool that needs one within the block."""
    key = factory, False
    _started_early[key] = start(factory, trusted=False)
    try:
        yield
    finally:
        if unused := _started_early.pop(key, None):
            end(unused)
