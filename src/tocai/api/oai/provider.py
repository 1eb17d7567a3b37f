"""An OAI-PMH 2.0 repository over an archive. Its sets are the collections; its prefixes are the formats'."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache, partial

from tocai.api.oai.requests import OAI, ListRequest, OaiError, checked_arguments, datestamp
from tocai.api.publishing import Publisher
from tocai.archive.entries import Entry, OaiEntry
from tocai.archive.store import Store
from tocai.archive.words import fact_key
from tocai.mapping.catalogues.publishing import dublin_core_additions
from tocai.mapping.document import Document
from tocai.mapping.formats import FORMATS, Format, write
from tocai.mapping.mpeg7_exports.adapters import repaired
from tocai.mapping.mpeg7_exports.links import linked_element
from tocai.mapping.rdf.names import escape_id, programme_iri, split_iri
from tocai.mapping.syntax.xml import escape

_BRIEF_PAGE = 500  # headers, or records that need no XML read
_FULL_PAGE = 50
_PAGE_BYTES = 8 << 20
_BY_PREFIX = {format.oai.prefix: format for format in FORMATS.values() if format.oai}
_OUTSIDE_SPEC = re.compile(r"[^a-z0-9.-]")


@dataclass(frozen=True)
class Repository:
    store: Store
    publisher: Publisher  # the repository answers at /oai under its address
    admin_email: str

    def respond(self, pairs: Sequence[tuple[str, str]]) -> bytes:
        now = self.store.as_of()  # before reading, so that a harvest from this moment misses nothing
        arguments: dict[str, str] = {}
        try:
            arguments = checked_arguments(pairs)
            verb = arguments["verb"]
            with nullcontext() if verb == "Identify" else self.store.listing_all():
                body = f"<{verb}>{self._verbs[verb](arguments)}</{verb}>"
        except OaiError as error:
            body = f'<error code="{error.code}">{escape(str(error))}</error>'
            if error.code == "badArgument":
                arguments = {}
        repeated = "".join(f' {name}="{escape(value)}"' for name, value in arguments.items())
        return (
            f'<?xml version="1.0" encoding="UTF-8"?>\n<OAI-PMH xmlns="{OAI}" '
            'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
            f'xsi:schemaLocation="{OAI} {OAI}OAI-PMH.xsd">'
            f"<responseDate>{datestamp(now)}</responseDate>"
            f"<request{repeated}>{escape(self.publisher.base_url)}/oai</request>{body}</OAI-PMH>"
        ).encode()

    @property
    def _verbs(self) -> dict[str, Callable[[dict[str, str]], str]]:
        return {
            "Identify": self._identify,
            "ListMetadataFormats": self._formats,
            "ListSets": self._sets,
            "GetRecord": self._one,
            "ListIdentifiers": self._list,
            "ListRecords": self._list,
        }

    def _identify(self, _: dict[str, str]) -> str:
        return _elements(
            repositoryName=self.publisher.name or "tocai archive",
            baseURL=f"{self.publisher.base_url}/oai",
            protocolVersion="2.0",
            adminEmail=self.admin_email,
            earliestDatestamp=datestamp(self.store.earliest_change() or datetime.now(UTC)),
            deletedRecord="persistent",
            granularity="YYYY-MM-DDThh:mm:ssZ",
        )

    def _formats(self, arguments: dict[str, str]) -> str:
        if "identifier" in arguments and self._entry(arguments["identifier"]).deleted:
            raise OaiError("noMetadataFormats", "the record was deleted")
        listed = (
            _elements(metadataPrefix=oai.prefix, schema=oai.schema, metadataNamespace=oai.namespace)
            for format in _BY_PREFIX.values()
            if (oai := format.oai)
        )
        return "".join(f"<metadataFormat>{one}</metadataFormat>" for one in listed)

    def _sets(self, arguments: dict[str, str]) -> str:
        if "resumptionToken" in arguments:
            raise OaiError("badResumptionToken", "the sets come in one response")
        listed = (_elements(setSpec=spec, setName=name) for spec, name in self._collections().items())
        return "".join(f"<set>{one}</set>" for one in listed)

    def _one(self, arguments: dict[str, str]) -> str:
        entry = self._entry(arguments["identifier"])
        return self._record(entry, _format(arguments["metadataPrefix"]))

    def _list(self, arguments: dict[str, str]) -> str:
        request = ListRequest.of(arguments)
        format = _format(request.prefix)
        with_records = arguments["verb"] == "ListRecords"
        size = _FULL_PAGE if with_records and not _is_brief(format) else _BRIEF_PAGE
        entries = self._entries(request, size + 1, format if with_records else None)
        parts, length = [], 0
        for entry in entries[:size]:
            parts.append(self._record(entry, format) if with_records else self._header(entry))
            length += len(parts[-1])
            if length > _PAGE_BYTES:
                break
        rest = replace(request, after=entries[len(parts) - 1].id, cursor=request.cursor + len(parts))
        token = rest.token if len(parts) < len(entries) else ""
        if token or request.cursor:
            parts.append(f'<resumptionToken cursor="{request.cursor}">{token}</resumptionToken>')
        return "".join(parts)

    def _entries(self, request: ListRequest, limit: int, format: Format | None) -> Sequence[Entry | OaiEntry]:
        """With no more than the format needs: the archive keeps each `oai_dc` record ready."""
        start, until = request.period()
        collection = self._collections().get(request.set_spec) if request.set_spec else None
        if request.after is not None and not self.store.count(ids=[request.after], deleted=None):
            raise OaiError("badResumptionToken", "this repository issued no such token")
        fetch: Callable[..., Sequence[Entry | OaiEntry]] = self.store.listed
        if format and format.name != "dc":
            fetch = partial(self.store.entries, order="added", programme=_is_brief(format))
        entries = (collection or not request.set_spec) and fetch(
            after=request.after,
            limit=limit,
            deleted=None,
            collection=collection,
            changed_from=start,
            changed_until=until,
        )
        if not entries:
            raise OaiError("noRecordsMatch", "no record matches these arguments")
        return entries

    def _collections(self) -> dict[str, str]:
        collections = {spec: name for name in self.store.collections() if (spec := _set_spec(name))}
        if not collections:
            raise OaiError("noSetHierarchy", "no description belongs to a collection")
        return collections

    def _entry(self, identifier: str) -> Entry:
        id, segment = split_iri(self.store.iri, identifier) or ("", None)
        if segment or not (found := self.store.entries(ids=[id], deleted=None, programme=True)):
            raise OaiError("idDoesNotExist", "this repository has no such record")
        return found[0]

    @cached_property
    def _iri_start(self) -> str:
        return escape(programme_iri(self.store.iri, ""))

    def _header(self, entry: Entry | OaiEntry) -> str:
        sets = "".join(
            [f"<setSpec>{spec}</setSpec>" for name in entry.collections if (spec := _set_spec(name))]
        )
        opening = '<header status="deleted">' if entry.deleted else "<header>"
        return (
            f"{opening}<identifier>{self._iri_start}{escape_id(entry.id)}</identifier>"
            f"<datestamp>{datestamp(entry.changed)}</datestamp>{sets}</header>"
        )

    def _record(self, entry: Entry | OaiEntry, format: Format) -> str:
        if entry.deleted:
            return f"<record>{self._header(entry)}</record>"
        element = self._ready(entry) if isinstance(entry, OaiEntry) else self._written(entry, format)
        return f"<record>{self._header(entry)}<metadata>{element}</metadata></record>"

    def _ready(self, entry: OaiEntry) -> str:
        statements, last_tag, end = (entry.dublin_core or "").rpartition("</")
        return "".join([statements, *dublin_core_additions(self.publisher.of(entry)), last_tag, end])

    def _written(self, entry: Entry, format: Format) -> str:
        brief = entry.programme if _is_brief(format) else None
        publication = self.publisher.of(entry)
        content = brief or self.store.document(entry.id, entry.revision)
        if isinstance(content, Document):
            content.source_records = ()  # they are for staff, and need not be valid, as a response must
            if format.name == "mpeg7":
                return linked_element(repaired(content)[0], publication)
        return write(
            content, format.name, id=entry.id, base_iri=self.store.iri, publication=publication
        ).element


def _is_brief(format: Format) -> bool:
    return bool(format.oai and not format.oai.with_segments)


def _format(prefix: str) -> Format:
    if prefix not in _BY_PREFIX:
        raise OaiError("cannotDisseminateFormat", f"choose from {', '.join(_BY_PREFIX)}")
    return _BY_PREFIX[prefix]


@lru_cache(4096)
def _set_spec(collection: str) -> str:
    """`Città 1` is `citta_1`. Other characters are spelt by their code, so that no two names share a spec."""
    return _OUTSIDE_SPEC.sub(
        lambda match: "_" if match[0] == " " else f"({ord(match[0]):x})", fact_key(collection)
    )


def _elements(**values: str) -> str:
    return "".join(f"<{name}>{escape(value)}</{name}>" for name, value in values.items())
