"""Runs in a query worker: answers from the archive's tables, or declines."""

from collections.abc import Iterator

import pyoxigraph as ox

from tocai.queries.sparql.results import JSON, SparqlRequest, SparqlResult
from tocai.queries.sparql.sql.database import DatabaseAddress, connect
from tocai.queries.sparql.sql.plans import Plan, plan_for
from tocai.queries.sparql.sql.results_json import results_json
from tocai.queries.sparql.sql.shapes import shape_of
from tocai.queries.sparql.sql.values import NotCompilable
from tocai.queries.sparql.syntax import check
from tocai.queries.sparql.tokens import TokenizedQuery
from tocai.queries.sparql.writing import convert, write
from tocai.workers.limits import Limits


class SqlWorker:
    def __init__(self, address: DatabaseAddress, limits: Limits) -> None:
        self._base, self._limit = address.base, limits.rows
        self._database = connect(address, limits.seconds)

    def answer(self, request: SparqlRequest) -> SparqlResult | None:
        """None for a sound query that needs the RDF store. An unsound one fails here, before any loading."""
        query = TokenizedQuery(request.text, request.bindings)
        try:
            return self.compiled(query, request)
        except NotCompilable:
            check(query, request.base)
            return None

    def compiled(self, query: TokenizedQuery, request: SparqlRequest) -> SparqlResult:
        if request.has_dataset or query.form == "describe":
            raise NotCompilable("a dataset, or DESCRIBE")
        shape, constants = shape_of(query)
        if (plan := plan_for(shape, self._database.dialect)) is None:
            raise NotCompilable("its shape")
        limit = request.rows or self._limit
        cap = 1 if query.form == "ask" else limit + 1
        rows = self._database.rows(plan, plan.parameters(constants) | {"base": self._base, "cap": cap})
        media_type, cut = request.media_type(query.form), len(rows) > limit
        if query.form == "ask":
            data = convert(b'{"head":{},"boolean":%s}' % (b"true" if rows else b"false"), media_type, cut)
        elif query.form == "select":
            data = convert(results_json(plan.columns, rows[:limit], self._base), media_type, cut)
        else:
            triples = _triples(plan, results_json(plan.columns, rows, self._base))
            data, is_full = write(triples, media_type, limit)
            if cut and not is_full:
                raise NotCompilable("more solutions than rows, yet fewer triples")
            cut = is_full
        return SparqlResult(data, media_type, query.form, cut, "sql")


def _triples(plan: Plan, json: bytes) -> Iterator[ox.Triple]:
    solutions = ox.parse_query_results(json, ox.QueryResultsFormat.from_media_type(JSON))
    assert isinstance(solutions, ox.QuerySolutions)
    for solution in solutions:
        for places in plan.template:
            subject, predicate, object = (solution[place] for place in places)
            if (
                isinstance(subject, ox.NamedNode)
                and isinstance(predicate, ox.NamedNode)
                and object is not None
            ):
                yield ox.Triple(subject, predicate, object)
