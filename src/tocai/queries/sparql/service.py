"""The SPARQL 1.1 Service Description."""

import pyoxigraph as ox

from tocai.errors import InputError
from tocai.mapping.rdf.names import VOCABULARY_GRAPH
from tocai.queries.sparql.results import GRAPH_TYPES, TABLE_TYPES

_PREFIXES = {"sd": "http://www.w3.org/ns/sparql-service-description#"}


def describe_service(endpoint: str, media_type: str) -> bytes:
    formats = [ox.QueryResultsFormat.from_media_type(each) for each in TABLE_TYPES]
    iris = [each.iri for each in (*formats, *map(ox.RdfFormat.from_media_type, GRAPH_TYPES)) if each]
    try:
        service = ox.NamedNode(endpoint)
    except ValueError:
        raise InputError("the request's Host header is no host's name") from None
    turtle = f"""
        PREFIX sd: <{_PREFIXES["sd"]}>
        {service} a sd:Service ; sd:endpoint {service} ;
            sd:supportedLanguage sd:SPARQL11Query ;
            sd:feature sd:UnionDefaultGraph ;
            sd:resultFormat {", ".join(f"<{iri}>" for iri in iris)} ;
            sd:defaultDataset [
                a sd:Dataset ; sd:defaultGraph [ a sd:Graph ] ;
                sd:namedGraph [ a sd:NamedGraph ; sd:name <{VOCABULARY_GRAPH}> ]
            ] .
    """
    triples = (quad.triple for quad in ox.parse(turtle, ox.RdfFormat.TURTLE))
    return ox.serialize(triples, format=ox.RdfFormat.from_media_type(media_type), prefixes=_PREFIXES) or b""
