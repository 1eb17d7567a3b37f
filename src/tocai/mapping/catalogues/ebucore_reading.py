"""Reading EBUCore, of any version."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tocai.mapping.adapter.source import Found
from tocai.mapping.catalogues import common, copies, ebucore_formats, vocabulary
from tocai.mapping.catalogues.asides import BOUNDS, CONDITIONS, COORDINATES, degrees, take_aside
from tocai.mapping.catalogues.assembly import Assembly
from tocai.mapping.catalogues.ebucore_formats import time
from tocai.mapping.catalogues.tracing import Node
from tocai.mapping.syntax.xml import XML_LANG
from tocai.model import Agent, Description, Identifier, Media, Note, Rights, Term, Title

INTERNAL = "Internal: not for publication"  # the `typeDefinition` of a description that is for staff

_COLLECTIONS = ("isMemberOf", "isPartOf", "isEpisodeOf")
_TERM_ASIDES = ("type", *COORDINATES, *BOUNDS)
_RESTRICTIONS = {"exploitationIssues": "exploitation issues", "disclaimer": "disclaimer"}


def read_record(root: Node, target: Description | None) -> Found:
    core = next(iter(root.each("coreMetadata")), root)
    ordered = copies.state_instances([(node, ebucore_formats.instance(node)) for node in core.each("format")])
    assembly = Assembly(root.trace, ordered[0][1].media if ordered else Media(), target)
    _set_times(assembly, core, [node for node, _ in ordered])
    _add_parts(assembly, core, None)

    for wrapper, node, title in _titles(core):
        wrapper.states("titles", title, node)
    for wrapper, identifier in _identifiers(core):
        wrapper.states("identifiers", identifier)
    copies.imply_identifiers(root.trace, assembly.media)
    for wrapper, node, note in _notes(core):
        wrapper.states(*vocabulary.statement(note), node)
    for entity in core.each("*"):
        if entity.name in common.AGENT_PARTS:
            for nodes, agent in _agents(entity):
                entity.states("agents", agent, *nodes)
        elif entity.name in _COLLECTIONS and entity.text:
            entity.states("collections", entity.first("relation", "*") or entity.take())
    _state_dates(core)
    _state_terms(core)
    for coverage in core.each("coverage"):
        _state_coverage(coverage)
    for rights in core.each("rights"):
        _state_rights(rights)
    for language in core.each("language"):
        if name := language.take() or language.attribute("typeLabel"):
            language.states("languages", name)
    return assembly.found()


def _set_times(assembly: Assembly, core: Node, formats: list[Node]) -> None:
    try:
        assembly.set_start(time(formats[0], "start") if formats else None)
    except ValueError as error:
        assembly.notices.append(f"a time was not read: {error}")
    for format in formats:
        stated = next(ebucore_formats.stated_durations(format), None)
        if stated and stated.name != "editUnitNumber":
            assembly.offer_duration(stated, stated.peek("unit"))
        assembly.duration = assembly.duration or ebucore_formats.duration(format, assembly.rate)
    for node in core.filled("publicationHistory/publicationEvent/publicationDuration"):
        assembly.offer_duration(node)
    for node in core.filled("format/format"):
        assembly.offer_duration(node, among_words=True)


def _identifiers(parent: Node) -> Iterator[tuple[Node, Identifier]]:
    for wrapper in parent.each("identifier"):
        if value := wrapper.first("identifier"):
            yield wrapper, Identifier(value, wrapper.attribute("typeLabel"))


def _titles(parent: Node) -> Iterator[tuple[Node, Node, Title]]:
    for wrapper in (*parent.each("title"), *parent.each("alternativeTitle")):
        for node in wrapper.filled("title"):
            type = None if wrapper.name == "title" else wrapper.attribute("typeLabel") or "alternative"
            yield wrapper, node, vocabulary.title(node.take(), type, node.attribute(XML_LANG))


def _notes(parent: Node) -> Iterator[tuple[Node, Node, Note]]:
    for wrapper in parent.each("description"):
        said = [(node, node.take(), node.attribute(XML_LANG)) for node in wrapper.filled("description")]
        is_ours = wrapper.peek("typeDefinition") == INTERNAL
        if is_ours and not said and (remark := wrapper.attribute("note")):
            said = [(wrapper, remark, wrapper.attribute("typeLanguage"))]
        labels = (wrapper.peek("typeDefinition"), wrapper.peek("typeLink").rpartition("#")[2])
        for node, text, language in said:
            note = vocabulary.note(text, wrapper.attribute("typeLabel"), language)
            is_internal = note.internal or any(map(vocabulary.is_internal, labels))
            yield wrapper, node, replace(note, internal=is_internal)


def _agents(entity: Node) -> Iterator[tuple[list[Node], Agent]]:
    """An agent for each name and role, with the elements that are its own within the entity."""
    names = [(node, name, False) for node in entity.each("contactDetails") if (name := _person(node))]
    for node in entity.each("organisationDetails"):
        names += [(node, name.take(), True) for name in node.filled("organisationName")]
    if not entity.each("*") and entity.text:
        names.append((entity, entity.take(), False))
    roles = [(role, role.attribute("typeLabel", "typeDefinition")) for role in entity.each("role")]
    for number, (node, name, is_organisation) in enumerate(names):
        links = [(node, "contactId"), (node, "organisationId"), *([] if number else [(entity, "entityId")])]
        iri = next((each.attribute(id) for each, id in links if common.is_link(each.peek(id))), None)
        agent = Agent(name, None, entity.name, is_organisation, iri, node.attribute("typeSource"))
        # Those named after the first share its main role.
        yield from (
            ([node, role], replace(agent, role=word)) for role, word in roles[: 1 if number else None]
        )
        if not roles:
            yield [node], agent


def _person(contact: Node) -> str | None:
    if name := contact.first("name"):
        return name
    parts = contact.filled("givenName", "otherGivenName", "familyName", "suffix")
    return " ".join(part.take() for part in parts) or contact.first("stageName", "nickname", "username")


def _state_dates(core: Node) -> None:
    for wrapper in core.each("date"):
        for node in wrapper.each("*"):
            if node.name == "date" and node.text:
                wrapper.states("dates", vocabulary.date(node.take(), wrapper.attribute("typeLabel")), node)
            elif value := node.attribute("date", "startDate", "year", "startYear"):
                wrapper.states(
                    "dates", vocabulary.date(value, node.attribute("typeLabel") or node.name), node
                )
    for event in core.each("publicationHistory/publicationEvent"):
        for node in event.filled("publicationDate", "publicationDateTime")[:1]:
            node.states("dates", vocabulary.date(node.take(), "broadcast"))


def _state_terms(core: Node) -> None:
    for subject in core.each("subject"):
        for node in subject.filled("subject") or subject.filled("subjectDefinition", "subjectCode")[:1]:
            more = take_aside(subject, "note", *_TERM_ASIDES)
            code, scheme = subject.first("subjectCode"), subject.attribute("typeLabel")
            subject.states(
                "subjects", Term(node.take(), code, scheme, node.attribute(XML_LANG), **more), node
            )
    for wrapper in core.each("type"):
        for node in wrapper.each("genre"):
            if name := node.attribute("typeLabel", "typeDefinition", "typeLink"):
                iri, scheme, language = map(node.attribute, ("typeLink", "typeSource", "typeLanguage"))
                more = take_aside(wrapper, "note", *_TERM_ASIDES)
                wrapper.states("genres", Term(name, iri, scheme, language, **more), node)
        for node in wrapper.filled("type"):
            wrapper.states("genres", Term(node.take(), language=node.attribute(XML_LANG)), node)


def _bounds(period: Node) -> tuple[str | None, str | None]:
    start = period.attribute("startDate", "startYear", "date", "year")
    return start, period.attribute("endDate", "endYear", "date", "year")


def _state_coverage(coverage: Node) -> None:
    for node in coverage.filled("coverage"):
        iri, scheme = coverage.attribute("typeLink"), coverage.attribute("typeSource")
        term = Term(node.take(), iri, scheme, node.attribute(XML_LANG))
        if vocabulary.is_period(term.name):
            coverage.states("subjects", vocabulary.period(term), node)
        else:
            coverage.states("places", term, node)
    for temporal in coverage.each("temporal"):
        for node in temporal.each("PeriodOfTime"):
            earliest, latest = _bounds(node)
            name = node.first("periodName") or node.attribute("period")
            if name or earliest or latest:
                term = Term(
                    name or vocabulary.period_name(earliest, latest),
                    node.attribute("periodId"),
                    temporal.attribute("typeSource"),
                    node.attribute_at("periodName", XML_LANG),
                    earliest=earliest,
                    latest=latest,
                )
                term = replace(term, **take_aside(temporal, "note", *_TERM_ASIDES))
                coverage.states("subjects", vocabulary.period(term), node)
    for location in coverage.each("spatial/location"):
        _state_place(coverage, location)


def _state_place(coverage: Node, location: Node) -> None:
    iri = location.attribute("locationId" if common.is_link(location.peek("locationId")) else "typeLink")
    place = Term("", iri, location.attribute("typeSource"), **take_aside(location, "note", *_TERM_ASIDES))
    with suppress(ValueError):
        y, x = location.filled("coordinates/posy", "coordinates/posx")
        place = replace(place, latitude=degrees(y.text, 90), longitude=degrees(x.text, 180))
        y.take(), x.take()
    names = location.filled("name")
    for node in names:
        named = replace(place, name=node.take(), language=node.attribute(XML_LANG))
        coverage.states("places", named, location, node)
    if not names and (name := vocabulary.point_name(place) or location.first("code") or iri):
        coverage.states("places", replace(place, name=name), location)


def _is_true(node: Node) -> bool:
    return node.take().lower() in ("true", "1", "yes")


def _state_rights(element: Node) -> None:
    """Each further condition or holder is a statement of its own."""
    holders = [agent.name for holder in element.each("rightsHolder") for _, agent in _agents(holder)]
    start, end = next(map(_bounds, element.each("coverage/temporal/PeriodOfTime")), (None, None))
    rights = Rights(
        "\n".join(node.take() for node in element.filled("rights", "copyrightStatement")) or None,
        element.first("rightsLink"),
        holders[0] if holders else None,
        vocabulary.rights_type(element.attribute("typeLabel")),
        cleared=next(map(_is_true, element.filled("rightsClearanceFlag")), None),
        valid_from=start,
        valid_until=end,
    )
    rights = replace(rights, **take_aside(element, "note", *CONDITIONS))
    if rights != Rights():
        element.states("rights", rights)
    for holder in holders[1:]:
        element.states("rights", Rights(holder=holder))
    for name, type in _RESTRICTIONS.items():
        for node in element.filled(name):
            element.states("rights", Rights(node.take(), type=type), node)
    for node in element.filled("coverage/spatial/location/name"):
        element.states("rights", Rights(node.take(), type="territory"), node)
    for node in filter(_is_true, element.filled("processingRestrictionFlag")):
        words = node.attribute("restrictions") or "Processing is restricted"
        element.states("rights", Rights(words, type="processing restriction"), node)


def _add_parts(assembly: Assembly, whole: Node, parent: str | None) -> None:
    for part in whole.each("part"):
        times = {"start": "partStartTime", "end": "partEndTime", "duration": "partDuration"}
        try:
            values = {name: time(part, element) for name, element in times.items()}
        except ValueError as error:
            assembly.notices.append(f"a time was not read: {error}")
            values = {}
        kind = part.attribute("typeLabel")
        values |= {"kind": kind, "label": part.attribute("partName")}
        own = (each.value for _, each in _identifiers(part) if each.source == common.OWN)
        values["id"] = part.attribute("partId") or next(own, None)
        notes = [(node, Note(title.text, "title", title.language)) for _, node, title in _titles(part)]
        for _, node, note in _notes(part):
            if note.type and common.is_measure(note.type, note.text, kind):
                values[note.type] = note.text
            else:
                notes.append((node, note))
        notes += [
            (n, Note(n.take(), "keyword", n.attribute(XML_LANG))) for n in part.filled("subject/subject")
        ]
        _add_parts(assembly, part, assembly.add_part(part, values, notes, parent))
