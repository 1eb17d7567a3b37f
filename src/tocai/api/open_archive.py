"""An archive as it is open to one viewer, and the reading of its descriptions."""

from __future__ import annotations

import builtins
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from tocai.api.services import Services
from tocai.api.viewer import VISITOR, Viewer
from tocai.archive.entries import Entry, Revision
from tocai.archive.store import Store
from tocai.errors import NotFoundError

if TYPE_CHECKING:
    from tocai.api.files import PathLike
    from tocai.api.job_queue import JobQueue
    from tocai.mapping.document import Document
    from tocai.mapping.formats import Export
    from tocai.model import Description
    from tocai.model.contents import OrderingKey
    from tocai.queries.sparql.results import SparqlResult
    from tocai.workers.limits import Limits

DEFAULT_LOCATION = "tocai-archive"


class OpenArchive:
    """The base of `Archive`, and all that the parts which it hands out may use of it."""

    def __init__(
        self,
        location: PathLike | None = None,
        *,
        limits: Limits | None = None,
        sparql_store: str | None = None,
        author: str | None = None,
    ) -> None:
        store = Store(location or os.environ.get("TOCAI_ARCHIVE") or DEFAULT_LOCATION)
        self.viewer = Viewer("admin", author)
        self._staff = Services(store, limits, sparql_store or os.environ.get("TOCAI_SPARQL_STORE") or None)
        self._public = self._current_public

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._staff.close()

    # Who is using it

    def used_by(self, viewer: Viewer, *, briefly: bool = False) -> Self:
        """The same open archive, for one person. It costs nothing, and needs no closing.

        A visitor's looks for changes at each call or, if it is used `briefly`, at its first.
        """
        theirs = object.__new__(type(self))  # `copy` would add a twentieth to a quick query
        vars(theirs).update(vars(self))
        theirs.viewer = viewer
        theirs._public = self._current_public
        if briefly and viewer.is_visitor:
            theirs._public = cache(self._current_public)
        return theirs

    def as_visitor(self) -> Self:
        """The archive as somebody with no token has it under `serve --public`."""
        return self.used_by(VISITOR)

    def viewer_with(self, token: str, *, is_reader_key: bool = False) -> Viewer | None:
        """The named user who has this token. With its `reader_key` they may only read."""
        from tocai.archive.users import holder

        user = holder(self._staff.store.database, token, is_reader_key=is_reader_key)
        return Viewer("reader" if is_reader_key else user.role, user.name) if user else None

    @property
    def author(self) -> str | None:
        return self.viewer.name

    @property
    def services(self) -> Services:
        self._staff.ageing.catch_up()
        return self._public() if self.viewer.is_visitor else self._staff

    @property
    def store(self) -> Store:
        return self.services.store

    def sparql_at_once(self, query: str, accept: Sequence[str]) -> SparqlResult | None:
        """For a server's event loop: what `queries.sparql_result` gives, or None if that means waiting."""
        if self._staff.ageing.is_due:
            return None
        services = self._staff.public.if_current() if self.viewer.is_visitor else self._staff
        return services.sparql_at_once(query, accept) if services else None

    def _current_public(self) -> Services:
        return self._staff.public.current()

    # The archive as a whole

    @property
    def name(self) -> str:
        """Its location, without any password."""
        return self._staff.store.database.name

    @property
    def iri(self) -> str:
        """What the IRIs of its descriptions start with."""
        return self._staff.store.iri

    @property
    def exists(self) -> bool:
        return self._staff.store.exists

    @property
    def is_read_only(self) -> bool:
        return self._staff.store.database.is_read_only

    def require_writable(self) -> None:
        """For work that would take long to come to its first write."""
        self.viewer.require("editor", "changing the archive")
        self.store.database.require_writable()

    def create(self) -> None:
        """Make it now, rather than at its first write."""
        self._staff.store.create()

    def require_answer(self) -> None:
        """Raise an error unless its database answers."""
        self._staff.store.head()

    def latest_change(self) -> int:
        """The number of the latest write; 0 if there was none."""
        return self.store.head()

    @property
    def jobs(self) -> JobQueue:
        from tocai.api.job_queue import JobQueue

        return JobQueue(self.store, self.services, self.viewer)

    # Reading descriptions

    def __contains__(self, id: str) -> bool:
        return id in self.store

    def list(self, **selection: Any) -> builtins.list[Entry]:
        return self.store.entries(**self._allowed(selection))

    def count(self, **selection: Any) -> int:
        return self.store.count(**self._allowed(selection))

    def _allowed(self, selection: dict[str, Any]) -> dict[str, Any]:
        if selection.get("deleted", False) is not False:
            self.viewer.require("reader", "listing removed descriptions")
        return selection

    def entry(self, id: str, *, deleted: bool = False, programme: bool = False) -> Entry:
        """With `deleted`, a removed description is found too; `programme` loads `Entry.programme`."""
        entry = self.store.entry(id, deleted=deleted and not self.viewer.is_visitor, programme=programme)
        if entry.is_purged:
            raise NotFoundError(f"{id} was purged")
        return entry

    def resolve(self, iri: str) -> str:
        """The id of the description that has this IRI, or that holds the part that has it."""
        from tocai.mapping.rdf.names import split_iri

        if (found := split_iri(self.iri, iri.partition("#")[0])) is None:
            raise NotFoundError(f"this archive's IRIs start with {self.iri}")
        return self.entry(found[0]).id

    def history(self, id: str) -> builtins.list[Revision]:
        return self.store.history(self.entry(id, deleted=True).id)

    def document(self, id: str, revision: int | None = None) -> Document:
        return self.store.document(id, revision)

    def description(self, id: str, revision: int | None = None) -> Description:
        with self.services.recent.reading(id, revision) as document:
            return replace(document.description, id=id)

    def contents(
        self, id: str, revision: int | None = None, order: OrderingKey | None = None
    ) -> dict[str, Any]:
        """The Table of Contents and the Analytical Index, as plain values."""
        from tocai.api.views import contents_view

        with self.services.recent.describing(id, revision) as description:
            return contents_view(description, order)

    def page(self, id: str) -> tuple[int, bytes]:
        """Its latest revision, and what the browser shows of that as gzipped JSON."""
        services = self.services
        entry = services.store.entry(id)
        return entry.revision, services.pages.gzipped_json(entry)

    def page_changes(self, id: str, since: int) -> tuple[int, dict[str, Any]] | None:
        """Its latest revision, and what a page that has `since` lacks. None if it must read `page` again."""
        from tocai.api.views import changes_view

        revision, patches = self.store.patches_since(id, since) or (0, [])
        # The page's contents would name a segment that was dropped.
        if not patches or any(patch.dropped or patch.metadata for patch in patches):
            return None
        return revision, changes_view(patches)

    def export(
        self,
        id: str,
        format: str = "mpeg7",
        *,
        revision: int | None = None,
        repair: bool = False,
        base_url: str | None = None,
        provider: str | None = None,
        aggregator: str | None = None,
    ) -> Export:
        """With a server's `base_url`, a manifest or a catalogue record links to it and names the others."""
        from tocai.api.publishing import Publisher
        from tocai.mapping import formats

        row = formats.format_named(format)
        if row.name == "mpeg7" and not repair:
            return formats.Export(self.store.xml(id, revision), row.media_type)
        where = (
            Publisher(base_url, provider, aggregator).of(self.entry(id, deleted=True)) if base_url else None
        )
        with self.services.recent.reading(id, revision) as document:
            export = formats.write(
                document,
                format,
                id=id,
                base_iri=self.iri,
                base_url=base_url,
                publication=where,
                repair=repair,
            )
        if self.viewer.is_visitor and row.module.startswith("catalogues."):
            from tocai.archive.public_xml import with_public_mark

            return replace(export, data=with_public_mark(export.data, self.iri, id))
        return export
