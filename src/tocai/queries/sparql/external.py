"""An external SPARQL store, kept in step through the Graph Store Protocol.

A graph in the store says how far it has got, so a store that was away, emptied or restored catches up.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from urllib.parse import urlsplit

import httpx2
from sqlalchemy import func, select

from tocai.archive.database import FILE_NAME
from tocai.archive.entries import Change, shown_on
from tocai.archive.locks import locked
from tocai.archive.public_xml import public_xml
from tocai.archive.store import Store
from tocai.archive.tables import descriptions
from tocai.errors import InputError, UnavailableError
from tocai.mapping.rdf.names import VOCABULARY_GRAPH, programme_iri
from tocai.model import access
from tocai.queries.sparql.mirror import LogPosition, Mirror
from tocai.queries.sparql.remote import StoreClient, StoreEndpoint, refusal
from tocai.queries.sparql.results import N_TRIPLES, SparqlRequest, SparqlResult
from tocai.workers.limits import Limits

_WRITE_S = 600
_PAGE = 5000  # triples
_SYNC_LOCK = 0x70CA1_5  # PostgreSQL's advisory locks are named by numbers
# A store tries each listed graph in turn: Oxigraph took 0.03 s with 100 of them, and 10 s with 10,000.
_FEW_GRAPHS = 100
# Beside the query address: Oxigraph's, Virtuoso's for a user and for anyone, and Fuseki's.
_GRAPH_STORES = ("store", "sparql-graph-crud-auth", "sparql-graph-crud", "data")
_POSITION = re.compile(rb'"(\d+) (\w+) ?([\d-]*)"')


class ExternalStore(Mirror):
    """With `is_public` it is given only public views, and its position names the day that they are of."""

    def __init__(self, store: Store, limits: Limits, endpoint: str, *, is_public: bool = False) -> None:
        self._is_public = is_public
        self._query_url, self._candidates = _addresses(endpoint)
        super().__init__(store, limits, "tocai.queries.sparql.remote_reader:RemoteReader")
        self._remote = StoreClient(limits.seconds + 5)
        self._marker = f"{self.base}/position"  # no description's IRI has a slash there

    def query(self, request: SparqlRequest) -> SparqlResult:
        self.sync()
        with self.store.read() as connection:
            held = shown_on(access.today()) if self._is_public else ~descriptions.c.deleted
            names = connection.scalars(select(descriptions.c.name).where(held))
            graphs = dict.fromkeys([VOCABULARY_GRAPH, *(self.base + name for name in names)])
        is_exclusive = len(graphs) > _FEW_GRAPHS and self._holds_only(len(graphs) + 1)
        target = StoreEndpoint(self._query_url, graphs, is_exclusive, self._is_virtuoso())
        result: SparqlResult = self.readers.call("answer", request, target)
        return result

    def sync(self, *, afresh: bool = False) -> None:
        position, day = self._position()
        is_current = position and position.number == self.store.head() and day == self._today()
        if not afresh and is_current and self.is_ours(position):
            return
        with self._alone():
            (position, day), today = self._position(), self._today()
            if afresh or position is None or not self.is_ours(position) or bool(day) != self._is_public:
                self._write(self._marker, None)
                self._write(VOCABULARY_GRAPH, self.loader.call("triples", None, b""))
                self._mark(position := LogPosition.of(None), today)
            elif day != today:
                self._put((change.id, self.xml_after(change)) for change in self._embargoed(day, today))
                self._mark(position, today)
            for batch, reached in self.batches(position.number):
                self._put(batch)
                self._mark(reached, today)

    def xml_after(self, change: Change) -> bytes | None:
        xml = super().xml_after(change)
        return public_xml(self.base, change.id, xml, access.today()) if xml and self._is_public else xml

    def check(self) -> list[str]:
        self.sync()
        with self._alone():
            position = self._position()[0] or LogPosition.of(None)
            problems = []
            for change in self.standing_at(position.number):
                id, xml = change.id, self.xml_after(change)
                held = b"".join(self._pages(programme_iri(self.base, id)))
                if xml and not self.loader.call("is_like", held, id, xml):
                    problems.append(f"{id}: its RDF in the external SPARQL store differs from a rebuild")
            return problems

    def close(self) -> None:
        super().close()
        self._remote.close()

    def _is_virtuoso(self) -> bool:
        """A proxy may hide the Server header, but not the graph store's name."""
        return self._remote.software.startswith("Virtuoso") or "sparql-graph-crud" in self._candidates[0]

    def _today(self) -> str:
        return str(access.today()) if self._is_public else ""

    def _embargoed(self, *days: str) -> list[Change]:
        """The latest change of each description whose embargo ends between these days."""
        ending = select(descriptions.c.change).where(descriptions.c.embargo.between(min(days), max(days)))
        with self.store.read() as connection:
            numbers = connection.scalars(ending).all()
        return [change for number in numbers for change in self.store.changes(number - 1, limit=1)]

    def _put(self, descriptions: Iterable[tuple[str, bytes | None]]) -> None:
        for id, xml in descriptions:
            self._write(programme_iri(self.base, id), xml and self.loader.call("triples", id, xml))

    def _position(self) -> tuple[LogPosition | None, str]:
        found = _POSITION.search(self._read(self._marker))
        return (LogPosition(int(found[1]), found[2].decode()), found[3].decode()) if found else (None, "")

    def _mark(self, position: LogPosition, day: str) -> None:
        reached = f"{position.number} {position.stamp} {day}".strip()
        self._write(self._marker, f'<{self._marker}> <{self._marker}> "{reached}" .\n'.encode())

    def _read(self, graph: str) -> bytes:
        """A graph's N-Triples. Until a write has shown where the graph store is, each place is tried."""
        for address in list(self._candidates):
            response = self._remote.send(
                "GET", address, params={"graph": graph}, headers={"Accept": N_TRIPLES}
            )
            if response.status_code == 200 and "html" not in response.headers.get("content-type", ""):
                self._candidates = [address]
                return response.content
            if response.status_code >= 500 and response.status_code != 501:
                raise refusal(response)
        return b""

    def _pages(self, graph: str) -> Iterator[bytes]:
        """A whole graph's N-Triples, which Virtuoso's graph store would cut short."""
        for offset in count(0, _PAGE):
            text = (
                f"CONSTRUCT {{ ?s ?p ?o }} {{ GRAPH <{graph}> {{ ?s ?p ?o }} }} LIMIT {_PAGE} OFFSET {offset}"
            )
            response = self._ask(text, N_TRIPLES)
            if not response.is_success:
                raise refusal(response)
            yield response.content
            if response.content.count(b".\n") < _PAGE:
                return

    def _ask(self, text: str, media_type: str) -> httpx2.Response:
        return self._remote.send(
            "POST", self._query_url, data={"query": text}, headers={"Accept": media_type}
        )

    def _write(self, graph: str, triples: bytes | None) -> None:
        """Replace a graph, or delete it."""
        refusals = []
        for address in list(self._candidates):
            response = self._remote.send(
                "DELETE" if triples is None else "PUT",
                address,
                params={"graph": graph},
                content=triples,
                timeout=_WRITE_S,
                headers={"Content-Type": N_TRIPLES},
            )
            if response.is_success:
                self._candidates = [address]
                return
            refusals.append(response)
        if triples is None and any(response.status_code == 404 for response in refusals):
            return
        raise next(
            (refusal(response) for response in refusals if response.status_code not in (404, 405, 501)),
            UnavailableError(
                "found no Graph Store Protocol at the external SPARQL store; add its address after a space"
            ),
        )

    def _holds_only(self, graphs: int) -> bool:
        """Whether the store has just this many graphs, and takes their union for its default graph."""
        text = f"SELECT (COUNT(?g) AS ?n) {{ <{self._marker}> ?p ?o GRAPH ?g {{}} }}"
        response = self._ask(text, "text/csv")
        return response.is_success and response.text.split() == ["n", str(graphs)]

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """One writer at a time, or a slow one could put an old revision over a new."""
        if self.store.database.folder is None:
            with self.store.read() as connection:
                connection.execute(select(func.set_config("lock_timeout", "0", True)))
                connection.execute(select(func.pg_advisory_xact_lock(_SYNC_LOCK)))
                yield
        elif self.store.exists:
            place = self.store.database.folder / FILE_NAME
            if self.store.database.is_read_only:  # a lock is a file beside its path
                (place := self.store.cache_dir).mkdir(parents=True, exist_ok=True)
            with locked(place):
                yield
        else:
            yield  # there are no revisions yet


def _addresses(endpoint: str) -> tuple[str, list[str]]:
    """The address for queries, and where the graph store may be."""
    addresses = endpoint.split()
    try:
        parts = [urlsplit(address) for address in addresses]
        is_sound = all(
            each.scheme in ("http", "https") and each.hostname and each.port != 0 for each in parts
        )
    except ValueError:
        is_sound = False
    if not is_sound or len(addresses) not in (1, 2):
        raise InputError("the SPARQL store's address should read http://HOST:PORT/sparql")
    query = parts[0]._replace(path=parts[0].path.rstrip("/") or "/sparql")
    folder = re.sub(r"/(sparql|sparql-auth|query)$", "", query.path)
    beside = [query._replace(path=f"{folder}/{name}").geturl() for name in _GRAPH_STORES]
    return query.geturl(), addresses[1:] or beside
