"""Saved questions: `.rq` and `.xpath` files whose opening comment gives a title and typed parameters."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tocai.errors import InputError, NotFoundError, QueryLimitError
from tocai.mapping.adapter.source import Source
from tocai.queries.answer import STAND_IN, Answer
from tocai.queries.limits import check_query_text
from tocai.queries.parameters import Parameter, ParameterValue, declared
from tocai.workers.limits import ALL_ROWS

if TYPE_CHECKING:
    from tocai.archive.store import Store
    from tocai.queries.sparql.engine import SparqlEngine
    from tocai.queries.xpath.engine import XPathEngine

LANGUAGES = {".rq": "sparql", ".xpath": "xpath"}  # the first is preferred
_BUILT_IN = Path(__file__).with_name("library")
_OPENING_COMMENTS = {
    "sparql": re.compile(r"(?:\s*#.*)*"),
    "xpath": re.compile(r"(?:\s*\(:.*?:\))*", re.DOTALL),
}
_ENTRY = re.compile(r"^[#(: \t]*+(title|parameter|order)[ \t]*+:(.{0,300})", re.IGNORECASE | re.MULTILINE)
_LEADING = (*STAND_IN.values(), "description", "segment", "start", "end")


@dataclass(frozen=True, slots=True)
class Question:
    name: str
    title: str
    parameters: tuple[Parameter, ...] = ()
    texts: Mapping[str, str] = field(default_factory=dict)  # by language
    problem: str | None = None  # why its file cannot be used; it does not keep the others from working

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(self.texts)

    def bind(self, given: Mapping[str, object]) -> dict[str, ParameterValue | None]:
        """Every parameter's value in its type. A blank counts as not given."""
        names = [parameter.name for parameter in self.parameters]
        for name in given:
            if name not in names:
                known = f"its parameters are {', '.join(names)}" if names else "it takes none"
                raise InputError(f"{self.name} has no parameter {name!r:.60}; {known}")
        values = {}
        for parameter in self.parameters:
            value = given.get(parameter.name)
            if value in (None, "") and parameter.required:
                raise InputError(
                    f"{self.name} needs the parameter {parameter.name} ({parameter.help or parameter.type})"
                )
            values[parameter.name] = parameter.default if value in (None, "") else parameter.read(value)
        return values


class SavedQuestions(dict[str, Question]):
    def __missing__(self, name: str) -> Question:
        from difflib import get_close_matches

        close = get_close_matches(name[:100].lower(), self, n=1)
        advice = f"did you mean {close[0]}?" if close else "`tocai query` lists them"
        raise NotFoundError(f"there is no saved question {name!r:.100}; {advice}")


def library(folder: Path | None = None) -> SavedQuestions:
    """The built-in questions and those in the user's folder, which replace any of the same name."""
    questions = _built_in() | (_questions(Path(folder)) if folder else {})
    return SavedQuestions(sorted(questions.items()))


@cache
def _built_in() -> dict[str, Question]:
    return _questions(_BUILT_IN)


def _questions(folder: Path) -> dict[str, Question]:
    files: dict[str, dict[str, Path]] = {}
    paths = sorted(folder.glob("[!.]*"))
    for suffix, language in LANGUAGES.items():
        for path in paths:
            if path.suffix.lower() == suffix:
                files.setdefault(path.stem, {})[language] = path
    return {name: _question(name, by_language) for name, by_language in files.items()}


def _question(name: str, files: Mapping[str, Path]) -> Question:
    texts, question = {}, Question(name, name)
    for language, path in files.items():
        try:
            texts[language] = _decoded(path)
            question = question_of(name, texts)
        except (InputError, OSError) as error:
            problem = f"{path.name}: {error.strerror if isinstance(error, OSError) else error}"
            return Question(name, f"Cannot be used. {problem}", problem=problem)
    return question


def question_of(name: str, texts: Mapping[str, str]) -> Question:
    """The question with this text in each language, and the title and parameters that their comments give."""
    title = ""
    parameters: dict[str, Parameter] = {}
    for language, text in texts.items():
        check_query_text(text)
        for key, value in _entries(text, language):
            if key == "title":
                title = title or value
            elif key == "parameter":
                parameter = declared(value)
                parameters.setdefault(parameter.name, parameter)
    return Question(name, title or name, tuple(parameters.values()), texts)


def _decoded(path: Path) -> str:
    if path.parent == _BUILT_IN:  # spares the import that tells an encoding
        return path.read_text("utf-8")
    return Source(data=path.read_bytes(), name=path.name).text


def _entries(text: str, language: str) -> list[tuple[str, str]]:
    """The opening comment's lines of the form `key: value`."""
    comment = _OPENING_COMMENTS[language].match(text)
    found = _ENTRY.findall(comment[0] if comment else "")
    return [(key.lower(), rest.strip().removesuffix(":)").strip()) for key, rest in found]


def run(
    question: Question,
    parameters: Mapping[str, object],
    *,
    store: "Store",
    sparql: "Callable[[], SparqlEngine]",
    xpath: "Callable[[], XPathEngine]",
    language: str | None = None,
    most_rows: int = ALL_ROWS,
) -> Answer:
    """Rows of plain values. One that names a segment has `description`, `segment`, `start` and `end`."""
    from tocai.queries.saved_rows import in_order, sparql_rows, with_times, xpath_rows

    if question.problem:
        raise InputError(question.problem)
    language = language or question.languages[0]
    if language not in question.texts:
        raise InputError(f"{question.name} is not written in {language!r:.30}; use {question.languages[0]}")
    text, values = question.texts[language], question.bind(parameters)
    if language == "sparql":
        table = sparql().select(text, bindings=values, rows=most_rows)
        named, truncated = list(table.columns), table.truncated
        rows = with_times(store, sparql_rows(store, table.rows))
    else:
        # XPath sees one description at a time, so the first rows are known only once all are.
        order = dict(_entries(text, language)).get("order", "")
        result = xpath().query(text, variables=values, rows=ALL_ROWS if order else most_rows)
        if order and result.truncated:
            raise QueryLimitError("the answer is too large to be put in order; narrow the query")
        named, truncated = [], result.truncated or len(result.results) > most_rows
        rows = in_order(with_times(store, xpath_rows(result.results)), order)[:most_rows]
    present = dict.fromkeys([*named, *(column for row in rows for column in row)])
    columns = (*(key for key in _LEADING if key in present), *(key for key in present if key not in _LEADING))
    return Answer(columns, [{column: row.get(column) for column in columns} for row in rows], truncated)
