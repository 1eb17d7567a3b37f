"""What the archive remembers of a file or a record that was added."""

import re
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from tocai.api.ingest.call import Arrival
from tocai.api.ingest.matching import sort_of
from tocai.archive.sources import AddedSource, RecordIdentity
from tocai.mapping.source_record import SourceRecord
from tocai.model import Description

_LAYOUT = re.compile(rb">\s+<")


def source_of(
    arrival: Arrival,
    format: str,
    digest: str,
    programme: Description,
    records: Sequence[SourceRecord],
    address: str | None = None,
) -> AddedSource:
    """A catalogue record has one digest in whatever file or envelope it comes."""
    if sort_of(format) != "catalogue":
        return AddedSource(arrival.label, format, digest, path=arrival.path)
    kept = tuple((record.format, record.xml) for record in records)
    identity = RecordIdentity.of(programme.metadata, address)
    source = AddedSource(arrival.label, format, digest, path=arrival.path, identity=identity, records=kept)
    if not kept:
        return source
    whole = _LAYOUT.sub(b"><", b"".join([identity.key.encode(), *(xml for _, xml in kept)]))
    return replace(source, digest=sha256(whole).hexdigest(), file_digest=digest or None)
