"""HTTP's content negotiation (RFC 9110, section 12.5.1)."""

from collections.abc import Iterable


def negotiate(accept: str | None, offered: Iterable[str]) -> str | None:
    """The offered media type that the client likes best, or None if it accepts none of them."""
    return next(iter(ranked(accept, offered)), None)


def ranked(accept: str | None, offered: Iterable[str]) -> list[str]:
    """The acceptable ones, best first: by quality, then those named outright, then in the order offered."""
    qualities = _qualities(accept or "") or {"*/*": 1.0}
    scores = {}
    for media_type in offered:
        bare = media_type.partition(";")[0].strip().lower()
        ranges = (bare, f"{bare.partition('/')[0]}/*", "*/*")
        matches = (
            (qualities[each], -vagueness) for vagueness, each in enumerate(ranges) if each in qualities
        )
        scores[media_type] = next(matches, (0.0, 0))
    return sorted((each for each in scores if scores[each][0] > 0), key=scores.__getitem__, reverse=True)


def _qualities(accept: str) -> dict[str, float]:
    qualities: dict[str, float] = {}
    for item in accept.lower().replace(" ", "").split(","):
        media_range, *parameters = item.split(";")
        try:
            quality = next((float(each[2:]) for each in parameters if each.startswith("q=")), 1.0)
        except ValueError:
            continue
        if media_range:
            qualities.setdefault(media_range, quality)
    return qualities
