"""Merging, moving and splitting many shots or scenes at once, in an order that keeps each step possible."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal, NamedTuple

from tocai.model import corrections
from tocai.model.description import Description
from tocai.model.kinds import Kind
from tocai.model.layering import TILING_KINDS, Timeline, with_span
from tocai.model.segment import Segment
from tocai.model.time import Span, clock

End = Literal["start", "end"]

_NEAR_S = 1  # a bound that is dragged by hand, or typed in whole seconds, misses its cut by less


class EndMove(NamedTuple):
    end: End
    time: Fraction
    is_shared: bool  # whether the neighbour's end goes with it; if not, a gap opens


@dataclass
class Recut:
    """Segments in a row become one, whose ends then move, and which is then cut into parts."""

    kind: Kind
    ids: list[str]  # in order of time; afterwards, those of the parts
    moves: list[EndMove]
    gaps: list[Span]  # between the parts; an instant where they meet
    refusal: str | None = None
    of_shots: list[str] = field(default_factory=list)  # what a scene's new bounds did to its shots


@dataclass
class _Cutter:
    description: Description
    freed: dict[str, str] = field(default_factory=dict)  # the former parent of each

    def recut(self, kind: Kind, recuts: Sequence[Recut]) -> None:
        for recut in recuts if kind == "scene" else ():
            with self._attempt(recut):
                recut.moves = [
                    move._replace(time=self._cut_at(move.time, recut, move)) for move in recut.moves
                ]
                recut.gaps = [Span(*(self._cut_at(t, recut) for t in (g.start, g.end))) for g in recut.gaps]
        self._free_children(kind)
        for recut in recuts:
            with self._attempt(recut):
                self._merge(recut)
        moves = [(recut, move) for recut in recuts if not recut.refusal for move in recut.moves]
        for recut, move in sorted(moves, key=self._turn):
            with self._attempt(recut):
                self._move(recut.ids[0], move)
        for recut in (recut for recut in recuts if not recut.refusal):
            with self._attempt(recut):
                self._split(recut)
        self._house_children(kind)

    @contextmanager
    def _attempt(self, recut: Recut) -> Iterator[None]:
        before = self.description
        try:
            yield
        except ValueError as error:
            self.description, recut.refusal = before, str(error)

    def _timed(self, id: str) -> tuple[Segment, Span]:
        segment = self.description.by_id.get(id)
        if not (segment and segment.span):
            raise ValueError("another change in the file has merged it away")
        return segment, segment.span

    def _cut_at(self, time: Fraction, recut: Recut, move: EndMove | None = None) -> Fraction:
        """A scene holds whole shots, so its bound goes to a cut nearby, or else gets one."""
        for shot in self.description.of_kind("shot"):
            scene = self.description.by_id.get(shot.parent or "")
            if not (scene and scene.span and shot.span and shot.span.start < time < shot.span.end):
                continue
            end: End = "start" if time - shot.span.start < shot.span.end - time else "end"
            cut: Fraction = getattr(shot.span, end)
            is_near = abs(cut - time) <= _NEAR_S
            if is_near and not any(cut in self._bounds(id) for id in recut.ids):
                return cut
            if is_near and move and move.is_shared:  # its own bound is nudged
                self._move(shot.id, EndMove(end, time, is_shared=True))
                recut.of_shots.append(f"moved the {end} of shot {shot.id:.40} to {clock(time)}")
            else:
                self._split_shot(shot, time)
                recut.of_shots.append(f"split shot {shot.id:.40} at {clock(time)}")
        return time

    def _bounds(self, id: str) -> tuple[Fraction, ...]:
        span = self.description.by_id[id].span if id in self.description.by_id else None
        return (span.start, span.end) if span else ()

    def _split_shot(self, shot: Segment, time: Fraction) -> None:
        self._free_children("shot")
        self.description = corrections.split(self.description, shot, time)
        self._house_children("shot")

    def _merge(self, recut: Recut) -> None:
        # Merging two shots may already have merged their scenes.
        first, *others = [id for id in recut.ids if id in self.description.by_id] or recut.ids
        for id in others:
            (whole, span), (following, rest) = self._timed(first), self._timed(id)
            if span.end == rest.start and whole.layer == following.layer:
                self.description = corrections.merged_with_next(self.description, whole)
            else:
                self.description = corrections.removed(self.description, following)
                self._move(first, EndMove("end", rest.end, is_shared=False))
        recut.ids = [self._timed(first)[0].id]

    def _turn(self, step: tuple[Recut, EndMove]) -> tuple[bool, Fraction]:
        """Ends that move forward go from the last, and the others from the first, so none passes another."""
        recut, move = step
        span = self.description.by_id[recut.ids[0]].span if recut.ids[0] in self.description.by_id else None
        is_forward = span is not None and move.time > getattr(span, move.end)
        return is_forward, -move.time if is_forward else move.time

    def _move(self, id: str, move: EndMove) -> None:
        segment, span = self._timed(id)
        if getattr(span, move.end) == move.time:
            return
        moved = with_span(segment, replace(span, **{move.end: move.time}))
        if move.is_shared:
            self.description = corrections.changed(self.description, segment, moved)
        else:
            self.description = corrections.revised(self.description, [moved])

    def _split(self, recut: Recut) -> None:
        ids = recut.ids[:1]
        for gap in recut.gaps:
            self.description = corrections.split(self.description, self._timed(ids[-1])[0], gap.end)
            ids.append(self.description.segments[-1].id)
            self._move(ids[-2], EndMove("end", gap.start, is_shared=False))
        recut.ids = ids

    def _free_children(self, kind: Kind) -> None:
        """A scene's shots are housed anew, and a shot's new bounds are no reason to cut its captions."""
        by_id = self.description.by_id
        self.freed = {
            child.id: child.parent
            for child in self.description.segments
            if child.span and child.parent and child.parent in by_id and by_id[child.parent].kind == kind
            if kind == "scene" or child.kind not in TILING_KINDS
        }
        self._reparent(dict.fromkeys(self.freed))

    def _house_children(self, kind: Kind) -> None:
        homes, parents = Timeline(self.description.of_kind(kind)), {}
        for child in self.description.segments:
            if child.id in self.freed and child.span:
                around = [home for home in homes.around(child.span) if home[1].id not in self.freed]
                holding = [home.id for span, home in around if span.covers(child.span)]
                former = self.description.by_id.get(self.freed[child.id])
                stays = former and former.span and former.span.covers(child.span)
                parents[child.id] = self.freed[child.id] if stays else next(iter(holding), None)
        self._reparent(parents)

    def _reparent(self, parents: dict[str, str | None]) -> None:
        segments = (
            replace(s, parent=parents[s.id]) if s.id in parents else s for s in self.description.segments
        )
        self.description = replace(self.description, segments=tuple(segments))


def with_recuts(description: Description, recuts: Sequence[Recut]) -> Description:
    """Each that cannot be made is given its `refusal`. Shots go first, as scenes follow them."""
    cutter = _Cutter(description)
    for kind in sorted({recut.kind for recut in recuts}, key=lambda kind: (kind != "shot", kind)):
        cutter.recut(kind, [recut for recut in recuts if recut.kind == kind])
    return cutter.description
