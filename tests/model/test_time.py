from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tocai.model import NEAR_S, Description, Segment, Span, Timecode, clock, exact
from tocai.model.links import temporal_links

NTSC = Fraction(30000, 1001)
rates = st.sampled_from([Fraction(24), Fraction(25), Fraction(24000, 1001), NTSC, 2 * NTSC])


@given(st.integers(0, 5_000_000), rates)
def test_a_frame_time_survives_being_a_float(frame, rate):
    assert exact(float(frame / rate)) == frame / rate


@pytest.mark.parametrize("value", [float("nan"), float("inf"), "soon", "1/0"])
def test_what_is_no_time_is_refused(value):
    with pytest.raises(ValueError, match="not a number of seconds"):
        exact(value)


def test_clock_carries_when_it_rounds():
    assert clock(Fraction(35999996, 10000)) == "01:00:00.000"


@given(st.integers(0, 2_000_000), rates, st.booleans())
def test_a_timecode_label_names_its_frame(frame, rate, drop):
    zero = Timecode.parse("00:00:00:00", rate, drop_frame=drop)
    assert zero.seconds_at(zero.label(frame / rate)) == frame / rate


def test_drop_frame_skips_two_labels_a_minute_but_not_the_tenth():
    assert Timecode.parse("01:00:58;00", NTSC).label(60 / NTSC) == "01:01:00;02"
    assert Timecode.parse("00:09:59;29", NTSC).label(1 / NTSC) == "00:10:00;00"
    assert Timecode.parse("01:00:00;00", NTSC).first_frame == 107892
    with pytest.raises(ValueError, match="skips"):
        Timecode.parse("00:01:00;00", NTSC)


spans = st.tuples(st.integers(0, 90), st.integers(0, 12)).map(
    lambda pair: Span(Fraction(pair[0], 3), Fraction(sum(pair), 3))
)


@given(st.lists(spans, max_size=10), st.lists(spans, max_size=10))
def test_links_equal_a_comparison_of_every_pair(event_spans, peak_spans):
    events = [Segment(f"e{n}", "event", span) for n, span in enumerate(event_spans)]
    peaks = [Segment(f"p{n}", "peak", span) for n, span in enumerate(peak_spans)]
    expected = []
    for event in events:
        for peak in peaks:
            if event.span.overlaps(peak.span):
                expected += [(event.id, "overlaps", peak.id), (peak.id, "overlaps", event.id)]
            if event.span.gap(peak.span) <= NEAR_S:
                expected.append((event.id, "nearPeak", peak.id))
    assert sorted(temporal_links(Description(segments=(*events, *peaks)))) == sorted(expected)
