"""Runs in a worker of its own: turns descriptions into RDF, and writes and checks the embedded store."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pyoxigraph as ox

from tocai.archive.locks import locked
from tocai.errors import UnavailableError
from tocai.mapping.document import Document
from tocai.mapping.rdf.names import VOCABULARY_GRAPH, expand, programme_iri
from tocai.mapping.rdf.triples import nquads, ntriples
from tocai.mapping.rdf.vocabulary import vocabulary_nquads, vocabulary_ntriples
from tocai.mapping.syntax.collector import collector_paused
from tocai.queries.sparql.reader import open_snapshot
from tocai.queries.sparql.results import DamagedError
from tocai.queries.sparql.seals import TABLE_SUFFIX, inherited_seal

_NICENESS = 10  # queries that need no index go first, and one that waits for it still gets its turn
_DIGITS = {expand("xsd:double"): 6, expand("xsd:decimal"): 17, expand("xsd:integer"): 17}


class GraphLoader:
    def __init__(self, base: str) -> None:
        _give_way()
        self._base = base
        # The draft stays open between changes, so that RocksDB can merge its files in the background.
        self._draft: ox.Store | None = None
        self._draft_equals: Path | None = None
        self._held = ExitStack()

    def triples(self, id: str | None, xml: bytes) -> bytes:
        """A description's N-Triples or, without an id, the vocabulary's."""
        if id is None:
            return vocabulary_ntriples().encode()
        return ntriples(Document.parse(xml, name=id).description, id, self._base, lean=True).encode()

    @collector_paused()
    def advance(
        self, target: Path, source: Path | None, batch: list[tuple[str, bytes | None]], since: int, until: int
    ) -> None:
        """Publish as `target` the snapshot `source`, or just the vocabulary, with a batch of changes.

        The batch leads from the change numbered `since` to `until`.
        """
        only_adds = True
        with self._drafting(target, source) as draft:
            quads = [] if source else [vocabulary_nquads()]
            for id, xml in batch:
                if draft.contains_named_graph(graph := ox.NamedNode(programme_iri(self._base, id))):
                    draft.remove_graph(graph)
                    only_adds = False
                if xml is not None:
                    quads.append(nquads(Document.parse(xml, name=id).description, id, self._base, lean=True))
            draft.bulk_load("".join(quads), ox.RdfFormat.N_QUADS, lenient=True)
        if seal := inherited_seal(target, source):
            # A rebuild is itself a run of batches that only add.
            (seal._replace(proven=until) if only_adds and seal.proven == since else seal).put_on(target)

    def compact(self, target: Path, source: Path) -> None:
        with self._drafting(target, source) as draft:
            draft.optimize()
        if seal := inherited_seal(target, source):
            seal.put_on(target)

    @collector_paused()
    def is_true(self, snapshot: Path, id: str | None, xml: bytes) -> bool:
        """Whether a graph holds just what a rebuild would."""
        graph = ox.NamedNode(VOCABULARY_GRAPH if id is None else programme_iri(self._base, id))
        rebuilt = ox.Store()  # a store respells numbers, so like is compared with like
        rebuilt.load(self.triples(id, xml), ox.RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)
        try:
            return set(open_snapshot(snapshot).quads_for_pattern(None, None, None, graph)) == set(rebuilt)
        except (OSError, RuntimeError):
            return False

    def is_like(self, held: bytes, id: str, xml: bytes) -> bool:
        """Whether the N-Triples from an external store say what a rebuild would."""
        try:
            return _rounded(held) == _rounded(self.triples(id, xml))
        except (SyntaxError, ValueError):
            return False

    def other_faults(self, snapshot: Path, ids: list[str]) -> list[str]:
        if not self.is_true(snapshot, None, b""):
            return ["the vocabulary in the SPARQL index differs from a rebuild"]
        wanted = {VOCABULARY_GRAPH, *(programme_iri(self._base, id) for id in ids)}
        held = {graph.value for graph in open_snapshot(snapshot).named_graphs()}
        return [
            f"the SPARQL index holds {graph}, which the archive does not" for graph in sorted(held - wanted)
        ]

    @contextmanager
    def _drafting(self, target: Path, source: Path | None) -> Iterator[ox.Store]:
        is_reusable = source is not None and source == self._draft_equals
        self._draft_equals = None
        try:
            if self._draft is None or not is_reusable:
                self._draft = None
                self._draft = self._new_draft(target.with_name(f"draft-{secrets.token_hex(8)}"), source)
            yield self._draft
            unfinished = target.with_name(f"unfinished-{secrets.token_hex(8)}")
            self._draft.backup(unfinished)
            unfinished.rename(target)
        except (OSError, RuntimeError) as error:
            if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
                raise UnavailableError("the SPARQL index's disk is full; free some space and retry") from None
            raise DamagedError from None
        self._draft_equals = target

    def _new_draft(self, folder: Path, source: Path | None) -> ox.Store:
        self._held.close()
        folder.mkdir()
        self._held.enter_context(locked(folder, shared=True))
        if source:
            shutil.copytree(source, folder, copy_function=link_or_copy, dirs_exist_ok=True)
        return ox.Store(folder)


def _give_way() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)


def _rounded(triples: bytes) -> set[tuple[object, ...]]:
    return {
        (quad.subject, quad.predicate, _number(quad.object))
        for quad in ox.parse(triples, ox.RdfFormat.N_TRIPLES)
    }


def _number(term: object) -> object:
    """Virtuoso writes a double to six digits, and a large integer as a decimal."""
    if not isinstance(term, ox.Literal) or term.datatype.value not in _DIGITS:
        return term
    return f"{float(term.value):.{_DIGITS[term.datatype.value]}g}"


def link_or_copy(source: str, target: str) -> None:
    if source.endswith(TABLE_SUFFIX):
        with suppress(OSError):  # a file system without hard links
            os.link(source, target)
            return
    shutil.copyfile(source, target)
