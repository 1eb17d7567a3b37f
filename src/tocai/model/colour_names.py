"""The names that people search colours by: the eleven basic terms of English, and cyan."""

import colorsys
from functools import lru_cache

COLOUR_NAMES = (
    *("black", "grey", "white", "red", "orange", "brown"),
    *("yellow", "green", "cyan", "blue", "purple", "pink"),
)

# The hue, in degrees, at which each name ends.
_HUES = (
    *((14, "red"), (43, "orange"), (66, "yellow"), (168, "green"), (192, "cyan")),
    *((256, "blue"), (312, "purple"), (343, "pink"), (361, "red")),
)


@lru_cache(maxsize=4096)
def colour_name(rgb: tuple[int, int, int]) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in rgb))
    chroma = max(rgb) - min(rgb)
    if value < 0.12 or (value < 0.2 and chroma < 26):
        return "black"
    if chroma < 20 or saturation < (0.17 if value > 0.6 else 0.23):
        return "white" if value > 0.86 else "grey"
    name = next(name for end, name in _HUES if hue * 360 < end)
    # Some hues change their name when they are dark or pale.
    match name:
        case "red" if saturation < 0.55:
            return "pink" if value > 0.68 else "brown"
        case "orange" if value < 0.72 or (saturation < 0.4 and value < 0.85):
            return "brown"
        case "yellow" if value < 0.68:
            return "green" if hue * 360 > 53 else "brown"  # olive, as a worn pitch is
        case "cyan" if value < 0.45 or (saturation < 0.3 and value < 0.7):
            return "green" if hue * 360 < 180 else "blue"
        case "pink" if value < 0.6:
            return "purple" if hue * 360 < 332 else "red"
    return name
