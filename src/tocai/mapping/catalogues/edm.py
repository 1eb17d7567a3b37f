"""The Europeana Data Model, in the order of elements that Europeana's schema asks for.

It is read as Dublin Core, and is not kept whole.
"""

from collections.abc import Iterator
from dataclasses import replace

from tocai.mapping.adapter.markup import (
    branch,
    document,
    each,
    first,
    language_tag,
    leaf,
    link,
    text_of,
)
from tocai.mapping.adapter.oai_formats import OAI_FORMATS
from tocai.mapping.adapter.omissions import DUBLIN_CORE, left_out, paths
from tocai.mapping.adapter.publication import Publication
from tocai.mapping.adapter.source import Found, FoundOrError, Job, Source, Written
from tocai.mapping.catalogues import vocabulary
from tocai.mapping.catalogues.dublin_core import from_statements
from tocai.mapping.catalogues.publishing import media_kind
from tocai.mapping.catalogues.statements import Statement, dublin_core
from tocai.mapping.syntax.iris import programme_iri
from tocai.mapping.syntax.xml import XML_LANG, Element, local_name
from tocai.model import Agent, Metadata, Rights, Term, clock
from tocai.model.licences import rights_iri
from tocai.schemas.terms import PREFIXES

_NAMESPACES = {
    **{prefix: PREFIXES[prefix] for prefix in ("rdf", "dc", "dcterms", "skos")},
    "edm": "http://www.europeana.eu/schemas/edm/",
    "ore": "http://www.openarchives.org/ore/terms/",
    "wgs84_pos": "http://www.w3.org/2003/01/geo/wgs84_pos#",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}
_ABOUT, _RESOURCE = (f"{{{PREFIXES['rdf']}}}{name}" for name in ("about", "resource"))
_KEEPS = DUBLIN_CORE | paths("duration agents.iri subjects.iri genres.iri places.iri")
_DATES = {"created": "dcterms:created", "issued": "dcterms:issued"}


def write(job: Job) -> Written:
    description, iri = job.description, programme_iri(job.base_iri, job.id)
    metadata, publication = description.metadata, job.publication or Publication()
    extent = description.duration and clock(description.duration)
    statements = [
        *_statements(metadata),
        "" if metadata.identifiers else leaf("dc:identifier", job.id),
        leaf("dcterms:extent", extent or None),
        leaf("edm:type", media_kind(description)),
    ]
    resources = [
        branch("edm:ProvidedCHO", statements, rdf__about=iri),
        *_web_resources(publication),
        *_authorities(metadata).values(),
        branch("ore:Aggregation", _aggregation(iri, metadata, publication), rdf__about=f"{iri}#aggregation"),
    ]
    names = {f"xmlns__{prefix}": name for prefix, name in _NAMESPACES.items()}
    schema = OAI_FORMATS["edm"]
    root = branch("rdf:RDF", resources, **names, xsi__schemaLocation=f"{schema.namespace} {schema.schema}")
    return Written(document(root), left_out(description, _KEEPS))


def _statements(metadata: Metadata) -> Iterator[str]:
    """EDM has finer properties than simple Dublin Core for titles, dates, terms and collections."""
    for title in metadata.titles:
        is_main = title.type is None or title.text == metadata.title
        yield _literal("dc:title" if is_main else "dcterms:alternative", title.whole, title.language)
    for agent in metadata.agents:
        [(element, text, _)] = dublin_core(Metadata(agents=(agent,)))
        yield _reference(f"dc:{element}", link(agent.iri)) or leaf(f"dc:{element}", text)
    for name, term in _terms(metadata):
        yield _reference(name, link(term.iri)) or _literal(name, term.name, term.language)
    yield from (leaf(_DATES.get(date.type or "", "dc:date"), date.value) for date in metadata.dates)
    yield from (leaf("dcterms:isPartOf", name) for name in metadata.collections)
    rights = vocabulary.with_access_as_rights(metadata).rights
    rest = Metadata((), metadata.identifiers, metadata.notes, rights=rights, languages=metadata.languages)
    yield from (_literal(f"dc:{element}", text, language) for element, text, language in dublin_core(rest))


def _terms(metadata: Metadata) -> Iterator[tuple[str, Term]]:
    yield from (
        ("dcterms:temporal" if one.type == "period" else "dc:subject", one) for one in metadata.subjects
    )
    yield from (("dc:type", genre) for genre in metadata.genres)
    yield from (("dcterms:spatial", place) for place in metadata.places)


def _authorities(metadata: Metadata) -> dict[str, str]:
    """What has an IRI is referred to by that, and named once in a class of its own."""
    found = {
        iri: branch("edm:Agent", [leaf("skos:prefLabel", agent.name)], rdf__about=iri)
        for agent in metadata.agents
        if (iri := link(agent.iri))
    }
    for name, term in _terms(metadata):
        if iri := link(term.iri):
            kind, facts = "skos:Concept", [_literal("skos:prefLabel", term.name, term.language)]
            if name == "dcterms:spatial":
                kind = "edm:Place"
                facts[:0] = leaf("wgs84_pos:lat", term.latitude), leaf("wgs84_pos:long", term.longitude)
            elif name == "dcterms:temporal":
                kind = "edm:TimeSpan"
                facts += leaf("edm:begin", term.earliest), leaf("edm:end", term.latest)
            elif term.type in ("person", "organisation"):
                kind = "edm:Agent"
            found.setdefault(iri, branch(kind, facts, rdf__about=iri))
    return found


def _web_resources(publication: Publication) -> Iterator[str]:
    if publication.media:
        manifest = _reference("dcterms:isReferencedBy", publication.manifest)
        yield branch("edm:WebResource", [manifest], rdf__about=publication.media)


def _aggregation(iri: str, metadata: Metadata, publication: Publication) -> list[str]:
    return [
        _reference("edm:aggregatedCHO", iri),
        leaf("edm:dataProvider", publication.provider),
        _reference("edm:isShownAt", publication.page),
        _reference("edm:isShownBy", publication.media),
        _reference("edm:object", publication.preview),
        leaf("edm:provider", publication.aggregator or publication.provider),
        _reference("edm:rights", rights_iri(metadata.rights)),
    ]


def _literal(name: str, text: str, language: str | None) -> str:
    return leaf(name, text, xml__lang=language_tag(language))


def _reference(name: str, iri: str | None) -> str:
    return branch(name, rdf__resource=iri) if iri else ""


def read(source: Source) -> Iterator[FoundOrError]:
    root = source.root
    labels = {one.get(_ABOUT): name for one in root.iterchildren("*") if (name := first(one, "prefLabel"))}
    aggregations = {
        cho.get(_RESOURCE): one for one in each(root, "Aggregation") for cho in each(one, "aggregatedCHO")
    }
    for cho in each(root, ".//ProvidedCHO"):
        yield _read_object(cho, aggregations.get(cho.get(_ABOUT), cho.getparent()), labels)


def _read_object(cho: Element, aggregation: Element | None, labels: dict[str | None, str]) -> Found:
    said, iris, unread = [], {}, []
    for child in cho.iterchildren("*"):
        iri = child.get(_RESOURCE)
        text = text_of(child) or labels.get(iri) or first(child, "*/prefLabel") or iri
        statement = Statement(local_name(child), text or "", child.get(XML_LANG))
        is_dublin_core = str(child.tag).startswith("{http://purl.org/dc/")
        if text and is_dublin_core and from_statements([statement]).metadata != Metadata():
            said.append(statement)
            iris[text] = iri
        elif text:
            unread.append(local_name(child))
    description = from_statements(said)
    metadata = description.metadata

    def linked(item: Agent | Term) -> Agent | Term:
        return replace(item, iri=iris.get(item.name) or item.iri)

    changes = {
        name: tuple(map(linked, getattr(metadata, name)))
        for name in ("agents", "subjects", "genres", "places")
    }
    rights = metadata.rights
    for child in () if aggregation is None else aggregation.iterchildren("*"):
        if local_name(child) == "rights" and (iri := child.get(_RESOURCE)):
            rights += () if iri == rights_iri(rights) else (Rights(iri=iri),)
        elif local_name(child) not in ("aggregatedCHO", "ProvidedCHO"):
            unread.append(local_name(child))
    metadata = replace(metadata, rights=rights, **changes)  # type: ignore[arg-type]  # each keeps its type
    id = next((one.value for one in metadata.identifiers), None)
    notices = (f"not read: {', '.join(dict.fromkeys(unread))}",) if unread else ()
    return Found(replace(description, id=id, metadata=metadata), notices)
