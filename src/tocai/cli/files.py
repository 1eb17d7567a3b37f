"""Commands on files, which need no archive."""

from pathlib import Path

import tocai
from tocai.cli.options import Commands, Options, add_analysis, add_input_format, add_output, command
from tocai.cli.output import deliver, print_json, print_table, progress_bar, refuse_overwriting, say, tell
from tocai.errors import InputError, TocaiError
from tocai.mapping.formats import FORMATS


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
    from tocai.api.descriptions import format_for

    refuse_overwriting(options.media, options.output)
    with progress_bar() as advance:
        description = tocai.analyze(
            options.media,
            genre=options.genre,
            only=options.only,
            settings=dict(options.settings),
            progress=lambda done: advance(options.media, done),
        )
    for warning in description.warnings:
        tell(f"{options.media}: {warning}")
    deliver(tocai.export(description, format_for(options.output, options.to)), options.output, options.media)


def convert(options: Options) -> int:
    """Write a description in another format."""
    from tocai.api.descriptions import default_id, format_for
    from tocai.api.files import slug
    from tocai.model.layering import Names

    refuse_overwriting(options.file, options.output)
    format = format_for(options.output, options.to)
    imported = tocai.read_all(options.file, format=options.source)
    is_batch = len(imported.records) > 1
    if is_batch and not options.output:
        raise InputError(
            f"{options.file}: holds {len(imported.records)} records; name a folder for them with -o"
        )
    for problem in imported.problems:
        tell(problem)
    names = Names(())
    for record in imported.records:
        id = record.description.id or default_id(options.file)
        target = options.output
        if is_batch or (target and Path(target).is_dir()):
            target = Path(target, names.claim(slug(id)) + FORMATS[format].extensions[0])
            refuse_overwriting(options.file, target)
        for notice in record.notices:
            tell(f"{options.file}: {notice}")
        deliver(tocai.export(record.content, format, id=id, repair=options.repair), target, options.file)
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
    from tocai.schemas import registry

    if (options.action == "list") == bool(options.names):
        options.refuse("add and remove take one or more names, and list takes none")
    for name in options.names:
        done = registry.add_schema(name) if options.action == "add" else registry.remove_schema(name)
        say(f"{'added' if options.action == 'add' else 'removed'} {done.namespace}")
    if options.action == "list":
        print_table([(known.namespace, str(known.path)) for known in registry.list_schemas()])
        if not registry.list_schemas():
            tell("no schema is registered; `tocai schemas add mpeg7-v2.xsd` registers your copy")
