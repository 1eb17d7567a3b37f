"""Options that several commands share."""

import argparse
import gc
import getpass
import math
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

import tocai
from tocai.api.formats import FORMATS
from tocai.cli.output import tell

if TYPE_CHECKING:
    from tocai.api.archive import Archive

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Parser = argparse.ArgumentParser
Options = argparse.Namespace
CommandFunction = Callable[[Options], int | None]


def command(commands: Commands, name: str, run: CommandFunction, *, archive: bool = True) -> Parser:
    """A command whose help is the docstring of the function that runs it."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
    parser.set_defaults(run=run, refuse=parser.error)
    if archive:
        where = "a folder or a postgresql:// address (default: TOCAI_ARCHIVE, or ./tocai-archive)"
        parser.add_argument("--archive", metavar="DIR", help=where)
        store = "an external SPARQL store to keep in step and to ask (default: TOCAI_SPARQL_STORE)"
        parser.add_argument("--sparql-store", metavar="URL", help=store)
    return parser


def add_output(parser: Parser, what: str = "write to this file (default: standard output)") -> None:
    formats = f"{', '.join(FORMATS)} (default: by the extension of -o, or mpeg7)"
    parser.add_argument("--to", choices=FORMATS, type=str.lower, metavar="FORMAT", help=formats)
    parser.add_argument("-o", "--output", metavar="PATH", help=what)


def add_input_format(parser: Parser) -> None:
    help = "the input's format (default: recognised from its content)"
    parser.add_argument("--from", dest="source", choices=FORMATS, type=str.lower, metavar="FORMAT", help=help)


def add_analysis(parser: Parser) -> None:
    parser.add_argument("--genre", help="soccer: also find goals, corners and penalties")
    parser.add_argument(
        "--only", metavar="LAYER,...", type=_names, help="these layers alone, such as shots,peaks"
    )
    add_layer_choices(parser)


def add_layer_choices(parser: Parser) -> None:
    help = "also transcript, screen-text, pictures, or all; they need the extra content"
    parser.add_argument(
        "--with", dest="with_layers", action="extend", type=_names, metavar="LAYER,...", help=help
    )
    help = "choose a method or a model, such as audio=bayes or transcript=small"
    parser.add_argument(
        "--set", dest="settings", action="append", type=pair, default=[], metavar="KEY=VALUE", help=help
    )


def add_listing(parser: Parser) -> None:
    parser.add_argument("--format", choices=("table", "json", "csv"), type=str.lower, default="table")


def add_limits(parser: Parser, rows: int | None = None) -> None:
    group = parser.add_argument_group("limits of one query")
    group.add_argument("--timeout", type=positive, metavar="SECONDS", help="(default: 30)")
    group.add_argument("--max-memory", type=int, metavar="MB", help="(default: 1024)")
    group.add_argument("--max-rows", type=int, default=rows, metavar="N", help=f"(default: {rows or 'all'})")


def open_archive(options: Options, *, to_read: bool = False) -> "Archive":
    import logging

    if logging.lastResort:  # which prints the library's warnings
        logging.lastResort.setFormatter(logging.Formatter("tocai: %(message)s"))
    names = {"seconds": "timeout", "memory_mb": "max_memory", "rows": "max_rows"}
    limits = {
        name: value for name, given in names.items() if (value := getattr(options, given, None)) is not None
    }
    author = os.environ.get("TOCAI_AUTHOR")
    with suppress(OSError, KeyError):  # a container's user may have no name
        author = author or getpass.getuser()
    archive = _load_archive_class()(
        options.archive, limits=tocai.Limits(**limits), sparql_store=options.sparql_store, author=author
    )
    if to_read and not archive.exists:
        tell(f"there is no archive at {archive.name} yet; `tocai add` makes it")
    return archive


@cache
def _load_archive_class() -> "type[Archive]":
    """What the imports make lasts as long as the process. Searching it for cycles took 6% of `tocai list`."""
    gc.disable()
    try:
        return tocai.Archive
    finally:
        gc.freeze()
        gc.enable()


def pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write KEY=VALUE, not {text!r}")
    return key.strip(), value


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"give a number above 0, not {text}")
    return number


def seconds(text: str) -> float:
    """`90`, `1:30` or `00:01:30.0`."""
    from tocai.api.notation import typed_seconds

    try:
        time = typed_seconds(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if time < 0:
        raise argparse.ArgumentTypeError(f"{text} is negative")
    return time


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
