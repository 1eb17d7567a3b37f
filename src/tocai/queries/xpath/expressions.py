"""A query as a small tree of our own, which the evaluator, the pruner and the projector all read."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from tocai.queries.xpath.tree import Name, NodeKind

Atom = str | bool | int | float | Decimal

FOCUS, POSITION = ".", "#"  # in `Expression.uses`, beside the names of variables


class NodeTest(NamedTuple):
    kinds: tuple[NodeKind, ...]
    local: str | None = None
    uri: str | None = None

    def passes(self, name: Name) -> bool:
        return name.kind in self.kinds and self.local in (None, name.local) and self.uri in (None, name.uri)


ANY_NODE = NodeTest(tuple(NodeKind))
ANY_CHILD = NodeTest((NodeKind.ELEMENT, NodeKind.TEXT, NodeKind.COMMENT, NodeKind.INSTRUCTION))
ANY_ELEMENT = NodeTest((NodeKind.ELEMENT,))
TEXT = NodeTest((NodeKind.TEXT,))


@dataclass(frozen=True, eq=False)
class Expression:
    @property
    def parts(self) -> tuple["Expression", ...]:
        return ()

    @cached_property
    def uses(self) -> frozenset[str]:
        """What its value depends on, besides the document."""
        match self:
            case Context() | AxisStep():
                return frozenset({FOCUS})
            case FunctionCall("position" | "last"):
                return frozenset({POSITION})
            case Opaque():
                return frozenset({FOCUS, POSITION})
            case Variable(name):
                return frozenset({name})
            case Path(outer, inner) | SimpleMap(outer, inner) | Filter(outer, inner):
                return outer.uses | (inner.uses - {FOCUS, POSITION})
            case Bind(_, name, source, body):
                return source.uses | (body.uses - {name})
            case Function(parameters, body):
                return body.uses - set(parameters)
        return frozenset().union(*(part.uses for part in self.parts))

    @cached_property
    def is_lone(self) -> bool:
        """Whether it is sure to give at most one item."""
        match self:
            case Root() | Context() | AxisStep("self" | "parent"):
                return True
            case AxisStep("attribute", test):
                return None not in (test.local, test.uri)
            case Path(outer, inner):
                return outer.is_lone and inner.is_lone
        return False

    @cached_property
    def is_in_order(self) -> bool:
        """Whether any nodes that it gives are sure to be distinct and in document order."""
        return self.outer.is_in_order if isinstance(self, Filter) else isinstance(self, AxisStep | Path)


@dataclass(frozen=True, eq=False)
class Literal(Expression):
    values: tuple[Atom, ...]


class Root(Expression):
    pass


class Context(Expression):
    pass


class Opaque(Expression):
    """Syntax that only Saxon reads. It may do anything with any node."""


@dataclass(frozen=True, eq=False)
class Variable(Expression):
    name: str


@dataclass(frozen=True, eq=False)
class AxisStep(Expression):
    """`hints` and `first` repeat what the filters around the step ask, so that it may select less."""

    axis: str  # one of XPath's, or `descendant-attribute` for `//@name`
    test: NodeTest
    hints: tuple[Expression, ...] = ()  # predicates that ignore position
    first: int | None = None  # only this many along the axis are wanted
    is_written: bool = True  # or it only stands in for the query's own way to some parents


@dataclass(frozen=True, eq=False)
class _Focused(Expression):
    """`inner` is evaluated with each item of `outer` as its focus."""

    outer: Expression
    inner: Expression

    @property
    def parts(self) -> tuple[Expression, ...]:
        return self.outer, self.inner


class Path(_Focused):
    """`outer/inner`"""


class SimpleMap(_Focused):
    """`outer ! inner`"""


@dataclass(frozen=True, eq=False)
class Filter(_Focused):
    """`outer[inner]`"""

    reverse: bool = False  # positions count from the end, as on the ancestor axis


@dataclass(frozen=True, eq=False)
class Bind(Expression):
    keyword: str  # for, let, some or every
    name: str
    source: Expression
    body: Expression

    @property
    def parts(self) -> tuple[Expression, ...]:
        return self.source, self.body


@dataclass(frozen=True, eq=False)
class FunctionCall(Expression):
    """A function or an operator. An argument that defaults to the focus is written out."""

    name: str
    arguments: tuple[Expression, ...]

    @property
    def parts(self) -> tuple[Expression, ...]:
        return self.arguments


@dataclass(frozen=True, eq=False)
class Function(Expression):
    parameters: tuple[str, ...]
    body: Expression

    @property
    def parts(self) -> tuple[Expression, ...]:
        return (self.body,)
