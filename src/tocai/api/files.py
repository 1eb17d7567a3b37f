"""Reading and writing users' files, with errors that they can act on."""

import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tocai.errors import InputError, LimitError
from tocai.mapping import formats
from tocai.mapping.syntax.limits import MAX_XML_BYTES
from tocai.model.words import fold

PathLike = str | os.PathLike[str]

_LONGEST_SLUG = 80


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes `target` only if the block ends well."""
    real = target.resolve()
    partial = real.with_name(f".{uuid.uuid4().hex}.part")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            if real.is_file():
                shutil.copymode(real, partial)  # a private file stays private
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror}); choose another place") from None


def write_file(target: PathLike, data: bytes) -> None:
    path = Path(target)
    # /dev/stdout must not be replaced, and neither must a file that the shell has sent it to.
    if path.is_fifo() or path.is_char_device() or path.parent in (Path("/dev"), Path("/dev/fd")):
        with path.open("ab") as stream:
            stream.write(data)
        return
    with replacing(path) as partial:
        partial.write_bytes(data)


def refuse_overwriting(source: PathLike, target: PathLike | None) -> None:
    if target and Path(target).exists() and Path(source).exists() and Path(target).samefile(source):
        raise InputError(f"{target}: is the input itself; choose another name for the output")


def unreadable(path: Path, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"{path}: no such file; check the path")
    return InputError(f"{path}: cannot be read ({error.strerror}); check the path and its rights")


def stem_of(name: str) -> str:
    """A file's name less its extension, which may be a double one such as `.pbcore.xml`."""
    name = Path(name).name
    format = formats.format_of_path(name)
    ends = [end for end in (format.extensions if format else ()) if name.lower().endswith(end)]
    return name[: -max(map(len, ends))] if ends else Path(name).stem


def slug(text: str) -> str:
    """Lower case, with dashes for punctuation. Latin letters lose their accents; other scripts stay."""

    def plain(character: str) -> str:
        if character != "_" and unicodedata.category(character)[0] not in "LMN":
            return "-"
        return fold(character) if unicodedata.name(character, "").startswith("LATIN") else character

    dashed = re.sub("-+", "-", "".join(map(plain, unicodedata.normalize("NFKC", text).lower())))
    return dashed.encode()[:_LONGEST_SLUG].decode(errors="ignore").strip("-") or "untitled"


def read_bytes(path: Path, name: str | None = None) -> bytes:
    """`name` is what a message calls an upload."""
    if path.stat().st_size > MAX_XML_BYTES:
        raise LimitError(
            f"{name or path}: not media, and larger than the limit of {MAX_XML_BYTES >> 20} MB; split it"
        )
    return path.read_bytes()
