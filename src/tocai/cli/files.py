"""Commands on files, which need no archive."""

import sys
from functools import cache

import tocai
from tocai.api.formats import FORMATS, format_for, format_of_segments
from tocai.cli.options import Commands, Options, add_analysis, add_input_format, add_output, command
from tocai.cli.output import deliver, deliver_all, print_json, print_table, progress_bar, say, tell
from tocai.errors import TocaiError

_TURN_S = 0.0002  # with Python's own 5 ms, a thread that imports keeps those that decode waiting


def register(commands: Commands) -> None:
    parser = command(commands, "analyze", analyze, archive=False)
    parser.add_argument("media", metavar="MEDIA")
    add_output(parser)
    add_analysis(parser)

    parser = command(commands, "convert", convert, archive=False)
    parser.add_argument("file", metavar="FILE")
    add_output(parser, "write to this file, or for a batch of records to this folder")
    add_input_format(parser)
    parser.add_argument(
        "--repair", action="store_true", help="make foreign MPEG-7 valid, and list the changes"
    )

    parser = command(commands, "validate", validate, archive=False)
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument(
        "--schema", metavar="XSD", help="your copy of ISO's schema (default: the registered one)"
    )
    parser.add_argument("--format", choices=("text", "json"), type=str.lower, default="text")

    parser = command(commands, "schemas", schemas, archive=False)
    parser.add_argument("action", nargs="?", choices=("list", "add", "remove"), default="list")
    parser.add_argument("names", nargs="*", metavar="XSD", help="files to add, or namespaces to remove")


def analyze(options: Options) -> None:
    """Describe a media file."""
    from tocai.api.files import refuse_overwriting

    format = format_of_segments(options.output, options.to)
    refuse_overwriting(options.media, options.output)
    sys.setswitchinterval(_TURN_S)
    load_writer = cache(lambda: FORMATS[format].function("write"))

    def while_decoding(done: float) -> None:
        load_writer()  # while other threads work, rather than after them
        advance(options.media, done)

    with progress_bar() as advance:
        description = tocai.analyze(
            options.media,
            genre=options.genre,
            only=options.only,
            with_layers=options.with_layers,
            settings=dict(options.settings),
            progress=while_decoding,
        )
    for warning in description.warnings:
        tell(f"{options.media}: {warning}")
    deliver(tocai.export(description, format), options.output, options.media)


def convert(options: Options) -> int:
    """Write a description in another format."""
    from tocai.api.conversion import converted
    from tocai.api.files import refuse_overwriting

    refuse_overwriting(options.file, options.output)
    format = format_for(options.output, options.to)
    imported = tocai.read_all(options.file, format=options.source)
    for problem in imported.problems:
        tell(problem)
    deliver_all(converted(options.file, imported, format, options.output, repair=options.repair))
    return 1 if imported.problems else 0


def validate(options: Options) -> int:
    """Say what is wrong with MPEG-7 documents."""
    reports = []
    for file in options.files:
        try:
            reports.append(report := tocai.validate(file, schema=options.schema))
        except TocaiError as error:
            tell(str(error))
            continue
        for line in report.text().splitlines() if options.format == "text" else ():
            say(line)
    if options.format == "json":
        print_json([report.to_dict() for report in reports])
    return 0 if len(reports) == len(options.files) and all(report.valid for report in reports) else 1


def schemas(options: Options) -> None:
    """Register your copy of ISO's MPEG-7 schemas, for validate."""
    from tocai.api.schemas import forget_schema, register_schema, registered_schemas

    if (options.action == "list") == bool(options.names):
        options.refuse("add and remove take one or more names, and list takes none")
    for name in options.names:
        say(f"added {register_schema(name)}" if options.action == "add" else f"removed {forget_schema(name)}")
    if options.action == "list":
        known = registered_schemas()
        print_table((namespace, str(path)) for namespace, path in known.items())
        if not known:
            tell("no schema is registered; `tocai schemas add mpeg7-v2.xsd` registers your copy")
