"""Commands that ask questions of an archive."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tocai.api.formats import CUT_FORMATS, HANDLE_S, format_of_segments, stated_extension
from tocai.cli.options import (
    Commands,
    Options,
    Parser,
    add_limits,
    add_listing,
    add_output,
    command,
    open_archive,
    pair,
    positive,
    seconds,
)
from tocai.cli.output import deliver_all, emit, print_json, print_rows, print_table, say, tell
from tocai.errors import InputError, TocaiError

if TYPE_CHECKING:
    from tocai.api.archive import Archive
    from tocai.api.querying import Answer

_CUT_SHORT = "the answer was cut short at the row limit; --max-rows raises it"
_LISTS = {
    **{
        name: f"{name}s"
        for name in ("kind", "label", "colour", "origin", "description", "collection", "genre")
    },
    **{name: f"{name}s" for name in ("subject", "creator", "place", "language", "identifier")},
    "entity": "entities",
    "authority": "authorities",
    "carrier": "carriers",
    "only": "only",
}
_NUMBERS: dict[str, Any] = {
    **dict.fromkeys(("min_loudness", "max_loudness", "min_confidence"), float),
    **dict.fromkeys(("min_duration", "max_duration", "start", "end", "within"), seconds),
    **dict.fromkeys(("year_from", "year_to", "offset", "limit"), int),
}
_RELATIONS = ("near", "during", "before", "after")
_HIT_COLUMNS = (
    "description",
    "segment",
    "kind",
    "label",
    "start",
    "end",
    "loudness",
    "colour",
    "origin",
    "text",
)


def register(commands: Commands) -> None:
    parser = command(commands, "query", query)
    _add_question(parser)
    add_listing(parser)
    add_output(parser, "write the answer as a cut or a timeline; a folder gets one for each programme")
    _add_handles(parser)

    parser = command(commands, "search", search)
    parser.add_argument(
        "text", nargs="*", metavar="TEXT", help='words, "a phrase", a beginning*, said:word or written:word'
    )
    for name, field in _LISTS.items():
        spellings = [f"--{name}", *(["--color"] if name == "colour" else [])]
        parser.add_argument(
            *spellings,
            dest=field,
            action="append",
            metavar="said|written|shown" if name == "only" else name.upper(),
        )
    for field, kind in _NUMBERS.items():
        parser.add_argument(
            f"--{field.replace('_', '-')}", type=kind, metavar="TIME" if kind is seconds else "N"
        )
    for relation in _RELATIONS:
        parser.add_argument(f"--{relation}", metavar="WHAT", help="a kind, a label, or kind:label")
    parser.add_argument("--title")
    parser.add_argument("--access", help="public, listed, private or embargoed, as it is today")
    parser.add_argument(
        "--open-rights", action="store_const", const=True, help="openly licensed programmes alone"
    )
    parser.add_argument("--shows", metavar="TEXT", help="shots that fit a plain description, the best first")
    parser.add_argument("--like", metavar="ID#SHOT|IMAGE", help="shots that look like this one")
    parser.add_argument("--order", help="relevance, time, start, duration, loudness or confidence")
    parser.add_argument("--descending", action="store_true", help="the greatest first")
    parser.add_argument("--facets", action="store_true", help="also count the hits by kind, label and more")
    add_listing(parser)

    parser = command(commands, "clips", clips)
    _add_question(parser).add_argument(
        "--highlights", metavar="ID", help="one file of a programme's best moments"
    )
    parser.add_argument("-o", "--output", default="clips", metavar="FOLDER", help="(default: clips)")
    _add_handles(parser)
    parser.add_argument(
        "--length", type=positive, default=60.0, metavar="SECONDS", help="of highlights (default: 60)"
    )


def _add_handles(parser: Parser) -> None:
    for name, what in (("--before", "lead-in"), ("--after", "lead-out")):
        help = f"each clip's {what} (default: {HANDLE_S:g})"
        parser.add_argument(name, type=seconds, default=HANDLE_S, metavar="SECONDS", help=help)


def _add_question(parser: Parser) -> Any:
    question = parser.add_mutually_exclusive_group()
    question.add_argument(
        "name", nargs="?", metavar="NAME", help="a saved question; `tocai query` lists them"
    )
    question.add_argument("--sparql", metavar="TEXT", help="a SPARQL query; - reads standard input")
    question.add_argument("--xpath", metavar="TEXT", help="an XPath 3.1 expression; - reads standard input")
    parser.add_argument(
        "-p",
        dest="parameters",
        action="append",
        type=pair,
        default=[],
        metavar="KEY=VALUE",
        help="a saved question's parameter, or a query's variable: 2.5, true, <IRI>, text or \"2\" as text",
    )
    parser.add_argument(
        "--language", choices=("sparql", "xpath"), help="for a question that is saved in both"
    )
    parser.add_argument(
        "--in",
        dest="descriptions",
        action="append",
        metavar="ID",
        help="with --xpath: these descriptions alone",
    )
    add_limits(parser)
    return question


def query(options: Options) -> None:
    """Ask a saved question, or one in SPARQL or XPath."""
    with open_archive(options, to_read=True) as archive:
        if not _has_question(options):
            rows = [
                {
                    "name": one.name,
                    "parameters": ", ".join(p.name for p in one.parameters),
                    "title": one.title,
                }
                for one in archive.queries.saved().values()
            ]
            print_rows(("name", "parameters", "title"), rows, options.format)
        elif options.to or options.output:
            _write_timelines(archive, options)
        elif options.format == "json" and options.name is None:
            _print_as_over_http(archive, options)
        else:
            print_answer(archive, _answer(archive, options), options.format)


def print_answer(archive: "Archive", answer: "Answer", format: str = "table") -> None:
    from tocai.api.notation import spelt
    from tocai.model import clock

    if format != "table":
        print_rows(answer.columns, answer, format)
        return
    base, times = archive.iri, archive.queries.context_of(answer).times

    def cell(column: str, value: Any) -> str:
        if column in times and value is not None:
            return clock(value)
        # The archive's own IRI starts every one of them, and says nothing.
        return spelt(value).removeprefix(base).removesuffix(".0" if isinstance(value, float) else "")

    print_table([answer.columns, *([cell(key, row.get(key)) for key in answer.columns] for row in answer)])


def _has_question(options: Options) -> bool:
    if options.descriptions and options.xpath is None:
        options.refuse("--in goes with --xpath")
    return any(text is not None for text in (options.name, options.sparql, options.xpath))


def _text(given: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if given == "-" else given


def _variables(options: Options) -> dict[str, Any]:
    """A saved question declares its parameters' types. For a query, each value's spelling has to say."""
    from tocai.api.notation import typed_variable

    if options.name:
        return dict(options.parameters)
    return {
        name: typed_variable(text, may_be_iri=options.sparql is not None) for name, text in options.parameters
    }


def _answer(archive: "Archive", options: Options) -> "Answer":
    parameters = _variables(options)
    if options.sparql is not None:
        answer = archive.queries.sparql(_text(options.sparql), parameters)
    elif options.xpath is not None:
        answer = archive.queries.xpath(_text(options.xpath), options.descriptions, parameters)
    else:
        answer = archive.queries.answer(options.name, parameters, options.language)
    if answer.truncated:
        tell(_CUT_SHORT)
    return answer


def _print_as_over_http(archive: "Archive", options: Options) -> None:
    parameters = _variables(options)
    if options.sparql is not None:
        result = archive.queries.sparql_result(_text(options.sparql), "application/json", bindings=parameters)
        data, truncated = result.data, result.truncated
    else:
        hits = archive.queries.xpath_result(_text(options.xpath), options.descriptions, parameters)
        data, truncated = hits.to_json(), hits.truncated
    emit(data.rstrip() + b"\n")
    if truncated:
        tell(_CUT_SHORT)


def _write_timelines(archive: "Archive", options: Options) -> None:
    from tocai.api.conversion import cuts, timelines

    format = format_of_segments(options.output, options.to)
    answer = _answer(archive, options)
    if format in CUT_FORMATS:
        how = {"before": options.before, "after": options.after, "title": options.name or "Cut"}
        deliver_all(cuts(archive, answer, format, options.output, **how))
    else:
        deliver_all(timelines(archive.excerpts(answer), format, options.output))


def search(options: Options) -> None:
    """Find segments and programmes by words, what is shown, kind, colour, loudness, time or likeness."""
    names = (
        *_LISTS.values(),
        *_NUMBERS,
        *_RELATIONS,
        "title",
        "access",
        "open_rights",
        "like",
        "shows",
        "order",
        "facets",
    )
    fields = {name: value for name in names if (value := getattr(options, name)) is not None}
    if options.descending:
        fields["order"] = f"-{(options.order or 'time').removeprefix('-')}"
    if options.like and ("#" not in options.like or Path(options.like).exists()):
        fields["like"] = Path(options.like)
    with open_archive(options, to_read=True) as archive:
        result = archive.search(" ".join(options.text) or None, **fields)
    if options.format == "json":
        print_json(result.to_dict())
        return
    rows = [
        {"description": p.id, "kind": "programme", "end": p.duration, "text": p.title}
        for p in result.programmes
    ]
    is_table = options.format == "table"
    rows += [_in_context(hit._asdict()) if is_table else hit._asdict() for hit in result.hits]
    extra = {
        "distance": options.like,
        "thumbnail": options.shows,
        "score": options.shows,
        "snippet": options.text and not is_table,
    }
    print_rows((*_HIT_COLUMNS, *(name for name in extra if extra[name])), rows, options.format)
    if len(result.hits) < result.total:
        more = "" if result.exact else "more than "
        tell(f"{len(result.hits):,} of {more}{result.total:,} segments; --limit and --offset give others")
    for name, counts in result.facets.items() if is_table else ():
        say(f"{name}: {', '.join(f'{value} ({count:,})' for value, count in counts)}")


def _in_context(hit: dict[str, Any]) -> dict[str, Any]:
    """The matching words stand out on a terminal. A pipe gets the text alone."""
    text = hit["snippet"]
    if text in (None, hit["label"]):
        return hit
    for start, end in reversed(hit["marks"]) if sys.stdout.isatty() else ():
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return hit | {"text": text}


def clips(options: Options) -> int:
    """Cut a question's answers, or a programme's highlights, into video files."""
    if not (_has_question(options) or options.highlights):
        options.refuse("give a saved question, --sparql, --xpath or --highlights")
    extension = stated_extension(options.output)
    if extension and not (options.highlights and extension == ".mp4"):
        raise InputError(
            f"{options.output}: clips go to a folder, and highlights also to an .mp4 file; "
            "if this is a folder, end its name with /"
        )
    folder, failures = Path(options.output), 0
    with open_archive(options, to_read=True) as archive:
        if options.highlights:
            say(str(archive.media.cut_highlights(options.highlights, options.length, folder)))
            return 0
        answer = _answer(archive, options)
        for result in archive.media.cut_clips(answer, folder, options.before, options.after):
            failures += isinstance(result, TocaiError)
            (tell if isinstance(result, TocaiError) else say)(str(result))
    if not answer:
        tell("the answer is empty, so there is nothing to cut")
    return 1 if failures else 0
