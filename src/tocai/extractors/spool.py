"""Features that grow with a programme's length, kept in a temporary file so that memory does not."""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from tocai.errors import UnavailableError

T_co = TypeVar("T_co", bound=np.generic, covariant=True)

_IN_MEMORY = 1 << 20  # bytes; a short clip never touches the disk


class ArraySource(Protocol[T_co]):
    """An array, or something else that hands out its rows as one."""

    def __len__(self) -> int: ...

    def __getitem__(self, which: Any, /) -> NDArray[T_co]: ...


class Spool(Generic[T_co]):
    """An array that is added to row by row and read piece by piece, by one thread at a time.

    The file is read rather than mapped, since mapped pages count as the process's memory.
    """

    def __init__(self, dtype: type[T_co]) -> None:
        self._dtype, self._count = dtype, 0
        self._row_shape: tuple[int, ...] = ()
        self._file = SpooledTemporaryFile(_IN_MEMORY, prefix="tocai-")  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)

    def __len__(self) -> int:
        return self._count

    def append(self, rows: NDArray[Any]) -> None:
        self._row_shape = rows.shape[1:]
        with self._at(self._count) as file:
            file.write(rows.astype(self._dtype, copy=False).tobytes())
        self._count += len(rows)

    def truncate(self, count: int) -> None:
        self._count = min(self._count, count)

    def __getitem__(self, which: Any, /) -> NDArray[T_co]:
        """Rows by a slice or an array of indexes, and then columns. All that lies between them is read."""
        rows, *columns = which if isinstance(which, tuple) else (which,)
        if isinstance(rows, slice):
            if rows.step is None:
                first, stop, _ = rows.indices(self._count)
                return self._read(first, max(first, stop))[:, *columns]
            rows = np.arange(*rows.indices(self._count))
        first, stop = (int(rows.min()), int(rows.max()) + 1) if len(rows) else (0, 0)
        return np.asarray(self._read(first, stop)[rows - first][:, *columns])

    def __array__(self, dtype: None = None, copy: bool | None = None) -> NDArray[T_co]:
        return self[:]

    def _read(self, first: int, stop: int) -> NDArray[T_co]:
        block = np.empty((stop - first, *self._row_shape), self._dtype)
        with self._at(first) as file:
            file.readinto(block.data)
        return block

    @contextmanager
    def _at(self, row: int) -> Iterator["SpooledTemporaryFile[bytes]"]:
        try:
            self._file.seek(row * math.prod(self._row_shape) * np.dtype(self._dtype).itemsize)
            yield self._file
        except OSError as error:
            raise UnavailableError(
                f"cannot use a temporary file ({error.strerror}); set TMPDIR to a folder with room"
            ) from None


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, closing fails again to write what nobody wants now
        file.close()


@dataclass(frozen=True, slots=True)
class SpooledBytes:
    spool: Spool[np.uint8]
    place: slice

    @classmethod
    def add_to(cls, spool: Spool[np.uint8], data: bytes) -> "SpooledBytes":
        spool.append(np.frombuffer(data, np.uint8))
        return cls(spool, slice(len(spool) - len(data), len(spool)))

    def __bytes__(self) -> bytes:
        return self.spool[self.place].tobytes()
