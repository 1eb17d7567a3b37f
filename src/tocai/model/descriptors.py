"""Measured features of picture and sound."""

from dataclasses import dataclass, field
from fractions import Fraction

from tocai.model.colour_names import colour_name


@dataclass(frozen=True, slots=True)
class Colour:
    rgb: tuple[int, int, int]
    share: float  # of the pixels, 0 to 1; MPEG-7 keeps it in 31sts

    @property
    def name(self) -> str:
        return colour_name(self.rgb)

    @property
    def hex(self) -> str:
        return "#{:02x}{:02x}{:02x}".format(*self.rgb)


@dataclass(frozen=True, slots=True)
class Move:
    """One kind of camera move within a shot, as in MPEG-7's CameraMotion."""

    label: str  # a label of the kind `camera`
    presence: float  # of the shot's time, 0 to 1; MPEG-7 keeps it in 127ths
    amount: float = 0.0  # of the picture uncovered or covered; MPEG-7 keeps it in 1024ths, below 2


@dataclass(frozen=True, slots=True)
class ColourLayout:
    """MPEG-7's ColorLayout: quantised DCT coefficients in zigzag order, DC first."""

    y: tuple[int, ...]
    cb: tuple[int, ...]
    cr: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle in pixels, from the top left."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Series:
    """Values at even steps from time 0; value `i` is of the time from `i * hop` to `(i + 1) * hop`."""

    name: str  # `power` (mean square, MPEG-7's AudioPower), `momentary` or `short-term` (LUFS)
    hop: Fraction
    values: tuple[float, ...] = field(repr=False)
