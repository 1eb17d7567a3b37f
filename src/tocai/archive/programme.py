"""The programme-level part of a Description as JSON, which loads far quicker than its XML parses."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import orjson

from tocai.model import Description

HAS_SERIES = "has-series"  # a fact, since nothing else that is derived tells

_LEFT_OUT = ("id", "segments", "series")


def dump_programme(description: Description) -> bytes:
    programme = {name: part for name, part in _stated(description).items() if name not in _LEFT_OUT}
    return orjson.dumps(programme, default=_plain, option=orjson.OPT_PASSTHROUGH_DATACLASS)


def load_programme(data: bytes, id: str) -> Description:
    description: Description = loader_of(Description)(orjson.loads(data) | {"id": id})
    return description


def _plain(value: Any) -> object:
    return str(value) if type(value) is Fraction else _stated(value)


def _stated(record: Any) -> dict[str, Any]:
    defaults = _defaults(record.__class__)
    return {name: part for name, default in defaults if (part := getattr(record, name)) != default}


@cache
def _defaults(record_type: type) -> list[tuple[str, Any]]:
    return [(field.name, field.default) for field in fields(record_type)]


def _same(value: Any) -> Any:
    return value


@cache
def loader_of(hint: Any) -> Callable[[Any], Any]:
    if hint is Fraction:
        return Fraction
    if isinstance(hint, type) and is_dataclass(hint):
        loaders = {name: loader_of(part) for name, part in get_type_hints(hint).items()}
        return lambda values: hint(**{name: loaders[name](value) for name, value in values.items()})
    if get_origin(hint) is tuple:
        load_item = loader_of(get_args(hint)[0])
        return lambda items: tuple(map(load_item, items))
    if get_origin(hint) is UnionType:
        load = loader_of(next(part for part in get_args(hint) if part is not NoneType))
        return _same if load is _same else lambda value: None if value is None else load(value)
    return _same
