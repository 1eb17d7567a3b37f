"""SPARQL over a whole archive."""

import logging
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Self

from tocai.archive.store import Store
from tocai.errors import QueryError, TocaiError
from tocai.queries.limits import check_query_text
from tocai.queries.sparql.reading import read_solutions
from tocai.queries.sparql.results import JSON, N_TRIPLES, Binding, Solutions, SparqlRequest, SparqlResult
from tocai.queries.sparql.sql.address import DatabaseAddress
from tocai.queries.worker_names import WORKERS
from tocai.workers.limits import Limits
from tocai.workers.pool import WorkerPool

if TYPE_CHECKING:
    from tocai.queries.sparql.mirror import Mirror
    from tocai.queries.sparql.sql.at_once import QuickQueries

_SQL_WORKERS = 6  # 45 MB each, and started only when that many queries run at once
_FOLLOW_S, _RETRY_S = 2, 10
_RDFLIB_DEFAULT = "urn:x-rdflib:default"  # what rdflib's Dataset calls a store's own default graph
_log = logging.getLogger(__name__)


class SparqlEngine:
    """Every query sees every write before it. Safe to share between threads.

    The common fragment is answered from the archive's own tables. All else goes to embedded Oxigraph or,
    given an `endpoint`, to that external store. For a store of public views, `views_of` is the archive,
    whose log the external store follows, since every host has the same.
    """

    def __init__(
        self,
        store: Store,
        limits: Limits | None = None,
        endpoint: str | None = None,
        views_of: Store | None = None,
    ) -> None:
        self._views_of = views_of
        self._store, self._limits, self._endpoint = store, limits or Limits(), endpoint
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._sql: WorkerPool | None = None
        self._quick: QuickQueries | None = None
        self._mirrors: dict[str, Mirror] = {}  # by the archive's IRI, which it gets with its first write
        if endpoint:
            self._mirror()  # a wrong setting fails now

    def query(
        self,
        text: str,
        *,
        accept: str | Sequence[str] | None = None,
        bindings: Mapping[str, Binding] | None = None,
        default_graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
        base: str | None = None,
        compile: bool = True,
        rows: int | None = None,
    ) -> SparqlResult:
        """The answer in the first of the media types in `accept` that suits its form, or in the default.

        `bindings` gives variables their values, and None leaves one unbound. Graphs given here override
        FROM and FROM NAMED. Without `compile`, the RDF store answers whatever the query. `rows` takes the
        place of the row limit.
        """
        check_query_text(text)
        _check_characters(text)
        if not named_graphs and set(default_graphs) == {_RDFLIB_DEFAULT}:
            default_graphs = ()
        request = SparqlRequest(
            text,
            (accept,) if isinstance(accept, str) else accept or (),
            {name: value for name, value in (bindings or {}).items() if value is not None},
            [_iri(graph) for graph in dict.fromkeys(default_graphs)],
            [_iri(graph) for graph in dict.fromkeys(named_graphs)],
            _iri(base) if base else self._store.iri,
            rows,
        )
        result = self._compiled(request) if compile and self._store.exists else None
        return result or self._mirror().query(request)

    def query_at_once(self, text: str, accept: Sequence[str]) -> SparqlResult | None:
        """For a server's event loop: what `query` would give, or None if that takes any waiting."""
        return self._quick.answer(text, accept, self._limits.rows) if self._quick else None

    def select(
        self, text: str, *, bindings: Mapping[str, Binding] | None = None, rows: int | None = None
    ) -> Solutions:
        """Any query's answer as rows of Python values."""
        return read_solutions(self.query(text, accept=(JSON, N_TRIPLES), bindings=bindings, rows=rows))

    def sync(self) -> None:
        """Bring the RDF store up to date now. A query that needs it does so anyway."""
        self._mirror().sync()

    def rebuild(self) -> None:
        """Unless the RDF store is known to equal a rebuild, or this host has not yet needed one."""
        self._mirror().mend()

    def check(self) -> list[str]:
        """How the RDF store differs from a rebuild; empty if it does not."""
        return self._mirror().check()

    def warm(self) -> None:
        """For a server: start workers, and keep the RDF store in step in the background until closed."""
        threading.Thread(target=self._follow, name="tocai-sparql-follower", daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for each in (self._quick, self._sql, *self._mirrors.values()):
                if each:
                    each.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow(self) -> None:
        is_warm, complaint = False, ""
        while not self._closed.is_set():
            try:
                if self._store.exists:
                    if not is_warm:
                        self._allow_quick_queries()
                        # Two, so that one slow query makes nobody wait for a worker to start.
                        with ThreadPoolExecutor() as threads:
                            list(threads.map(self.query, ["ASK { FILTER(true) }"] * 2))
                        is_warm = True
                    self.sync()
                complaint = ""
            except TocaiError as error:
                if complaint != str(error) and not self._closed.is_set():
                    _log.warning("the RDF store is behind, and will catch up when it can: %s", error)
                complaint = str(error)
            self._closed.wait(_RETRY_S if complaint else _FOLLOW_S)

    def _allow_quick_queries(self) -> None:
        from tocai.queries.sparql.sql.at_once import QuickQueries

        with self._lock:
            if not (self._quick or self._closed.is_set()):
                self._quick = QuickQueries(address_of(self._store), self._limits)

    def _compiled(self, request: SparqlRequest) -> SparqlResult | None:
        result: SparqlResult | None = None
        if self._quick is None or request.bindings or request.has_dataset:
            result = self._sql_workers().call("answer", request)
        elif self._endpoint or not self._quick.needs_store(request.text):
            report = self._sql_workers().call("report", request)
            self._quick.learn(request.text, report)
            result = report.result
        return result

    def _sql_workers(self) -> WorkerPool:
        with self._lock:
            if self._sql is None:
                worker, address = WORKERS["sparql"], address_of(self._store)
                self._sql = WorkerPool(
                    worker, address, self._limits, limits=self._limits, size=_SQL_WORKERS, cancellable=True
                )
                if self._closed.is_set():
                    self._sql.close()
            return self._sql

    def _mirror(self) -> "Mirror":
        with self._lock:
            if (iri := self._store.iri) not in self._mirrors:
                if self._endpoint:
                    from tocai.queries.sparql.external import ExternalStore

                    self._mirrors[iri] = ExternalStore(
                        self._views_of or self._store,
                        self._limits,
                        self._endpoint,
                        is_public=bool(self._views_of),
                    )
                else:
                    from tocai.queries.sparql.embedded import EmbeddedStore

                    self._mirrors[iri] = EmbeddedStore(self._store, self._limits)
                if self._closed.is_set():
                    self._mirrors[iri].close()
            return self._mirrors[iri]


def address_of(store: Store) -> DatabaseAddress:
    if store.database.file:
        return DatabaseAddress(store.iri, file=store.database.file)
    with store.read() as connection:
        driver: Any = connection.connection.driver_connection
        parameters = driver.info.get_parameters() | {"password": driver.info.password}
    return DatabaseAddress(store.iri, server=tuple(parameters.items()))


def _check_characters(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise QueryError("the query is not valid text; write it in UTF-8") from None


def _iri(text: str) -> str:
    import pyoxigraph as ox  # which a one-off query otherwise leaves to its worker

    try:
        return ox.NamedNode(text).value
    except ValueError:
        raise QueryError(f"{text[:200]!r} is not an absolute IRI") from None
