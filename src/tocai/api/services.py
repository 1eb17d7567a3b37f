"""What runs beside an open store, for all its users: the query engines and the runners of jobs."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tocai.api.recent import RecentDocuments
from tocai.archive.ageing import Ageing
from tocai.archive.store import Store
from tocai.errors import InputError, TocaiError, UnavailableError
from tocai.workers.limits import Limits

if TYPE_CHECKING:
    from tocai.api.jobs import JobRunner
    from tocai.api.page_cache import PageCache
    from tocai.api.public_side import PublicSide
    from tocai.queries.search.view_index import ViewIndex
    from tocai.queries.sparql.engine import SparqlEngine
    from tocai.queries.sparql.external import ExternalStore
    from tocai.queries.sparql.results import SparqlResult
    from tocai.queries.xpath.engine import XPathEngine

_FOLLOW_S, _RETRY_S = 2, 10

_log = logging.getLogger(__name__)


class Services:
    """An engine starts when it is first needed. Visitors have their own, over the store of public views."""

    def __init__(
        self, store: Store, limits: Limits | None, sparql_store: str | None, source: Store | None = None
    ) -> None:
        self.store, self._sparql_store = store, sparql_store
        self.source = source or store  # the archive itself
        self.limits = limits or Limits()
        self.recent = RecentDocuments(store)
        self.ageing = Ageing(store)
        # Others read an external store directly, so it holds what visitors see unless the operator says not.
        audience = os.environ.get("TOCAI_SPARQL_STORE_FOR") or "visitors"
        if audience not in ("visitors", "staff"):
            raise InputError(f"TOCAI_SPARQL_STORE_FOR is visitors or staff, not {audience!r:.60}")
        self._is_store_public = audience == "visitors"
        self._sparql: SparqlEngine | None = None
        self._xpath: XPathEngine | None = None
        self._views: ViewIndex | None = None
        self._public: PublicSide | None = None
        self._outlet: ExternalStore | None = None
        self._starting = threading.Lock()
        self._runners: list[JobRunner] = []
        self._is_following = False

    def close(self) -> None:
        for part in (self._public, self._outlet, self._sparql, self._xpath, self.store):
            if part is not None:
                part.close()

    def for_visitors(self, views: Store) -> Services:
        return Services(views, self.limits, self._sparql_store, self.store)

    @cached_property
    def pages(self) -> PageCache:
        from tocai.api.page_cache import PageCache

        return PageCache(self.store, self.recent)

    @property
    def public(self) -> PublicSide:
        with self._starting:
            if self._public is None:
                from tocai.api.public_side import PublicSide

                self._public = PublicSide(self)
            return self._public

    @property
    def sparql(self) -> SparqlEngine:
        with self._starting:
            if self._sparql is None:
                from tocai.queries.sparql.engine import SparqlEngine

                views_of = None if self.source is self.store else self.source
                endpoint = self._sparql_store if self._is_store_public == bool(views_of) else None
                self._sparql = SparqlEngine(self.store, self.limits, endpoint, views_of)
            return self._sparql

    def sparql_at_once(self, query: str, accept: Sequence[str]) -> SparqlResult | None:
        return self._sparql.query_at_once(query, accept) if self._sparql else None

    @property
    def xpath(self) -> XPathEngine:
        with self._starting:
            if self._xpath is None:
                from tocai.queries.xpath.engine import XPathEngine

                self._xpath = XPathEngine(self.store, self.limits)
            return self._xpath

    @property
    def views(self) -> ViewIndex:
        with self._starting:
            if self._views is None:
                from tocai.queries.search.view_index import ViewIndex

                self._views = ViewIndex(self.store)
            return self._views

    @property
    def outlet(self) -> ExternalStore | None:
        """The external SPARQL store, to write to. The archive has its IRI only once it exists."""
        with self._starting:
            if self._outlet is None and self._sparql_store and self.store.exists:
                from tocai.queries.sparql.external import ExternalStore

                self._outlet = ExternalStore(
                    self.store, self.limits, self._sparql_store, is_public=self._is_store_public
                )
            return self._outlet

    def publish(self) -> None:
        """Others read an external store directly, so it cannot wait for our next query."""
        try:
            if not self._is_following:
                self._sync_outlet()
        except UnavailableError as error:
            _log.warning("the SPARQL store is behind, and will catch up later: %s", error)

    def _sync_outlet(self) -> None:
        if outlet := self.outlet:
            self.ageing.catch_up()
            outlet.sync()

    def check(self) -> list[str]:
        outlet = self._is_store_public and self.outlet
        return [*self.sparql.check(), *(outlet.check() if outlet else ()), *self.xpath.check()]

    def rebuild(self) -> None:
        self.sparql.rebuild()
        if self._is_store_public and self.outlet:
            self.outlet.sync(afresh=True)
        self.xpath.rebuild()
        self.public.rebuild()

    @contextmanager
    def in_background(self, job_runners: int, *, has_visitors: bool) -> Iterator[None]:
        from tocai.api.jobs import JobRunner
        from tocai.api.purging import clear_cache

        if self.store.database.is_read_only:
            job_runners = 0
        with ExitStack() as stack:
            self._runners = [stack.enter_context(JobRunner(self.store)) for _ in range(job_runners)]
            self._is_following = True
            stack.callback((ended := threading.Event()).set)
            _start(self._warm_after_public_views if has_visitors else self.warm)
            clear = partial(clear_cache, self.store, self.public)
            _start(_repeat, clear, "the cache still holds what was purged", ended)
            _start(_repeat, self._sync_outlet, "the SPARQL store is behind", ended)
            _start(_repeat, self.pages.prepare, "long programmes will open slowly", ended)
            if has_visitors:
                self.public.is_made_in_background = True
                stack.callback(setattr, self.public, "is_made_in_background", False)
                _start(_repeat, self._prepare_public_pages, "long programmes will open slowly", ended)
                _start(_repeat, self.public.complete, "the public view is behind", ended)
            yield

    def _warm_after_public_views(self) -> None:
        """The indexes would take the cores from the views, and a query builds what it needs anyway."""
        self.public.warm()
        self.warm()

    def _prepare_public_pages(self) -> None:
        self.public.current().pages.prepare()

    def wake_runners(self) -> None:
        for runner in self._runners:
            runner.wake()

    def warm(self) -> None:
        try:
            self.sparql.warm()
            self.xpath.refresh()
        except TocaiError as error:
            _log.info("the first queries will be slow: %s", error)


def _start(work: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, name="tocai-background", daemon=True).start()


def _repeat(work: Callable[[], object], trouble: str, ended: threading.Event) -> None:
    complaint = ""
    while not ended.is_set():
        try:
            work()
            complaint = ""
        except (TocaiError, OSError) as error:
            if complaint != str(error) and not ended.is_set():
                _log.warning("%s: %s", trouble, error)
            complaint = str(error)
        ended.wait(_RETRY_S if complaint else _FOLLOW_S)
