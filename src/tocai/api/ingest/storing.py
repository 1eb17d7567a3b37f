"""What becomes of one analysed file or one record: a new description, a merge, or nothing."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tocai.api.files import slug
from tocai.api.ingest.files import Recipe, Record, digest_of, hash_file, stamp_of
from tocai.api.ingest.matching import Match, sort_of
from tocai.api.ingest.outcomes import Outcome
from tocai.archive import sources
from tocai.archive.commit import Attachments, Source
from tocai.archive.entries import Entry
from tocai.archive.rows import Prepared, prepare
from tocai.archive.sources import Origin
from tocai.archive.store import Store
from tocai.errors import ConflictError, InputError
from tocai.mapping import formats
from tocai.mapping.document import Document
from tocai.mapping.editing import apply, merge_analysis, merge_source
from tocai.model import Analysis, Description
from tocai.model.merging import as_layer_of


@dataclass(frozen=True, slots=True)
class MediaFile:
    path: Path
    stamp: str
    digest: str | None = None  # if it had to be hashed to be recognised

    @property
    def name(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Keeper:
    """Applies the rules of adding, under one call's options."""

    store: Store
    id: str | None = None
    into: str | None = None
    recipe: Recipe = Recipe()  # noqa: RUF009 (frozen)
    format: str | None = None
    replace: bool = False
    again: bool = False
    author: str | None = None
    upload: str | None = None

    @property
    def target(self) -> str | None:
        return self.id if self.into is None else self.into

    def before_analysis(self, path: Path) -> MediaFile | Outcome:
        """Skip or refuse a file now if at all, since analysing takes long."""
        file = MediaFile(path, stamp_of(path))
        held = self._entry(self.target)
        if stamped := sources.with_stamp(self.store, file.stamp):
            file = replace(file, digest=stamped[0].source.digest)
        elif held or sources.has_stamp_starting(self.store, f"{path.stat().st_size}:"):
            file = replace(file, digest=hash_file(path))
        if file.digest is None:
            return file
        self._check_target(file, held)
        earlier = self._earlier_media(file)
        if earlier is None or not self._is_done(earlier):
            return file
        if earlier.source.stamp != file.stamp and self._is_home(file, earlier):
            self.store.attach(earlier.id, self._attachments(file))
        return _skipped(file.name, earlier.id)

    def keep_media(
        self, file: MediaFile, analysis: Analysis, match: Callable[[], Match], *, has_namesake: bool
    ) -> Outcome:
        description = analysis.description
        file = replace(file, digest=description.media.sha256)
        attachments = replace(self._attachments(file), thumbnails=analysis.thumbnails)
        earlier, held = self._earlier_media(file), self._entry(self.target)
        self._check_target(file, held)
        notices = description.warnings
        if earlier and self._is_done(earlier):  # by a twin in this batch, or by another process
            return _skipped(file.name, earlier.id)
        if earlier and not earlier.deleted:
            if not self._is_home(file, earlier):
                source = replace(earlier.source, recipe=str(self.recipe))
                attachments = Attachments(analysis.thumbnails, source=source)
            self._merge_analysis(earlier.id, description, attachments)
            return Outcome(file.name, "updated", earlier.id, notices=notices)
        found = Match(held.id) if held and (self.into or not self.replace) else Match()
        found = found if self.target or earlier else match()
        if found.id:
            try:
                self._merge_analysis(found.id, description, attachments)
                return Outcome(file.name, "merged", found.id, notices=notices)
            except InputError as error:
                if self.target:
                    raise
                found = Match(notices=(f"kept apart from {error}",))
        prepared = prepare(Document.from_description(description))
        stem = slug(file.path.stem)
        outcome = self._put(file.name, prepared, attachments, earlier, None if has_namesake else stem, stem)
        return replace(outcome, notices=(*notices, *found.notices))

    def earlier_record(self, name: str, digest: str) -> Origin | None:
        """Where this very file or record went before."""
        origins = sources.with_digest(self.store, digest)
        if self.target:
            return next((o for o in origins if o.id == self.target and o.source.role == "record"), None)
        fitting = (o for o in origins if o.source.role == "record" or not o.deleted)
        return next((origin for origin in fitting if sources.is_named(origin, Path(name).name)), None)

    def skip_record(self, name: str, digest: str) -> Outcome | None:
        earlier = None if self.into or self.replace else self.earlier_record(name, digest)
        return _skipped(name, earlier.id) if earlier and not earlier.deleted else None

    def keep_record(self, name: str, record: Record, source: Source, match: Match, stem: str) -> Outcome:
        if match.id:
            incoming = Document.parse(zlib.decompress(record.prepared.xml), name=name).description
            outcome = self._merge(name, match.id, lambda _: incoming, source)
        else:
            held = self._entry(self.id)
            if held and not self.replace:
                raise _taken(name, held.id)
            earlier, attachments = self.earlier_record(name, source.digest), Attachments(source=source)
            outcome = self._put(name, record.prepared, attachments, earlier, stem, stem)
        return replace(outcome, notices=(*record.notices, *match.notices))

    def update_record(self, name: str, record: Record, source: Source) -> Outcome | None:
        """A changed catalogue record, in the same file and with the same identifiers, is a new version."""
        same = [] if self.target or not source.stamp else sources.with_stamp(self.store, source.stamp)
        if len(same) != 1 or same[0].deleted:
            return None
        id, history = same[0].id, self.store.history(same[0].id)
        if same[0].source.role != "record" or not all(one.action.startswith("add ") for one in history):
            return self.keep_record(name, record, source, Match(id), id)
        self.store.put(
            id,
            record.prepared,
            expected_revision=len(history),
            **self._signed("add", Attachments(source=source)),
        )
        return Outcome(name, "updated", id, notices=record.notices)

    def merge_file(self, name: str, data: bytes, id: str, source: Source) -> Outcome:
        """Read a file in the light of the description that it goes into, and merge it."""
        notices: list[str] = []

        def read(target: Description) -> Description:
            imported = formats.read(data, name=name, format=self.format, target=target)
            if (count := len(imported.records) + len(imported.problems)) > 1:
                raise InputError(f"{name}: holds {count} records; leave out --into, and each finds its own")
            notices.extend(imported.records[0].notices)
            return imported.records[0].description

        return replace(self._merge(name, id, read, source), notices=tuple(notices))

    def _merge(
        self, name: str, id: str, read: Callable[[Description], Description], source: Source
    ) -> Outcome:
        def merge(document: Document) -> None:
            if log == source.name:
                self._own_layer(document, log)
            merge_source(document, read(document.description), source=source.name)

        log = self._made_of_sidecar(id)
        before = self.store.entry(id).revision
        attachments = Attachments(source=replace(source, role="merged"))
        after = self.store.edit(id, merge, **self._signed("merge", attachments)).revision
        return _skipped(name, id) if before == after else Outcome(name, "merged", id)

    def _merge_analysis(self, id: str, analysis: Description, attachments: Attachments) -> None:
        def merge(document: Document) -> None:
            self._own_layer(document, log)
            merge_analysis(document, analysis)

        log = self._made_of_sidecar(id)
        self.store.edit(id, merge, **self._signed("analyse", attachments))

    def _made_of_sidecar(self, id: str) -> str | None:
        """The name of the log or captions that this description began as."""
        own = (origin.source for origin in sources.of_description(self.store, id))
        return next(
            (one.name for one in own if one.role == "record" and sort_of(one.recipe) == "sidecar"), None
        )

    @staticmethod
    def _own_layer(document: Document, log: str | None) -> None:
        if log:
            apply(document, partial(as_layer_of, source=log), log)

    def _put(
        self,
        name: str,
        prepared: Prepared,
        attachments: Attachments,
        earlier: Origin | None,
        plain_id: str | None,
        stem: str,
    ) -> Outcome:
        """A file that was removed gets its id back; no other file is given an id that was ever used."""
        assert attachments.source
        digest, signed = attachments.source.digest, self._signed("add", attachments)
        if id := self.id or (earlier.id if earlier and earlier.deleted else None):
            held = next(iter(self.store.entries(ids=[id], deleted=None)), None)
            if held and not held.deleted and not self.replace:
                raise _taken(name, id)
            self.store.put(id, prepared, expected_revision=held.revision if held else 0, **signed)
            return Outcome(name, "updated" if held and not held.deleted else "added", id)
        for id in filter(
            None, (plain_id, f"{stem}-{digest[:8]}", f"{stem}-{digest_of(digest, signed['action'])[:16]}")
        ):
            try:
                self.store.put(id, prepared, expected_revision=0, **signed)
                return Outcome(name, "added", id)
            except ConflictError:
                # Another process may have just added this same file.
                for origin in sources.with_digest(self.store, digest):
                    if origin.id == id and not origin.deleted and sources.is_named(origin, Path(name).name):
                        return _skipped(name, id)
        raise ConflictError(f"{name}: the id {stem!r} is taken; give another with --id")

    def _signed(self, verb: str, attachments: Attachments) -> dict[str, Any]:
        assert attachments.source
        return {
            "author": self.author,
            "action": f"{verb} {attachments.source.name}",
            "attachments": attachments,
        }

    def _entry(self, id: str | None) -> Entry | None:
        return next(iter(self.store.entries(ids=[id])), None) if id else None

    def _attachments(self, file: MediaFile) -> Attachments:
        source = Source(file.path.name, "media", file.digest or "", str(self.recipe), file.stamp)
        return Attachments(
            media_path=None if self.upload else file.path, media_upload=self.upload, source=source
        )

    def _earlier_media(self, file: MediaFile) -> Origin | None:
        """This file's description, even if it was moved or renamed. A copy under another name has none."""
        origins = sources.with_digest(self.store, file.digest or "")
        if self.target:
            return next((origin for origin in origins if origin.id == self.target), None)
        named = (origin for origin in origins if sources.is_named(origin, file.path.name))
        moved = (o for o in origins if not o.deleted and _has_left(o))
        return next(named, None) or next(moved, None)

    def _is_done(self, earlier: Origin) -> bool:
        return not (earlier.deleted or self.again) and earlier.source.recipe == str(self.recipe)

    def _is_home(self, file: MediaFile, earlier: Origin) -> bool:
        """Whether the description should play from this file, rather than from one that it has."""
        if earlier.media_path:
            return earlier.media_path == file.path.absolute() or _has_left(earlier)
        return not self.store.entry(earlier.id).has_media

    def _check_target(self, file: MediaFile, held: Entry | None) -> None:
        if held is None or self.replace or held.media_sha256 == file.digest:
            return
        if self.into is None:
            raise _taken(file.name, held.id)
        if held.media_sha256:
            raise ConflictError(
                f"{file.name}: {held.id} describes other media ({held.media_name}); "
                "add --replace to use this instead"
            )


def _has_left(origin: Origin) -> bool:
    """Whether its media's path now holds nothing, or a file of another size."""
    path, stamp = origin.media_path, origin.source.stamp or ""
    return path is not None and not (path.exists() and stamp.startswith(f"{path.stat().st_size}:"))


def _skipped(name: str, id: str) -> Outcome:
    return Outcome(name, "skipped", id, "already in the archive")


def _taken(name: str, id: str) -> ConflictError:
    return ConflictError(
        f"{name}: the id {id!r} is taken; choose another, merge with --into, or use --replace"
    )
