"""Saxon, for all of XPath 3.1, shut off from files, addresses and the environment."""

import hashlib
import json
import re
import sys
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from saxonche import PySaxonApiError, PySaxonProcessor, PyXdmValue

from tocai.errors import QueryError
from tocai.queries.decimals import decimal_cell
from tocai.queries.xpath.expressions import Atom
from tocai.queries.xpath.operators import with_exact_operators
from tocai.queries.xpath.substitutes import with_substitutes
from tocai.queries.xpath.syntax import NAMESPACES, query_error

_TREE, _TREES = "tree·", "trees·"  # variables that no caller can bind
_TREE_BUDGET = 64 << 20
_TREE_BYTES_PER_XML_BYTE = 4  # measured: 2.7 MB for 0.77 MB
# What Saxon's settings do not bind: its own doc() ignores them, parse-xml() does once its parser is reused,
# and transform() accepts others. XPath must spell a function's name in full, so the text tells.
_REFUSED = re.compile(
    r"(parse-xml|transform|load-xquery-module|function-lookup|saxon:[\w.-]+"
    r"|Q\{(?!http://www\.w3\.org/(?:2005/xpath-functions|2001/XMLSchema))[^{}]*\}\s*[\w.-]*)\s*[(#]"
)

# Each item as [value, n]: n is the place, among all elements, of the node or of the element that holds it.
# An element's value is left to the caller, which has all of it even where this document is a projection.
# It is a function so that Saxon does not check its branches against the query's static type.
_ENCODE = """function($found, $root) {
let $plain := function($plain, $items) {
        if (count($items) > 1) then array { $items ! $plain($plain, .) }
        else $items ! (
            if (. instance of element() or . instance of document-node())
                then serialize(., map { 'omit-xml-declaration': true() })
            else if (. instance of map(*)) then map:merge(
                map:for-each(., function($key, $value) { map:entry(string($key), $plain($plain, $value)) }))
            else if (. instance of array(*)) then array:for-each(., $plain($plain, ?))
            else if (. instance of function(*)) then error((), 'A function cannot be a result')
            else if (. instance of xs:boolean) then .
            else if (. instance of xs:numeric and not(string(.) = ('NaN', 'INF', '-INF'))) then .
            else string(.))
    },
    $own := $found[. instance of node()][root(.) is $root],
    $holders := map:merge($own ! ancestor-or-self::*[1] ! map:entry(generate-id(.), ())),
    $places := map:merge(if (empty($own)) then () else
        $root//* ! (let $id := generate-id(.), $place := position()
                    return if (map:contains($holders, $id)) then map:entry($id, $place) else ()))
return serialize(array { $found ! (
    if (not(. instance of node() and root(.) is $root)) then [$plain($plain, .), ()]
    else [
        if (. instance of element() or . instance of document-node()) then () else string(.),
        ($places(generate-id(ancestor-or-self::*[1])), 0)[1]
    ]) }, map { 'method': 'json' })
}"""


class SaxonItem(NamedTuple):
    value: Any  # None for an element or document of the queried tree
    element: int | None  # from 1, in document order; 0 for the document; None for a computed value


class _Saxon:
    def __init__(self) -> None:
        self.processor = PySaxonProcessor(license=False)
        for feature, setting in (("allowedProtocols", "none"), ("allow-external-functions", "false")):
            self.processor.set_configuration_property(f"http://saxon.sf.net/feature/{feature}", setting)
        self._trees: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()
        self._held = 0

    def tree(self, xml: bytes) -> Any:
        key = hashlib.sha256(xml).digest()
        if key in self._trees:
            self._trees.move_to_end(key)
            return self._trees[key][0]
        tree = self.processor.parse_xml(xml_text=xml.decode(), encoding="utf-8")
        self._trees[key] = tree, len(xml) * _TREE_BYTES_PER_XML_BYTE + 20_000
        self._held += self._trees[key][1]
        while self._held > _TREE_BUDGET:
            self._held -= self._trees.popitem(last=False)[1][1]
        return tree

    def value(self, atoms: tuple[Atom, ...]) -> Any:
        value = PyXdmValue(self.processor)
        for atom in atoms:
            if isinstance(atom, str):
                value.add_xdm_item(self.processor.make_string_value(atom, encoding="utf-8"))
            else:
                type = (
                    "boolean" if isinstance(atom, bool) else "integer" if isinstance(atom, int) else "double"
                )
                value.add_xdm_item(self.processor.make_atomic_value(type, str(atom).lower()))
        return value if atoms else self.processor.empty_sequence()


_saxon = cache(_Saxon)


class SaxonQuery:
    """A compiled query. Saxon tells no line or column, so a `complaint` from elementpath is preferred."""

    def __init__(
        self, text: str, variables: Mapping[str, tuple[Atom, ...]], rows: int, complaint: QueryError | None
    ) -> None:
        if refused := _REFUSED.search(text):
            lines = text[: refused.start()].split("\n")
            raise query_error(
                f"{refused[1]:.100}() is not allowed in a query", len(lines), len(lines[-1]) + 1
            )
        self._complaint = complaint
        self._xpath = _saxon().processor.new_xpath_processor()
        for prefix, uri in NAMESPACES.items():
            if prefix != "xml":
                self._xpath.declare_namespace(prefix, uri)
        # Held here because Saxon keeps only a pointer to each.
        self._values = {name: _saxon().value(atoms) for name, atoms in variables.items()}
        for name, value in self._values.items():
            self._xpath.declare_variable(name)
            self._xpath.set_parameter(name, value)
        self._values[_TREE] = _saxon().tree(b"<a/>")
        self._xpath.set_context(xdm_item=self._values[_TREE])
        try:
            self._check(text)
        except QueryError as error:
            try:  # Saxon refuses some sound comparisons until they are rewritten
                self._check(with_exact_operators(text)[0])
            except QueryError:
                raise error from None
        self._complaint = None  # Saxon reads the text, so elementpath was wrong
        exact = with_substitutes(*with_exact_operators(text))
        each = f"${_TREE} ! apply({_ENCODE}, [subsequence((\n{exact}\n), 1, {rows}), .])"
        self._wrapped = f"'[' || string-join(for ${_TREE} in ${_TREES} return {each}, ',') || ']'"
        self._xpath.declare_variable(_TREES)

    def run(self, documents: Sequence[bytes]) -> list[list[SaxonItem]]:
        """Saxon compiles at every call, in the time that it takes to query twenty small documents."""
        trees, given = [_saxon().tree(xml) for xml in documents], PyXdmValue(_saxon().processor)
        for tree in trees:
            given.add_xdm_item(tree)
        self._xpath.set_parameter(_TREES, given)
        try:
            encoded = self._evaluate(self._wrapped).get_string_value(encoding="utf-8")
        finally:
            self._xpath.remove_parameter(_TREES)
        found = json.loads(encoded, parse_int=_integer, parse_float=decimal_cell)
        return [[SaxonItem(*item) for item in items] for items in found]

    def _check(self, text: str) -> None:
        """Only a whole expression compiles between both kinds of bracket."""
        for opening, closing in ("[]", "()"):
            self._evaluate(f"if (/*) then () else {opening}\n{text}\n{closing}")

    def _evaluate(self, expression: str) -> Any:
        try:
            with _nothing_opens():
                return self._xpath.evaluate_single(expression, encoding="utf-8")
        except PySaxonApiError as error:
            cause = " ".join(str(error).split()).removesuffix(". External function calls have been disabled")
        if re.search("has been (prohibited|disallowed)", cause):
            cause = "a query cannot read files or addresses"
        raise self._complaint or query_error(cause[:500])


@contextmanager
def _nothing_opens() -> Iterator[None]:
    """A second barrier, where the system has one: with no descriptors to spare, no file or socket opens."""
    if sys.platform == "win32":
        yield
    else:
        import resource

        allowed = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, allowed[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, allowed)


def _integer(digits: str) -> int | str:
    """Past 64 bits, JSON's libraries would round it or refuse it."""
    return int(digits) if len(digits) < 21 and abs(int(digits)) < 2**63 else digits
