"""The model from plain dicts and lists, whether tocai wrote them or a person typed them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from fractions import Fraction
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from tocai.errors import InputError, LimitError
from tocai.mapping.adapter.source import MAX_SEGMENTS, Found, Source
from tocai.mapping.plain import spellings
from tocai.mapping.plain.columns import TIMES, columns, rivals, time_from
from tocai.mapping.plain.to_plain import VERSION, Plain
from tocai.mapping.plain.typed_values import BOOLEANS, Notation, frame_rate, shown
from tocai.model import KIND_FACTS, Description, Layer, Metadata, Note, Origin, Rights, Segment, Span

ModelValue = TypeVar("ModelValue")
Load = Callable[[Any, "Loader"], Any]

_RANGES = {
    **dict.fromkeys(("confidence", "share", "presence"), (0, 1)),
    **dict.fromkeys(("size", "bit_rate", "width", "height", "bits", "channels", "sample_rate"), (0, 2**63)),
    "activity": (1, 5),
    "latitude": (-90, 90),
    "longitude": (-180, 180),
}
_SURROGATE = re.compile("[\ud800-\udfff]")


class BadValueError(InputError):
    """A value that cannot be used, and the keys that lead to it."""

    def __init__(self, cause: str, place: tuple[str, ...] = ()) -> None:
        super().__init__(f"{', '.join(place)}: {cause}" if place else cause)
        self.cause, self.place = cause, place


class RawSegment(NamedTuple):
    """A segment to be read."""

    place: str
    values: Any
    defaults: Plain | None = None  # its kind and label, should it give none


def segment_from_dict(values: Any, *, target: Description | None = None, id: str | None = None) -> Segment:
    """`target` gives timecodes their meaning. `id` stands in when the values give none."""
    loader = Loader(Notation.of(target))
    with at("segment"):
        segment = loader.segment(values)
        return _all_known(loader, segment if segment.id or not id else replace(segment, id=id))


def metadata_from_dict(values: Any) -> Metadata:
    loader = Loader()
    with at("metadata"):
        return _all_known(loader, loader.metadata(loader.keyed(values, spellings.METADATA_KEYS)))


def _all_known(loader: "Loader", record: ModelValue) -> ModelValue:
    if loader.unread:
        raise ValueError(f"there is no field {shown(min(loader.unread))}; correct its name or leave it out")
    return record


@contextmanager
def at(place: str) -> Iterator[None]:
    """Give a `ValueError` its place."""
    try:
        yield
    except ValueError as error:
        raise BadValueError(str(error), (place,)) from None
    except BadValueError as error:
        raise BadValueError(error.cause, (place, *error.place)) from None


@contextmanager
def in_file(source: Source, record: str | None = None) -> Iterator[None]:
    """Give an error the name of its file, and of its record in a batch."""
    try:
        yield
    except BadValueError as error:
        raise source.error(", ".join(filter(None, (record, *error.place))), error.cause) from None
    except LimitError as error:
        raise LimitError(f"{source.name}: {error}") from None


def found_rows(source: Source, description: Description, rows: Iterable[RawSegment]) -> Found:
    """What a timeline's reader returns."""
    with in_file(source):
        return Found(Loader(Notation.of(source.target)).with_segments(description, rows))


@dataclass
class Loader:
    notation: Notation = field(default_factory=Notation)
    verbatim: bool = False  # tocai wrote it, so no spelling is tidied
    unread: set[str] = field(default_factory=set)  # keys that mean nothing to us
    origins: dict[str, Origin] = field(default_factory=dict)  # of the layers that segments name

    def description(self, values: Any, target: Description | None = None) -> Description:
        self.verbatim = isinstance(values, dict) and isinstance(values.get("tocai"), int)
        plain = self.keyed(values, spellings.DESCRIPTION_KEYS | spellings.METADATA_KEYS)
        if self.verbatim and plain.pop("tocai") > VERSION:
            raise BadValueError("a newer release of tocai wrote it; upgrade tocai")
        own = self.keyed(plain.pop("metadata", {}), spellings.METADATA_KEYS)
        lists = {key: plain.pop(key) for key in list(plain) if key in spellings.SEGMENT_LISTS}
        stated = {key: plain.pop(key) for key in list(plain) if key in spellings.METADATA_KEYS.values()}
        if isinstance(plain.get("media"), str):
            plain["media"] = {"name": plain["media"]}
        with at("fps"):
            rate = frame_rate(plain.pop("fps")) if "fps" in plain else None
        description = self.record(Description, plain)
        has_clock = description.media.timecode or (description.media.video and not target)
        self.notation = replace(Notation.of(description if has_clock else target, rate), signed=self.verbatim)
        rows = (
            RawSegment(f"{key}[{index}]", row, spellings.SEGMENT_LISTS[key])
            for key, members in lists.items()
            for index, row in enumerate(spellings.listed(members))
        )
        return self.with_segments(replace(description, metadata=self.metadata(own | stated)), rows)

    def with_segments(self, description: Description, rows: Iterable[RawSegment]) -> Description:
        segments = []
        places: dict[str, str] = {}
        for place, values, defaults in rows:
            with at(place):
                segment = self.segment(values, defaults)
                if segment.id in places:
                    raise ValueError(f"{places[segment.id]} has the id {shown(segment.id)} too; change one")
            if segment.id:
                places[segment.id] = place
            segments.append(segment)
            if len(segments) > MAX_SEGMENTS:
                raise LimitError(f"more than the limit of {MAX_SEGMENTS:,} segments; split it")
        named = {layer.name for layer in description.layers}
        layers = [Layer(name, origin) for name, origin in self.origins.items() if name not in named]
        return replace(description, segments=with_ids(segments), layers=(*description.layers, *layers))

    def segment(self, values: Any, defaults: Plain | None = None) -> Segment:
        if self.verbatim:
            plain = self.keyed(values, {})
        else:
            plain = spellings.tidy_segment(self._typed_fields(values), defaults or {})
        text, origin = plain.pop("text", None), plain.pop("origin", None)
        who = plain.pop("who", plain.pop("speaker", None))
        plain.pop("colour", None)
        if "start" not in plain and (unknown := plain.keys() - {*_shape(Segment)[0], *TIMES}):
            raise ValueError(f"it has no start time, and {shown(min(unknown))} is not known; add `start`")
        notes = spellings.listed(plain.get("notes", []))
        if text is not None and all(isinstance(note, str) for note in notes):
            with at("text"):
                plain["notes"], text = [_text(text, self), *notes], None
        segment = self.record(Segment, {"id": ""} | plain)
        if text is not None:
            with at("text"):
                segment = _saying(segment, _text(text, self))
        if who is not None:
            with at("who"):
                segment = _said_by(segment, _text(who, self))
        if not self.verbatim and (segment.layer or origin not in (None, "imported")):
            with at("origin"):
                origin = _loader(Origin)(origin or "imported", self)
            segment = replace(segment, layer=segment.layer or origin)
            self.origins.setdefault(segment.layer or origin, origin)
        return segment

    def _typed_fields(self, values: Any) -> Plain:
        """A typed segment's values under our names, in our units."""
        plain: Plain = {}
        present = self._present(values)
        found = columns(tuple(present))
        passed_over = rivals(found, [present])
        times: dict[str, Plain] = {}
        for column in found:
            given, name, unit, _ = column
            if column in passed_over:
                continue
            if name in TIMES:
                times.setdefault(name, {}).setdefault(unit, present[given])
            elif name == "text" and name in plain:
                plain[name] = f"{plain[name]}\n{present[given]}"
            elif name in plain:
                self.unread.add(given)
            else:
                with at(given):
                    plain[name] = self.notation.in_unit(present[given], unit if name == "confidence" else "")
        for name, parts in times.items():
            with at(name):
                plain[name] = time_from(parts, self.notation)
        return plain

    def metadata(self, plain: Plain) -> Metadata:
        return self.record(Metadata, spellings.gather_metadata(plain))

    def keyed(self, values: Any, names: Mapping[str, str]) -> Plain:
        """The values under the names that we use. Of two spellings of one name, ours has it."""
        plain: Plain = {}
        for given, value in self._present(values).items():
            key = spellings.key(given)
            name = names.get(key, key)
            plain[key if name in plain or (name != key and name in values) else name] = value
        return plain

    def _present(self, values: Any) -> Plain:
        if not isinstance(values, dict):
            raise BadValueError(f"expected an object in braces, not {shown(values)}")
        return {
            key: value
            for key, value in values.items()
            if value is not None and (self.verbatim or not isinstance(value, str) or value.strip())
        }

    def record(self, record_type: type[ModelValue], plain: Plain) -> ModelValue:
        loaders, needed = _shape(cast(Any, record_type))
        made = {}
        if "span" in loaders:
            made["span"] = self._span(plain, "span" in needed)
        for name, value in plain.items():
            if name not in loaders or name == "span":
                if not name.endswith("_exact"):
                    self.unread.add(name or "#")
                continue
            try:
                made[name] = loaded = self._exact(plain, name, loaders[name](value, self))
                if name in _RANGES and not _RANGES[name][0] <= loaded <= _RANGES[name][1]:
                    raise ValueError("{} is not between {} and {}".format(shown(value), *_RANGES[name]))
                if name in ("rate", "hop") and not loaded:
                    raise ValueError("it must be above 0")
            except (ValueError, BadValueError):
                with at(name):
                    raise
        if missing := needed - made.keys():
            raise BadValueError(f"`{min(missing)}` is missing; add it")
        return record_type(**made)

    def _span(self, plain: Plain, needed: bool) -> Span | None:
        times = {}
        for name in TIMES:
            if name in plain:
                read = self.notation.length if name == "duration" else self.notation.seconds
                with at(name):
                    times[name] = self._exact(plain, name, read(plain.pop(name)))
        if "start" not in times and len(times) == 2 and times["end"] >= times["duration"]:
            times["start"] = times["end"] - times["duration"]
        if "start" in times:
            return Span(times["start"], times.get("end", times["start"] + times.get("duration", 0)))
        if times or needed:
            raise ValueError("it has no start; add one")
        return None

    def _exact(self, plain: Plain, name: str, value: Any) -> Any:
        """The fraction given beside a time, unless someone has since changed the time."""
        if type(value) is not Fraction or (given := plain.get(f"{name}_exact")) is None:
            return value
        time = self.notation.seconds(given)
        return time if float(time) == float(value) else value


def with_ids(segments: Iterable[Segment]) -> tuple[Segment, ...]:
    """Segments with no id, or with one that is taken, get the next of e1, e2 ... for their kind."""
    segments = list(segments)
    taken, seen = {segment.id for segment in segments}, {""}
    counts: dict[str, int] = {}
    for index, segment in enumerate(segments):
        if segment.id in seen:
            prefix = KIND_FACTS[segment.kind].id_prefix
            count = counts.get(prefix, 0) + 1
            while f"{prefix}{count}" in taken:
                count += 1
            counts[prefix] = count
            segments[index] = replace(segment, id=f"{prefix}{count}")
        seen.add(segment.id)
    return tuple(segments)


def _saying(segment: Segment, text: str) -> Segment:
    """Text that is no longer what the notes say was edited, and stands for them, in their language."""
    if text in (segment.text, "\n".join(note.text for note in segment.notes)):
        return segment
    unsaid = [note for note in segment.notes if note.internal or (note.role == "who" and segment.speakers)]
    languages = {note.language for note in segment.notes if note not in unsaid}
    language = languages.pop() if len(languages) == 1 else None
    return replace(segment, notes=(Note(text, language=language), *unsaid))


def _said_by(segment: Segment, who: str) -> Segment:
    """A caption's new speaker takes the place of its old ones."""
    if who == segment.speaker:
        return segment
    kept = (note for note in segment.notes if note.role != "who" or not segment.speakers)
    return replace(segment, notes=(*kept, Note(who, "who")))


@cache
def _shape(record_type: Any) -> tuple[dict[str, Load], frozenset[str]]:
    """How to load each field, and the fields that must be given."""
    hints = get_type_hints(record_type)
    needed = (
        field.name
        for field in fields(record_type)
        if field.default is MISSING and field.default_factory is MISSING
        if NoneType not in get_args(hints[field.name])
    )
    return {name: _loader(hint) for name, hint in hints.items()}, frozenset(needed)


@cache
def _loader(hint: Any) -> Load:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return _loader(arguments[0])
    if origin is Literal:
        return lambda value, loader: _choice(_text(value, loader).lower(), arguments)
    if origin is tuple:
        return lambda value, loader: _items(value, arguments, loader)
    if is_dataclass(hint):
        return lambda value, loader: _record(hint, value, loader)
    scalars: dict[type, Load] = {
        str: _text,
        int: _whole,
        bool: lambda value, loader: BOOLEANS[_choice(_text(value, loader).lower(), tuple(BOOLEANS))],
        float: lambda value, loader: loader.notation.number(value),
        Fraction: lambda value, loader: loader.notation.seconds(value),
    }
    return scalars[hint]


def _record(record_type: Any, value: Any, loader: Loader) -> Any:
    """Words alone stand for a record's first field, as in `"titles": ["Final"]`."""
    if isinstance(value, str | int):
        is_licence = record_type is Rights and re.fullmatch(r"https?://\S+", str(value))
        value = {"iri" if is_licence else fields(record_type)[0].name: value}
    return loader.record(record_type, loader.keyed(value, {}))


def _items(value: Any, hints: tuple[Any, ...], loader: Loader) -> tuple[Any, ...]:
    items = list(map(list, value.items())) if get_origin(hints[0]) and isinstance(value, dict) else value
    items = items if isinstance(items, list | tuple) else [items]
    if hints[-1] is not ... and len(items) != len(hints):
        raise ValueError(f"expected {len(hints)} values, not {shown(value)}")
    load = _loader(hints[0])
    return tuple([load(item, loader) for item in items])


def _text(value: Any, loader: Loader) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError(f"expected text, not {shown(value)}")
    text = _SURROGATE.sub("\ufffd", str(value))
    return text if loader.verbatim else unicodedata.normalize("NFC", text.strip())


def _whole(value: Any, loader: Loader) -> int:
    if type(value) is int and abs(value) < 2**63:
        return value
    number = loader.notation.number(value)
    if not number.is_integer() or abs(number) >= 2**63:
        raise ValueError(f"{shown(value)} is not a whole number")
    return int(number)


def _choice(value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise ValueError(f"{shown(value)} is not one of {', '.join(choices)}")
    return value
