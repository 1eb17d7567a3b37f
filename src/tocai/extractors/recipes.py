"""What a call asks for, what a layer records of how it was made, and so which layers must run again."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path

from tocai.errors import InputError, UnavailableError
from tocai.extractors import pretrained
from tocai.extractors.layers import (
    EXTRACTORS,
    FIRST_VERSION,
    GENRES,
    NO_SOUND_IN_SERVICE,
    SETTINGS,
    UNDECODABLE_PICTURE,
    UNDECODABLE_SOUND,
    Extra,
    Extractor,
    Feed,
    foundations,
)
from tocai.extractors.vocabulary import CONCEPTS, as_list, concepts_in, is_list
from tocai.media_files import exact_rate, frames_of
from tocai.model import Description, Layer, Media
from tocai.model.match_clock import without_kickoffs
from tocai.model.views import PICTURES

LayerNames = str | Iterable[str] | None  # of layers; in a string, with commas between them

_HMM = Extra("hmm", ("hmmlearn",))
_DECODING = "decoding"  # the setting that marks a file which the first release read otherwise
FRAME_RATE = "frame-rate"  # the setting that gives a sequence its rate


def choose_extractors(
    genre: str | None, only: LayerNames, with_layers: LayerNames = None
) -> Mapping[str, Extractor]:
    """The rows that a call asks for, in the table's order. Raises if one cannot run."""
    usable = _of_genre(genre)
    named = {_one_of("layer", name, EXTRACTORS) for name in _listed(only)}
    for name in sorted(named - usable.keys()):
        raise InputError(
            f"the layer {name} is found only for a genre; give the genre {EXTRACTORS[name].genre}"
        )
    wanted = {*(named or (name for name, row in usable.items() if not row.optional))}
    wanted.update(optional_layers(with_layers))
    rows = {name: row for name, row in usable.items() if name in wanted}
    for name, row in rows.items():
        if row.extra:
            _require(row.extra, f"the layer {name}")
    return rows


def optional_layers(given: LayerNames, settings: Mapping[str, str] | None = None) -> list[str]:
    """Those that `--with` names, and those that `--set` has a setting for."""
    known = [name for name, row in EXTRACTORS.items() if row.optional]
    named = {_one_of("optional layer", name, [*known, "all"]) for name in _listed(given)}
    asked = named | {*map(optional_layer_of, settings or ())}
    return [name for name in known if asked & {name, "all"}]


def is_installed(layer: str) -> bool:
    extra = EXTRACTORS[layer].extra
    return extra is None or all(map(find_spec, extra.modules))


def optional_layer_of(setting: str) -> str | None:
    """The optional layer without which a setting would do nothing."""
    name = setting.strip().lower()
    name = PICTURES if name == CONCEPTS else name
    return name if name in EXTRACTORS and EXTRACTORS[name].optional else None


def choose_settings(settings: Mapping[str, str] | None) -> Mapping[str, str]:
    """A value for every setting, and under its layer's name, every model. Raises if one cannot be used."""
    models = {name: row.model for name, row in EXTRACTORS.items() if row.model}
    fetched = {name for name in models if EXTRACTORS[name].model_files}
    chosen = {name: values[0] for name, values in SETTINGS.items()} | models
    for given, value in (settings or {}).items():
        name = _one_of("setting", given, [*SETTINGS, *models, FRAME_RATE, CONCEPTS])
        if name in SETTINGS:
            chosen[name] = _one_of(f"{name} method", value, SETTINGS[name])
            if chosen[name] == "hmm":
                _require(_HMM, f"{name}=hmm")
        elif name == CONCEPTS and is_list(str(value)):
            chosen[name] = value
        elif text := str(value).strip():
            chosen[name] = pretrained.source_of(name, text) if name in fetched else text
    frame_rate(chosen)
    if CONCEPTS in chosen and not is_list(chosen[CONCEPTS]):  # a worker may have another working folder
        chosen[CONCEPTS] = str(Path(chosen[CONCEPTS]).expanduser().absolute())
        concepts_in(chosen[CONCEPTS])
    return chosen


def fetch_models(layers: Iterable[str], settings: Mapping[str, str]) -> None:
    """So that a failed download costs no decoding."""
    for name in layers:
        if EXTRACTORS[name].model_files:
            pretrained.fetch(name, settings)


def frame_rate(settings: Mapping[str, str]) -> Fraction | None:
    if (given := settings.get(FRAME_RATE)) is None:
        return None
    with suppress(ValueError, ZeroDivisionError):
        if re.fullmatch(r"[\d./]{1,12}", given) and 1 <= (rate := Fraction(given)) < 1000:
            return exact_rate(rate)
    raise InputError(f"{FRAME_RATE}={given}: give frames a second, such as 18, 23.976 or 30000/1001")


def layer_record(name: str, settings: Mapping[str, str], media: Media, *, revised: bool) -> Layer:
    """All that decides a layer's result, besides the media's bytes. A stored one that differs is outdated.

    `revised` is the survey's.
    """
    row = EXTRACTORS[name]
    facts = {} if _is_still(media) else {key: settings[key] for key in row.settings}
    if row.model:
        facts["model"] = pretrained.public_name(settings[name])
    if name == PICTURES and CONCEPTS in settings:
        facts[CONCEPTS] = as_list(concepts_in(settings[CONCEPTS]))
    if row.genre:
        facts["genre"] = row.genre
    if revised and row.origin == "detected":
        facts[_DECODING] = "2"
    for other in foundations(name):
        if EXTRACTORS[other].version != FIRST_VERSION:
            facts[f"{other}-version"] = EXTRACTORS[other].version
    return Layer(name, row.origin, f"tocai {row.algorithm}", row.version, tuple(sorted(facts.items())))


def layers_to_run(
    stored: Description,
    path: Path,
    *,
    genre: str | None = None,
    only: LayerNames = None,
    with_layers: LayerNames = None,
    settings: Mapping[str, str] | None = None,
) -> list[str]:
    """The layers that a call wants and `stored` lacks or holds outdated, and those linked with them.

    `stored` describes the media at `path`, and needs no segments. Nothing is decoded.
    """
    wanted, chosen = choose_extractors(genre, only, with_layers), choose_settings(settings)
    media = stored.media
    if media.sha256 is None or not (media.video or media.audio):
        return list(wanted)
    if (added := optional_layers(with_layers)) and not (genre or only or _has_methods(settings)):
        wanted = {name: wanted[name] for name in added}  # the rest stays as it was made
    held = {layer.name: without_kickoffs(layer) for layer in stored.layers}
    if (rate := frame_rate(chosen)) and media.video and media.video.rate != rate and frames_of(path):
        return [name for name in _of_genre(genre) if name in wanted or name in held]
    if PICTURES in held and CONCEPTS not in chosen:  # own concepts do not make it outdated
        facts = tuple(fact for fact in held[PICTURES].settings if fact[0] != CONCEPTS)
        held[PICTURES] = replace(held[PICTURES], settings=facts)
    revised = _is_revised(stored, path)
    due = {
        name
        for name, row in wanted.items()
        if (name in held or _can_have(name, row, stored))
        and held.get(name) != layer_record(name, chosen, media, revised=revised)
    }
    # Words that a file lacks leave no layer. A video that has every other layer was analysed whole; of
    # anything else only the file's header can say.
    if unread := {name for name in due - held.keys() if wanted[name].origin == "imported"}:
        was_whole = media.video is not None and not only and due == unread
        carried = set() if was_whole else _words_in(path)
        due -= {name for name in unread if wanted[name].reads[0] not in carried}
    due |= {name for name, row in EXTRACTORS.items() if name in held and due.intersection(row.consults)}
    present = {
        name: row for name, row in _of_genre(genre or genre_of(due)).items() if name in held or name in due
    }
    return [name for name in present if name in _with_linked(due, present)]


def own_concepts(stored: Description) -> dict[str, str]:
    """As a setting. Whatever a document says there, it cannot name a file."""
    made = (dict(layer.settings).get(CONCEPTS, "") for layer in stored.layers if layer.name == PICTURES)
    return next(({CONCEPTS: concepts} for concepts in made if is_list(concepts)), {})


def genre_of(layers: Iterable[str]) -> str | None:
    return next(filter(None, (EXTRACTORS[name].genre for name in layers)), None)


def with_stored_methods(settings: Mapping[str, str] | None, stored: Description) -> Mapping[str, str] | None:
    """So that a layer which runs again only for another's sake is made as it was."""
    if _has_methods(settings):
        return settings
    made = (setting for layer in stored.layers if layer.name in EXTRACTORS for setting in layer.settings)
    return {key: value for key, value in made if value in SETTINGS.get(key, ())} | dict(settings or {})


def _has_methods(settings: Mapping[str, str] | None) -> bool:
    return any(key.strip().lower() in (*SETTINGS, FRAME_RATE) for key in settings or ())


def _with_linked(names: set[str], rows: Mapping[str, Extractor]) -> set[str]:
    """Segments can name each other only if they are found together."""
    links = [{name, other} for name, row in rows.items() for other in row.refers_to if other in rows]
    linked = names.union(*(link for link in links if link & names))
    return names if linked == names else _with_linked(linked, rows)


def _can_have(name: str, row: Extractor, stored: Description) -> bool:
    needed, media = row.reads[0], stored.media
    if _is_still(media):
        return name == "shots" or needed == "frames"
    if needed in ("picture", "frames"):
        return media.video is not None and UNDECODABLE_PICTURE not in stored.warnings
    if needed in ("sound", "samples"):
        return bool(media.audio) and not {UNDECODABLE_SOUND, NO_SOUND_IN_SERVICE} & {*stored.warnings}
    return True


def _is_still(media: Media) -> bool:
    return media.video is not None and media.video.rate is None and media.video.scan is None


def _is_revised(stored: Description, path: Path) -> bool:
    """The file is opened only if it is of a kind that can be."""
    if any(_DECODING in dict(layer.settings) for layer in stored.layers):
        return True
    media = stored.media
    is_plain_sound = len(media.audio) < 2 and all((track.channels or 0) < 4 for track in media.audio)
    if is_plain_sound and media.format not in ("mpegts", "ogg"):
        return False
    from tocai.extractors.media.probe import open_media
    from tocai.extractors.media.technical import survey

    with open_media(path) as container:
        return survey(container, path).revised


def _words_in(path: Path) -> Collection[Feed]:
    from tocai.extractors.media.embedded import words_carried
    from tocai.extractors.media.probe import open_media

    with open_media(path) as container:
        return words_carried(container)


def _of_genre(genre: str | None) -> Mapping[str, Extractor]:
    genre = _one_of("genre", genre, GENRES) if genre else None
    return {name: row for name, row in EXTRACTORS.items() if row.genre in (None, genre)}


def _listed(names: LayerNames) -> list[str]:
    return [name for name in (names.split(",") if isinstance(names, str) else names or ()) if name.strip()]


def _require(extra: Extra, what: str) -> None:
    if not all(map(find_spec, extra.modules)):
        raise UnavailableError(f"{what} needs the extra {extra.name}: pip install 'tocai[{extra.name}]'")


def _one_of(what: str, given: str, known: Collection[str]) -> str:
    if (name := given.strip().lower()) not in known:
        raise InputError(f"there is no {what} {given!r}; choose from {', '.join(known)}")
    return name
