"""MPEG-7 and its two export dialects, as rows of the table of formats."""

from collections.abc import Iterator

from tocai.mapping.document import Document
from tocai.mapping.mpeg7 import exports
from tocai.mapping.source import Found, Job, Source, Written


def read(source: Source) -> Iterator[Found]:
    document = Document.parse(source.data, name=source.name, root=source.root)
    yield Found(document, tuple(document.notices))


def write(job: Job) -> Written:
    return Written(*exports.write_mpeg7(job.document))


def write_2001(job: Job) -> Written:
    return Written(*exports.write_2001(job.document))


def write_opencast(job: Job) -> Written:
    return Written(*exports.write_opencast(job.document))
