from fractions import Fraction

from tocai.model import Colour, Description, Layer, Media, Segment, Span, exact


def span(start, end):
    return Span(exact(start), exact(end))


def analysis(cuts=(10, 20, 30, 40, 50), goals=(22,)):
    """A minute as the extractors would describe it: two scenes that meet at 30 s."""
    bounds = [0, *cuts, 60]
    shots = [
        Segment(
            f"s{n}",
            "shot",
            span(bounds[n - 1], bounds[n]),
            parent="sc1" if bounds[n] <= 30 else "sc2",
            layer="shots",
            loudness=-30.0 + n,
            speed=0.5 / n,
            colours=(Colour((40, 140, 50), 1.0),),
        )
        for n in range(1, len(bounds))
    ]
    return Description(
        duration=Fraction(60),
        media=Media("final.mp4", "ab" * 32),
        layers=tuple(
            Layer(n, "detected", "tocai") for n in ("scenes", "shots", "transitions", "peaks", "events")
        ),
        segments=(
            Segment("sc1", "scene", span(0, 30), "action", layer="scenes"),
            Segment("sc2", "scene", span(30, 60), "dialogue", layer="scenes"),
            *shots,
            *(
                Segment(f"t{n}", "transition", span(t, t), "cut", layer="transitions")
                for n, t in enumerate(cuts, 1)
            ),
            Segment("p1", "peak", span(24, 27), layer="peaks", loudness=-9.0, rise=8.0),
            *(
                Segment(
                    f"e{n}", "event", span(t, t + 2), "goal", layer="events", confidence=0.8, evidence=("p1",)
                )
                for n, t in enumerate(goals, 1)
            ),
        ),
    )


def times(description, kind):
    return [(segment.span.start, segment.span.end) for segment in description.of_kind(kind)]
