"""The one table of formats, which the command line, the server and OAI-PMH all read.

To add a format, write its module (see `source`) and add its row. Modules load when first used,
and so does the model, since the command line needs the table for its help.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from os import PathLike
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from tocai.errors import InputError, LimitError
from tocai.mapping.adapter.oai_formats import OAI_FORMATS, Oai
from tocai.mapping.adapter.publication import Publication
from tocai.mapping.adapter.source import (
    MAX_SEGMENTS,
    Job,
    Recogniser,
    Source,
    as_description,
    as_document,
    json_key,
    text_with,
    xml_root,
)
from tocai.mapping.catalogues.roots import holds_edm, holds_records
from tocai.mapping.rdf.names import DEFAULT_BASE
from tocai.mapping.source_record import SourceRecord
from tocai.mapping.syntax.collector import collector_paused

if TYPE_CHECKING:
    from tocai.mapping.document import Document
    from tocai.model import Description


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    media_type: str
    extensions: tuple[str, ...]  # the first is the one that we write
    module: str  # under `tocai.mapping`; `module:suffix` names `read_suffix` and `write_suffix`
    recognises: Recogniser | None = None  # None for a form that another row's reader takes

    @property
    def oai(self) -> Oai | None:
        return OAI_FORMATS.get(self.name)

    def function(self, verb: str) -> Any:
        module, _, suffix = self.module.partition(":")
        loaded = import_module(f"tocai.mapping.{module}")
        return getattr(loaded, f"{verb}_{suffix}", None) or getattr(loaded, verb)


_PBCORE_ROOTS = ("pbcoreDescriptionDocument", "pbcoreInstantiationDocument", "pbcoreCollection")
_STATEMENT = r"(?m)^(<[^\s<>]+>|_:\S+)[ \t]+<[^\s<>]+>[ \t]+"
_OBJECT = r'(<[^\s<>]+>|_:\S+|"(\\.|[^"\\\n])*"\S*)'


def _is_inventory(source: Source) -> bool:
    if source.is_xml or source.is_json:
        return False
    from tocai.mapping.inventory.sheets import is_inventory

    return is_inventory(source)


# A file goes to the first row that recognises it; the catch-alls are tried last (see `_recognise`).
_TABLE = (
    Format("mpeg7", "MPEG-7 (2004), ToCAI profile", "application/xml", (".xml", ".mp7", ".mpeg7"),
           "mpeg7_exports.adapters", lambda source: source.is_xml),
    Format("mpeg7-2001", "MPEG-7 (2001), as Advene reads it", "application/xml", (".2001.xml",),
           "mpeg7_exports.adapters:2001"),
    Format("opencast", "MPEG-7 as Opencast reads it", "application/xml", (".opencast.xml",),
           "mpeg7_exports.adapters:opencast"),
    Format("json", "The model as flat JSON", "application/json", (".json",),
           "plain.json", lambda source: source.is_json),
    Format("turtle", "RDF in Turtle", "text/turtle", (".ttl",),
           "rdf.syntaxes:turtle", text_with(r"(?im)^[ \t]*@?(prefix[ \t]+\S*:|base)[ \t]*<")),
    Format("ntriples", "RDF in N-Triples", "application/n-triples", (".nt",),
           "rdf.syntaxes:ntriples", text_with(_STATEMENT + _OBJECT + r"[ \t]*[.;,](\s|$)")),
    Format("nquads", "RDF in N-Quads", "application/n-quads", (".nq",),
           "rdf.syntaxes:nquads", text_with(_STATEMENT + _OBJECT + r"[ \t]+[<_]")),
    Format("jsonld", "RDF in JSON-LD", "application/ld+json", (".jsonld",),
           "rdf.syntaxes:jsonld", json_key("@graph", "@id")),
    Format("edm", "Europeana Data Model", 'application/rdf+xml;profile="http://www.europeana.eu/schemas/edm/"',
           (".edm.xml", ".edm.rdf"), "catalogues.edm", holds_edm),
    Format("rdfxml", "RDF in RDF/XML", "application/rdf+xml", (".rdf",),
           "rdf.syntaxes:rdfxml", xml_root("RDF")),
    Format("pbcore", "PBCore 2.1", "application/xml", (".pbcore.xml", ".pbcore"),
           "catalogues.pbcore", xml_root(*_PBCORE_ROOTS)),
    Format("ebucore", "EBUCore 1.10", "application/xml", (".ebucore.xml", ".ebucore"),
           "catalogues.ebucore", xml_root("ebuCoreMain")),
    Format("dc", "Dublin Core (oai_dc)", "application/xml", (".dc.xml",),
           "catalogues.dublin_core", xml_root("dc")),
    Format("mods", "MODS 3.8", "application/mods+xml", (".mods.xml", ".mods"),
           "catalogues.mods", xml_root("mods", "modsCollection")),
    Format("iiif", "IIIF Presentation 3 manifest",
           'application/ld+json;profile="http://iiif.io/api/presentation/3/context.json"', (".iiif.json",),
           "timelines.iiif", json_key("items", also="@context")),
    Format("webvtt", "WebVTT", "text/vtt", (".vtt",), "captions.adapters:webvtt", text_with(r"\AWEBVTT")),
    Format("webvtt-chapters", "WebVTT, chapters only", "text/vtt", (".chapters.vtt",),
           "captions.adapters:chapters"),
    Format("srt", "SubRip", "application/x-subrip", (".srt",),
           "captions.adapters:srt", text_with(r"(?m)^[ \t]*\d+:\d[\d:,.]*[ \t]*-->")),
    Format("eaf", "ELAN annotation document 3.0", "application/xml", (".eaf",),
           "timelines.eaf", xml_root("ANNOTATION_DOCUMENT")),
    Format("otio", "OpenTimelineIO", "application/json", (".otio",),
           "timelines.otio", json_key("OTIO_SCHEMA")),
    Format("edl", "CMX 3600 edit decision list", "text/x-cmx3600", (".edl",),
           "timelines.edl", text_with(r"(?m)^(FCM:|\d{3,6} +\S+ +\S+ +[CDWK].* \d\d(:\d\d){2}[:;]\d\d)")),
    Format("fcp-xml", "Final Cut Pro 7 XML", "application/xml", (".fcp.xml",),
           "timelines.fcp_xml", xml_root("xmeml")),
    Format("inventory", "Spreadsheet of programmes", "text/csv", (".inventory.csv", ".xlsx", ".ods", ".xls"),
           "inventory.adapters", _is_inventory),
    Format("csv", "Spreadsheet of segments", "text/csv", (".csv", ".tsv"),
           "logs.csv", text_with(r"[,;\t|\n\r]")),
)  # fmt: skip

FORMATS: dict[str, Format] = {format.name: format for format in _TABLE}

# These take whatever XML, JSON or text no other row claims.
_CATCH_ALLS = ("mpeg7", "json", "csv")
# No format of its own: METS, SRU or a vendor's envelope around records of the four catalogue formats.
_ENVELOPE = Format(
    "envelope", "Catalogue records", "application/xml", (), "catalogues.wrappers", holds_records
)


@dataclass(frozen=True)
class Record:
    content: "Description | Document"
    format: str
    notices: tuple[str, ...] = ()
    source_records: tuple[SourceRecord, ...] = ()  # of a catalogue: one, or each that a METS object holds
    is_by_match_clock: bool = False  # so its times depend on the target's kick-offs

    @cached_property
    def document(self) -> "Document":
        document = as_document(self.content)
        document.source_records = self.source_records
        return document

    @property
    def description(self) -> "Description":
        """Its `id` is the one that the file gives itself, if any."""
        return as_description(self.content)


@dataclass(frozen=True)
class Imported:
    records: tuple[Record, ...]
    problems: tuple[str, ...] = ()  # a line for each record of a batch that could not be read


@dataclass(frozen=True)
class Export:
    data: bytes = field(repr=False)  # or it would flood a notebook
    media_type: str
    omitted: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()  # what repairing changed

    @property
    def element(self) -> str:
        """An XML export without its declaration, to stand inside another document."""
        xml = self.data.decode()
        return (xml.partition("?>")[2] if xml.startswith("<?xml") else xml).strip()


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise InputError(f"there is no format {name!r}; choose from {', '.join(FORMATS)}")
    return FORMATS[name.lower()]


def format_of_path(path: str | PathLike[str]) -> Format | None:
    """The format that a file's name suggests: `a.pbcore.xml` is PBCore, and `a.xml` is MPEG-7."""
    name = PurePath(path).name.lower()
    matches = [(end, format) for format in _TABLE for end in format.extensions if name.endswith(end)]
    return max(matches, key=lambda match: len(match[0]))[1] if matches else None


@collector_paused()
def read(
    data: bytes,
    *,
    name: str,
    format: str | None = None,
    target: "Description | None" = None,
    is_by_match_clock: bool = False,
) -> Imported:
    """The records in a file: at least one, or an `InputError`. `name` is what messages call the file."""
    source = Source(data, name, target, is_by_match_clock=is_by_match_clock)
    if format in (None, "csv") and not (source.is_xml or source.is_json):
        from tocai.mapping.inventory.log_sheets import log_as_csv

        if log := log_as_csv(data, name, has_target=bool(target or format)):
            source = replace(source, data=log)
    if not source.head:
        cause = "the file is empty" if len(data.strip()) < 4 else "it is in no format that tocai reads"
        raise source.error(None, f"{cause}; export it again")
    results = list(_records(source, format_named(format) if format else None))
    records = tuple(result for result in results if isinstance(result, Record))
    problems = [result for result in results if isinstance(result, InputError)]
    if not records:
        raise problems[0] if problems else source.error(None, "it holds no record; export it again")
    return Imported(records, tuple(map(str, problems)))


@collector_paused()
def write(
    document: "Document | Description | Record",
    format: str,
    *,
    id: str | None = None,
    base_iri: str = DEFAULT_BASE,
    base_url: str | None = None,
    publication: Publication | None = None,
    repair: bool = False,
) -> Export:
    """`repair` first makes foreign MPEG-7 valid. `base_url` is that of the server that publishes it."""
    from tocai.model import Description

    row = format_named(format)
    changes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    kept = () if isinstance(document, Description) else document.source_records
    if isinstance(document, Record):
        document = document.content
    if not isinstance(document, Description):
        from tocai.mapping.mpeg7_exports import adapters

        if repair:
            document, changes = adapters.repaired(document)
        if not row.module.startswith("mpeg7"):
            unread = adapters.beyond_the_model(document)
    job = Job(document, id, base_iri, base_url and base_url.rstrip("/"), publication)
    if kept:
        from tocai.mapping.catalogues.exports import write_with_records

        data, omitted = write_with_records(job, kept, row.name, row.media_type, row.function("write"))
    else:
        data, omitted = row.function("write")(job)
    if publication is not None and row.name in ("dc", "mods", "pbcore", "ebucore"):
        from tocai.mapping.catalogues.publishing import published

        data = published(data, row.name, job.description, publication)
    return Export(data, row.media_type, (*omitted, *unread), changes)


def _records(source: Source, format: Format | None) -> Iterator[Record | InputError]:
    if source.root_name == "OAI-PMH":
        yield from _harvested(source)
        return
    format = format or _recognise(source)
    for reading in format.function("read")(source):
        if isinstance(reading, InputError):
            yield reading
        else:
            notices = (*source.notices, *reading.notices)
            kept = reading.source_records
            name = kept[0].format if kept else format.name
            record = Record(reading.content, name, notices, kept, reading.is_by_match_clock)
            yield _within_limits(record, source.name)


def _within_limits(record: Record, name: str) -> Record | LimitError:
    from tocai.model.links import check_crowding

    if len(record.description.segments) > MAX_SEGMENTS:
        return LimitError(f"{name}: more than the limit of {MAX_SEGMENTS:,} segments; split it")
    try:
        check_crowding(record.description)
    except ValueError as error:
        return LimitError(f"{name}: {error}")
    return record


def _harvested(response: Source) -> Iterator[Record | InputError]:
    """The records inside an OAI-PMH response, each in whatever format it has."""
    from tocai.mapping.catalogues.oai_response import identified, payloads
    from tocai.model import Description

    for payload in payloads(response):
        if isinstance(payload, InputError):
            yield payload
            continue
        try:
            for record in _records(payload.source, _recognise(payload.source)):
                if isinstance(record, Record) and isinstance(record.content, Description):
                    record = replace(record, content=identified(record.content, payload))
                yield record
        except InputError as error:
            yield error


def _recognise(source: Source) -> Format:
    particular = (format for format in _TABLE if format.name not in _CATCH_ALLS)
    for format in (*particular, _ENVELOPE, *map(FORMATS.__getitem__, _CATCH_ALLS)):
        if format.recognises and format.recognises(source):
            return format
    raise source.error(None, f"it is in no format that tocai reads; use one of {', '.join(FORMATS)}")
