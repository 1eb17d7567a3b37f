"""Exact time: `Fraction` seconds from the start of the presentation."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

# Above every clock in common use (90 kHz, 192 kHz, 30000/1001, microseconds).
_FINEST_CLOCK = 1_000_000


def exact(seconds: Fraction | Decimal | float | str) -> Fraction:
    """Seconds as a fraction. A float becomes the simple fraction that it stands for: 8.6 is 43/5."""
    try:
        if not isinstance(seconds, float):
            return Fraction(seconds)
        simple = Fraction(seconds).limit_denominator(_FINEST_CLOCK)
        return simple if float(simple) == seconds else Fraction(repr(seconds))
    except (ValueError, OverflowError, ZeroDivisionError):
        raise ValueError(f"{seconds!r} is not a number of seconds") from None


def clock(seconds: Fraction | float) -> str:
    """`hh:mm:ss.fff`, to the nearest millisecond."""
    whole, milliseconds = divmod(round(abs(float(seconds)) * 1000), 1000)
    sign = "-" if seconds < 0 else ""
    return f"{sign}{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{milliseconds:03}"


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """Half-open: `start` is inside and `end` is not. An instant has `start == end`."""

    start: Fraction
    end: Fraction

    def __post_init__(self) -> None:
        if self.end < self.start:
            raise ValueError(f"it ends at {float(self.end):g} s, before it starts at {float(self.start):g} s")

    @property
    def duration(self) -> Fraction:
        return self.end - self.start

    def holds(self, instant: Fraction) -> bool:
        return self.start <= instant < self.end

    def covers(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: "Span") -> bool:
        """Whether the two share time. An instant overlaps the span that holds it, and an equal instant."""
        return self.start == other.start or (self.start < other.end and other.start < self.end)

    def gap(self, other: "Span") -> Fraction:
        """The time between the two; zero when they touch or overlap."""
        return max(self.start - other.end, other.start - self.end, Fraction(0))

    def shared(self, other: "Span") -> Fraction:
        """How long the two overlap."""
        return max(min(self.end, other.end) - max(self.start, other.start), Fraction(0))
