"""Words in a document: annotations, terms and names, with their languages."""

import re
from dataclasses import MISSING, replace
from functools import cache, cached_property
from typing import Any

from tocai.mapping.mpeg7.dialects import NAMES, STRUCTURED_ROLES, child, children, descendants, type_of
from tocai.mapping.mpeg7.named_values import UNREADABLE, from_text, is_about_previous, named_fields
from tocai.mapping.mpeg7.reading import DocumentReading, Inherited
from tocai.mapping.mpeg7.spelling import QUALIFIER, from_language, from_uri
from tocai.mapping.syntax.xml import XML_LANG, Element, all_words
from tocai.model import Note, Term
from tocai.schemas.field_types import Field
from tocai.schemas.fields import FIELDS

_LAST_WORD = re.compile(r"[^:#/]+$")


class Words:
    def __init__(self, reading: DocumentReading) -> None:
        self._reading = reading
        self._languages = Inherited(XML_LANG)
        self.verbatim = False  # in what tocai wrote, white space and empty text are meant

    def text(self, element: Element | None) -> str | None:
        if element is None:
            return None
        text = _all_text(element) if len(element) else element.text or ""
        return text if self.verbatim else text.strip() or None

    def language(self, element: Element) -> str | None:
        stated = self._languages.own(element) if self.verbatim else self._languages.of(element)
        return from_language(stated[1].strip()) if stated and stated[1].strip() else None

    def iri(self, href: str | None) -> str | None:
        href = (href or "").strip()
        if not href or href.startswith("urn:tocai:cs:name:"):
            return None
        if href.startswith(":"):
            alias, _, term = href[1:].partition(":")
            return f"{self._aliases[alias]}:{term}" if alias in self._aliases else href
        return from_uri(href)

    def terms(self, element: Element) -> list[tuple[Term, Element]]:
        """A term under each of its names. One with no name takes it from its scheme, or from its address."""
        iri, more = self.iri(element.get("href")), self.named_values(element, Term)
        names = children(element, "Name") or ([] if len(element) else [element])
        named = [(name, text) for name in names if (text := self.text(name)) is not None]
        if named or not iri:
            alone = len(named) == 1
            return [
                (Term(text, iri, language=self.language(name), **more), element if alone else name)
                for name, text in named
            ]
        last = _LAST_WORD.search(iri)
        word = last[0] if last and not last[0].replace(".", "").isdigit() else iri
        return [(Term(self._term_names.get(iri, word), iri, **more), element)]

    def name(self, element: Element | None) -> str | None:
        terms = [] if element is None else self.terms(element)
        return terms[0][0].name if terms else None

    def named_values(self, term: Element, record_type: type, *, whole: bool = False) -> dict[str, Any]:
        """The fields that a term's related terms state. Unless `whole`, those that have no element."""
        values: dict[str, Any] = {}
        for related in children(term, "Term"):
            if field := _qualifiers(record_type, whole).get(related.get("termID", "")):
                try:
                    value = self._value(related, field.type)
                except UNREADABLE:
                    self._reading.remark(related, f"a {field.name} cannot be read, so it is not used")
                    continue
                if value is not None:
                    values[field.name] = (*values.get(field.name, ()), value) if field.many else value
        return values

    def _value(self, related: Element, value_type: Any) -> Any:
        if value_type in FIELDS:
            return self.record(value_type, self.named_values(related, value_type, whole=True))
        text = self.text(child(related, "Name"))
        return None if text is None else from_text(value_type)(text)

    @staticmethod
    def record(record_type: type, values: dict[str, Any]) -> Any:
        if any(field.default is MISSING and field.name not in values for field in FIELDS[record_type]):
            raise ValueError(values)
        return record_type(**values)

    def notes(self, annotation: Element) -> list[tuple[Note, Element]]:
        """All that a TextAnnotation, or an element of its type, says."""
        found = [] if len(annotation) else self.note(annotation, "text")
        for part in annotation:
            name = NAMES[part.tag]
            if name == "KeywordAnnotation":
                keywords = children(part, "Keyword") or [part]
                found += [pair for keyword in keywords for pair in self.note(keyword, "keyword")]
            elif name == "StructuredAnnotation" and is_about_previous(part):
                more = self.named_values(part[0], Note)
                found[-1:] = [(replace(note, **more), source) for note, source in found[-1:]]
            elif name == "StructuredAnnotation":
                found += self.notes(part)
            elif name in STRUCTURED_ROLES:
                more = self.named_values(part, Note)
                more["role"] = self.named_values(part, Note, whole=True).get("role", STRUCTURED_ROLES[name])
                found += [(as_note(term, **more), source) for term, source in self.terms(part)]
            elif name == "DependencyStructure":
                words = all_words(part)
                found += [(Note(words, "text", self.language(part)), part)] if words else []
            elif name:
                found += self.note(part, "keyword" if name == "Keyword" else "text")
        return found

    def note(self, element: Element, role: str) -> list[tuple[Note, Element]]:
        text = self.text(element)
        return [] if text is None else [(Note(text, role, self.language(element)), element)]

    def agent_element(self, holder: Element) -> Element:
        agent = child(holder, "Agent")
        if agent is None and (reference := child(holder, "AgentRef")) is not None:
            agent = self._reading.referent(reference)
        if agent is None:
            agent = next(iter(children(holder, "Person", "Organization", "Individual")), holder)
        return agent

    def agent(self, holder: Element) -> tuple[str, bool] | None:
        """The name of the Agent in an element, and whether it is an organisation's."""
        agent = self.agent_element(holder)
        name = child(agent, "Name")
        if name is not None and len(name):
            parts = [text for part in name if NAMES[part.tag] and (text := self.text(part)) is not None]
            text = " ".join(parts) if parts else None
        else:
            bare = None if len(agent) else agent
            text = self.text(bare if name is None else name)
        text = self.name(child(agent, "NameTerm")) if text is None else text
        kind = type_of(agent) or NAMES[agent.tag]
        return None if text is None else (text, kind in ("Organization", "PersonGroup"))

    @cached_property
    def _aliases(self) -> dict[str, str]:
        found = (each for each in self._reading.root.iter("*") if each.get("alias") and each.get("href"))
        return {each.get("alias", ""): each.get("href", "") for each in found}

    @cached_property
    def _term_names(self) -> dict[str, str]:
        return {
            f"{scheme.get('uri')}:{term.get('termID')}": name
            for scheme in descendants(self._reading.root, "ClassificationScheme")
            for term in descendants(scheme, "Term")
            if (name := self.text(child(term, "Name")))
        }


def as_note(term: Term, role: str, **more: Any) -> Note:
    return Note(term.name, role, term.language, term.iri, **more)


@cache
def _qualifiers(record_type: type, whole: bool) -> dict[str, Field]:
    stored = (field for field in FIELDS[record_type] if not field.is_derived)
    return {
        QUALIFIER + field.name: field for field in (stored if whole else named_fields(record_type).values())
    }


def _all_text(element: Element) -> str:
    """Text that comments or markup interrupt."""
    inner = (f"{_all_text(part) if NAMES[part.tag] else ''}{part.tail or ''}" for part in element)
    return (element.text or "") + "".join(inner)
