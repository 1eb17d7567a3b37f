"""A plan's rows as the answer to a request."""

from collections.abc import Iterator

import pyoxigraph as ox

from tocai.queries.sparql.results import JSON, SparqlResult
from tocai.queries.sparql.sql.database import SqlRow
from tocai.queries.sparql.sql.plans import Plan
from tocai.queries.sparql.sql.results_json import results_json
from tocai.queries.sparql.sql.values import NotCompilable
from tocai.queries.sparql.writing import convert, write


def answer_of(plan: Plan, rows: list[SqlRow], base: str, media_type: str, limit: int) -> SparqlResult:
    cut = len(rows) > limit
    if plan.form == "ask":
        data = convert(b'{"head":{},"boolean":%s}' % (b"true" if rows else b"false"), media_type, cut)
    elif plan.form == "select":
        data = convert(results_json(plan.columns, rows[:limit], base), media_type, cut)
    else:
        data, is_full = write(_triples(plan, results_json(plan.columns, rows, base)), media_type, limit)
        if cut and not is_full:
            raise NotCompilable("more solutions than rows, yet fewer triples")
        cut = is_full
    return SparqlResult(data, media_type, plan.form, cut, "sql")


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
