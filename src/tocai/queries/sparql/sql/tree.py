"""A query of the compiled fragment, in SPARQL's algebra (section 18 of the standard)."""

from typing import NamedTuple


class Variable(NamedTuple):
    name: str  # with a space if no query can spell it, as for a blank node or an aggregate


class Slot(NamedTuple):
    number: int  # among the query's constants


class Term(NamedTuple):
    iri: str  # of the vocabulary


class Call(NamedTuple):
    name: str  # an operator, a function in capitals, or a cast's IRI
    arguments: "list[Expression]"


class Exists(NamedTuple):
    pattern: "Pattern"


Node = Variable | Slot | Term
Expression = Node | Call | Exists
Triple = tuple[Node, str, Node]


class Triples(NamedTuple):
    triples: list[Triple]


class Join(NamedTuple):
    left: "Pattern"
    right: "Pattern"


class LeftJoin(NamedTuple):
    left: "Pattern"
    right: "Pattern"
    test: Expression | None


class Minus(NamedTuple):
    left: "Pattern"
    right: "Pattern"


class Union(NamedTuple):
    branches: "list[Pattern]"


class Filter(NamedTuple):
    pattern: "Pattern"
    test: Expression


class Extend(NamedTuple):
    pattern: "Pattern"
    name: str
    value: Expression


class Graph(NamedTuple):
    pattern: "Pattern"
    name: Node


class Values(NamedTuple):
    rows: list[dict[str, Node | None]]


class Aggregate(NamedTuple):
    function: str
    argument: Expression | None  # None for `*`
    is_distinct: bool
    separator: Slot | None


class Groups(NamedTuple):
    pattern: "Pattern"
    keys: list[str]
    aggregates: dict[str, Aggregate]  # by the variables that stand for them


class Select(NamedTuple):
    pattern: "Pattern"
    columns: dict[str, Node] | None  # None for `*`
    is_distinct: bool
    order: list[tuple[Expression, bool]]  # and whether it descends
    limit: Slot | None
    offset: Slot | None


Pattern = Triples | Join | LeftJoin | Minus | Union | Filter | Extend | Graph | Values | Groups | Select
