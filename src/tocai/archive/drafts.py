"""Making a correction's revision: as a patch where that can be done, and otherwise whole."""

from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from sqlalchemy import Connection, Row

from tocai.archive.commit import Write
from tocai.archive.history import lineage_of, parse, read_xml
from tocai.archive.in_place import Corrected, Draft
from tocai.archive.rows import prepare
from tocai.mapping.editing import checked
from tocai.mapping.syntax.collector import collector_paused
from tocai.model import Analysis, Description
from tocai.model.excerpts import Excerpts

LEAST_BYTES = 2**17  # of XML, about five minutes' worth. Less is as quickly written whole

_KEPT = 4  # drafts; one of ten hours takes about 50 MB


class Correction(NamedTuple):
    change: Callable[[Description], Description]  # it may be called several times
    named: Collection[str] | None  # the segments that it starts from; None if it needs them all
    finish: Callable[[Description, Description], Analysis]  # given the description after and before


class Drafts:
    """Of the descriptions that were corrected last."""

    def __init__(self) -> None:
        self._slots: Callable[[int], list[Draft]] = lru_cache(_KEPT)(lambda key: [])
        self._by_key: WeakValueDictionary[int, Draft] = WeakValueDictionary()  # looking here evicts none

    def latest(self, row: Row[Any]) -> Description | None:
        """The row's description, if its draft is at hand. It needs no lock."""
        if (draft := self._by_key.get(row.key)) is None:
            return None
        whole = draft.excerpts.whole
        # Asked last, since a draft takes its new digest before it changes.
        return whole if draft.xml_sha256 == row.xml_sha256 else None

    @collector_paused()
    def write(
        self, connection: Connection, row: Row[Any], correction: Correction, action: str
    ) -> tuple[Write | None, Analysis]:
        """For a locked row. There is nothing to write if nothing changes."""
        change = partial(checked, change=correction.change, place=row.id)
        draft = None if correction.named is None else self._draft(connection, row)
        if draft:
            before, after = draft.corrected(change, correction.named or ())
            result = correction.finish(after, before)
            if result.description == before:
                return None, result
            if local := draft.local_change(connection, row, Corrected(before, result.description)):
                draft.take_in(local)
                return Write(row, row.id, local.after, action, row.revision, local), result
        document = parse(xml := read_xml(connection, row), row.id)
        result = correction.finish(change(document.description), document.description)
        document.rewrite(result.description)
        if document.to_bytes() == xml:
            return None, result
        prepared = prepare(document)
        if draft:
            self._keep(row, Draft(Excerpts(document.description), prepared.columns["xml_sha256"], 0))
        return Write(row, row.id, prepared, action), result

    def _draft(self, connection: Connection, row: Row[Any]) -> Draft | None:
        if row.xml_size < LEAST_BYTES:
            return None
        slot = self._slots(row.key)
        if not slot or slot[0].xml_sha256 != row.xml_sha256:
            slot.clear()
            if draft := Draft.of(row, lineage_of(connection, row)):
                self._keep(row, draft)
        return slot[0] if slot else None

    def _keep(self, row: Row[Any], draft: Draft) -> None:
        self._slots(row.key)[:] = [draft]
        self._by_key[row.key] = draft
