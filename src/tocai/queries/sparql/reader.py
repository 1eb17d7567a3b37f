"""Runs in a query worker: answers from an RDF store."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from tocai.errors import QueryError
from tocai.mapping.rdf.names import PREFIXES
from tocai.queries.sparql.graph_scope import with_standard_graphs
from tocai.queries.sparql.results import DamagedError, SparqlRequest, SparqlResult, media_type_for
from tocai.queries.sparql.syntax import check, explained, mentions_service
from tocai.queries.sparql.tokens import TokenizedQuery
from tocai.queries.sparql.writing import write
from tocai.workers.limits import Limits


@lru_cache(1)
def open_snapshot(snapshot: Path) -> ox.Store:
    try:
        return ox.Store.read_only(str(snapshot))
    except (OSError, RuntimeError):
        raise DamagedError from None


class SnapshotReader:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    def answer(self, request: SparqlRequest, snapshot: Path) -> SparqlResult:
        query = with_standard_graphs(TokenizedQuery(request.text, request.bindings), request.base)
        if mentions_service(query.text):
            check(query, request.base)
        dataset: dict[str, Any] = {"use_default_graph_as_union": not query.has("FROM")}
        if request.has_dataset:
            dataset = {
                "default_graph": list(map(ox.NamedNode, request.default_graphs)),
                "named_graphs": list(map(ox.NamedNode, request.named_graphs)),
            }
        media_type = media_type_for(query.form, request.accept)
        try:
            answer = open_snapshot(snapshot).query(
                query.text, base_iri=request.base, prefixes=PREFIXES, **dataset
            )
            data, cut = write(answer, media_type, request.rows or self._limits.rows)
        except SyntaxError:
            raise explained(query, request.base) from None
        except OSError:
            raise DamagedError from None
        except RuntimeError as error:
            raise DamagedError if "corrupt" in str(error).lower() else QueryError(str(error)) from None
        return SparqlResult(data, media_type, query.form, cut, "store")
