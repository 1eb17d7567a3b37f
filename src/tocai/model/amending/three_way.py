"""A file's edits, applied wherever the description has not changed the same thing since the export.

All comparing is between segments as the format shows them, so what it rounds or leaves out is no edit.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from tocai.model import corrections
from tocai.model.amending.pairing import SegmentEdit, edits_between, paired, sort_of, words_of
from tocai.model.amending.tiling import End, EndMove, Recut, with_recuts
from tocai.model.amending.wording import reworded
from tocai.model.description import Description
from tocai.model.kinds import Kind
from tocai.model.layering import TILING_KINDS, FreeIds, renamed, with_span
from tocai.model.merging import within_media
from tocai.model.segment import Segment
from tocai.model.time import Span, clock

VALUES = tuple(field.name for field in fields(Segment) if field.name not in ("id", "span", "layer"))
_NAMES = {"notes": "text"}
_ENDS: tuple[End, End] = ("start", "end")


@dataclass(frozen=True)
class Versions:
    """Three lists of segments, each as one format shows them."""

    exported: Sequence[Segment]
    current: Sequence[Segment]  # under the description's ids
    returned: Sequence[Segment]
    is_whole: bool  # whether `returned` once held all of `exported`, so that what it lacks was deleted
    is_in_doubt: bool = False  # whether nothing shows that it is whole, nor that it is an excerpt
    # A shown segment in the model's terms, given the stored one, or None for one that is new.
    meaning: Callable[[Segment | None, Segment], Segment] = lambda _, shown: shown


class Amended(NamedTuple):
    description: Description
    changes: tuple[str, ...] = ()
    refusals: tuple[str, ...] = ()  # what the file says and the description does not, and why


def amended(description: Description, versions: Versions) -> Amended:
    """Raises ValueError for a time outside the media."""
    return _Amender(description, versions).result()


class _Amender:
    def __init__(self, description: Description, versions: Versions) -> None:
        self.before, self.versions = description, versions
        self.now = paired(versions.current, versions.exported)
        self.edits = edits_between(
            versions.exported, versions.returned, self._stored, is_whole=versions.is_whole
        )
        self.changes: list[str] = []
        self.refusals: list[str] = []
        self.names = FreeIds.of(description)
        # The description's id for each of the file's. A reference to what is not in the file says nothing.
        self.ids: dict[str, str | None] = {old.id: None for old in versions.exported}
        self.exported_ids = dict(self.ids)
        for edit in self.edits.kept:
            now = self.now.get(edit.old.id)
            self.ids[edit.new.id] = self.exported_ids[edit.old.id] = now.id if now else None
        made = {(each.kind, each.span): each.id for each in versions.current}  # if it was added before
        for new in (*self.edits.added, *(part for edit in self.edits.kept for part in edit.parts)):
            self.ids[new.id] = made.get((new.kind, new.span), new.id)
        self.absent = dict.fromkeys({each.id for each in versions.current} - set(self.ids.values()))
        self.ends = {(end, getattr(new.span, end)) for new in versions.returned if new.span for end in _ENDS}
        self.left_ends = _ends(versions.exported) - _ends(versions.returned)
        recut = [edit for edit in self.edits.kept if edit.old.kind == "shot"]
        self.recut_times = {time for edit in recut for time in _times(edit.olds) ^ _times(edit.news)}
        self.exact: dict[tuple[Kind, Fraction], Fraction] = {}
        for shown in versions.current:
            own = description.by_id[shown.id]
            for end in _ENDS if shown.span and own.span and own.span.duration else ():
                self.exact[own.kind, getattr(shown.span, end)] = getattr(own.span, end)

    def result(self) -> Amended:
        unused = {layer.name for layer in self.before.layers} - {s.layer for s in self.before.segments}
        found = list(self._additions())
        additions = [new for new in found if new.layer not in unused]
        edits = [edit for edit in self.edits.kept if self._is_open(edit)]
        recuts = {edit.new.id: recut for edit in edits if (recut := self._recut(edit))}
        absorbed = (self._stored(old) for edit in edits if edit.new.id not in recuts for old in edit.absorbed)
        description = corrections.removed(self.before, *self._deletions(), *absorbed)
        # A dissolve that the file adds comes before the split that it marks, which then needs no cut.
        description = corrections.added(description, *(replace(new, parent=None) for new in additions))
        # A layer that came with the file keeps its author.
        layered = (renamed(new, self.ids) for new in found if new.layer in unused)
        description = replace(description, segments=(*description.segments, *layered))
        description = with_recuts(description, [r for r in recuts.values() if r.moves or r.gaps or r.ids[1:]])
        for edit in edits:
            self._report(edit, recuts.get(edit.new.id))
        revised = [one for edit in edits for one in self._revised(description, edit, recuts.get(edit.new.id))]
        nested = (renamed(new, self.ids) for new in additions if new.parent)
        revised += [replace(description.by_id[new.id], parent=new.parent) for new in nested]
        return Amended(corrections.revised(description, revised), tuple(self.changes), tuple(self.refusals))

    def _stored(self, old: Segment) -> Segment:
        return self.before.by_id[self.now[old.id].id] if old.id in self.now else old

    def _time(self, kind: Kind, time: Fraction) -> Fraction:
        """A time that the file shows for a boundary of ours is that boundary, unrounded."""
        return self.exact.get((kind, time), self.exact.get(("shot", time), time))

    def _placed(self, segment: Segment, span: Span | None) -> Segment:
        if span is None:
            return replace(segment, span=None)
        start, end = (self._time(segment.kind, time) for time in (span.start, span.end))
        return within_media(with_span(segment, Span(start, max(start, end))), self.before)

    def _additions(self) -> Iterator[Segment]:
        present = {(s.kind, s.span, words_of(s)) for s in self.before.standing} if self.edits.added else set()
        shown = {(s.kind, s.span, words_of(s)) for s in self.versions.current} if present else set()
        for new in (new for new in self.edits.added if not self._follows_shots(new)):
            segment = self._placed(self.versions.meaning(None, new), new.span)
            if (segment.kind, segment.span, words_of(segment)) in present or (
                (new.kind, new.span, words_of(new)) in shown
            ):
                continue
            self.ids[new.id] = id = self.names.claim(segment.id)
            self.changes.append(f"added {_named(replace(segment, id=id))}")
            yield replace(segment, id=id, evidence=(), timeline=None)

    def _deletions(self) -> Iterator[Segment]:
        missing = [old for old in self.edits.missing if old.id in self.now and not self._follows_shots(old)]
        if not self.versions.is_whole:
            if self.versions.is_in_doubt and 0 < len(missing) < len(self.edits.kept):
                kept_on = f"the {len(missing)} that it lacks stay, such as {_named(self._stored(missing[0]))}"
                self.refusals.append(f"it may be an excerpt, so {kept_on}; --replace removes them")
            return
        kept = {self._stored(edit.old).kind for edit in self.edits.kept} | {s.kind for s in self.edits.added}
        dropped = Counter(kind for old in missing if (kind := self._stored(old).kind) not in kept)
        for kind in (kind for kind, count in dropped.items() if count > 1):
            self.refusals.append(f"it has no {kind} left, as if a tool had dropped them, so ours were kept")
        for old in (old for old in missing if dropped[self._stored(old).kind] < 2):
            if self._is_untouched(old):
                self.changes.append(f"removed {_named(self._stored(old))}")
                yield self._stored(old)
            else:
                self._clash(old, "removes it")

    def _follows_shots(self, shown: Segment) -> bool:
        """A cut where the file joins, moves or splits shots comes and goes with that edit."""
        is_cut = shown.kind == "transition" and shown.label == "cut" and not shown.notes
        return is_cut and shown.span is not None and shown.span.start in self.recut_times

    def _is_untouched(self, old: Segment) -> bool:
        now = self.now.get(old.id)
        return now is not None and (now.span, words_of(now)) == (old.span, words_of(old))

    def _is_open(self, edit: SegmentEdit) -> bool:
        """Whether the file changes it in a way that can still be made."""
        old, new = renamed(edit.old, self.exported_ids), renamed(edit.new, self.ids)
        is_recut = edit.absorbed or edit.parts
        if not is_recut and all(getattr(old, name) == getattr(new, name) for name in ("span", *VALUES)):
            return False
        if not is_recut:
            if edit.old.id not in self.now:
                self._clash(edit.old, "changes it", "removed")
            return edit.old.id in self.now
        if self._can_be_recut(edit):
            return True
        if not {each.span for each in edit.news} <= {each.span for each in self.versions.current}:
            self._clash(edit.old, "merges it" if edit.absorbed else "splits it")
        return False

    def _can_be_recut(self, edit: SegmentEdit) -> bool:
        if any(old.id not in self.now for old in edit.olds):
            return False
        span = self.now[edit.old.id].span
        return (
            _joints([self.now[old.id] for old in edit.olds]) == _joints(edit.olds)
            and all(words_of(self.now[old.id]) == words_of(old) for old in edit.absorbed)
            and (span == edit.old.span or all(_is_cut(span, part) for part in edit.parts))
        )

    def _moved_ends(self, olds: Sequence[Segment], news: Sequence[Segment]) -> dict[End, Fraction]:
        """The outer ends that the file has moved and nobody else has, as the file shows them."""
        moved = {}
        for end, index in zip(_ENDS, (0, -1), strict=True):
            versions = (olds[index], self.now[olds[index].id], news[index])
            old, now, new = (getattr(each.span, end, None) for each in versions)
            if new is not None and new not in (old, now):
                if now == old:
                    moved[end] = new
                else:
                    self._clash(olds[index], f"moves its {end} to {clock(new)}")
        return moved

    def _recut(self, edit: SegmentEdit) -> Recut | None:
        """For shots and the like, whose neighbours and cuts go with them."""
        own, news = self._stored(edit.old), edit.news
        if own.kind not in TILING_KINDS or edit.old.kind != edit.new.kind or not (own.span and edit.new.span):
            return None
        moves = []
        for end, time in self._moved_ends(edit.olds, news).items():
            facing, old = ("end", edit.olds[0]) if end == "start" else ("start", edit.olds[-1])
            former = getattr(old.span, end)
            grows = time < former if end == "start" else time > former
            is_hidden = not self.versions.is_whole and (facing, former) not in self.ends
            # Only if both sides draw back does the file ask for a gap.
            is_alone = (old.kind, facing, former) not in self.left_ends
            exact = getattr(self._placed(own, Span(time, time)).span, end)
            moves.append(EndMove(end, exact, grows or is_hidden or is_alone or (facing, time) in self.ends))
        spans = [span for new in news if (span := self._placed(own, new.span).span)]
        gaps = [Span(min(one.end, other.start), other.start) for one, other in pairwise(spans)]
        ids = [self.now[old.id].id for old in edit.olds]
        return Recut(own.kind, ids, moves, gaps)

    def _report(self, edit: SegmentEdit, recut: Recut | None) -> None:
        own = self._stored(edit.old)
        if recut and recut.refusal:
            self.refusals.append(f"{_named(own)} was not changed: {recut.refusal}")
            return
        if edit.absorbed:
            self.changes.append(
                f"merged {sort_of(own)[1] or own.kind}s {', '.join(self.now[old.id].id for old in edit.olds)}"
            )
        self.changes += recut.of_shots if recut else ()
        for move in recut.moves if recut else ():
            self.changes.append(f"moved the {move.end} of {_called(own)} to {clock(move.time)}")
        if edit.parts:
            starts = recut.gaps if recut else [Span(s.start, s.start) for n in edit.news[1:] if (s := n.span)]
            times = ", ".join(clock(each.end) for each in starts)
            self.changes.append(f"split {_called(own)} at {times}")
        others = (self.names.claim(own.id) if new is not edit.new else own.id for new in edit.news)
        self.ids.update(zip((new.id for new in edit.news), recut.ids if recut else others, strict=True))

    def _revised(self, description: Description, edit: SegmentEdit, recut: Recut | None) -> Iterator[Segment]:
        """Each part, with the file's words and values, and with its time unless a recut has given that."""
        own = self._stored(edit.old)
        for new in [edit.new] if recut and recut.refusal else edit.news:
            id = self.ids[new.id] or own.id
            if id not in description.by_id and new is edit.new:
                continue
            segment = description.by_id.get(id) or replace(own, id=id)
            values = self._values(edit.old, new)
            if recut and edit.absorbed and not recut.refusal:  # a merge joins their words; the file may not
                private = (note for old in edit.absorbed for note in self._stored(old).notes if note.internal)
                values = {"label": own.label} | values
                values["notes"] = (*values.get("notes", own.notes), *private)
            if not recut:
                segment = (
                    self._retimed(segment, edit.old, new)
                    if new is edit.new
                    else self._placed(segment, new.span)
                )
            if not (edit.parts or edit.absorbed) and segment.span != description.by_id[id].span:
                self.changes.append(f"moved {_named(segment)}")
            said = [name for name, value in values.items() if value != getattr(own, name)]
            segment = replace(segment, **values)
            if segment != description.by_id.get(id):
                self.changes += [_change(segment, name) for name in said if not edit.parts or new is edit.new]
                yield segment

    def _retimed(self, segment: Segment, old: Segment, new: Segment) -> Segment:
        if old.span == new.span or (self._follows_shots(old) and self._follows_shots(new)):
            return segment
        if segment.span and old.span and new.span:
            moved = {end: self._time(segment.kind, t) for end, t in self._moved_ends([old], [new]).items()}
            if "start" in moved and not segment.span.duration and new.span.duration == old.span.duration:
                moved["end"] = moved["start"]  # an instant, which the format had given a length
            start, end = moved.get("start", segment.span.start), moved.get("end", segment.span.end)
            if end < start:
                self._clash(old, "moves it")
                return segment
            retimed = within_media(with_span(segment, Span(start, end)), self.before) if moved else segment
        else:
            retimed = self._placed(segment, new.span) if self._is_untouched(old) else segment
        return retimed

    def _values(self, old: Segment, new: Segment) -> dict[str, Any]:
        """The fields that the file has changed and nobody else has."""
        own = self._stored(old)
        shown = (
            renamed(old, self.exported_ids),
            renamed(self.now[old.id], self.absent),
            renamed(new, self.ids),
        )
        was, now, edited = (self.versions.meaning(own, each) for each in shown)
        values = {}
        for name in VALUES:
            before, ours, theirs = (getattr(each, name) for each in (was, now, edited))
            if theirs not in (before, ours):
                if ours == before:
                    values[name] = reworded(own.notes, ours, theirs) if name == "notes" else theirs
                elif name != "review":
                    self._clash(old, f"changes its {_NAMES.get(name, name)}")
        return values

    def _clash(self, old: Segment, theirs: str, ours: str = "changed") -> None:
        own = _named(self._stored(old))
        self.refusals.append(f"{own} has been {ours} since the export and stays so, though the file {theirs}")


def _times(segments: Sequence[Segment]) -> set[Fraction]:
    return {time for each in segments if each.span for time in (each.span.start, each.span.end)}


def _ends(segments: Sequence[Segment]) -> set[tuple[Kind, End, Fraction]]:
    return {(each.kind, end, getattr(each.span, end)) for each in segments if each.span for end in _ENDS}


def _joints(row: Sequence[Segment]) -> list[object]:
    return [one.span and other.span and (one.span.end, other.span.start) for one, other in pairwise(row)]


def _is_cut(whole: Span | None, part: Segment) -> bool:
    """Whether the part still has an end inside the whole."""
    ends = (part.span.start, part.span.end) if part.span else ()
    return whole is not None and any(whole.start < time < whole.end for time in ends)


def _called(segment: Segment) -> str:
    return f"{sort_of(segment)[1] or segment.kind:.40} {segment.id:.40}"


def _named(segment: Segment) -> str:
    times = f" ({clock(segment.span.start)} to {clock(segment.span.end)})" if segment.span else ""
    return f"{_called(segment)}{times}"


def _change(segment: Segment, field: str) -> str:
    name = _NAMES.get(field, field)
    value = getattr(segment, name)
    now = f" to {value!r:.60}" if isinstance(value, str | float) else ""
    return f"{'changed' if value else 'cleared'} the {name} of {_called(segment)}{now}"
