"""The names that people search colours by."""

import colorsys

COLOUR_NAMES = (
    *("black", "grey", "white", "red", "orange", "brown"),
    *("yellow", "green", "cyan", "blue", "purple", "pink"),
)

# The hue, in degrees, at which each name ends.
_HUES = ((15, "red"), (42, "orange"), (68, "yellow"), (165, "green"), (190, "cyan"), (258, "blue"))
_LATER_HUES = ((305, "purple"), (342, "pink"), (361, "red"))


def colour_name(rgb: tuple[int, int, int]) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in rgb))
    if value < 0.15:
        return "black"
    if saturation < 0.15:
        return "white" if value > 0.85 else "grey"
    name = next(name for end, name in _HUES + _LATER_HUES if hue * 360 < end)
    return "brown" if name == "orange" and value < 0.7 else name
