"""The one door to an archive, for programs, the command line and the server.

Every read and write starts at an `Archive`. The parts that it hands out are made on demand from its store
and its viewer, and keep nothing themselves, so what holds for an `Archive` holds for all of them. A visitor's
store is another one, which holds only what is public.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tocai.api.formats import HANDLE_S
from tocai.api.open_archive import OpenArchive
from tocai.archive.entries import Entry, Revision
from tocai.errors import TocaiError

if TYPE_CHECKING:
    from tocai.api.bulk_export import BulkExport
    from tocai.api.editor import Editor
    from tocai.api.files import PathLike
    from tocai.api.ingest.outcomes import Outcome
    from tocai.api.media import ArchiveMedia
    from tocai.api.oai.provider import Repository
    from tocai.api.publishing import Publisher
    from tocai.api.querying import Queries
    from tocai.api.receiving import Inbox
    from tocai.api.users import Users
    from tocai.mapping.formats import Export
    from tocai.model import Description
    from tocai.queries.answer import Answer
    from tocai.queries.search.query import SearchResult

__all__ = ["Archive", "Entry", "Revision"]


class Archive(OpenArchive):
    """A folder, or a `postgresql://` address; by default `TOCAI_ARCHIVE`, or `tocai-archive` here.

    It is made by its first write. Threads may share one, and any number of processes may open it.
    """

    # Upkeep

    def check(
        self, *, media: bool = False, progress: Callable[[str, float], None] | None = None
    ) -> builtins.list[str]:
        """A line for each thing that is damaged or lost, and each index that differs from a rebuild.

        With `media`, every byte of it is read. `progress` is told each file's name and the fraction done.
        """
        from tocai.archive.fixity import media_problems
        from tocai.archive.maintenance import check
        from tocai.workers.cores import cores

        self.viewer.require("admin", "checking the archive")
        return [
            *check(self.store, cores()),
            *self.services.check(),
            *media_problems(self.store.database, every_byte=media, progress=progress),
        ]

    def check_for(self, aggregator: str) -> dict[str, builtins.list[str]]:
        """For each programme that visitors see, what `europeana` or `dpla` would miss in its record."""
        from tocai.api.aggregator_check import lacks

        return dict(lacks(self.as_visitor(), aggregator))

    def reindex(self) -> int:
        from tocai.archive.maintenance import reindex
        from tocai.workers.cores import cores

        self.viewer.require("admin", "reindexing")
        count = reindex(self.store, cores())
        self.services.rebuild()
        return count

    def backup(self, destination: PathLike) -> int:
        from tocai.archive.backup import backup

        self.viewer.require("admin", "a backup")
        return backup(self.store, destination)

    def serving(self, job_runners: int, *, has_visitors: bool = False) -> AbstractContextManager[None]:
        """Run jobs and keep the indexes warm, until the block ends."""
        return self.services.in_background(job_runners, has_visitors=has_visitors)

    # Writing

    def add(self, *paths: PathLike, **options: Any) -> builtins.list[Outcome]:
        """Add media, descriptions or folders, with the options of `ingest.add`.

        Among several files a bad one is a `failed` outcome. If nothing could be added, its error is raised.
        """
        from tocai.api.receiving import unless_all_failed

        return unless_all_failed(self.adding(paths, **options))

    def adding(self, paths: Iterable[PathLike], **options: Any) -> Iterator[Outcome]:
        """Each outcome as soon as it is durable."""
        from tocai.api.ingest.batch import add

        self.require_writable()
        options.setdefault("author", self.author)
        yield from add(self.store, paths, **options)
        self.services.publish()

    def harvest(self, url: str, **options: Any) -> builtins.list[Outcome]:
        return list(self.harvesting(url, **options))

    def harvesting(self, url: str, **options: Any) -> Iterator[Outcome]:
        from tocai.api.oai.harvest import harvest

        self.require_writable()
        yield from harvest(self.store, url, **options)
        self.services.publish()

    def edit(self, id: str, *, revision: int | None = None) -> Editor:
        from tocai.api.editor import Editor

        self.viewer.require("editor", "correcting")
        return Editor(self.store, id, revision=revision, author=self.author, written=self.services.publish)

    def set_fields(
        self, ids: Iterable[str] | str, /, *, dry_run: bool = False, **fields: Any
    ) -> builtins.list[Outcome]:
        """Set an inventory's fields on one programme or many, as in `access="public"`. None clears one."""
        from tocai.api.receiving import unless_all_failed

        return unless_all_failed(
            self.setting_fields([ids] if isinstance(ids, str) else ids, fields, dry_run=dry_run)
        )

    def setting_fields(
        self, ids: Iterable[str], fields: Mapping[str, Any], *, dry_run: bool = False
    ) -> Iterator[Outcome]:
        from tocai.api.ingest.setting import set_fields
        from tocai.archive.rehearsal import Rehearsal

        self.require_writable()
        yield from set_fields(
            Rehearsal(self.store) if dry_run else self.store, ids, fields, author=self.author
        )
        self.services.publish()

    def remove(self, id: str, *, expected_revision: int | None = None) -> Entry:
        self.viewer.require("editor", "removing")
        entry = self.store.remove(id, expected_revision=expected_revision, author=self.author)
        self.services.publish()
        return entry

    def restore(self, id: str, revision: int | None = None, *, expected_revision: int | None = None) -> Entry:
        """Undo a removal, or make an earlier revision the latest. Access stays as strict as it is."""
        from tocai.api.ingest.restricting import with_restrictions_of

        self.viewer.require("editor", "restoring")
        entry = self.store.restore(
            id, revision, expected_revision=expected_revision, author=self.author, amend=with_restrictions_of
        )
        self.services.publish()
        return entry

    def undo(self, id: str, *, expected_revision: int | None = None) -> Entry:
        """Take back the latest change that still stands, be it a correction, a merge or a restoring."""
        from tocai.api.undoing import undo

        self.viewer.require("editor", "undoing")
        entry = undo(self.store, id, expected_revision, self.author)
        self.services.publish()
        return entry

    def purge(self, *ids: str) -> builtins.list[Path]:
        """Erase descriptions for good. Returns their media's files outside the archive, which stay."""
        from tocai.api.purging import purge

        self.viewer.require("admin", "purging")
        return purge(self.store, self.services.public, ids, self.author, self.services.publish)

    # Asking. These are the short ways to what `queries` and `media` offer.

    def ask(self, name: str, /, **parameters: object) -> Answer:
        return self.queries.answer(name, parameters)

    def sparql(self, query: str, /, **bindings: Any) -> Answer:
        return self.queries.sparql(query, bindings)

    def xpath(self, query: str, /, descriptions: Sequence[str] | None = None, **variables: Any) -> Answer:
        return self.queries.xpath(query, descriptions, variables)

    def search(self, text: str | None = None, **fields: Any) -> SearchResult:
        """The fields are those of `SearchQuery`."""
        return self.queries.search(text, **fields)

    def excerpts(self, rows: Iterable[Mapping[str, Any]]) -> builtins.list[Description]:
        """An answer as descriptions that hold only its segments, to write as a timeline."""
        from tocai.api.answers import excerpts

        return excerpts(self.store, rows)

    def cut(
        self,
        rows: Iterable[Mapping[str, Any]],
        format: str = "otio",
        *,
        before: float = HANDLE_S,
        after: float = HANDLE_S,
        title: str = "Cut",
        with_paths: bool = True,
    ) -> Export:
        """An answer as a sequence for an editor. Without paths, as for a visitor, media is only named."""
        from tocai.api.cuts import takes_of, written

        with_paths = with_paths and not self.viewer.is_visitor
        return written(takes_of(self.store, rows, before, after, with_paths=with_paths), format, title)

    def clips(
        self, rows: Iterable[Mapping[str, Any]], folder: PathLike, *, before: float = 0, after: float = 0
    ) -> builtins.list[Path]:
        """Cut an answer's segments into MP4 files, with some seconds before and after each."""
        results = list(self.media.cut_clips(rows, Path(folder), before, after))
        for error in results:
            if isinstance(error, TocaiError):
                raise error
        return [path for path in results if isinstance(path, Path)]

    # Its parts, each of which loads when first needed

    @property
    def queries(self) -> Queries:
        from tocai.api.querying import Queries

        return Queries(self.store, self.services)

    @property
    def media(self) -> ArchiveMedia:
        from tocai.api.media import ArchiveMedia

        return ArchiveMedia(self)

    @property
    def inbox(self) -> Inbox:
        from tocai.api.receiving import Inbox

        return Inbox(self)

    @property
    def users(self) -> Users:
        from tocai.api.users import Users

        self.viewer.require("admin", "managing users")
        return Users(self.store.database)

    def refuse_losing_edits(self, path: Path, export: bytes) -> None:
        """Raises ConflictError if writing there would destroy an edited export."""
        from tocai.api.unsaved import refuse_losing_edits

        refuse_losing_edits(self.store, path, export)

    def export_all(
        self,
        format: str,
        *,
        repair: bool = False,
        base_url: str | None = None,
        provider: str | None = None,
        aggregator: str | None = None,
    ) -> BulkExport:
        from tocai.api.bulk_export import BulkExport
        from tocai.api.publishing import Publisher

        return BulkExport(
            self, format, repair, Publisher(base_url, provider, aggregator) if base_url else None
        )

    def inventory(self, *, collection: str | None = None, workbook: bool = False) -> Export:
        """A sheet with a row for each programme: CSV, or as a `workbook` XLSX."""
        from tocai.api.bulk_export import inventory_of
        from tocai.api.formats import as_named

        export = inventory_of(self, collection)
        return as_named(export, "inventory.xlsx") if workbook else export

    def oai_repository(self, publisher: Publisher, admin_email: str) -> Repository:
        from tocai.api.oai.provider import Repository

        return Repository(self.store, publisher, admin_email)
