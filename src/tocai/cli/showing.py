"""Commands that show what an archive holds."""

from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Any

import tocai
from tocai.api.formats import extension_of, format_for, is_folder
from tocai.cli.options import Commands, Options, add_listing, add_output, command, open_archive, positive
from tocai.cli.output import deliver, emit, print_rows, say, tell
from tocai.errors import InputError


def register(commands: Commands) -> None:
    parser = command(commands, "list", list_)
    parser.add_argument("--removed", action="store_true", help="list those that were removed")
    add_listing(parser)

    parser = command(commands, "show", show)
    parser.add_argument("id", metavar="ID")
    parser.add_argument(
        "--order", choices=("loudness", "motion", "duration", "confidence"), help="of the index"
    )
    parser.add_argument(
        "--highlights", type=positive, metavar="SECONDS", help="also list a summary this long"
    )
    parser.add_argument("--no-shots", action="store_true", help="list only scenes, chapters and sections")
    parser.add_argument("--revision", type=int, metavar="N")

    parser = command(commands, "history", history)
    parser.add_argument("id", metavar="ID")
    add_listing(parser)

    parser = command(commands, "export", export)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("id", nargs="?", metavar="ID")
    which.add_argument("--all", action="store_true", help="every description, a file each")
    add_output(parser, "write to this file, or with --all to this folder")
    parser.add_argument("--revision", type=int, metavar="N")
    parser.add_argument(
        "--repair", action="store_true", help="make foreign MPEG-7 valid, and list the changes"
    )
    parser.add_argument("--base-url", metavar="URL", help="the server that manifests and records link to")
    parser.add_argument(
        "--name", dest="provider", help="with --base-url: the archive's name, for aggregators"
    )
    parser.add_argument("--aggregator", metavar="NAME", help="with --base-url: who passes the records on")

    parser = command(commands, "plot", plot)
    parser.add_argument(
        "sources", nargs="+", metavar="ID", help="a stored description, or a media or description file"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="a .png, .svg or .pdf file (default: ID.png)")


def list_(options: Options) -> None:
    """List the descriptions."""
    with open_archive(options, to_read=True) as archive:
        entries = archive.list(deleted=options.removed)
    columns = ("id", "title", "duration", "segments", "revision", "access", "embargo")
    print_rows(
        columns, [{column: getattr(entry, column) for column in columns} for entry in entries], options.format
    )


def show(options: Options) -> None:
    """Print a description's Table of Contents and Analytical Index."""
    from tocai.cli.outline import outline

    with open_archive(options) as archive:
        description = archive.description(options.id, options.revision)
        copies = archive.media.last_verified(options.id) if options.revision is None else {}
    for line in outline(
        description, copies, options.order, options.highlights, with_shots=not options.no_shots
    ):
        say(line)


def history(options: Options) -> None:
    """List a description's revisions."""
    with open_archive(options) as archive:
        rows = [
            asdict(r) | {"revision": r.number, "time": r.time.isoformat()}
            for r in archive.history(options.id)
        ]
    print_rows(("revision", "time", "author", "action"), rows, options.format)


def export(options: Options) -> int:
    """Write stored descriptions in any format."""
    from tocai.api.export_names import file_stem_for

    format, target = format_for(options.output, options.to), options.output
    how = {name: getattr(options, name) for name in ("repair", "base_url", "provider", "aggregator")}
    if (options.provider or options.aggregator) and not options.base_url:
        options.refuse("--name and --aggregator need --base-url")
    if options.all:
        if format == "csv" and not options.to:  # one sheet for the whole archive can only be its inventory
            format = "inventory"
        return _export_all(options, format, how)
    with open_archive(options) as archive:
        if target and is_folder(target):
            target = Path(target, file_stem_for(options.id) + extension_of(format))
        if target and archive.media.is_original(options.id, Path(target)):
            raise InputError(f"{target}: is the input itself; choose another name for the output")
        export = archive.export(options.id, format, revision=options.revision, **how)
        if target:
            archive.refuse_losing_edits(Path(target), export.data)
        deliver(export, target, options.id)
    return 0


def _export_all(options: Options, format: str, how: dict[str, Any]) -> int:
    from tocai.api.bulk_export import goes_in_one_file

    target = options.output
    is_joined = goes_in_one_file(format, target)
    if options.revision is not None or not (target or is_joined):
        options.refuse(
            "--all takes no --revision, and needs -o FOLDER for any format but inventory, ntriples and nquads"
        )
    with open_archive(options, to_read=True) as archive:
        everything = archive.export_all(format, **how)
        if is_joined:
            report = everything.joined(Path(target) if target else emit)
        else:
            report = everything.to_folder(Path(target))
    for problem in report.problems:
        tell(problem)
    for what, count in report.omitted.most_common(10):
        tell(f"left out of {count:,}: {what}")
    tell(f"{report.written:,} exported")
    return 1 if report.problems else 0


def plot(options: Options) -> None:
    """Draw a programme's shots, colours and loudness, or compare several."""
    from tocai.api.descriptions import describe
    from tocai.api.files import refuse_overwriting, slug, write_file

    sources = options.sources
    kind = Path(options.output).suffix.lower().removeprefix(".") if options.output else "png"
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{options.output}: name a .png, .svg or .pdf file")
    with open_archive(options) as archive:
        descriptions = [
            archive.description(source)
            if source in archive or not Path(source).exists()
            else describe(source)
            for source in sources
        ]
    name = slug(descriptions[0].id or Path(sources[0]).stem) + ("-and-others" if sources[1:] else "")
    target = Path(options.output or f"{name}.png")
    for source in sources:
        refuse_overwriting(source, target)
    tocai.plot(*descriptions).savefig(picture := BytesIO(), format=kind)
    write_file(target, picture.getvalue())
    say(str(target))
