"""The names that a query can use, for an editor to list and complete."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

from tocai.schemas.terms import PREFIXES

# Other vocabularies' properties that a question about programmes and segments is likely to need.
_BORROWED = {
    "ma:isFragmentOf": "The programme that a segment is part of.",
    "ma:duration": "A programme's length in seconds.",
    "ma:locator": "Where a programme's media is.",
    "ma:hasContributor": "Somebody who had a part in a programme.",
    "ma:hasGenre": "A programme's genre, as a term.",
    "dcterms:title": "A programme's main title.",
    "dcterms:subject": "A programme's subject, as a term.",
    "dcterms:spatial": "A programme's place, as a term.",
    "dcterms:rights": "A statement of rights in a programme.",
    **{
        f"dc:{name}": f"A programme's {name}, as text."
        for name in ("creator", "contributor", "publisher", "date", "subject", "description", "identifier")
    },
    "rdfs:label": "The name of a term, an agent or an entity.",
}
_ATTRIBUTES = {
    "id": "A segment's id.",
    "kind": "What sort of segment it is, such as shot, event or peak.",
    **dict.fromkeys(("label", "start", "end", "origin", "loudness", "confidence", "rise"), ""),
    **dict.fromkeys(("team", "score", "matchMinute"), ""),
}
_COMMENTS = """SELECT ?term ?type ?comment {
  ?term a ?type ; rdfs:comment ?comment FILTER(?type IN (owl:Class, owl:DatatypeProperty, owl:ObjectProperty))
}"""


@dataclass(frozen=True, slots=True)
class QueryTerm:
    name: str
    language: Literal["sparql", "xpath"]
    role: Literal["class", "property", "attribute", "element"]
    comment: str = ""


@cache
def query_terms() -> list[QueryTerm]:
    terms = sorted(_ontology(), key=lambda term: term.name)
    comments = {term.name: term.comment for term in terms}
    return [
        *terms,
        *(QueryTerm(name, "sparql", "property", comment) for name, comment in _BORROWED.items()),
        *(
            QueryTerm(f"@tocai:{name}", "xpath", "attribute", comment or comments[f"tocai:{name}"])
            for name, comment in _ATTRIBUTES.items()
        ),
        *(QueryTerm(name, "xpath", "element") for name in _elements()),
    ]


def _ontology() -> list[QueryTerm]:
    import pyoxigraph as ox

    from tocai.mapping.rdf.names import compact

    graph = ox.Store()
    graph.load(files("tocai.schemas").joinpath("ontology.ttl").read_bytes(), ox.RdfFormat.TURTLE)
    found = graph.query(_COMMENTS, prefixes=PREFIXES | {"owl": "http://www.w3.org/2002/07/owl#"})
    assert isinstance(found, ox.QuerySolutions)
    return [
        QueryTerm(
            compact(term.value), "sparql", "class" if "#Class" in type.value else "property", said.value
        )
        for term, type, said in found
    ]


def _elements() -> list[str]:
    from lxml import etree

    profile = etree.fromstring(files("tocai.schemas").joinpath("profile.xsd").read_bytes())
    return sorted({name for element in profile.iter("{*}element") if (name := element.get("name"))})
