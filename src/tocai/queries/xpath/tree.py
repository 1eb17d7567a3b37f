"""One document as arrays, a row a node, in document order."""

import math
import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple
from xml.parsers import expat

import numpy as np
from numpy.typing import NDArray

from tocai.mapping.syntax.xml import escape

Array = NDArray[Any]

COMPOSITE = -1  # the value of a node whose text is spread over its descendants
_TEXT = 1  # in `NodeTree.names`
_DOUBLE = re.compile(rb"[ \t\r\n]*[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|INF)[ \t\r\n]*")


class NodeKind(IntEnum):
    """In this order, the kinds that can be children lie side by side."""

    DOCUMENT = 0
    ELEMENT = 1
    TEXT = 2
    COMMENT = 3
    INSTRUCTION = 4
    ATTRIBUTE = 5


class Name(NamedTuple):
    kind: int
    local: str = ""
    uri: str = ""
    prefix: str = ""

    @property
    def written(self) -> str:
        return f"{self.prefix}:{self.local}" if self.prefix else self.local


@dataclass(frozen=True)
class NodeTree:
    """Row 0 is the document node, and attributes follow their element."""

    xml: bytes | memoryview
    names: list[Name]
    strings: list[bytes]
    numbers: Array  # each string as an xs:double, or NaN
    scopes: list[str]
    name: Array  # into `names`
    parent: Array
    end: Array  # the first row after its descendants
    value: Array  # into `strings`, or COMPOSITE
    start: Array  # with `stop`, an element's bytes in `xml`
    stop: Array
    scope: Array  # into `scopes`: the namespace declarations that an element inherits
    declaring: Array  # the rows of the elements that declare any


def to_double(text: bytes) -> float:
    return float(text) if _DOUBLE.fullmatch(text) else math.nan


def parse_tree(xml: bytes) -> NodeTree:
    """Read a query view: well-formed UTF-8 without a DTD. Expat is the parser that tells byte offsets."""
    names = {Name(NodeKind.DOCUMENT): 0, Name(NodeKind.TEXT): _TEXT}
    element_names: dict[str, int] = {}
    attribute_names: dict[str, int] = {}
    strings, scopes = {"": 0}, {"": 0}
    rows = [[0, -1, 0, COMPOSITE, 0, len(xml), 0]]  # the columns of Tree, from `name` on
    # For each open element: its row, its first child's row, its namespaces and their place in `scopes`.
    stack: list[tuple[int, int, dict[str, str], int]] = [(0, 1, {}, 0)]
    declared: dict[str, str] = {}
    declaring: list[int] = []
    pieces: list[str] = []

    def name_code(known: dict[str, int], kind: NodeKind, expanded: str) -> int:
        parts = expanded.split("\x01")
        name = Name(kind, parts[1], parts[0], *parts[2:]) if parts[1:] else Name(kind, expanded)
        known[expanded] = names.setdefault(name, len(names))
        return known[expanded]

    def scope_code(namespaces: dict[str, str]) -> int:
        text = "".join(f' {attribute}="{escape(uri)}"' for attribute, uri in namespaces.items() if uri)
        return scopes.setdefault(text, len(scopes))

    def leaf(name: int, text: str) -> None:
        rows.append([name, stack[-1][0], len(rows) + 1, strings.setdefault(text, len(strings)), 0, 0, 0])

    def flush_text() -> None:
        leaf(_TEXT, "".join(pieces))
        pieces.clear()

    def declare(prefix: str | None, uri: str | None) -> None:
        declared[f"xmlns:{prefix}" if prefix else "xmlns"] = uri or ""

    def open_element(tag: str, attributes: dict[str, str]) -> None:
        if pieces:
            flush_text()
        parent, _, namespaces, scope = stack[-1]
        row, inherited = len(rows), scope
        if declared:
            inherited = scope_code({key: uri for key, uri in namespaces.items() if key not in declared})
            namespaces = namespaces | declared
            scope = scope_code(namespaces)
            declared.clear()
            declaring.append(row)
        name = element_names.get(tag) or name_code(element_names, NodeKind.ELEMENT, tag)
        rows.append([name, parent, 0, COMPOSITE, parser.CurrentByteIndex, 0, inherited])
        stack.append((row, row + 1 + len(attributes), namespaces, scope))
        for key, text in attributes.items():
            leaf(attribute_names.get(key) or name_code(attribute_names, NodeKind.ATTRIBUTE, key), text)

    def close_element(_: str) -> None:
        index, first_child = stack[-1][:2]
        row, stop = rows[index], parser.CurrentByteIndex
        is_leaf = len(rows) == first_child
        if pieces:
            flush_text()
        is_empty = len(rows) == first_child
        if is_leaf:
            row[3] = 0 if is_empty else rows[-1][3]
        row[2] = len(rows)
        row[5] = stop if is_empty and xml[stop - 2 : stop] == b"/>" else xml.index(b">", stop) + 1
        stack.pop()

    def aside(name: Name, text: str) -> None:
        if pieces:
            flush_text()
        leaf(names.setdefault(name, len(names)), text)

    parser = expat.ParserCreate(namespace_separator="\x01")
    parser.namespace_prefixes = True
    parser.StartNamespaceDeclHandler = declare
    parser.StartElementHandler = open_element
    parser.EndElementHandler = close_element
    parser.CharacterDataHandler = pieces.append
    parser.CommentHandler = lambda text: aside(Name(NodeKind.COMMENT), text)
    parser.ProcessingInstructionHandler = lambda target, text: aside(Name(NodeKind.INSTRUCTION, target), text)
    parser.Parse(xml, True)
    rows[0][2] = len(rows)
    columns = np.array(rows, np.int32).T
    rows.clear()  # the handlers hold it in a cycle with the parser
    used, columns[-1] = np.unique(columns[-1], return_inverse=True)
    inherited = list(scopes)
    encoded = [text.encode() for text in strings]
    numbers = np.array(list(map(to_double, encoded)))
    tables = list(names), encoded, numbers, [inherited[i] for i in used]
    return NodeTree(xml, *tables, *[*columns, np.array(declaring, np.int32)])
