"""A saved question's parameter: how it is declared, and how a value is read for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tocai.errors import InputError
from tocai.mapping.plain.typed_values import BOOLEANS, Notation
from tocai.model.kinds import KINDS

ParameterValue = str | int | float | bool

MENUS = (*KINDS, "colour", "programme", "year")  # a kind stands for its segments' labels
_DECLARATION = re.compile(
    r"[$?]?([A-Za-z_]\w*)\s+(\w+)(\?)?(?:\s+in\s+([^\s=]+))?(?:\s+from\s+([^\s=]+))?"
    r"(?:\s*=\s*(.*?))?(?:\s+--\s*(.*))?",
    re.ASCII,
)


def _number(value: object) -> float:
    return Notation().number(value)


def _integer(value: object) -> int:
    number = _number(value)
    if not number.is_integer() or abs(number) > 2**53:
        raise ValueError(value)
    return int(number)


def _text(value: object) -> str:
    return str(value).encode().decode()  # which refuses a lone surrogate


_TYPES: dict[str, tuple[Callable[[Any], ParameterValue], str]] = {
    "text": (_text, "text"),
    "number": (_number, "a number"),
    "integer": (_integer, "a whole number"),
    "boolean": (lambda value: BOOLEANS[str(value).strip().lower()], "true or false"),
    "time": (lambda value: float(Notation().seconds(value)), "seconds, or a time such as 1:02.5"),
}


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: str  # text, number, integer, boolean or time
    default: ParameterValue | None = None
    help: str = ""
    required: bool = False
    unit: str | None = None
    menu: str | None = None  # one of `MENUS`, or values with `|` between them

    def read(self, given: object) -> ParameterValue:
        convert, expected = _TYPES[self.type]
        try:
            return convert(given)
        except (ValueError, KeyError, TypeError, OverflowError):
            raise InputError(f"the parameter {self.name} must be {expected}, not {given!r:.60}") from None


def declared(declaration: str) -> Parameter:
    match = _DECLARATION.fullmatch(declaration)
    if not match or match[2].lower() not in _TYPES:
        raise InputError(
            f"cannot read the parameter {declaration!r}; write NAME TYPE [in UNIT] [from MENU] [= DEFAULT] "
            f"[-- HELP], where TYPE is one of {', '.join(_TYPES)}"
        )
    name, type, optional, unit, menu, default, help = match.groups()
    if menu and "|" not in menu and menu not in MENUS:
        raise InputError(f"the parameter {name} has no menu {menu!r}; write a|b|c, or {', '.join(MENUS)}")
    value = (
        Parameter(name, type.lower()).read(re.sub(r"""^(["'])(.*)\1$""", r"\2", default)) if default else None
    )
    return Parameter(name, type.lower(), value, help or "", not optional and value is None, unit, menu)


def undeclared(name: str, value: object) -> Parameter:
    """The parameter that takes this value as it is."""
    return Parameter(name, {bool: "boolean", int: "integer", float: "number"}.get(type(value), "text"))
