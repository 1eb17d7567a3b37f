"""A shape's words as a tree. Oxigraph has found them sound, so whatever is not expected is merely declined.

rdflib's parser would take longer to load than a whole command, and ten times as long as a query to run.
"""

from collections.abc import Callable, Sequence
from itertools import count

from tocai.mapping.rdf.fields import RDF_TYPE
from tocai.queries.sparql.sql import tree
from tocai.queries.sparql.sql.shapes import SLOT
from tocai.queries.sparql.sql.tree import Call, Expression, Node, Pattern, Slot, Term, Triple, Variable
from tocai.queries.sparql.sql.values import NotCompilable

_AGGREGATES = {"COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT"}
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_AFTER_A_LIST = {"HAVING", "ORDER", "LIMIT", "OFFSET", "VALUES", "}", ""}
_AFTER_TRIPLES = {"{", "}", "]", ".", "OPTIONAL", "MINUS", "GRAPH", "FILTER", "BIND", "VALUES"}

Path = list[tuple[str, bool]]  # predicates, and whether each is followed backwards


def parse(words: Sequence[str]) -> tuple[tree.Select, list[tuple[int, ...]]]:
    """Any form of query as a SELECT. With it, a CONSTRUCT's triples as the places of three columns each."""
    return _Parser(words).query()


class _Parser:
    def __init__(self, words: Sequence[str]) -> None:
        self._ahead = ["", *reversed(words)]
        self._numbers = count()
        self._aggregates: dict[str, tree.Aggregate] = {}  # of the SELECT that is being read

    def query(self) -> tuple[tree.Select, list[tuple[int, ...]]]:
        if self._next == "SELECT":
            select, template = self._select(), []
        else:
            template = [] if self._accept("ASK") else self._template()
            terms = list(dict.fromkeys(term for triple in template for term in triple))
            select = self._body(None, False)._replace(columns={f"c{at}": t for at, t in enumerate(terms)})
        self._expect("")
        return select, [tuple(map(terms.index, triple)) for triple in template]

    # Words

    @property
    def _next(self) -> str:
        return self._ahead[-1]

    def _accept(self, *choices: str) -> str | None:
        return self._ahead.pop() if self._ahead[-1] in choices else None

    def _expect(self, *words: str) -> None:
        for word in words:
            if self._accept(word) is None:
                raise NotCompilable(f"{self._next} in place of {word}")

    def _node(self) -> Node:
        if len(word := self._next) < 2 or (word[0] not in "?$" and word[0] + word[-1] != "<>"):
            raise NotCompilable(f"{word} in place of a term")
        self._ahead.pop()
        if word[0] != "<":
            return Variable(word[1:])
        return Slot(int(word[len(SLOT) + 1 : -1])) if word.startswith(SLOT, 1) else Term(word[1:-1])

    def _name(self) -> str:
        if not isinstance(node := self._node(), Variable):
            raise NotCompilable("a constant in place of a variable")
        return node.name

    def _bare_slot(self) -> Slot:
        if not (digits := self._ahead.pop().strip('"')).isdigit():
            raise NotCompilable("a limit or separator that is no plain constant")
        return Slot(int(digits))

    def _fresh(self, sort: str) -> Variable:
        return Variable(f"{sort} {next(self._numbers)}")

    # Queries

    def _template(self) -> list[tuple[Node, Node, Node]]:
        self._expect("CONSTRUCT", "{")
        triples: list[tuple[Node, Node, Node]] = []
        while not self._accept("}"):
            subject = self._node()
            while self._next not in (".", "}"):
                predicate = Term(RDF_TYPE) if self._accept("a") else self._node()
                triples.append((subject, predicate, self._node()))
                while self._accept(","):
                    triples.append((subject, predicate, self._node()))
                self._accept(";")
            self._accept(".")
        if not triples:
            raise NotCompilable("an empty template")
        return triples

    def _select(self) -> tree.Select:
        self._expect("SELECT")
        around, self._aggregates = self._aggregates, {}
        is_distinct = bool(self._accept("DISTINCT", "REDUCED"))
        projection: dict[str, Expression | None] | None = None if self._accept("*") else {}
        while projection is not None and self._next not in ("WHERE", "{"):
            name, value = self._named() if self._next == "(" else (self._name(), None)
            if name in projection:
                raise NotCompilable("a variable selected twice")
            projection[name] = value
        select, self._aggregates = self._body(projection, is_distinct), around
        return select

    def _body(self, projection: dict[str, Expression | None] | None, is_distinct: bool) -> tree.Select:
        self._accept("WHERE")
        pattern, keys = self._group(), list[str]()
        while (self._accept("GROUP") and self._accept("BY")) or (keys and self._next not in _AFTER_A_LIST):
            if self._next == "(":
                pattern = tree.Extend(pattern, *self._named())
                keys.append(pattern.name)
            else:
                keys.append(self._name())
        having, order, page = list[Expression](), list[tuple[Expression, bool]](), {}
        while self._accept("HAVING") or (having and self._next not in _AFTER_A_LIST):
            having.append(self._primary())
        while (self._accept("ORDER") and self._accept("BY")) or (order and self._next not in _AFTER_A_LIST):
            descends = self._accept("ASC", "DESC") == "DESC"
            order.append((self._primary(), descends))
        while word := self._accept("LIMIT", "OFFSET"):
            page[word] = self._bare_slot()
        if projection is None and (keys or having or self._aggregates):
            raise NotCompilable("groups without a projection")
        if keys or self._aggregates:
            pattern = tree.Groups(pattern, keys, self._aggregates)
        pattern = _filtered(pattern, having)
        if self._accept("VALUES"):
            pattern = tree.Join(pattern, self._values())
        for name, value in (projection or {}).items():
            pattern = pattern if value is None else tree.Extend(pattern, name, value)
        columns: dict[str, Node] | None = {name: Variable(name) for name in projection or ()} or None
        return tree.Select(pattern, columns, is_distinct, order, page.get("LIMIT"), page.get("OFFSET"))

    def _named(self) -> tuple[str, Expression]:
        self._expect("(")
        value = self._expression()
        self._expect("AS")
        name = self._name()
        self._expect(")")
        return name, value

    # Patterns

    def _group(self) -> Pattern:
        return _filtered(*self._group_and_filters())

    def _group_and_filters(self) -> tuple[Pattern, list[Expression]]:
        self._expect("{")
        if self._next == "SELECT":
            if (select := self._select()).columns is None:
                raise NotCompilable("`*` in a subquery")
            self._expect("}")
            return select, []
        pattern: Pattern = tree.Triples([])
        tests: list[Expression] = []
        block: list[Triple] = []  # which goes on past a filter
        while not self._accept("}"):
            if self._accept("FILTER"):
                tests.append(self._primary())
            elif self._next in _AFTER_TRIPLES:
                pattern, block = self._followed(_joined(pattern, tree.Triples(block))), []
            else:
                self._said_of(self._subject_or_object(block), block)
            self._accept(".")
        return _joined(pattern, tree.Triples(block)), tests

    def _followed(self, pattern: Pattern) -> Pattern:
        """By the next part of its group."""
        if self._accept("OPTIONAL"):
            right, tests = self._group_and_filters()
            return tree.LeftJoin(pattern, right, _all(tests) if tests else None)
        if self._accept("MINUS"):
            return tree.Minus(pattern, self._group())
        if self._accept("BIND"):
            return tree.Extend(pattern, *self._named())
        if self._accept("VALUES"):
            return _joined(pattern, self._values())
        if self._accept("GRAPH"):
            name = self._node()
            return _joined(pattern, tree.Graph(self._group(), name))
        branches = [self._group()]
        while self._accept("UNION"):
            branches.append(self._group())
        return _joined(pattern, tree.Union(branches) if len(branches) > 1 else branches[0])

    def _values(self) -> tree.Values:
        is_bracketed = self._accept("(")
        names = [self._name()]
        while is_bracketed and not self._accept(")"):
            names.append(self._name())
        self._expect("{")
        rows: list[dict[str, Node | None]] = []
        while not (rows and self._accept("}")):
            self._accept("(")
            rows.append({name: None if self._accept("UNDEF") else self._node() for name in names})
            self._accept(")")
        if len(set(names)) < len(names):
            raise NotCompilable("a variable listed twice")
        return tree.Values(rows)

    def _subject_or_object(self, triples: list[Triple]) -> Node:
        if self._next.startswith("_:"):
            return Variable(f"blank {self._ahead.pop()}")
        if not self._accept("["):
            return self._node()
        self._said_of(blank := self._fresh("blank"), triples)
        self._expect("]")
        return blank

    def _said_of(self, subject: Node, triples: list[Triple]) -> None:
        while self._next not in _AFTER_TRIPLES:
            path, is_first = self._path(), True
            while is_first or self._accept(","):
                is_first, inner = False, list[Triple]()
                nodes = [subject, *(self._fresh("blank") for _ in path[1:]), self._subject_or_object(inner)]
                for near, (predicate, is_backwards), far in zip(nodes, path, nodes[1:], strict=False):
                    triples.append((far, predicate, near) if is_backwards else (near, predicate, far))
                triples += inner
            while self._accept(";"):
                pass

    def _path(self) -> Path:
        is_backwards = self._accept("^")
        if self._accept("("):
            path = self._path()
            self._expect(")")
        elif isinstance(predicate := Term(RDF_TYPE) if self._accept("a") else self._node(), Term):
            path = [(predicate.iri, False)]
        else:
            raise NotCompilable("a predicate that is a variable, or that no column holds")
        if is_backwards:
            path = [(iri, not backwards) for iri, backwards in reversed(path)]
        return path + self._path() if self._accept("/") else path

    # Expressions

    def _expression(self) -> Expression:
        return self._listed("||", lambda: self._listed("&&", self._comparison))

    def _listed(self, operator: str, operand: Callable[[], Expression]) -> Expression:
        operands = [operand()]
        while self._accept(operator):
            operands.append(operand())
        return Call(operator, operands) if len(operands) > 1 else operands[0]

    def _comparison(self) -> Expression:
        left = self._sum()
        if operator := self._accept(*_COMPARISONS):
            return Call(operator, [left, self._sum()])
        is_negated = self._accept("NOT")
        if self._accept("IN"):
            test = Call("IN", [left, *self._arguments()])
            return Call("!", [test]) if is_negated else test
        return left

    def _sum(self) -> Expression:
        return self._chained(("+", "-"), lambda: self._chained(("*", "/"), self._signed))

    def _chained(self, operators: tuple[str, ...], operand: Callable[[], Expression]) -> Expression:
        result = operand()
        while operator := self._accept(*operators):
            result = Call(operator, [result, operand()])
        return result

    def _signed(self) -> Expression:
        sign = self._accept("!", "+", "-")
        return Call(sign, [self._primary()]) if sign else self._primary()

    def _primary(self) -> Expression:
        if self._accept("("):
            inner = self._expression()
            self._expect(")")
            return inner
        if self._accept("NOT"):
            return Call("!", [self._primary()])
        if self._accept("EXISTS"):
            return tree.Exists(self._group())
        if self._next in _AGGREGATES:
            return self._aggregate()
        if self._next[:1].isalpha():
            return Call(self._ahead.pop(), self._arguments())
        if isinstance(node := self._node(), Variable) or self._next != "(":
            return node
        if isinstance(node, Slot):
            raise NotCompilable("an extension function")
        return Call(node.iri, self._arguments())

    def _arguments(self) -> list[Expression]:
        self._expect("(")
        arguments = [self._expression()]
        while self._accept(","):
            arguments.append(self._expression())
        self._expect(")")
        return arguments

    def _aggregate(self) -> Variable:
        function = self._ahead.pop()
        self._expect("(")
        is_distinct = bool(self._accept("DISTINCT"))
        argument, separator = None if self._accept("*") else self._expression(), None
        if self._accept(";"):
            self._expect("SEPARATOR", "=")
            separator = self._bare_slot()
        self._expect(")")
        result = self._fresh("aggregate")
        self._aggregates[result.name] = tree.Aggregate(function, argument, is_distinct, separator)
        return result


def _joined(left: Pattern, right: Pattern) -> Pattern:
    if isinstance(right, tree.Triples) and not right.triples:
        return left
    return right if isinstance(left, tree.Triples) and not left.triples else tree.Join(left, right)


def _all(tests: list[Expression]) -> Expression:
    return Call("&&", tests) if len(tests) > 1 else tests[0]


def _filtered(pattern: Pattern, tests: list[Expression]) -> Pattern:
    return tree.Filter(pattern, _all(tests)) if tests else pattern
