"""Writes and checks shard files. It runs in a worker, so that indexing never holds the server's GIL."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tocai.errors import UnavailableError
from tocai.mapping.document import Document
from tocai.mapping.syntax.collector import collector_paused
from tocai.queries.xpath.seals import seal
from tocai.queries.xpath.shard import Shard, shard_bytes
from tocai.queries.xpath.tree import NodeTree, parse_tree

StoredXml = Mapping[str, tuple[str, bytes]]  # by key: a description's id and its stored XML


class ShardBuilder:
    def __init__(self) -> None:
        self._keys: dict[Path, list[str]] = {}  # a file is named after its content, so this cannot go stale

    def build(self, path: Path, keys: Sequence[str], sources: StoredXml) -> list[str]:
        """Write the shard; or return the keys that neither `sources` nor any other shard holds."""
        held = self._held(path, set(keys))
        if lacking := [key for key in keys if key not in held and key not in sources]:
            return lacking
        trees = [_tree(*sources[key]) if key in sources else held[key][0].tree(held[key][1]) for key in keys]
        for shard, _ in held.values():
            shard.release()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent, suffix=".partial") as folder:
                with (draft := Path(folder, path.name)).open("wb") as file:
                    file.writelines(shard_bytes(keys, trees))
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
        except OSError as error:
            raise UnavailableError(
                f"cannot write the XPath index: {error.strerror}; make room, or set TOCAI_CACHE"
            ) from None
        if sources.keys() >= set(keys):
            seal(path)
        return []

    def is_right(self, path: Path, keys: Sequence[str], sources: StoredXml) -> bool:
        """Whether the file equals one built from the stored XML alone."""
        with path.open("rb") as file:
            pieces = shard_bytes(keys, [_tree(*sources[key]) for key in keys])
            if any(file.read(len(piece)) != piece for piece in pieces) or file.read(1):
                return False
        seal(path)
        return True

    def _held(self, target: Path, wanted: set[str]) -> dict[str, tuple[Shard, int]]:
        held: dict[str, tuple[Shard, int]] = {}
        for path in target.parent.glob(f"*{target.suffix}"):
            with suppress(OSError, ValueError):
                if path not in self._keys or not wanted.isdisjoint(self._keys[path]):
                    shard = Shard(path)
                    self._keys[path] = shard.keys
                    held |= {key: (shard, index) for index, key in enumerate(shard.keys) if key in wanted}
        return held


@collector_paused()
def _tree(id: str, xml: bytes) -> NodeTree:
    return parse_tree(Document.parse(xml, name=id).query_view())
