"""Taking back the latest change. That is itself a revision, which the next undoing looks through."""

import re
from collections.abc import Sequence

from tocai.archive.entries import Entry, Revision
from tocai.archive.store import Store
from tocai.errors import InputError

_UNDOING = re.compile(r"undo revision (\d+)")


def undoable(history: Sequence[Revision]) -> Revision | None:
    """The change that `undo` would take back."""
    latest = history[-1]
    while undone := _UNDOING.fullmatch(latest.action):
        latest = history[int(undone[1]) - 2]
    return latest if latest.number > 1 else None


def undo(store: Store, id: str, expected_revision: int | None, author: str | None) -> Entry:
    history = store.history(id)
    if (undone := undoable(history)) is None:
        raise InputError(f"{id}: there is nothing to undo")
    expected = history[-1].number if expected_revision is None else expected_revision
    earlier, action = history[undone.number - 2], f"undo revision {undone.number}"
    if earlier.deleted:
        return store.remove(id, expected_revision=expected, author=author, action=action)
    return store.restore(id, earlier.number, expected_revision=expected, author=author, action=action)
