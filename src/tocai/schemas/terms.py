"""The IRIs of tocai's own terms, which MPEG-7 and RDF share: `urn:tocai:cs:<scheme>:<term>`."""

from urllib.parse import quote, unquote

NAMESPACE = "urn:tocai:ns#"  # of RDF's classes and properties, and of the attributes that XPath sees
MPEG7 = "urn:mpeg:mpeg7:schema:2004"
MPEG7_2001 = "urn:mpeg:mpeg7:schema:2001"
XSI = "http://www.w3.org/2001/XMLSchema-instance"

PREFIXES = {
    "tocai": NAMESPACE,
    "ma": "http://www.w3.org/ns/ma-ont#",
    "oa": "http://www.w3.org/ns/oa#",
    "prov": "http://www.w3.org/ns/prov#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "dcterms": "http://purl.org/dc/terms/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}

_ROOT = "urn:tocai:cs:"


def scheme_iri(scheme: str) -> str:
    """`urn:tocai:cs:event`"""
    return _ROOT + scheme


def term_iri(scheme: str, term: str) -> str:
    """`urn:tocai:cs:event:goal`, or `urn:tocai:cs:kind:shot`. The term may be any text."""
    return f"{_ROOT}{scheme}:{quote(term, safe='', errors='replace')}"


def term_of(iri: str | None, scheme: str) -> str | None:
    """The term that an IRI names in one of our schemes; None for any other IRI."""
    prefix = f"{_ROOT}{scheme}:"
    return unquote(iri[len(prefix) :]) if iri and iri.startswith(prefix) else None


# MPEG-7 has no element for these values, so each is a TextAnnotation whose type is FIELD + its name.
FIELD = _ROOT + "field:"
# Marks the parts of a document that only hold others: `programme`, `annex`, `track`, `layer`, `index`.
STRUCTURE = _ROOT + "structure:"
EVIDENCE = _ROOT + "relation:evidence"
DEPICTED_BY = "urn:mpeg:mpeg7:cs:SemanticRelationCS:2001:depictedBy"
TOOL = "urn:tocai:tool:tocai"
