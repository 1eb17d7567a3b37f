"""What a catalogue says of a programme, as MPEG-7 text."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from tocai.mapping.mpeg7.named_values import named_values, qualifiers_xml, to_text, whole_record_xml
from tocai.mapping.mpeg7.spelling import field_xml, term_xml, text_xml, to_id, to_language, to_uri, wrap
from tocai.mapping.mpeg7.write_context import HEADER
from tocai.mapping.mpeg7.write_segments import note_xml
from tocai.model import Agent, Date, Identifier, Metadata, Note, Rights, Term, Title
from tocai.schemas.fields import FIELDS
from tocai.schemas.terms import FIELD, STRUCTURE, term_iri

UNTITLED = f'<Title type="{STRUCTURE}untitled"/>'  # the schema wants a title where there is any other credit
METADATA_FIELDS = {field.name: field for field in FIELDS[Metadata]}
TITLE_TYPES = {"series": "seriesTitle", "episode": "episodeTitle"} | {
    name: name
    for name in ("secondary", "alternative", "original", "popular", "opusNumber", "songTitle", "albumTitle")
}
_PROGRAMME = ""
_IDENTIFIERS = "CreationInformation/Header"
_CREATION = "CreationInformation/Creation"
_CLASSIFICATION = "CreationInformation/Classification"
_SUBJECT = f"{_CLASSIFICATION}/Subject"
_SUBJECT_TAGS = {"person": "Who", "organisation": "Who", "period": "When", "place": "Where"}
_TIME_POINT = re.compile(r"\d{4}(-\d\d(-\d\d(T\d\d:\d\d(:\d\d)?([+-]\d\d:\d\d)?)?)?)?", re.ASCII)


class PlacedXml(NamedTuple):
    path: str  # from the programme
    xml: str


def placed_values(name: str, values: tuple[Any, ...]) -> list[PlacedXml]:
    """The XML of each value of a field of `Metadata`, placed so that they read back in order."""
    return list(_PLACES[name](values)) if name in _PLACES else [_stated(name, value) for value in values]


def metadata_xml(metadata: Metadata) -> list[str]:
    """The programme's CreationInformation, and the annotations for what that cannot hold."""
    placed: dict[str, list[str]] = {}
    for name in METADATA_FIELDS:
        for path, xml in placed_values(name, values) if (values := getattr(metadata, name)) else ():
            placed.setdefault(path, []).append(xml)
    annotations = placed.pop(_PROGRAMME, [])
    if not placed:
        return annotations
    # Genres precede the Subject, and languages and the release follow it.
    classified = placed.get(_CLASSIFICATION, [])
    by_tag = {tag: [xml for xml in classified if xml.startswith(tag)] for tag in ("<Genre", "<Lang", "<Rel")}
    subject = wrap("Subject", *placed.get(_SUBJECT, ()))
    information = wrap(
        "CreationInformation",
        wrap(HEADER, *placed.get(_IDENTIFIERS, ())),
        wrap("Creation", "" if metadata.titles else UNTITLED, *placed.get(_CREATION, ())),
        wrap("Classification", *by_tag["<Genre"], subject, *by_tag["<Lang"], *by_tag["<Rel"]),
    )
    return [information, *annotations]


def _stated(name: str, value: Any) -> PlacedXml:
    """A value that has no element, as an annotation named after its list."""
    if type(value) not in FIELDS:
        return PlacedXml(_PROGRAMME, field_xml(name, to_text(METADATA_FIELDS[name].type, value)))
    return PlacedXml(
        _PROGRAMME, _statement(name, term_xml("WhatObject", None, None, more=whole_record_xml(value)))
    )


def _statement(name: str, term: str) -> str:
    return wrap(f'TextAnnotation type="{FIELD}{name}"', wrap("StructuredAnnotation", term))


def _title_xml(title: Title) -> str:
    """A Title holds only text, so each named value follows it as another."""
    kind = None if title.type is None else TITLE_TYPES.get(title.type) or term_iri("title", title.type)
    return text_xml("Title", title.text, title.language, f' type="{kind}"' if kind else "") + "".join(
        text_xml("Title", to_text(field.type, value), None, f' type="{FIELD}{field.name}"')
        for field, value in named_values(title)
    )


def _identifiers(identifiers: tuple[Identifier, ...]) -> Iterator[PlacedXml]:
    plain = list(takewhile(lambda each: not named_values(each), identifiers))
    for each in plain:
        source = "" if each.source is None else f' type="{to_id(each.source)}"'
        yield PlacedXml(_IDENTIFIERS, text_xml("PublicIdentifier", each.value, None, source))
    yield from (_stated("identifiers", each) for each in identifiers[len(plain) :])


def _notes(notes: tuple[Note, ...]) -> Iterator[PlacedXml]:
    """No tool may take an internal note for an abstract, or for an annotation of the content."""
    abstracts = list(takewhile(lambda note: not note.internal, notes))
    yield from (PlacedXml(_CREATION, wrap("Abstract", note_xml(note))) for note in abstracts)
    for note in notes[len(abstracts) :]:
        yield (
            _stated("notes", note)
            if note.internal
            else PlacedXml(_PROGRAMME, wrap("TextAnnotation", note_xml(note)))
        )


def agent_xml(name: str, *, organisation: bool, authority: str = "") -> str:
    if organisation:
        return f'<Agent xsi:type="OrganizationType">{text_xml("Name", name)}{authority}</Agent>'
    return f'<Agent xsi:type="PersonType"><Name>{text_xml("GivenName", name)}</Name>{authority}</Agent>'


def _creator_xml(agent: Agent) -> str:
    role, more = term_xml("Role", agent.role, term_iri("part", agent.part)), qualifiers_xml(agent)
    authority = term_xml("NameTerm", None, _href(agent), more=more) if more or agent.iri is not None else ""
    return wrap("Creator", role, agent_xml(agent.name, organisation=agent.organisation, authority=authority))


def _href(named: Agent | Term) -> str:
    return term_iri("name", named.name) if named.iri is None else to_uri(named.iri)


def _dates(dates: tuple[Date, ...]) -> Iterator[PlacedXml]:
    def is_time_point(date: Date, type: str) -> bool:
        return date == Date(date.value, type) and bool(_TIME_POINT.fullmatch(date.value))

    created = list(takewhile(lambda date: is_time_point(date, "created"), dates))
    for date in created:
        yield PlacedXml(_CREATION, wrap("CreationCoordinates", wrap("Date", wrap("TimePoint", date.value))))
    for at, date in enumerate(dates[len(created) :]):
        if at == 0 and is_time_point(date, "issued"):
            yield PlacedXml(_CLASSIFICATION, f'<Release date="{date.value}"/>')
        else:
            yield PlacedXml(_PROGRAMME, stated_date(date))


def stated_date(date: Date) -> str:
    return _statement("date", term_xml("When", date.value, None, more=qualifiers_xml(date), type=date.type))


def _rights(rights: tuple[Rights, ...]) -> Iterator[PlacedXml]:
    plain = list(takewhile(lambda each: each.text is not None and each == Rights(each.text), rights))
    for each in plain:
        yield PlacedXml(_CREATION, text_xml("CopyrightString", each.text or ""))
    for each in rights[len(plain) :]:
        href = None if each.iri is None else to_uri(each.iri)
        yield PlacedXml(
            _PROGRAMME, _statement("rights", term_xml("How", each.text, href, more=qualifiers_xml(each)))
        )


def _subject_xml(term: Term) -> str:
    more = qualifiers_xml(term)
    if term.iri is None and not more:
        return wrap("KeywordAnnotation", text_xml("Keyword", term.name, term.language))
    tag, href = _SUBJECT_TAGS.get(term.type or "", "WhatObject"), None if term.iri is None else _href(term)
    return wrap("StructuredAnnotation", term_xml(tag, term.name, href, term.language, more=more))


def _genre_xml(term: Term) -> str:
    return term_xml("Genre", term.name, _href(term), term.language, more=qualifiers_xml(term))


def _place_xml(term: Term) -> str:
    latitude, longitude, position = term.latitude, term.longitude, ""
    if latitude is not None and longitude is not None and abs(latitude) <= 90 and abs(longitude) <= 180:
        point = f'<Point longitude="{float(longitude)}" latitude="{float(latitude)}"/>'
        position = wrap("GeographicPosition", point)
    more = qualifiers_xml(term, but=("latitude", "longitude") if position else ())
    if term.iri is None and not more:
        name = text_xml("Name", term.name, term.language)
    else:
        name = term_xml("NameTerm", term.name, _href(term), term.language, more=more)
    return wrap("CreationCoordinates", wrap("Location", name, position))


def _each(path: str, xml: Callable[[Any], str]) -> Callable[[tuple[Any, ...]], Iterator[PlacedXml]]:
    return lambda values: (PlacedXml(path, xml(value)) for value in values)


_PLACES: dict[str, Callable[[tuple[Any, ...]], Iterator[PlacedXml]]] = {
    "titles": _each(_CREATION, _title_xml),
    "identifiers": _identifiers,
    "notes": _notes,
    "agents": _each(_CREATION, _creator_xml),
    "dates": _dates,
    "subjects": _each(_SUBJECT, _subject_xml),
    "genres": _each(_CLASSIFICATION, _genre_xml),
    "places": _each(_CREATION, _place_xml),
    "rights": _rights,
    "languages": _each(_CLASSIFICATION, lambda language: wrap("Language", to_language(language))),
    "collections": _each(_PROGRAMME, lambda collection: field_xml("collection", collection)),
}
