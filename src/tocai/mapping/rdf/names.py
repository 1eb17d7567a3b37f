"""Prefixes, and the IRIs of programmes and their parts.

A programme is `{base}{id}`, which also names its graph. A segment or an entity is `{programme}#{id}`, and any
other part is `{programme}#{sort}/{key}`. Ids are percent-encoded, so none of these can be taken for another.
"""

import re
from functools import lru_cache
from urllib.parse import quote, unquote

TOCAI = "urn:tocai:ns#"
VOCABULARY_GRAPH = "urn:tocai:vocabulary"
DEFAULT_BASE = "urn:tocai:description:"  # for a description that is in no archive

PREFIXES = {
    "tocai": TOCAI,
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

_is_plain = re.compile(r"[A-Za-z0-9._~-]*").fullmatch


def expand(name: str) -> str:
    """`tocai:start` as a whole IRI."""
    prefix, _, local = name.partition(":")
    return PREFIXES[prefix] + local


def compact(iri: str) -> str:
    """The reverse of `expand`. An IRI under none of our prefixes stays whole."""
    short = (f"{prefix}:{iri[len(stem) :]}" for prefix, stem in PREFIXES.items() if iri.startswith(stem))
    return next(short, iri)


@lru_cache(1024)
def is_iri(text: str) -> bool:
    """Whether a user's link is an absolute IRI, and one that JSON-LD would not take for a prefixed name."""
    from pyoxigraph import NamedNode

    try:
        return bool(NamedNode(text)) and text.partition(":")[0] not in PREFIXES
    except ValueError:
        return False


def escape_id(id: str) -> str:
    return id if _is_plain(id) else quote(id, safe="")


def programme_iri(base: str, id: str) -> str:
    return (base if base.endswith(("/", ":")) else base + "/") + escape_id(id)


def segment_iri(base: str, description_id: str, segment_id: str) -> str:
    return f"{programme_iri(base, description_id)}#{escape_id(segment_id)}"


def split_iri(base: str, iri: str) -> tuple[str, str | None] | None:
    """The description's id and the segment's (None for the programme), or None for any other IRI."""
    programme, is_part, part = iri.removeprefix(programme_iri(base, "")).partition("#")
    id, segment = unquote(programme), unquote(part) if is_part else None
    spelling = programme_iri(base, id) if segment is None else segment_iri(base, id, segment)
    return (id, segment) if spelling == iri else None
