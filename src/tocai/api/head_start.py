"""For a process that will ask one question: its worker loads on another core while the archive opens."""

from contextlib import AbstractContextManager

from tocai.queries.worker_names import WORKERS
from tocai.workers.starting import head_start


def expecting_query(language: str) -> AbstractContextManager[None]:
    return head_start(WORKERS[language])
