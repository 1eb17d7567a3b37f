"""The names that people search colours by: the eleven basic terms of English, and cyan.

The borders are in Oklab's lightness, chroma and hue. They were drawn on half of the names of the xkcd colour
survey, and on the tuning clips of benchmarks/scene_labels.json.
"""

from collections.abc import Iterable
from functools import lru_cache
from math import atan2, cbrt, degrees, hypot

MONOCHROME = "monochrome"  # in place of a name, for footage without colour
COLOUR_NAMES = (
    *("black", "grey", "white", "red", "orange", "brown"),
    *("yellow", "green", "cyan", "blue", "purple", "pink"),
)

# The hue, in degrees, at which each name ends.
_HUES = (
    *((9, "pink"), (36, "red"), (79, "orange"), (111, "yellow"), (178, "green")),
    *((213, "cyan"), (283, "blue"), (333, "purple"), (361, "pink")),
)
_FAINT, _CLEAR = 0.02, 0.08  # chroma
_SHARE_STEPS = 31


def colour_name(rgb: tuple[int, int, int]) -> str:
    return _noticed(rgb)[0]


def _name(lightness: float, chroma: float, hue: float) -> str:
    name = next(name for end, name in _HUES if hue < end)
    # Slate and cream pass for neutral where as faint a green, mauve or pink does not.
    is_slate, is_cream = 200 < hue < 295 and 0.35 < lightness < 0.85, 36 < hue < 120
    if lightness < 0.17 or chroma < (0.034 if is_slate else 0.028 if is_cream else _FAINT):
        return "black" if lightness < 0.32 else "grey" if lightness < 0.89 else "white"
    # Some hues change their name when they are dark or pale.
    match name:
        case "red" if lightness > 0.68 or (hue < 22 and lightness > 0.58 and chroma < 0.17):
            return "orange" if hue > 31 and chroma > 0.12 else "pink"
        case "red" if chroma < (0.115 if hue > 26 else 0.07):
            return "brown"
        case "orange" if lightness > 0.78 and chroma < 0.07 and hue < 62:
            return "pink"
        case "orange" if lightness < (0.8 if chroma < 0.075 else 0.65 if chroma < 0.14 else 0.55):
            return "brown"
        case "yellow" if lightness < 0.76:
            return "green" if hue > 102 else "brown"  # olive, as a worn pitch is
        case "cyan" if lightness < 0.55:
            return "green" if hue < 198 else "blue"
        case "cyan" if chroma < 0.07 and hue > 196:
            return "blue"
        case "pink" if lightness < 0.55:
            return "purple" if 300 < hue < 356 else "red"
    return name


def leading_name(colours: Iterable[tuple[tuple[int, int, int], float]]) -> str | None:
    """What a person would call a picture of these colours and shares.

    Shares count as MPEG-7 rounds them, and in any order, so that storing a shot does not rename it.
    """
    totals: dict[str, float] = {}
    for rgb, share in sorted(colours):
        name, weight = _noticed(rgb)
        totals[name] = totals.get(name, 0.0) + round(share * _SHARE_STEPS) * weight
    return max(totals, key=totals.__getitem__, default=None)


@lru_cache(maxsize=4096)
def _noticed(rgb: tuple[int, int, int]) -> tuple[str, float]:
    """People pass over shadows and haze until they fill most of the picture, so these count by half."""
    lightness, chroma, hue = _oklch(rgb)
    strength = (chroma - _FAINT) / (_CLEAR - _FAINT)
    return _name(lightness, chroma, hue), (1 + min(max(strength, 0), 1)) / 2


def _oklch(rgb: tuple[int, int, int]) -> tuple[float, float, float]:
    """By Ottosson's matrices (2020)."""
    red, green, blue = (c / 3294.6 if c < 11 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in rgb)
    long = cbrt(0.41222 * red + 0.53633 * green + 0.05145 * blue)
    medium = cbrt(0.21190 * red + 0.68070 * green + 0.10740 * blue)
    short = cbrt(0.08830 * red + 0.28172 * green + 0.62998 * blue)
    a = 1.97800 * long - 2.42859 * medium + 0.45059 * short
    b = 0.02590 * long + 0.78277 * medium - 0.80868 * short
    return 0.21045 * long + 0.79362 * medium - 0.00407 * short, hypot(a, b), degrees(atan2(b, a)) % 360
