"""The values that a parameter is known to take, in this archive."""

from typing import Any, NamedTuple

from sqlalchemy import Select, select

from tocai.archive.store import Store
from tocai.archive.tables import descriptions, segments
from tocai.model.colour_names import COLOUR_NAMES
from tocai.model.kinds import LABELS
from tocai.queries.parameters import Parameter

_LONGEST_MENU = 500  # past it, typing is quicker


class Choice(NamedTuple):
    value: str
    name: str


def choices_for(store: Store, parameter: Parameter) -> list[Choice]:
    """Empty if there are too many to offer."""
    if parameter.menu is None and parameter.type != "boolean":
        return []
    menu = parameter.menu or "true|false"
    if "|" in menu or menu == "colour":
        return [Choice(value, value) for value in (COLOUR_NAMES if menu == "colour" else menu.split("|"))]
    names = {label: label for kind, labels in LABELS.items() if kind == menu for label in labels}
    if store.exists:
        with store.read() as connection:
            for value, *title in connection.execute(_held(menu).limit(_LONGEST_MENU + 1)):
                names[str(value)] = f"{title[0]} ({value})" if any(title) else str(value)
    return [] if len(names) > _LONGEST_MENU else [Choice(*pair) for pair in names.items()]


def _held(menu: str) -> Select[*tuple[Any, ...]]:
    d, s = descriptions.c, segments.c
    if menu == "programme":
        return select(d.id, d.title).where(~d.deleted).order_by(d.sort_title, d.key)
    if menu == "year":
        return select(d.year).where(~d.deleted, d.year.is_not(None)).distinct().order_by(d.year)
    return select(s.label).where(s.kind == menu, s.label.is_not(None)).distinct().order_by(s.label)
