"""Runs in a query worker: answers from the archive's tables, or declines."""

import time
from dataclasses import replace
from typing import NamedTuple

from tocai.queries.sparql.results import SparqlRequest, SparqlResult, media_type_for
from tocai.queries.sparql.sql.address import DatabaseAddress
from tocai.queries.sparql.sql.answers import answer_of
from tocai.queries.sparql.sql.database import connect
from tocai.queries.sparql.sql.hints import PlannerHints
from tocai.queries.sparql.sql.known_shapes import KnownShapes
from tocai.queries.sparql.sql.plans import Plan, plan_for
from tocai.queries.sparql.sql.shapes import shape_of
from tocai.queries.sparql.sql.values import NotCompilable
from tocai.queries.sparql.syntax import check
from tocai.queries.sparql.tokens import TokenizedQuery
from tocai.workers.limits import Limits


class Report(NamedTuple):
    """What a worker found out about a query."""

    result: SparqlResult | None  # None if it needs the RDF store
    plan: Plan | None = None  # as it was run; None if all queries of its shape need the store
    seconds: float = 0.0  # of running the plan and writing the answer


class SqlWorker:
    def __init__(self, address: DatabaseAddress, limits: Limits) -> None:
        self._base, self._limit = address.base, limits.rows
        self._database = connect(address, limits.seconds)
        self._shapes = KnownShapes()

    def answer(self, request: SparqlRequest) -> SparqlResult | None:
        return self.report(request).result

    def report(self, request: SparqlRequest) -> Report:
        """An unsound query fails here, before any loading."""
        report = self.compiled(request)
        if report.result is None:
            check(TokenizedQuery(request.text, request.bindings), request.base)
        return report

    def compiled(self, request: SparqlRequest) -> Report:
        if request.has_dataset:
            return Report(None)
        try:
            if request.bindings:
                shape, constants = shape_of(TokenizedQuery(request.text, request.bindings))
            else:
                shape, constants = self._shapes.shape_of(request.text)
        except NotCompilable:
            return Report(None)
        if (plan := plan_for(shape, self._database.dialect)) is None:
            return Report(None)
        limit = request.rows or self._limit
        try:
            parameters = plan.parameters(constants, self._base, limit)
            sql, began = self._database.statement(plan, parameters), time.perf_counter()
            rows = self._database.rows(sql, parameters)
            result = answer_of(plan, rows, self._base, media_type_for(plan.form, request.accept), limit)
        except NotCompilable:
            return Report(None, plan)
        return Report(result, replace(plan, sql=sql, hints=PlannerHints(False)), time.perf_counter() - began)
