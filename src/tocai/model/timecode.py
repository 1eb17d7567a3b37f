"""SMPTE timecode (ST 12-1): labels for frames, kept beside exact time as an offset."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

_LABEL = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;.,])(\d{2,3})", re.ASCII)


@dataclass(frozen=True, slots=True)
class Timecode:
    """The label of the presentation's first frame, as a count of frames from 00:00:00:00."""

    first_frame: int
    rate: Fraction
    drop_frame: bool = False

    @classmethod
    def parse(cls, label: str, rate: Fraction, *, drop_frame: bool | None = None) -> "Timecode":
        """Read `10:00:00:00`. Unless `drop_frame` says, a last separator other than `:` means drop-frame."""
        match = _LABEL.fullmatch(label.strip())
        if not match:
            raise ValueError(f"{label!r} is not a timecode such as 10:00:00:00")
        hours, minutes, seconds, frames = (int(match[group]) for group in (1, 2, 3, 5))
        nominal = _nominal(rate)
        drops = (match[4] != ":" if drop_frame is None else drop_frame) and _can_drop(rate)
        skipped = nominal // 15 if drops else 0
        if minutes > 59 or seconds > 59 or frames >= nominal:
            raise ValueError(f"{label} is no timecode at {float(rate):g} frames a second")
        if seconds == 0 and frames < skipped and minutes % 10:
            raise ValueError(f"{label} is one of the labels that drop-frame timecode skips")
        minutes += hours * 60
        return cls(
            (minutes * 60 + seconds) * nominal + frames - skipped * (minutes - minutes // 10), rate, drops
        )

    @property
    def offset(self) -> Fraction:
        """Seconds from 00:00:00:00 to the first frame."""
        return self.first_frame / self.rate

    def label(self, seconds: Fraction = Fraction(0)) -> str:
        """The label of the frame nearest to `seconds` into the presentation."""
        nominal = _nominal(self.rate)
        frame = self.first_frame + math.floor(seconds * self.rate + Fraction(1, 2))
        if self.drop_frame:
            skipped = nominal // 15
            tens, rest = divmod(frame, nominal * 600 - 9 * skipped)
            frame += skipped * (9 * tens + max(0, (rest - skipped) // (nominal * 60 - skipped)))
        whole, frames = divmod(frame, nominal)
        separator = ";" if self.drop_frame else ":"
        return f"{whole // 3600 % 24:02}:{whole // 60 % 60:02}:{whole % 60:02}{separator}{frames:02}"

    def seconds_at(self, label: str) -> Fraction:
        """Seconds into the presentation of the frame with this label; negative before the first frame."""
        drop_frame = True if self.drop_frame else None
        return Timecode.parse(label, self.rate, drop_frame=drop_frame).offset - self.offset


def _nominal(rate: Fraction) -> int:
    return max(1, round(rate))


def _can_drop(rate: Fraction) -> bool:
    return rate.denominator != 1 and _nominal(rate) % 30 == 0
