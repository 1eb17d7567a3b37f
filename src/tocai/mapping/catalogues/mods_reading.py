"""Reading a MODS record."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

from tocai.mapping.adapter.source import Found
from tocai.mapping.catalogues import common, copies, relators, vocabulary
from tocai.mapping.catalogues.asides import BOUNDS, CONDITIONS, COORDINATES, take_aside
from tocai.mapping.catalogues.assembly import Assembly
from tocai.mapping.catalogues.durations import duration_among_words, stated_duration
from tocai.mapping.catalogues.tracing import Node
from tocai.mapping.syntax.xml import XML_LANG
from tocai.model import Agent, Copy, Description, Identifier, Media, Note, Rights, Term, Title

XLINK = "http://www.w3.org/1999/xlink"
NAME_TYPES = {"personal": "person", "corporate": "organisation", "conference": "event"}
COPY_NOTES = ("generation", "standard", "colour")  # the types of the notes that hold these fields of a copy
CONTENTS, PLAIN_NOTE = "table of contents", "note"  # the types of notes that MODS gives none

_HREF = f"{{{XLINK}}}href"
_DURATION_LABEL = re.compile(r"(total_)?(duration|(run(ning)?|playing)_?time)")
_TIME_UNIT = re.compile(r"duration|ms|millis\w*|s|secs?|seconds?|mins?|minutes?|h|hours?", re.IGNORECASE)
_PLACES = ("geographic", "hierarchicalGeographic", "cartographics")
_SUBJECT_TYPES = {"topic": None, "occupation": "occupation", "genre": "genre"}


def read_record(mods: Node, _target: Description | None) -> Found:
    assembly = Assembly(mods.trace, Media())
    for node in mods.filled("identifier", "recordInfo/recordIdentifier"):
        if node.peek("invalid") == "yes":
            continue
        identifier = Identifier(node.take(), node.attribute("type", "source"))
        if identifier.source == copies.FILE_NAME.lower() and not assembly.media.name:
            assembly.media = Media(identifier.value)
        else:
            node.states("identifiers", identifier)
    others = [item for item in mods.each("relatedItem") if item.peek("type") in ("original", "otherFormat")]
    _set_duration(assembly, [mods, *others])

    for info in sorted(mods.each("titleInfo"), key=lambda info: info.peek("usage") != "primary"):
        if title := _title(info):
            info.states("titles", title)
    _state_agents(mods)
    _state_dates(mods)
    for node in mods.each("*"):
        if node.name in ("abstract", "note", "tableOfContents") and node.text:
            node.states(*vocabulary.statement(_note(node)))
    for subject in mods.each("subject"):
        _state_subject(subject)
    for node in mods.filled("genre"):
        node.states("genres", _term(node, node.take(), node))
    for node in mods.each("accessCondition"):
        if (rights := _rights(node)).text or rights != Rights(type=rights.type):
            node.states("rights", rights)
    for language in mods.each("language"):
        if name := language.first("languageTerm"):
            language.states("languages", name)
    for item in mods.each("relatedItem"):
        if item.peek("type") in ("host", "series") and (
            title := next(filter(None, map(_title, item.each("titleInfo"))), None)
        ):
            item.states("collections", title.whole)
    _state_copies(mods, others)
    return assembly.found()


def _is_duration(node: Node) -> bool:
    labels = (vocabulary.key(node.peek(name)) for name in ("type", "displayLabel"))
    return bool(_TIME_UNIT.fullmatch(node.peek("unit")) or any(map(_DURATION_LABEL.fullmatch, labels)))


def _set_duration(assembly: Assembly, items: list[Node]) -> None:
    """A labelled duration comes before one that an extent mentions, and the record before its copies."""
    for item in items:
        said = item.filled("physicalDescription/extent", "physicalDescription/note", "note")
        for node in filter(_is_duration, said):
            if not node.peek("unit") and re.fullmatch(r"\d\d[0-5]\d[0-5]\d", node.text):  # MARC's hhmmss
                assembly.duration = assembly.duration or stated_duration(
                    ":".join(re.findall("..", node.take()))
                )
            else:
                assembly.offer_duration(node, node.peek("unit"))
        for node in said:
            if node.name == "extent" or _DURATION_LABEL.match(vocabulary.key(node.text[:30])):
                assembly.offer_duration(node, among_words=True)


def _title(info: Node) -> Title | None:
    article, text = info.first("nonSort") or "", info.first("title") or ""
    text = article + ("" if article.endswith(("'", "’", "-")) else " ") + text
    for subtitle in info.filled("subTitle"):
        text = f"{text.rstrip(' :')}: {subtitle.take()}" if text.strip() else subtitle.take()
    number, name = (
        ", ".join(node.take() for node in info.filled(part)) or None for part in ("partNumber", "partName")
    )
    if not (text.strip() or number or name):
        return None
    type = None if info.peek("usage") == "primary" else info.attribute("type", "otherType")
    language = info.attribute(XML_LANG, "lang") or info.attribute_at("title", XML_LANG, "lang")
    title = replace(vocabulary.title(text.strip(), type, language), part_number=number, part_name=name)
    return title if title.text else Title(title.whole, title.type, language)


def _name(name: Node) -> str:
    """In the order of a catalogue's headings: `Reed, Sam, Jr.` and `Example Council. Film Unit`."""

    def parts(type: str) -> list[str]:
        found = [node for node in name.filled("namePart") if node.peek("type") == type]
        return [node.take() for node in found]

    family, given, plain = " ".join(parts("family")), " ".join(parts("given")), parts("")
    is_body = name.peek("type") in ("corporate", "conference")
    words = [family, given, *plain] if family else [*plain, given]
    whole = ""
    for word in filter(None, [*words, *parts("termsOfAddress")] if any(words) else []):
        joint = (
            " "
            if whole.endswith(",") or word[0] == "(" or (is_body and whole.endswith("."))
            else ". "
            if is_body
            else ", "
        )
        whole = whole + joint + word if whole else word
    return whole.rstrip(", ") or name.first("displayForm") or ""  # a comma led on to the dates or the role


def _authority_link(node: Node) -> str | None:
    linked = (each.take() for each in node.each("nameIdentifier") if common.is_link(each.text))
    return node.attribute("valueURI", _HREF) or next(linked, None)


def _role(role: Node) -> tuple[list[str], str | None]:
    """The words for a role, and the part that its code gives. A code stands in where there are no words."""
    words: list[str] = []
    codes: list[str] = []
    for term in role.each("roleTerm"):
        is_code = term.peek("type") == "code" or (not term.peek("type") and term.text in relators.ROLES)
        if term.text:
            (codes if is_code else words).append(term.take())
        elif "/relators/" in term.peek("valueURI"):
            codes.append((term.attribute("valueURI") or "").rpartition("/")[2])
    part = next((relators.PARTS[code.lower()] for code in codes if code.lower() in relators.PARTS), None)
    spelt = [relators.ROLES.get(code.lower(), code) for code in codes if code.lower() not in relators.PARTS]
    return words or spelt, part


def _state_agents(mods: Node) -> None:
    for name in mods.each("name"):
        if not (whole := _name(name)):
            continue
        roles = [(node, *_role(node)) for node in name.each("role")]
        worded = (
            word.lower() for _, words, _ in roles for word in words if word.lower() in common.AGENT_PARTS
        )
        part = next((part for _, _, part in roles if part), None) or next(worded, "creator")
        is_body = name.attribute("type") in ("corporate", "conference")
        agent = Agent(whole, None, part, is_body, _authority_link(name), name.attribute("authority"))
        played = [(node, word) for node, words, _ in roles for word in words]
        for node, word in played:
            name.states("agents", replace(agent, role=word), node)
        if not played:
            name.states("agents", agent)
    publishers = {agent.name: agent for agent in mods.trace.of("agents") if agent.part == "publisher"}
    for node in mods.filled("originInfo/publisher"):
        node.states("agents", publishers.get(node.text) or Agent(node.text, None, "publisher"))
        node.take()


def _state_dates(mods: Node) -> None:
    for node in mods.filled("originInfo/*"):
        if "date" in node.name.lower():
            type = node.attribute("type") if node.name == "dateOther" else node.name
            node.states("dates", vocabulary.date(node.take(), type))


def _note(node: Node) -> Note:
    word = CONTENTS if node.name == "tableOfContents" else node.attribute("type")
    label = node.peek("displayLabel")
    is_marked = vocabulary.is_internal(label) or node.peek("shareable") == "no"
    if is_marked or (not word and node.name == "note"):
        label = node.attribute("displayLabel") or ""
    if not word and node.name == "note":
        word = label or PLAIN_NOTE
    note = vocabulary.note(node.take(), word, node.attribute(XML_LANG, "lang"))
    return replace(note, internal=True) if is_marked else note


def _rights(node: Node) -> Rights:
    type = vocabulary.rights_type(node.attribute("type"))
    more = take_aside(node, "displayLabel", "holder", *CONDITIONS)
    return Rights(node.take() or None, node.attribute(_HREF, "valueURI"), type=type, **more)


def _term(node: Node, name: str, outer: Node, type: str | None = None) -> Term:
    """A link on the `subject` around it is the term's only if that holds no other term."""
    terms = (each for each in outer.each("*") if each.name != "cartographics" and not each.peek("point"))
    is_alone = len(list(islice(terms, 2))) < 2
    term = Term(
        name,
        _authority_link(node) or (_authority_link(outer) if is_alone else None),
        node.attribute("authority") or outer.attribute("authority"),
        node.attribute(XML_LANG, "lang") or outer.attribute(XML_LANG, "lang"),
        type,
    )
    more = take_aside(outer, "displayLabel", "type", *COORDINATES, *BOUNDS)
    return replace(term, **more) if more else term


def _subject_terms(subject: Node) -> Iterator[tuple[Node, Term]]:
    for node in subject.filled("*"):
        if node.name in _SUBJECT_TYPES:
            yield node, _term(node, node.take(), subject, _SUBJECT_TYPES[node.name])
        elif node.name == "name" and (name := _name(node)):
            yield node, _term(node, name, subject, NAME_TYPES.get(node.attribute("type") or "", "person"))
        elif node.name == "titleInfo" and (title := _title(node)):
            yield node, _term(node, title.whole, subject, "work")


def _state_subject(subject: Node) -> None:
    for node, term in _subject_terms(subject):
        subject.states("subjects", term, node)
    if subject.each("temporal"):
        _state_periods(subject)
    if not {node.name for node in subject.each("*")}.isdisjoint(_PLACES):
        _state_places(subject)


def _state_places(subject: Node) -> None:
    places = [(node, _term(node, node.take(), subject)) for node in subject.filled("geographic")]
    for node in subject.filled("hierarchicalGeographic"):
        name = ", ".join(level.take() for level in reversed(node.filled("*"))) or node.take()
        places.append((node, _term(node, name, subject)))
    points = subject.filled("cartographics/coordinates")
    if points and not places:
        places = [(points[0], _term(points[0], points[0].take(), subject))]
    for node, term in places:
        if len(places) == len(points) == 1 and (located := vocabulary.located(term, points[0].text)) != term:
            points[0].take()
            subject.states("places", located, node)
        else:
            subject.states("places", term, node)


def _state_periods(subject: Node) -> None:
    """A start and an end are one period, which a `temporal` beside them may name."""
    said = subject.filled("temporal")
    ends = {node.peek("point"): node for node in said if node.peek("point") in ("start", "end")}
    named = [node for node in said if node not in ends.values()]
    if ends:
        earliest, latest = (ends[point].take() if point in ends else None for point in ("start", "end"))
        node = named.pop() if len(named) == 1 else next(iter(ends.values()))
        name = vocabulary.period_name(earliest, latest) if node in ends.values() else node.take()
        term = replace(_term(node, name, subject, "period"), earliest=earliest, latest=latest)
        subject.states("subjects", term, node, *ends.values())
    for node in named:
        subject.states("subjects", vocabulary.period(_term(node, node.take(), subject)), node)


def _state_copies(mods: Node, others: list[Node]) -> None:
    """The record's own physical description and location are of one copy."""
    own = _copy(mods)
    if replace(own, duration=None) != Copy():
        first, *rest = (*mods.each("physicalDescription"), *mods.each("location"))
        first.states("copies", own, *rest)
    for item in others:
        copy = _copy(item)
        identifiers = (Identifier(node.take(), node.attribute("type")) for node in item.filled("identifier"))
        copy = replace(
            copy,
            identifiers=(*identifiers, *copy.identifiers),
            media_type=item.first("typeOfResource"),
            date=item.first("originInfo/dateCreated"),
        )
        if copy != Copy():
            item.states("copies", copy)


def _copy(item: Node) -> Copy:
    held = "location/holdingSimple/copyInformation"
    facts: dict[str, Any] = {}
    notes = []
    for node in item.filled("physicalDescription/note", f"{held}/note"):
        if (type := node.attribute("type")) in COPY_NOTES and type not in facts:
            facts[str(type)] = node.take()
        else:
            notes.append(Note(node.take(), type=type, internal=True))
    size, extents = None, []
    duration: Fraction | None = None
    for node in item.filled("physicalDescription/extent"):
        unit = node.peek("unit")
        if _is_duration(node) and (stated := stated_duration(node.take(), unit=unit)):
            duration = stated
        elif unit.lower() in ("byte", "bytes") and common.whole(node.text) is not None:
            size = common.whole(node.take())
        else:
            extents.append(" ".join(filter(None, (node.take(), node.attribute("unit")))))
            duration = duration or duration_among_words(node.text)
    return Copy(
        carrier=item.first("physicalDescription/form", f"{held}/form"),
        format=item.first("physicalDescription/internetMediaType"),
        identifiers=tuple(
            Identifier(n.take(), n.attribute("type")) for n in item.filled(f"{held}/itemIdentifier")
        ),
        location=", ".join(n.take() for n in item.filled("location/physicalLocation", f"{held}/subLocation"))
        or None,
        shelf_mark=item.first("location/shelfLocator", f"{held}/shelfLocator"),
        duration=duration,
        size=size,
        extent="; ".join(extents) or None,
        notes=tuple(notes),
        **facts,
    )
