"""The names that people give to keys, columns, kinds and labels, shared by JSON and spreadsheets."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from tocai.model import KINDS, LABELS, Kind


def _names(**spellings: str) -> dict[str, str]:
    return {spelling: name for name, others in spellings.items() for spelling in (name, *others.split())}


ID_PREFIXES: dict[Kind, str] = {kind: kind[0] for kind in KINDS} | {"scene": "sc", "segment": "g"}

SEGMENT_KEYS = _names(
    id="identifier segment_id event_id",
    kind="type category class segment_type",
    label="event name action tag event_type event_name marker marker_name ereignis evento evenement",
    start="time t at timestamp timecode tc begin from in onset start_time starttime begin_time time_start "
    "time_in in_time in_point inpoint tc_in timecode_in start_tc start_timecode position "
    "zeit beginn anfang debut temps inicio inizio tiempo tempo",
    end="stop to out offset finish end_time endtime stop_time time_end time_out out_time out_point outpoint "
    "tc_out timecode_out end_tc end_timecode ende fin fine",
    duration="length dur dauer duree durata duracion",
    text="description comment comments note remark remarks details caption transcript title annotation "
    "beschreibung kommentar commentaire descripcion descrizione",
    confidence="conf probability certainty",
    loudness="lufs",
    parent="parent_id",
    colours="colors",
    colour="color",
)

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

DESCRIPTION_KEYS = _names(
    fps="frame_rate framerate", media="file filename file_name video", duration="length"
)

METADATA_KEYS = _names(
    title="name",
    titles="",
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
)

_KINDS = _names(
    scene="scenes",
    shot="shots",
    transition="transitions",
    camera="camera_move camera_motion",
    audio="sound audio_segment",
    peak="peaks loudness_peak",
    event="events",
    segment="segments",
)
_KNOWN_LABELS = {**LABELS, "segment": ("chapter", "caption")}
_KIND_OF_LABEL = {label: kind for kind, labels in _KNOWN_LABELS.items() for label in labels}


@lru_cache(4096)
def key(given: str) -> str:
    """`Start Time`, `start-time` and `startTime` are all `start_time`."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", given) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unaccented).lower()))


def kind_named(name: str) -> Any:
    """The kind that a word such as `Shots` names, or None."""
    return _KINDS.get(key(name))


def known_label(kind: str, label: str) -> str:
    """Our own spelling of a label that we know (`Goal` is `goal`), so that queries find it."""
    spelling = key(label).replace("_", "-")
    return spelling if _KIND_OF_LABEL.get(spelling) == kind and len(label) < len(spelling) + 3 else label


def tidy_segment(plain: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Settle the kind and the label. A kind that is none of ours, such as `goal`, is an event's label."""
    if "start" not in plain and "kind" not in plain:
        keys = ", ".join(map(repr, plain)) or "nothing"
        raise ValueError(f"it has no `start`, only {keys[:80]}; add one")
    word, label = plain.get("kind"), plain.get("label")
    kind = kind_named(word) if isinstance(word, str) else word
    if isinstance(word, str) and kind is None:
        kind = _KIND_OF_LABEL.get(key(word).replace("_", "-"), "event")
        if label is not None:
            notes = plain.get("notes", [])
            plain["notes"] = [label, *(notes if isinstance(notes, list) else [notes])]
        label = word
    label = defaults.get("label") if label is None else label
    kind = kind or defaults.get("kind") or ("segment" if label is None else "event")
    if label is not None:
        plain["label"] = known_label(kind, label) if isinstance(label, str) else label
    return plain | {"kind": kind}


def gather_metadata(plain: dict[str, Any]) -> dict[str, Any]:
    """Fold the short forms (`title`, `creators`) into the model's lists."""
    plain = dict(plain)
    if (title := plain.pop("title", None)) is not None:
        titles = _listed(plain.get("titles", []))
        texts = [each.get("text") if isinstance(each, dict) else each for each in titles]
        if title not in texts:
            others = [each for each in titles if isinstance(each, dict) and each.get("type")]
            plain["titles"] = [title, *others]
    for part in ("creator", "contributor", "publisher"):
        for agent in _listed(plain.pop(f"{part}s", [])):
            named = agent if isinstance(agent, dict) else {"name": agent}
            plain["agents"] = [*_listed(plain.get("agents", [])), {"part": part} | named]
    return plain


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
