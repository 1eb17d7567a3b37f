"""The vocabulary graph: the ontology, and the term lists as SKOS concept schemes."""

from functools import cache
from importlib.resources import files

from tocai.mapping.rdf.names import VOCABULARY_GRAPH, expand
from tocai.mapping.rdf.triples import literal
from tocai.model import KINDS, LABELS, ORIGINS, REVIEWS
from tocai.schemas.terms import scheme_iri, term_iri

# The closed lists, by scheme. The labels of a kind form the scheme of that name, which users may add to.
_SCHEMES: dict[str, tuple[str, ...]] = {
    "kind": KINDS,
    "origin": ORIGINS,
    "review": REVIEWS,
    **{str(kind): labels for kind, labels in LABELS.items()},
}


@cache
def vocabulary_ntriples() -> str:
    from pyoxigraph import RdfFormat, parse

    ontology = files("tocai.schemas").joinpath("ontology.ttl").read_bytes()
    lines = [f"{quad.triple} .\n" for quad in parse(ontology, RdfFormat.TURTLE)]
    for scheme, terms in _SCHEMES.items():
        said = [(scheme_iri(scheme), "rdf:type", f"<{expand('skos:ConceptScheme')}>")]
        for term in terms:
            iri = term_iri(scheme, term)
            said += [
                (iri, "rdf:type", f"<{expand('skos:Concept')}>"),
                (iri, "skos:inScheme", f"<{scheme_iri(scheme)}>"),
                (iri, "skos:notation", literal(term)),
                (iri, "skos:prefLabel", literal(term.replace("-", " ")) + "@en"),
            ]
        lines += [f"<{subject}> <{expand(predicate)}> {value} .\n" for subject, predicate, value in said]
    return "".join(lines)


def vocabulary_nquads() -> str:
    return vocabulary_ntriples().replace(" .\n", f" <{VOCABULARY_GRAPH}> .\n")
