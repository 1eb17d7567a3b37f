"""Questions to an archive: saved ones, SPARQL, XPath and search."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tocai.api.services import Services
from tocai.archive.store import Store
from tocai.errors import QueryLimitError, UnavailableError
from tocai.model.views import PICTURES
from tocai.queries.answer import Answer
from tocai.workers.cancelling import cancellation
from tocai.workers.limits import ALL_ROWS

if TYPE_CHECKING:
    from tocai.model.embeddings import Probe
    from tocai.queries.menus import Choice
    from tocai.queries.moments import AnswerContext
    from tocai.queries.parameters import Parameter
    from tocai.queries.saved import Question
    from tocai.queries.search.query import SearchResult
    from tocai.queries.search.shown import Embeddings
    from tocai.queries.search.snippets import Snippet
    from tocai.queries.sparql.results import SparqlResult
    from tocai.queries.xpath.engine import XPathResult

__all__ = ["Answer", "Queries", "cancellation", "search_fields"]

Variables = Mapping[str, Any]
Result = TypeVar("Result", Answer, "SparqlResult", "XPathResult")


class Queries:
    """An answer is whole, or an error. Only under a limit of rows may it be `truncated` instead."""

    def __init__(self, store: Store, services: Services, most_rows: int | None = None) -> None:
        self._store, self._services = store, services
        self._most_rows = most_rows or services.limits.rows

    def with_all_rows(self) -> Queries:
        """The same with no limit of rows. Those of time and memory stay."""
        return Queries(self._store, self._services, ALL_ROWS)

    def saved(self) -> Mapping[str, Question]:
        """Saved questions: ours, and those in `TOCAI_QUESTIONS` or the archive's folder `questions`."""
        from tocai.queries.saved import library

        folder, chosen = self._services.source.database.folder, os.environ.get("TOCAI_QUESTIONS")
        return library(Path(chosen) if chosen else folder / "questions" if folder else None)

    def answer(self, name: str, parameters: Variables, language: str | None = None) -> Answer:
        """Run a saved question, in `sparql` or `xpath` where it exists in both."""
        return self._run(self.saved()[name], parameters, language)

    def draft(self, text: str, language: str, saved: str | None = None) -> Question:
        """A text as a question. Of the parameters of `saved`, it keeps those that it uses."""
        from tocai.queries.saved import question_of

        question = question_of("this question", {language: text})
        kept = [one for one in self.saved()[saved].parameters if _uses(text, one.name)] if saved else []
        declared = {one.name: one for one in (*kept, *question.parameters)}
        return replace(question, parameters=tuple(declared.values()))

    def answer_draft(
        self, text: str, language: str, parameters: Variables, saved: str | None = None
    ) -> Answer:
        """Run a text as if it were saved. A value that nothing declares is bound with the type it has."""
        from tocai.queries.parameters import undeclared

        question = self.draft(text, language, saved)
        used = [undeclared(name, value) for name, value in parameters.items() if _uses(text, name)]
        known = {one.name: one for one in (*used, *question.parameters)}
        question = replace(question, parameters=tuple(known.values()))
        return self._run(question, {name: parameters.get(name) for name in known}, None)

    def choices(self, parameter: Parameter) -> list[Choice]:
        """The values that a parameter is known to take."""
        from tocai.queries.menus import choices_for

        return choices_for(self._store, parameter)

    def context_of(self, rows: Sequence[Mapping[str, Any]]) -> AnswerContext:
        """What each row is about, the programmes' titles, and which columns are times."""
        from tocai.queries.moments import context_of

        return context_of(self._store, rows)

    def sparql(self, query: str, bindings: Variables | None = None) -> Answer:
        found = self._services.sparql.select(query, bindings=bindings, rows=self._most_rows)
        return self._whole(Answer(found.columns, found.rows, found.truncated))

    def sparql_result(
        self,
        query: str,
        accept: str | Sequence[str],
        *,
        bindings: Variables | None = None,
        default_graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
    ) -> SparqlResult:
        """The answer as a document, in the first media type in `accept` that suits its form."""
        result = self._services.sparql.query(
            query,
            accept=accept,
            bindings=bindings,
            default_graphs=default_graphs,
            named_graphs=named_graphs,
            rows=self._most_rows,
        )
        return self._whole(result)

    def xpath(
        self, query: str, descriptions: Sequence[str] | None = None, variables: Variables | None = None
    ) -> Answer:
        found = self.xpath_result(query, descriptions, variables)
        columns = ("description", "segment", "start", "end", "value")
        return Answer(columns, (hit._asdict() for hit in found.results), found.truncated)

    def xpath_result(
        self, query: str, descriptions: Sequence[str] | None = None, variables: Variables | None = None
    ) -> XPathResult:
        return self._whole(
            self._services.xpath.query(
                query, descriptions=descriptions, variables=variables, rows=self._most_rows
            )
        )

    def search(self, text: str | None = None, **fields: Any) -> SearchResult:
        """The fields are those of `SearchQuery`, but `like` may also be the `Path` of an image."""
        from tocai.queries.search.engine import search
        from tocai.queries.search.query import SearchQuery

        image = fields["like"] if isinstance(fields.get("like"), os.PathLike) else None
        if image:
            from tocai.extractors.picture.images import describe_image

            fields["like"] = describe_image(image)
        query = SearchQuery(text, **fields)
        return search(
            self._store, query, self._embeddings(query.shows, image) if query.shows or query.like else None
        )

    def snippets(self, search: str, texts: Sequence[str]) -> list[Snippet | None]:
        """Where a search's words, in any of their forms, are in each text. None for one that has none."""
        from tocai.queries.search.engine import snippets

        return snippets(self._store, search, texts)

    def _embeddings(self, shows: str | None, image: os.PathLike[str] | None) -> Embeddings | None:
        """Without the extra, likeness goes by the descriptors alone. The model loads only if it is asked."""
        from tocai.extractors.recipes import choose_extractors
        from tocai.queries.search.shown import Embeddings

        def probe(model: str, sources: Sequence[str]) -> Probe:
            from tocai.extractors.views import probes

            return (
                probes.of_image(image, model, sources)
                if image
                else probes.of_text(shows or "", model, sources)
            )

        try:
            choose_extractors(None, PICTURES)
        except UnavailableError:
            if shows:
                raise
            return None
        return Embeddings(self._services.views, probe if shows or image else None)

    def _run(self, question: Question, parameters: Variables, language: str | None) -> Answer:
        from tocai.queries.saved import run

        answer = run(
            question,
            parameters,
            store=self._store,
            sparql=lambda: self._services.sparql,
            xpath=lambda: self._services.xpath,
            language=language,
            most_rows=self._most_rows,
        )
        return self._whole(answer)

    def _whole(self, result: Result) -> Result:
        if result.truncated and self._most_rows == ALL_ROWS:
            how = " with --max-rows (in Python, Limits(rows=))" * (self._services.limits.rows == ALL_ROWS)
            raise QueryLimitError(
                f"the answer is too large to be given whole; narrow the query, or ask for its first rows{how}"
            )
        return result


def _uses(text: str, variable: str) -> bool:
    return bool(re.search(rf"[$?]{re.escape(variable)}\b", text))


def search_fields() -> dict[str, Any]:
    """The type of each field of a search, where all that is given is text."""
    from typing import get_type_hints

    from tocai.queries.search.query import SearchQuery

    return get_type_hints(SearchQuery) | {"like": str | None}
