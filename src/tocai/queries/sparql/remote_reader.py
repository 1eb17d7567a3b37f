"""Runs in a query worker: answers from an external store."""

import io

import pyoxigraph as ox

from tocai.errors import QueryError, QueryLimitError, UnavailableError
from tocai.queries.sparql.graph_scope import with_standard_graphs
from tocai.queries.sparql.outbound import outbound
from tocai.queries.sparql.remote import ResponseBody, StoreClient, StoreEndpoint, refusal
from tocai.queries.sparql.results import N_TRIPLES, SparqlRequest, SparqlResult, media_type_for
from tocai.queries.sparql.syntax import check
from tocai.queries.sparql.tokens import TokenizedQuery
from tocai.queries.sparql.writing import StoreAnswer, write
from tocai.workers.limits import Limits

_XML = ox.QueryResultsFormat.XML  # Virtuoso's JSON predates the standard
_VIRTUOSO_TRIPLES = 10_000  # it gives one more than this at most, and does not always say so


class RemoteReader:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._remote = StoreClient(limits.seconds + 5)

    def answer(self, request: SparqlRequest, target: StoreEndpoint) -> SparqlResult:
        query = TokenizedQuery(request.text, request.bindings)
        check(query, request.base)
        if not target.is_virtuoso:
            query = with_standard_graphs(query, request.base)
        is_table = query.form in ("select", "ask")
        form = outbound(query, request, target.graphs, is_exclusive=target.is_exclusive)
        limit = request.rows or self._limits.rows
        if target.is_virtuoso:
            limit = limit if is_table else min(limit, _VIRTUOSO_TRIPLES)
            # It heeds FROM, and would echo each graph of a field in a header of its own. The protocol cannot
            # cancel a query, but Virtuoso takes a limit in milliseconds.
            form = {"query": form["query"], "timeout": [f"{1000 * (self._limits.seconds + 1):.0f}"]}
        headers = {"Accept": _XML.media_type if is_table else N_TRIPLES}
        with self._remote.stream("POST", target.url, data=form, headers=headers) as response:
            if response.status_code in (400, 500):
                reason = response.read().decode(errors="replace").strip().partition("\n")[0][:300]
                raise QueryError(f"the external SPARQL store refused the query: {reason}")
            if response.status_code != 200:
                raise refusal(response)
            if "x-sql-state" in response.headers:  # Virtuoso's sign that it ran out of time and gave a part
                raise QueryLimitError(
                    "the query was stopped at the external store's limit of time; narrow it"
                )
            body, media_type = (
                io.BufferedReader(ResponseBody(response)),
                media_type_for(query.form, request.accept),
            )
            try:
                answer: StoreAnswer = (
                    ox.parse_query_results(body, _XML)
                    if is_table
                    else (quad.triple for quad in ox.parse(body, ox.RdfFormat.N_TRIPLES))
                )
                data, cut = write(answer, media_type, limit, is_cut="x-sparql-maxrows" in response.headers)
            except (SyntaxError, OSError):
                raise UnavailableError(
                    "the external SPARQL store's answer broke off or is malformed"
                ) from None
        return SparqlResult(data, media_type, query.form, cut, "store")
