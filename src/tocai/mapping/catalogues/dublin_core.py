"""Dublin Core: written as `oai_dc`; read from any wrapper, simple or qualified."""

import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from tocai.mapping.adapter.markup import branch, document, language_tag, leaf
from tocai.mapping.adapter.omissions import DUBLIN_CORE, paths
from tocai.mapping.adapter.source import Found, FoundOrError, Job, Source, Written
from tocai.mapping.catalogues import common, copies, vocabulary
from tocai.mapping.catalogues.asides import CONDITIONS, degrees, parse_aside
from tocai.mapping.catalogues.assembly import Assembly
from tocai.mapping.catalogues.dialect import Dialect
from tocai.mapping.catalogues.statements import ACCESS, HOLDER, PART_OF, Statement, dublin_core
from tocai.mapping.catalogues.tracing import Node, Trace
from tocai.mapping.catalogues.wrappers import read_records
from tocai.mapping.syntax.xml import XML_LANG
from tocai.model import Agent, Copy, Description, Identifier, Media, Rights, Term
from tocai.schemas.terms import PREFIXES

_DATES = ("created", "issued", "available", "dateCopyrighted", "modified")
_NOTES = {
    "description": None,
    "abstract": None,
    "tableOfContents": "table of contents",
    "provenance": "provenance",
}
_RIGHTS = {"rights": None, "license": "use", "accessRights": "access", "rightsHolder": None}
_RESOURCE = f"{{{PREFIXES['rdf']}}}resource"
# Brackets also hold life dates, places and spelt-out initials; a role is in lower case or is a doer's name.
_WITH_ROLE = re.compile(
    r"(.+) \(([a-z][^()\d]*|[^()\d]{0,40}(?:er|or|ee|ist|ant|ian|[Hh]ost|ast|uest|roup))\)"
)


def read(source: Source) -> Iterator[FoundOrError]:
    return read_records(source, "dc")


def write(job: Job) -> Written:
    return Written(record_of(job.description, job.id), DIALECT.left_out(job.description))


def record_of(description: Description, id: str) -> bytes:
    own = "" if description.metadata.identifiers else leaf("dc:identifier", id)
    names = common.namespaces("dc", "xmlns__oai_dc") | {"xmlns__dc": PREFIXES["dc"]}
    return document(branch("oai_dc:dc", _elements(description, own), **names))


def _elements(description: Description, own: str = "") -> Iterator[str]:
    for element, text, language in dublin_core(vocabulary.with_access_as_rights(description.metadata)):
        name = f"dc:{element}"
        yield leaf(name, text, xml__lang=language_tag(language)) if language else leaf(name, text)
    yield own
    of_copies = (
        word for copy in description.metadata.copies for word in (copy.carrier, copy.format, copy.extent)
    )
    yield from (leaf("dc:format", word) for word in dict.fromkeys((description.media.format, *of_copies)))
    yield leaf("dc:source", description.media.name)


def _read_record(record: Node, _target: Description | None) -> Found:
    nodes = [node for node in record.each("*") if node.text or node.peek(_RESOURCE)]
    said = [Statement(n.name, n.text or n.peek(_RESOURCE), n.peek(XML_LANG) or None) for n in nodes]

    def take(number: int) -> Node:
        node = nodes[number]
        if not node.take():
            node.attribute(_RESOURCE)
        return node

    for field, item, numbers in _items(said):
        node, *others = map(take, numbers)
        if getattr(item, "language", None):
            node.attribute(XML_LANG)
        if isinstance(item, Agent | Term) and (iri := node.attribute(_RESOURCE)):
            item = replace(item, iri=iri)
        node.states(field, item, *others)
    media, numbers = _media(said)
    for number in numbers:
        take(number)
    assembly = Assembly(record.trace, media)
    for node in record.filled("duration"):
        assembly.offer_duration(node)
    for node in record.filled("extent", "format"):
        assembly.offer_duration(node, among_words=True)
    return assembly.found()


def from_statements(statements: Iterable[Statement]) -> Description:
    said, trace = list(statements), Trace()
    for field, item, _ in _items(said):
        trace.implies(field, item)
    return Description(metadata=trace.metadata(), media=_media(said)[0])


def _items(said: list[Statement]) -> Iterator[tuple[str, Hashable, list[int]]]:
    """Each item with its field, and the numbers of the statements that make it."""
    for number, statement in enumerate(said):
        if found := _item(*statement):
            yield *found, [number]
    yield from (("rights", rights, numbers) for rights, numbers in _rights(said))


def _item(element: str, text: str, language: str | None) -> tuple[str, Hashable] | None:
    if element in ("title", "alternative"):
        return "titles", vocabulary.title(text, element, language)
    if element in common.AGENT_PARTS:
        match = _WITH_ROLE.fullmatch(text[:500])
        iri = text if common.is_link(text) else None
        return "agents", Agent(match[1] if match else text, match and match[2], element, iri=iri)
    if element in _NOTES:
        return "notes", vocabulary.note(text, _NOTES[element], language)
    if element == "date" or element in _DATES:
        return "dates", vocabulary.date(text, None if element == "date" else element)
    if element in ("subject", "type"):
        return "subjects" if element == "subject" else "genres", Term(text, language=language)
    if element in ("coverage", "spatial", "temporal"):
        return _coverage(element, Term(text, language=language))
    if element == "isPartOf" or (element == "relation" and text.startswith(PART_OF)):
        return "collections", text.removeprefix(PART_OF)
    if element == "identifier":
        return "identifiers", Identifier(text)
    if element == "medium":
        return "copies", Copy(carrier=text)
    return ("languages", text) if element == "language" else None


def _coverage(element: str, term: Term) -> tuple[str, Term]:
    """A place or a period, in words or as DCMI's `name=Leeds; north=53.8; east=-1.55` and `start=1980;`."""
    said = {name: value.strip() for name, value in re.findall(r"(?:^|;)\s*([a-z]+)=([^;]+)", term.name)}
    if said.keys() & {"start", "end"}:
        earliest, latest = said.get("start"), said.get("end")
        name = said.get("name") or vocabulary.period_name(earliest, latest)
        return "subjects", replace(term, name=name, type="period", earliest=earliest, latest=latest)
    if element == "temporal" or (element == "coverage" and vocabulary.is_period(term.name)):
        return "subjects", vocabulary.period(term)
    with suppress(KeyError, ValueError):
        term = replace(term, latitude=degrees(said["north"], 90), longitude=degrees(said["east"], 180))
        return "places", replace(term, name=said.get("name") or vocabulary.point_name(term) or term.name)
    return "places", vocabulary.located(term, term.name)


def _media(said: list[Statement]) -> tuple[Media, list[int]]:
    """Without a file to be the format of, `format` is as often a size or a count of pages."""

    def numbers(element: str) -> list[int]:
        return [number for number, statement in enumerate(said) if statement.element == element]

    files = [n for n in (*numbers("source"), *numbers("identifier")) if copies.is_media_name(said[n].text)]
    if not files:
        return Media(), []
    formats = numbers("format")[:1]
    return Media(said[files[0]].text, format=said[formats[0]].text if formats else None), [files[0], *formats]


def _rights(said: list[Statement]) -> list[tuple[Rights, list[int]]]:
    """Words, then a link on the same conditions, then a holder are one statement of rights."""
    found: list[tuple[Rights, list[int]]] = []
    for number, (element, text, _) in enumerate(said):
        if element not in _RIGHTS:
            continue
        rights = _one_right(element, text)
        last = found[-1][0] if found else None
        if last and not last.holder and rights.holder:
            found[-1] = replace(last, holder=rights.holder), [*found[-1][1], number]
        elif last and rights.iri and replace(last, text=None) == replace(rights, iri=None):
            found[-1] = replace(last, iri=rights.iri), [*found[-1][1], number]
        else:
            found.append((rights, [number]))
    return found


def _one_right(element: str, text: str) -> Rights:
    if element == "rightsHolder" or text.startswith(HOLDER):
        return Rights(holder=text.removeprefix(HOLDER))
    rights = Rights(type="access" if text.startswith(ACCESS) else _RIGHTS[element])
    text = text.removeprefix(ACCESS)
    words, bracket, remark = text.rpartition("[")
    if bracket and remark.endswith("]") and (conditions := parse_aside(remark[:-1], "type", *CONDITIONS)):
        text, rights = words.strip(), replace(rights, **conditions)
    return replace(rights, iri=text) if common.is_link(text) else replace(rights, text=text or None)


DIALECT = Dialect(
    "dc",
    "Dublin Core",
    _read_record,
    _elements,
    DUBLIN_CORE
    | paths(
        "media.name copies copies.carrier copies.format copies.extent access embargo "
        "rights.applies_to rights.cleared rights.valid_from rights.valid_until"
    ),
    {"dc": PREFIXES["dc"]},
    order={
        "dc": """title* creator* subject* description* publisher* contributor* date* type* format* identifier*
            source* language* relation* coverage* rights*"""
    },
)
