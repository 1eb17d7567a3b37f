"""MPEG-7 and its two export dialects, as rows of the table of formats."""

from collections.abc import Iterator

from tocai.mapping.adapter.source import Found, Job, Source, Written
from tocai.mapping.document import Document
from tocai.mapping.mpeg7_exports import exports
from tocai.mapping.mpeg7_exports.unread import left_out
from tocai.schemas.profile import profile_schema


def read(source: Source) -> Iterator[Found]:
    document = Document.parse(source.data, name=source.name, root=source.root)
    yield Found(document, tuple(document.notices))


def repaired(document: Document) -> tuple[Document, tuple[str, ...]]:
    """A valid document, and the changes that it took."""
    if document.is_as_written:
        return document, ()
    from tocai.mapping.mpeg7_exports.repair import repair

    data, changes = repair(document)
    return Document.parse(data, name=document.name) if changes else document, changes


def beyond_the_model(document: Document) -> tuple[str, ...]:
    """What a document holds that its description does not, and so no other format can."""
    if document.reading.ours and profile_schema().validate(document.reading.root):
        return ()
    return tuple(left_out(document))


def write(job: Job) -> Written:
    return Written(*exports.write_mpeg7(job.document))


def write_2001(job: Job) -> Written:
    return Written(*exports.write_2001(job.document))


def write_opencast(job: Job) -> Written:
    return Written(*exports.write_opencast(job.document))
