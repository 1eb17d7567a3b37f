"""Deriving again what the calendar has outdated, as when a licence begins.

That is logged as a change, so the indexes, the visitors' view and harvesters all follow.
"""

from contextlib import suppress
from datetime import date

from sqlalchemy import bindparam, select

from tocai.archive.store import Store
from tocai.archive.tables import STALE_ON, facts
from tocai.errors import TocaiError
from tocai.model import access

_STALE = select(facts.c.description).where(facts.c.name == STALE_ON, facts.c.folded <= bindparam("day"))


class Ageing:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._day: date | None = None

    @property
    def is_due(self) -> bool:
        return access.today() != self._day

    def catch_up(self) -> None:
        """It asks the database once a day. A failure is left for the caller's own work to report."""
        if (day := access.today()) != self._day:
            with suppress(TocaiError):
                if self._store.exists:
                    self._mend(day)
                self._day = day

    def _mend(self, day: date) -> None:
        with self._store.read() as connection:
            keys = connection.scalars(_STALE, {"day": str(day)}).all()
        if keys and not self._store.database.is_read_only:
            from tocai.archive import seals
            from tocai.archive.maintenance import Inspector

            for key in keys:
                with self._store.database.write() as connection:
                    seals.put(connection, key, None)  # it vouches for what an earlier day gave
                Inspector(self._store).mend(key)
