"""A person's corrections to one stored description. Each is a revision, and outlives a new analysis."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import is_dataclass, replace
from datetime import date
from fractions import Fraction
from functools import partial
from typing import Any

from tocai.api.ingest.setting import corrected, typed_cells
from tocai.api.shot_pictures import with_own_pictures
from tocai.archive.drafts import Correction
from tocai.archive.store import Store
from tocai.errors import InputError, NotFoundError
from tocai.mapping.inventory.cells import with_cells
from tocai.mapping.plain.from_plain import metadata_from_dict, segment_from_dict
from tocai.mapping.plain.spellings import METADATA_KEYS, key, listed
from tocai.mapping.plain.to_plain import metadata_to_dict, record_to_dict, segment_to_dict
from tocai.model import Description, Metadata, Segment, Title, corrections, exact
from tocai.model.access import as_set
from tocai.model.highlights import highlights
from tocai.model.merging import with_metadata
from tocai.model.statements import METADATA_FIELDS

Seconds = Fraction | float

_DERIVED = ("colour", "origin")  # given with a segment, so a client may send them back
_STANDS_FOR = {"notes": "text", "duration": "end"}


class Editor:
    """With a `revision`, a correction is a `ConflictError` if somebody else has written since.

    Fields are those of the JSON format, with times in seconds.
    """

    def __init__(
        self,
        store: Store,
        id: str,
        *,
        revision: int | None = None,
        author: str | None = None,
        written: Callable[[], None] = lambda: None,
    ) -> None:
        self._written = written
        self._store, self._id, self._author = store, id, author
        self._is_guarded = revision is not None
        self.revision = revision
        # These two are as the last correction left them. Of a long programme, only the segments around it.
        self.description = Description()

    def add(self, /, **fields: Any) -> Segment:
        def change(description: Description) -> Description:
            segment = segment_from_dict({"kind": "event"} | _plain(fields), target=description)
            if not segment.id.isprintable() or {".", ".."} & set(segment.id.split("/")):
                raise InputError(f"{segment.id!r:.80} cannot stand in an address; choose another id")
            return corrections.added(description, replace(segment, id=segment.id or segment.kind))

        return self._write("add a segment", change, ()).segments[-1]

    def change(self, segment: str, /, **fields: Any) -> Segment:
        """Set some fields; None clears one. `review` takes `accepted` or `rejected`."""

        def change(description: Description) -> Description:
            old = self._segment(description, segment)
            present = segment_to_dict(old)
            # A client may send back the whole segment, in which only what differs is meant.
            given = {k: v for k, v in _plain(fields).items() if k not in _DERIVED and v != present.get(k)}
            if given.get("id"):
                raise InputError(f"{self._id}: a segment keeps its id; add another and remove {segment!r}")
            replaced = {*given, *(_STANDS_FOR[name] for name in given if name in _STANDS_FOR)}
            values = {k: v for k, v in present.items() if k.removesuffix("_exact") not in replaced}
            return corrections.changed(
                description, old, segment_from_dict(values | given, target=description)
            )

        return self._write(f"change {segment}", change, [segment]).by_id[segment]

    def remove(self, segment: str) -> None:
        self._write(
            f"remove {segment}", lambda d: corrections.removed(d, self._segment(d, segment)), [segment]
        )

    def split(self, segment: str, at: Seconds) -> tuple[Segment, Segment]:
        def change(description: Description) -> Description:
            return corrections.split(description, self._segment(description, segment), exact(at))

        result = self._write(f"split {segment}", change, [segment])
        return result.by_id[segment], result.segments[-1]

    def merge_with_next(self, segment: str) -> Segment:
        result = self._write(
            f"merge {segment}",
            lambda d: corrections.merged_with_next(d, self._segment(d, segment)),
            [segment],
        )
        return result.by_id[segment]

    def set_metadata(self, metadata: Metadata | None = None, /, **fields: Any) -> None:
        """Replace the lists named, such as `genres`, or with a `Metadata` all of them.

        Values are text, dicts or the model's own objects. An inventory's fields, such as `series`, `creators`
        or `duration`, replace just what their cell shows; `title` replaces the main title alone.
        """
        lists = {name: getattr(metadata, name) for name in METADATA_FIELDS} if metadata else {}
        given = {name: _as_in_json(value) for name, value in (lists | fields).items()}
        if isinstance(fields.get("title"), Title):
            given["title"] = None
        elif not isinstance(given.get("title"), str | None):
            raise InputError("the title must be text")
        in_cells = {n: v for n, v in given.items() if n not in METADATA_FIELDS and _is_words(v)}
        cells = typed_cells(in_cells, are_cells=False)
        given = {METADATA_KEYS.get(key(n), n): v for n, v in given.items() if n not in in_cells}

        def change(description: Description) -> Description:
            before = description.metadata
            # Agents that are given by their part take the place of those who have that part.
            kept = replace(before, agents=tuple(a for a in before.agents if f"{a.part}s" not in given))
            stated = as_set(metadata_from_dict(metadata_to_dict(kept) | given), before) if given else before
            changed = with_cells(replace(description, metadata=stated), cells)
            after = changed.metadata
            if isinstance(title := fields.get("title"), Title):
                after = replace(after, titles=(title, *after.titles))
            if "title" in fields and "titles" not in given:  # its translations have no type either
                parallel = [each for each in before.titles if not each.type and each.whole != before.title]
                after = replace(after, titles=tuple(dict.fromkeys((*after.titles, *parallel))))
            named = fields.keys() | cells.keys()
            return with_metadata(replace(changed, metadata=before), after, named)

        self._write("change metadata", change, ())

    def set_fields(self, fields: Mapping[str, Sequence[str]]) -> None:
        """Give each of these inventory fields its values. A value that stays keeps its language and links."""
        cells = typed_cells(fields)
        self._write(f"set {', '.join(cells)}", lambda description: corrected(description, cells), ())

    def keep_highlights(self, seconds: Seconds) -> None:
        """Store a summary of this length in the description, in place of an earlier one."""

        def change(description: Description) -> Description:
            summary = highlights(description, seconds)
            return replace(
                description, summaries=(*(s for s in description.summaries if s.id != summary.id), summary)
            )

        self._write("add highlights", change)

    def _segment(self, description: Description, id: str) -> Segment:
        if id not in description.by_id:
            raise NotFoundError(f"{self._id} has no segment {id!r}")
        return description.by_id[id]

    def _write(
        self, action: str, change: Callable[[Description], Description], named: Collection[str] | None = None
    ) -> Description:
        entry, self.description = self._store.correct(
            self._id,
            Correction(change, named, partial(with_own_pictures, self._store, self._id)),
            expected_revision=self.revision if self._is_guarded else None,
            author=self._author,
            action=action,
        )
        self.revision = entry.revision
        self._written()
        return self.description


def _as_in_json(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_as_in_json, value))
    if is_dataclass(value):
        return record_to_dict(value)
    return value.isoformat() if isinstance(value, date) else value


def _is_words(value: Any) -> bool:
    return not any(isinstance(each, dict) for each in listed(value))


def _plain(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: str(value) if isinstance(value, Fraction) else value for name, value in fields.items()}
