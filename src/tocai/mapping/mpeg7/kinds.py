"""The kind and label of a segment that another tool wrote, from whatever it says of itself."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from tocai.mapping.mpeg7.dialects import NAMES, PROGRAMMES, REGIONS, VIDEO_SEGMENTS, type_of
from tocai.mapping.xml import Element
from tocai.model import LABELS, Kind, Note

KEY_FRAME = "key frame"

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TRANSITIONS = {label: label for label in LABELS["transition"]} | {"hardcut": "cut", "crossfade": "dissolve"}
# In order of precedence: a `shot transition` is a transition, and a `shot key frame` a key frame.
_SIGNS: tuple[tuple[frozenset[str], Kind, str | None], ...] = tuple(
    (frozenset(words.split()), kind, label)
    for words, kind, label in (
        ("keyframe rkf nrkf", "segment", KEY_FRAME),
        ("caption subtitle transcript transcription asr", "segment", "caption"),
        ("transition " + " ".join(_TRANSITIONS), "transition", None),
        ("cameramotion cameramove cameramovement", "camera", None),
        ("subshot", "segment", "sub-shot"),
        ("shot", "shot", None),
        ("scene", "scene", None),
        ("chapter", "segment", "chapter"),
        ("slide", "segment", "slide"),
        ("event", "event", None),
    )
)
_PLAIN_CRITERIA = frozenset({"", "temporal", "time", "spatial", "spatiotemporal", "modalities"})
_KNOWN_LABELS = {label for labels in LABELS.values() for label in labels}


@lru_cache(maxsize=1024)
def _words(text: str) -> frozenset[str]:
    """The singular words of a name or of an address's last part, and each pair of them run together."""
    last = re.split(r"[:#/]", text.strip())[-1]
    words = [word.lower().removesuffix("s") for word in _WORD.findall(last)]
    return frozenset(words + [first + second for first, second in pairwise(words)])


def _sign(text: str) -> tuple[Kind, str | None] | None:
    words = _words(text)
    if "shot" in words and words & {"cut", "boundarie", "boundary"}:  # named after how they were found
        return "shot", None
    for signs, kind, label in _SIGNS:
        if words & signs:
            return kind, transition_label(text) if kind == "transition" else label
    return None


def transition_label(text: str) -> str | None:
    words = _words(text)
    return next((label for word, label in reversed(_TRANSITIONS.items()) if word in words), None)


def known_spelling(label: str) -> str:
    """`Goal` is the label that questions call `goal`."""
    plain = label.casefold().replace(" ", "-")
    return plain if plain in _KNOWN_LABELS else label


def segment_type(element: Element) -> str:
    return type_of(element) or NAMES[element.tag]


def stated_kind(
    element: Element, unit: Sequence[str], notes: Sequence[Note], decomposition: Element | None
) -> tuple[Kind | None, str | None]:
    """The kind that a segment's type, structural unit, criteria or id names, if any does, and a label."""
    type_ = segment_type(element)
    criteria = "" if decomposition is None else decomposition.get("criteria", "").strip()
    named = unit[0] if unit else None
    if named is None and criteria.lower() not in _PLAIN_CRITERIA:
        named = re.split(r"[:#/]", criteria)[-1] or None
    if type_ in REGIONS or type_ == "Image":
        is_key_frame = any(_sign(hint) == ("segment", KEY_FRAME) for hint in (*unit, criteria))
        plain = "text" if type_.endswith("Text") else "region"
        return "segment", KEY_FRAME if is_key_frame else unit[0] if unit else plain
    said = known_spelling(notes[0].text) if notes else None
    if type_ in ("AudioSegment", "Audio"):
        classes = [each for each in (*map(known_spelling, unit), said) if each in LABELS["audio"]]
        if classes and _sign(criteria) is None:
            return "audio", classes[0]
    typed = element.get("clipEditingLevel") or ("" if type_ in PROGRAMMES else type_)
    outer = None if decomposition is None else decomposition.getparent()
    hints = [typed, *unit, criteria, element.get("id", "")]
    if outer is not None and NAMES[outer.tag] in PROGRAMMES and "caption" in _words(outer.get("id", "")):
        hints.append("caption")
    if _sign(element.get("id", "")) == ("segment", KEY_FRAME):
        return "segment", KEY_FRAME
    kind, label = next(filter(None, map(_sign, hints)), (None, named))
    if kind in ("event", "camera") and notes and len(notes[0].text) <= 40:
        label = said
    return kind, label


def may_be_shot(element: Element, decomposition: Element | None) -> bool:
    """Whether a segment is a piece of a video that was cut up in time, with no other reason given."""
    return (
        decomposition is not None
        and segment_type(element) in VIDEO_SEGMENTS
        and NAMES[decomposition.tag].endswith("TemporalDecomposition")
        and "Spatio" not in NAMES[decomposition.tag]
        and decomposition.get("overlap") not in ("true", "1")
    )
