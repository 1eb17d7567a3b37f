"""Numbers and times as people type them. Each function raises `ValueError` with the cause and a next step."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

from tocai.model import Description, Timecode, exact

BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
MAX_SECONDS = 10**8  # three years: anything longer is a date, or a count of some smaller unit

_DECIMAL = r"\d{1,18}(?:[.,]\d{1,24})?"
_NUMBER = re.compile(r"[-+]?(\d{1,24}\.?\d{0,24}|\.\d{1,24})(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([ ,.'’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)  # 1,234 is about one, or over a thousand
_WITH_DECIMALS = re.compile(r"[-+]?[\d.,]*([.,])\d+", re.ASCII)
_RATIO = re.compile(r"-?\d{1,24}/[1-9]\d{0,23}", re.ASCII)
_CLOCK = re.compile(r"T?(?:(\d{1,4}):)?(\d{1,5}):(\d{1,2}(?:[.,]\d{1,24})?)", re.ASCII)
SMPTE = re.compile(r"\d{1,2}[:;]\d\d[:;]\d\d[:;]\d{2,3}", re.ASCII)
_UNITS = re.compile(
    rf"(?:PT)?(?:({_DECIMAL}) ?(?:h|hrs?|hours?) ?)?(?:({_DECIMAL}) ?(?:m|mins?|minutes?|['′’]) ?)?"
    rf"(?:({_DECIMAL}) ?(?:s|secs?|seconds?|\"|''|′′) ?)?(?:({_DECIMAL}) ?ms)?",
    re.ASCII | re.IGNORECASE,
)
_BARE_SECONDS = re.compile(r"[m'′’] ?\d\d?(?:[.,]\d+)?$")  # as in 20'36
_SECONDS_UNIT = re.compile(r"(?<=\d) ?(s|secs?|seconds?)$", re.IGNORECASE)
_LEVEL_UNIT = re.compile(r" ?(lufs|lkfs|lu|db|fps)$", re.IGNORECASE)
_IN_A_SECOND: dict[str, Fraction | int] = {
    "ms": 1000,
    "min": Fraction(1, 60),
    "hours": Fraction(1, 3600),
    "percent": 100,
}
_NEEDS_RATE = "needs a frame rate; give one as `fps`, or add the file --into the description of its video"


def decimal_mark(values: Iterable[str]) -> str | None:
    """The mark that a file's numbers use, judged by those that can be read in only one way."""
    marks = {
        match[1]
        for value in values
        if (match := _WITH_DECIMALS.fullmatch(value))
        and value.count(match[1]) == 1
        and not _EITHER.fullmatch(value)
    }
    return marks.pop() if len(marks) == 1 else None


def frame_rate(value: object) -> Fraction:
    """29.97 and 23.976 are short for 30000/1001 and 24000/1001."""
    rate = exact(Notation().number(value.replace(",", ".") if isinstance(value, str) else value))
    if not 0 < rate <= 1000:
        raise ValueError(f"{float(rate):g} is not a frame rate")
    ntsc = Fraction(round(rate) * 1000, 1001)
    return ntsc if abs(rate - ntsc) < Fraction(1, 200) and rate.denominator != 1 else rate


@dataclass(frozen=True)
class Notation:
    """What gives a file's numbers and times their meaning."""

    timecode: Timecode | None = None  # the frame rate, and the label of the first frame
    mark: str | None = None  # the decimal mark, where the file shows it
    usual_mark: str | None = "."  # what `1.234` or `1,234` means where the file does not show it
    signed: bool = False  # whether a time may lie before the start, as in some imported MPEG-7

    @classmethod
    def of(cls, target: Description | None, rate: Fraction | None = None) -> "Notation":
        """For a file that is merged into `target`. `rate` is the frame rate that the file itself states."""
        if target is None:
            return cls(Timecode(0, rate) if rate else None)
        known = target.media.timecode
        rate = rate or (known.rate if known else target.media.video.rate if target.media.video else None)
        if not rate or (known and known.rate == rate):
            return cls(known)
        return cls(Timecode(round((known.offset if known else target.start) * rate), rate))

    def number(self, value: object) -> float:
        if isinstance(value, str):
            text = _LEVEL_UNIT.sub("", _tidy(value))
            value = self._fraction(text[:-1].strip()) / 100 if text.endswith("%") else self._fraction(text)
        if (
            isinstance(value, int | float | Fraction)
            and not isinstance(value, bool)
            and -1e300 < value < 1e300
        ):
            return float(value)
        raise ValueError(f"{shown(value)} is not a number")

    def seconds(self, value: object) -> Fraction:
        if isinstance(value, str):
            time = self._typed_time(_tidy(value))
        elif isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf:
            time = exact(value)
        elif isinstance(value, Fraction):
            time = value
        else:
            raise ValueError(f"{shown(value)} is not a time; give seconds or hh:mm:ss.fff")
        if time < 0 and not self.signed:
            raise ValueError(f"{shown(value)} is before the start; count from 0")
        if abs(time) > MAX_SECONDS:
            raise ValueError(f"{shown(value)} is too long for a time; give seconds from the start")
        return time

    def length(self, value: object) -> Fraction:
        """A duration. As a timecode it counts from zero, wherever the tape starts."""
        from_zero = self.timecode and replace(self.timecode, first_frame=0)
        return (self if from_zero == self.timecode else replace(self, timecode=from_zero)).seconds(value)

    def in_unit(self, value: object, unit: str) -> object:
        """A value from a column whose name gives a unit, as seconds or a share."""
        if unit in ("", "s"):
            return value
        if unit in ("mm:ss", "hh:mm"):
            return _in_two_parts(value, unit)
        if isinstance(value, str) and (":" in value or value.endswith("%")):
            return value
        if unit == "frames" and self.timecode is None:
            raise ValueError(f"a count of frames {_NEEDS_RATE}")
        scale = self.timecode.rate if self.timecode and unit == "frames" else _IN_A_SECOND[unit]
        return exact(self.number(value.rstrip("'′’") if isinstance(value, str) else value)) / scale

    def _typed_time(self, text: str) -> Fraction:
        if match := _CLOCK.fullmatch(text):
            hours, minutes, seconds = int(match[1] or 0), int(match[2]), Fraction(match[3].replace(",", "."))
            if seconds >= 60 or (match[1] and minutes >= 60):
                raise ValueError(f"{shown(text)} has more than 59 minutes or seconds; correct it")
            return hours * 3600 + minutes * 60 + seconds
        if SMPTE.fullmatch(text):
            return self._frame_time(text)
        if _RATIO.fullmatch(text):
            return Fraction(text)
        number = _SECONDS_UNIT.sub("", text)
        if _NUMBER.fullmatch(number.replace(",", ".")) or _GROUPED.fullmatch(number):
            return self._fraction(number)
        if (match := _UNITS.fullmatch(_BARE_SECONDS.sub(r"\g<0>s", text))) and any(match.groups()):
            parts = zip(match.groups("0"), map(Fraction, ("3600", "60", "1", "0.001")), strict=True)
            return sum((Fraction(part.replace(",", ".")) * unit for part, unit in parts), Fraction(0))
        raise ValueError(f"{shown(text)} is not a time; give seconds, mm:ss, hh:mm:ss.fff or hh:mm:ss:ff")

    def _frame_time(self, label: str) -> Fraction:
        if self.timecode is None:
            raise ValueError(f"the timecode {label} {_NEEDS_RATE}")
        time = self.timecode.seconds_at(label)
        # A recording that runs past midnight counts on from 00:00:00:00.
        if time < -16 * 3600:
            last = f"23:59:59:{round(self.timecode.rate) - 1:02}"
            time += self.timecode.seconds_at(last) + self.timecode.offset + 1 / self.timecode.rate
        if time < 0:
            first = self.timecode.label()
            raise ValueError(
                f"{label} is before the first frame, {first}; give the video's timecode or seconds"
            )
        return time

    def _fraction(self, text: str) -> Fraction:
        digits = text
        if match := _EITHER.fullmatch(text):
            if self.mark is None and match[1] != self.usual_mark:
                whole, part = text.split(match[1])
                raise ValueError(f"{text} is ambiguous; write {whole}{part} or {whole}{match[1]}{part}0")
            if self.mark not in (None, match[1]):
                digits = text.replace(match[1], "")
        elif match := _GROUPED.fullmatch(text):
            digits = text.replace(match[1], "")
        digits = digits.replace(",", ".")
        if _RATIO.fullmatch(digits) or _NUMBER.fullmatch(digits):
            return Fraction(digits)
        raise ValueError(f"{shown(text)} is not a number")


def _in_two_parts(value: object, unit: str) -> object:
    """Under `mm:ss`, 12.30 is 12:30."""
    if match := re.fullmatch(r"(\d+)[:.,](\d\d)", str(value), re.ASCII):
        return f"{match[1]}:{match[2]}" + (":00" if unit == "hh:mm" else "")
    if re.fullmatch(r"[\d.,]*[1-9][\d.,]*", str(value)):
        raise ValueError(f"{value} is ambiguous in a column of {unit}; write both parts")
    return value


def shown(value: object) -> str:
    """A value as a message quotes it: short, and on one line."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).replace("−", "-")
