"""Saxon, for all of XPath 3.1, shut off from files, addresses and the environment."""

import hashlib
import json
import re
from collections import OrderedDict
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from saxonche import PySaxonApiError, PySaxonProcessor, PyXdmValue

from tocai.errors import QueryError
from tocai.queries.xpath.expressions import Atom
from tocai.queries.xpath.syntax import NAMESPACES

_TREE_BUDGET = 128 << 20
_TREE_BYTES_PER_XML_BYTE = 4  # measured: 2.7 MB for 0.77 MB
_BASE_URI = "urn:tocai:query"
# Each of these can run code that the settings below do not bind: transform() accepts a new configuration.
# XPath has no way to spell a function's name but in full, so the text tells.
_REFUSED = re.compile(r"(transform|load-xquery-module|function-lookup)\s*[(#]")
_PLACE = re.compile(r"on line (\d+)(?: at)? column (\d+)")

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
        $root//* ! (if (map:contains($holders, generate-id(.))) then map:entry(generate-id(.), position()) else ()))
return serialize(array { $found ! (
    if (not(. instance of node() and root(.) is $root)) then [$plain($plain, .), ()]
    else [
        if (. instance of element() or . instance of document-node()) then () else string(.),
        ($places(generate-id(ancestor-or-self::*[1])), 0)[1]
    ]) }, map { 'method': 'json' })
}"""


class Item(NamedTuple):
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
    """A compiled query. `complaint` is what elementpath said of the text, which may locate an error."""

    def __init__(
        self, text: str, variables: Mapping[str, tuple[Atom, ...]], rows: int, complaint: QueryError | None
    ) -> None:
        if refused := _REFUSED.search(text):
            lines = text[: refused.start()].split("\n")
            cause = f"{refused[1]}() is not allowed in a query"
            raise _located(cause, len(lines), len(lines[-1]) + 1)
        self._text, self._complaint = text, complaint
        self._values = {name: _saxon().value(atoms) for name, atoms in variables.items()}
        self._xpath = _saxon().processor.new_xpath_processor()
        self._xpath.set_caching(True)
        self._xpath.set_base_uri(_BASE_URI)
        self._prepare(self._xpath)
        for name in variables:
            self._xpath.declare_variable(name)
        self._wrapped = f"apply({_ENCODE}, [subsequence((\n{text}\n), 1, {rows}), .])"
        # Only a whole expression compiles between both kinds of bracket.
        for opening, closing in ("[]", "()"):
            self._evaluate(f"if (/*) then () else {opening}\n{text}\n{closing}", _saxon().tree(b"<a/>"))

    def run(self, xml: bytes) -> list[Item]:
        encoded = self._evaluate(self._wrapped, _saxon().tree(xml)).get_string_value(encoding="utf-8")
        return [Item(*item) for item in json.loads(encoded, parse_int=_integer)]

    def _prepare(self, processor: Any) -> None:
        for prefix, uri in NAMESPACES.items():
            if prefix != "xml":
                processor.declare_namespace(prefix, uri)
        for name, value in self._values.items():
            processor.set_parameter(name, value)

    def _evaluate(self, expression: str, tree: Any) -> Any:
        self._xpath.set_context(xdm_item=tree)
        try:
            return self._xpath.evaluate_single(expression, encoding="utf-8")
        except PySaxonApiError as error:
            cause = " ".join(str(error).split()).removesuffix(". External function calls have been disabled")
        if self._complaint and self._complaint.line:
            raise _located(str(self._complaint), self._complaint.line, self._complaint.column)
        if re.search("prohibited|disallowed", cause):
            cause = "a query cannot read files or addresses"
        raise _located(cause[:500], *self._place(tree))

    def _place(self, tree: Any) -> tuple[int | None, int | None]:
        """Saxon places an error only in XQuery, so the text fails once more as that."""
        xquery = _saxon().processor.new_xquery_processor()
        xquery.set_query_base_uri(_BASE_URI)
        self._prepare(xquery)
        xquery.set_context(xdm_item=tree)
        prolog = "".join(f"declare variable ${name} external; " for name in self._values)
        try:
            xquery.set_query_content(f"{prolog}count(reverse((\n{self._text}\n)) ! [.])")
            xquery.run_query_to_value(encoding="utf-8")
        except PySaxonApiError as error:
            place = _PLACE.search(str(error))
            if place and 1 < int(place[1]) <= self._text.count("\n") + 2:
                return int(place[1]) - 1, int(place[2])
        return None, None


def _located(cause: str, line: int | None, column: int | None) -> QueryError:
    return QueryError(
        f"XPath, line {line}, column {column}: {cause}" if line else f"XPath: {cause}", line, column
    )


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) < 19 else float(digits)
