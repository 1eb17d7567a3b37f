"""Whether a catalogue record is an export of a programme's metadata, and what was edited in it since."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from tocai.mapping import formats
from tocai.mapping.adapter.publication import Publication
from tocai.mapping.catalogues import losses
from tocai.mapping.catalogues.dialect import TracedRecord
from tocai.mapping.catalogues.publishing import publication_in
from tocai.mapping.catalogues.tracing import values_in
from tocai.mapping.source_record import SourceRecord
from tocai.mapping.syntax.iris import programme_iri
from tocai.mapping.syntax.xml import local_name, parse_xml
from tocai.model import Description, Metadata
from tocai.model.amending.programme import with_programme_edits
from tocai.model.amending.three_way import Amended

RECORD_FORMATS = frozenset({"dc", "mods", "edm", "pbcore", "ebucore"})
# Dublin Core has no place to say who wrote it, but only tocai declares its namespaces in this order.
_OUR_DUBLIN_CORE = re.compile(rb'oai_dc\.xsd" xmlns:dc=')


class Exporter(NamedTuple):
    """What an archive writes a programme's record from, besides its description."""

    base_iri: str
    kept: Sequence[SourceRecord] = ()


@dataclass(frozen=True)
class CatalogueXml:
    data: bytes
    format: str

    @cached_property
    def values(self) -> Counter[tuple[str, str | None, str]]:
        """Every text and attribute, whatever the layout, the encoding and the prefixes."""
        elements = parse_xml(self.data, "the record").iter("*")
        return Counter((local_name(each), *value) for each in elements for value in values_in(each))

    @cached_property
    def description(self) -> Description:
        return formats.read(self.data, name="the record", format=self.format).records[0].description

    @property
    def unread(self) -> set[tuple[str, str]]:
        """The texts that only a kept record can hold. EDM is never kept."""
        if self.format == "edm":
            return set()
        record = TracedRecord.of(SourceRecord(self.format, self.data))
        texts = (each for each in losses.values_of(record) if each.attribute is None)
        return {(local_name(v.element), v.text) for v in texts if (v.element, None) not in record.trace.taken}

    def less_parts(self) -> "CatalogueXml":
        root = parse_xml(self.data, "the record")
        etree.strip_elements(root, "{*}pbcorePart", "{*}part")
        return CatalogueXml(etree.tostring(root, encoding="UTF-8", xml_declaration=True), self.format)

    def distance(self, other: "CatalogueXml") -> int:
        return (self.values - other.values).total() + (other.values - self.values).total()

    def publication(self, current: Description) -> Publication | None:
        return publication_in(parse_xml(self.data, "the record"), current)


def linked_id(data: bytes, base_iri: str) -> str | None:
    """The programme that a record names by its IRI in the archive, or by its page on a server."""
    start = re.escape(programme_iri(base_iri, "").encode())
    found = re.search(rb'(?:about="%b|https?://[^\s<>"]{1,500}/programmes/)([\w.%%~-]+)[<"]' % start, data)
    return unquote(found[1].decode()) if found else None


def record_applied(
    file: CatalogueXml,
    current: Description,
    earlier: Iterable[Description],
    exporter: Exporter,
    *,
    previous: CatalogueXml | None,
    insist: bool,
    needs_proof: bool,
) -> Amended | None:
    """As `ReturnedFile.applied`. With `needs_proof`, only an unedited export of `current` is one."""
    export = _exporting_as(file, current, exporter)
    now = export(current)
    if needs_proof:
        is_own_record = any(
            CatalogueXml(each.xml, each.format).values == file.values for each in exporter.kept
        )
        return Amended(current) if now.values == file.values and not is_own_record else None
    states = [export(each) for each in _distinct([current, *earlier])]
    if previous and previous.format == file.format:
        # It goes on from its last version, or is a later export; going back to an earlier one is an edit.
        states[states.index(min(reversed(states), key=previous.distance)) :] = [previous]
    start = min(reversed(states), key=file.distance)  # of equals the oldest, so that a doubt undoes nothing
    if file.distance(start) and (
        not _is_signed(file, start, current, exporter) or file.unread - start.unread
    ):
        return None
    exported = (now if insist else start).description
    return with_programme_edits(current, exported, now.description, file.description, is_whole=False)


def is_written_by_us(file: CatalogueXml, current: Description, exporter: Exporter) -> bool:
    """Whether it is an export, edited or not, that has gained nothing which only a kept record can hold."""
    found = record_applied(file, current, (), exporter, previous=None, insist=False, needs_proof=False)
    return found is not None


def gains(file: CatalogueXml, current: Description, exporter: Exporter) -> set[str]:
    """The elements whose texts an export lacks, and only a kept record can hold."""
    if not file.unread:
        return set()
    return {name for name, _ in file.unread - _exporting_as(file, current, exporter)(current).unread}


def outdated_in(
    file: CatalogueXml, current: Description, earlier: Iterable[Description], exporter: Exporter
) -> Metadata | None:
    """What its revision said, if it is an edited export and the programme has changed since."""
    export = _exporting_as(file, current, exporter)
    start = min(map(export, reversed(_distinct([current, *earlier]))), key=file.distance)
    is_outdated = start.values != export(current).values and _is_signed(file, start, current, exporter)
    return start.description.metadata if is_outdated else None


def _exporting_as(
    file: CatalogueXml, current: Description, exporter: Exporter
) -> Callable[[Description], CatalogueXml]:
    publication = file.publication(current)

    def export(description: Description) -> CatalogueXml:
        record = formats.Record(description, file.format, source_records=tuple(exporter.kept))
        written = formats.write(
            record, file.format, id=current.id, base_iri=exporter.base_iri, publication=publication
        )
        return CatalogueXml(written.data, file.format)

    return export


def _distinct(revisions: Sequence[Description]) -> list[Description]:
    """What each said of the programme, the latest first. What an undoing brings back keeps its age."""
    states = {(each.metadata, each.media): replace(each, segments=()) for each in reversed(revisions)}
    return list(reversed(states.values()))


def _is_signed(file: CatalogueXml, start: CatalogueXml, current: Description, exporter: Exporter) -> bool:
    """It has all that the writer adds of its own, such as the id, and half of all that was exported."""
    bare = formats.write(Description(metadata=current.metadata), file.format, id="-").data
    now = formats.write(replace(current, segments=()), file.format, id=current.id, base_iri=exporter.base_iri)
    own = CatalogueXml(now.data, file.format).values - CatalogueXml(bare, file.format).values
    own &= start.values
    is_ours = (own and own <= file.values) or _OUR_DUBLIN_CORE.search(file.data) or file.publication(current)
    return bool(is_ours) and 2 * (start.values & file.values).total() >= start.values.total()
