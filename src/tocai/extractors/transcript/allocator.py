"""Keeping freed memory while Whisper runs.

Each layer of its encoder takes and frees about 90 MB. The GNU C library hands such blocks back to the system
at once, and to get their pages again took 40% of the encoder's time.
"""

import ctypes
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -2, -3, -4  # as in malloc.h
_HEAP_BYTES = 64 << 20  # a thread's memory comes in heaps of this size. No larger block can be kept

_KEEPING = {_MMAP_MAX: 0, _TOP_PAD: _HEAP_BYTES}
# The defaults. Any change stops the thresholds from adapting, so they get the values that they tend to.
_USUAL = {
    _MMAP_MAX: 65_536,
    _TOP_PAD: 128 << 10,
    _MMAP_THRESHOLD: _HEAP_BYTES // 2,
    _TRIM_THRESHOLD: _HEAP_BYTES,
}


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    _tune(libc, _KEEPING)
    try:
        yield
    finally:
        _tune(libc, _USUAL)
        libc.malloc_trim(ctypes.c_size_t(0))


def _tune(libc: ctypes.CDLL, values: Mapping[int, int]) -> None:
    for parameter, value in values.items():
        libc.mallopt(parameter, value)
