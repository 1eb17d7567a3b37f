"""Pretrained models: getting them from Hugging Face or a folder, and holding them in memory.

In chosen settings, a layer's name gives its model's source: a name on the hub, or a folder's full path. No
message here gives such a path, since a server's clients read them too.
"""

import hashlib
import logging
import os
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from tocai.errors import InputError, ModelError, TocaiError
from tocai.extractors.layers import EXTRACTORS
from tocai.workers.cores import cores

T = TypeVar("T")

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# As PyTorch, ONNX Runtime, CTranslate2, CUDA and the system's loader put it.
_NO_MEMORY = re.compile(
    r"bad_alloc|bad allocation|out of memory|allocate memory|failed to allocate|failed to map segment", re.I
)
_SAMPLE_BYTES = 1 << 20

_threads: ContextVar[int] = ContextVar("threads")
_loading = Lock()
_loaded: dict[str, tuple[str, Any]] = {}


def source_of(layer: str, given: str) -> str:
    """What a user's words name: one of the layer's sizes, else a folder, else a model on the hub."""
    sizes = EXTRACTORS[layer].sizes
    if size := sizes.get(given.lower()):
        return size.source
    if os.path.isdir(folder := os.path.expanduser(given)):  # noqa: PTH111, PTH112 (these never raise)
        return str(Path(folder).resolve())
    if _HUB_NAME.fullmatch(given):
        return given
    known = f"one of {', '.join(sizes)}, " if sizes else ""
    raise InputError(
        f"there is no such model for {layer}; give {known}OWNER/NAME on Hugging Face, or a folder that exists"
    )


@cache
def public_name(source: str) -> str:
    """What a description records. A folder is known by what it holds, so it may move."""
    if not Path(source).is_absolute():
        return source
    digest = hashlib.sha256()
    for path in sorted(Path(source).glob("[!.]*")):
        with suppress(OSError), path.open("rb") as file:
            size = path.stat().st_size
            digest.update(f"{path.name} {size}".encode(errors="replace"))
            for place in {0} if size <= _SAMPLE_BYTES else (0, size // 2, size - _SAMPLE_BYTES):
                file.seek(place)
                digest.update(file.read(_SAMPLE_BYTES))
    return f"local-{digest.hexdigest()[:12]}"


def memory_mb(layer: str, settings: Mapping[str, str]) -> int:
    row = EXTRACTORS[layer]
    return next((s.memory_mb for s in row.sizes.values() if s.source == settings[layer]), row.memory_mb)


def fetch(layer: str, settings: Mapping[str, str]) -> Path:
    """The folder with the files of a layer's model. The hub is asked only if we lack one."""
    source, files = settings[layer], EXTRACTORS[layer].model_files
    if Path(source).is_absolute():
        if missing := _missing(Path(source), files):
            raise ModelError(
                f"the folder given for {layer} has no {missing[0].replace('|', ' or ')}; "
                "fill it with `hf download NAME --local-dir FOLDER`"
            )
        return Path(source)
    from huggingface_hub import try_to_load_from_cache

    for name in files[0].split("|"):
        if isinstance(held := try_to_load_from_cache(source, name), str):
            folder = _top_of(held, name)
            if not _missing(folder, files):
                return folder
    try:
        return _download(source, files)
    except Exception as error:  # the hub's client lets those of its transports through
        raise ModelError(
            f"cannot download {source} for {layer} ({_cause(error)}); "
            f"check the name, the network and the disk, or give a folder: --set {layer}=FOLDER"
        ) from None


def load(layer: str, settings: Mapping[str, str], loader: Callable[[Path], T]) -> T:
    """A layer's model, loaded once in a process and shared by its threads. One is held for each layer."""
    source = settings[layer]
    with _loading:
        if _loaded.get(layer, ("",))[0] != source:
            _loaded.pop(layer, None)
            folder = fetch(layer, settings)
            try:
                _loaded[layer] = source, loader(folder)
            except Exception as error:  # each runtime has its own
                if isinstance(error, TocaiError) or _is_lack_of_memory(error):
                    raise
                cause = _cause(error).replace(str(folder), "its folder")
                raise ModelError(
                    f"cannot load {public_name(source)} for {layer} ({cause}); "
                    "check that it is whole, and a model of this kind"
                ) from None
        model: T = _loaded[layer][1]
        return model


def threads() -> int:
    """How many a model may use, for the analysis that runs on this thread."""
    return _threads.get(0) or cores()


@contextmanager
def running(layers: Sequence[str], workers: int | None) -> Iterator[None]:
    """Surrounds an analysis in which these layers use models."""
    before = _threads.set(workers or 0)
    try:
        yield
    except Exception as error:
        if not (layers and _is_lack_of_memory(error)):
            raise
        raise ModelError(
            f"ran out of memory for {', '.join(layers)}; "
            "choose a smaller model with --set, or fewer layers or --workers at a time"
        ) from None
    finally:
        _threads.reset(before)


def _download(source: str, files: Sequence[str]) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it would tell of each retry
    folder: Path | None = None
    for wanted in files:
        *preferred, last = wanted.split("|")
        for name in (*preferred, last):
            with suppress(*(() if name == last else (RemoteEntryNotFoundError,))):
                # The folder is named after a commit, and all files must be of that one.
                folder = _top_of(
                    hf_hub_download(source, name, revision=folder.name if folder else None), name
                )
                break
    assert folder
    return folder


def _top_of(path: str, name: str) -> Path:
    return Path(path).parents[name.count("/")]


def _missing(folder: Path, files: Sequence[str]) -> list[str]:
    return [wanted for wanted in files if not any((folder / name).is_file() for name in wanted.split("|"))]


def _is_lack_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or (
        not isinstance(error, TocaiError) and bool(_NO_MEMORY.search(str(error)))
    )


def _cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the hub answers {status}"
    sentence = re.split(r"\n|\. ", str(error).strip())[0]
    return getattr(error, "strerror", None) or textwrap.shorten(sentence, 200, placeholder="…") or repr(error)
