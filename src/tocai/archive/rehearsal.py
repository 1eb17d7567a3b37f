"""A store for a dry run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tocai.archive.store import DocumentEdit, Store

if TYPE_CHECKING:
    from tocai.archive.drafts import Correction


class Rehearsal(Store):
    """It reads another store's archive, lets every change be worked out, and keeps none."""

    def __init__(self, store: Store) -> None:
        vars(self).update(vars(store))

    def put(self, *_: Any, **__: Any) -> Any:
        pass

    put_many = attach = put

    def edit(self, id: str, change: DocumentEdit, **_: Any) -> Any:
        change(self.document(id))

    def correct(self, id: str, correction: "Correction", **_: Any) -> Any:
        from tocai.archive.drafts import correcting

        with self.read() as connection:
            correcting(connection, self._row(connection, id), correction, "")

    def edit_many(self, edits: Mapping[str, DocumentEdit], **_: Any) -> None:
        for id, change in edits.items():
            self.edit(id, change)
