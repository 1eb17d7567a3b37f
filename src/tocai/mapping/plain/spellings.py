"""The names that people give to keys, kinds and labels, shared by JSON and spreadsheets."""

import re
import unicodedata
from dataclasses import fields
from functools import lru_cache
from typing import Any

from tocai.mapping.plain.typed_values import shown
from tocai.model import KIND_FACTS, LABELS, Metadata, Title
from tocai.model.dates import iso_date


def names(**spellings: str) -> dict[str, str]:
    """Each name, by itself and by its other spellings."""
    return {spelling: name for name, others in spellings.items() for spelling in (name, *others.split())}


# The lists that may hold segments, and what their members are unless they say otherwise.
SEGMENT_LISTS: dict[str, dict[str, str]] = {
    "segments": {},
    "annotations": {},
    "items": {},
    "markers": {"kind": "event"},
    "events": {"kind": "event"},
    "goals": {"kind": "event", "label": "goal"},
    "scenes": {"kind": "scene"},
    "shots": {"kind": "shot"},
    "chapters": {"kind": "segment", "label": "chapter"},
    "captions": {"kind": "segment", "label": "caption"},
    "subtitles": {"kind": "segment", "label": "caption"},
}

DESCRIPTION_KEYS = names(fps="frame_rate framerate", media="file filename file_name video", duration="length")

METADATA_KEYS = {field.name: field.name for field in fields(Metadata)} | names(
    title="name",
    identifiers="identifier",
    notes="note description descriptions abstract summary synopsis",
    agents="agent",
    creators="creator author authors",
    contributors="contributor",
    publishers="publisher",
    dates="date year",
    subjects="subject keywords tags",
    genres="genre",
    places="place location",
    rights="licence license copyright",
    languages="language",
    collections="collection",
    copies="copy instantiations",
    access="access_level access_rights visibility",
    embargo="embargo_until embargoed_until embargo_date",
)

_KINDS = {word: kind for kind, facts in KIND_FACTS.items() for word in (kind, f"{kind}s", *facts.spellings)}
_KNOWN_LABELS = {**LABELS, "segment": ("chapter", "caption")}
_KIND_OF_LABEL = {label: kind for kind, labels in _KNOWN_LABELS.items() for label in labels}
_REACTIONS = ("cheering", "applause")  # sound classes, but in a log they are things that happened


@lru_cache(4096)
def key(given: str) -> str:
    """`Start Time`, `start-time` and `startTime` are all `start_time`."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", given) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unaccented).lower()))


def kind_named(name: str) -> Any:
    """The kind that a word such as `Shots` names, or None."""
    return _KINDS.get(key(name))


def event_named(name: str) -> str | None:
    """The event that a word such as `Goals` names."""
    singular = re.sub("ies$", "y", key(name)).removesuffix("s")
    return singular if singular in LABELS["event"] else None


def known_label(kind: str, label: str) -> str:
    """Our own spelling of a label that we know (`Goal` is `goal`), so that queries find it."""
    spelling = key(label).replace("_", "-")
    return spelling if _KIND_OF_LABEL.get(spelling) == kind and len(label) < len(spelling) + 3 else label


def tidy_segment(plain: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Settle the kind and the label. Of a label, a kind that is none of ours (`goal`) and a name, the first
    is the label and the others join the text."""
    word = plain.get("kind")
    if not isinstance(word, str | None):
        raise ValueError(f"its kind is {shown(word)}; give a word such as event")
    kind = word and kind_named(word)
    # Only a named or plain segment may be untimed: an event with no time is a slip.
    if not {"start", "end"} & plain.keys() and kind != "segment" and not (kind and "id" in plain):
        raise ValueError("it has no start time; add one as `start`")
    given = (plain.get("label"), None if kind else word, defaults.get("label"), plain.pop("name", None))
    label, *others = [each for each in given if each is not None] or [None]
    if others := [each for each in others if each != defaults.get("label")]:
        plain["text"] = "\n".join(map(str, [*others, *listed(plain.get("text", []))]))
    if word is not None and not kind and key(word) not in _REACTIONS:
        kind = _KIND_OF_LABEL.get(key(word).replace("_", "-"))
    kind = kind or defaults.get("kind") or ("segment" if label is None else "event")
    if label is not None:
        plain["label"] = known_label(kind, label) if isinstance(label, str) else label
    return plain | {"kind": kind}


def gather_metadata(plain: dict[str, Any]) -> dict[str, Any]:
    """Fold the short forms (`title`, `creators`) into the model's lists."""
    plain = dict(plain)
    if (title := plain.pop("title", None)) is not None:
        titles = listed(plain.get("titles", []))
        if not any(title in _wordings(each) for each in titles):
            others = [each for each in titles if isinstance(each, dict) and each.get("type")]
            plain["titles"] = [title, *others]
    if "dates" in plain:
        plain["dates"] = [
            iso_date(each) if isinstance(each, str) else each for each in listed(plain["dates"])
        ]
    credited = [
        {"part": part} | (agent if isinstance(agent, dict) else {"name": agent})
        for part in ("creator", "contributor", "publisher")
        for agent in listed(plain.pop(f"{part}s", []))
    ]
    plain["agents"] = [*listed(plain.get("agents", [])), *credited]
    return plain


def _wordings(title: Any) -> list[Any]:
    """A title without its parts, and with them."""
    if not isinstance(title, dict):
        return [title]
    text, number, name = (str(title.get(key) or "") for key in ("text", "part_number", "part_name"))
    return [title.get("text"), Title(text, part_number=number, part_name=name).whole]


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
