"""Commands that show what an archive holds."""

from dataclasses import asdict
from io import BytesIO
from pathlib import Path

import tocai
from tocai.cli.options import Commands, Options, add_listing, add_output, command, open_archive, positive
from tocai.cli.output import deliver, emit, print_rows, refuse_overwriting, say, tell
from tocai.errors import InputError
from tocai.mapping.formats import FORMATS

_JOINABLE = ("ntriples", "nquads")  # many descriptions make one file by standing end to end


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
    parser.add_argument("--base-url", metavar="URL", help="the server that a IIIF manifest points to")

    parser = command(commands, "plot", plot)
    parser.add_argument("source", metavar="ID", help="a stored description, or a media or description file")
    parser.add_argument("-o", "--output", metavar="FILE", help="a .png, .svg or .pdf file (default: ID.png)")


def list_(options: Options) -> None:
    """List the descriptions."""
    with open_archive(options, to_read=True) as archive:
        entries = archive.list(deleted=options.removed)
    columns = ("id", "title", "duration", "segments", "revision")
    print_rows(
        columns, [{column: getattr(entry, column) for column in columns} for entry in entries], options.format
    )


def show(options: Options) -> None:
    """Print a description's Table of Contents and Analytical Index."""
    from tocai.cli.outline import outline

    with open_archive(options) as archive:
        description = archive.description(options.id, options.revision)
    for line in outline(description, options.order, options.highlights):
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
    from tocai.api.descriptions import format_for

    format, target = format_for(options.output, options.to), options.output
    is_joined = format in _JOINABLE and (not target or target.endswith(FORMATS[format].extensions))
    if options.all and (options.revision is not None or not (target or is_joined)):
        options.refuse(
            "--all takes no --revision, and needs -o FOLDER for any format but ntriples and nquads"
        )
    how = {"repair": options.repair, "base_url": options.base_url}
    with open_archive(options, to_read=options.all) as archive:
        if not options.all:
            if target and Path(target).is_dir():
                target = Path(target, options.id + FORMATS[format].extensions[0])
            if media := target and options.revision is None and archive.store.media_path(options.id):
                refuse_overwriting(str(media), target)
            deliver(archive.export(options.id, format, revision=options.revision, **how), target, options.id)
            return 0
        from tocai.api.bulk_export import export_all, write_joined, write_separately

        exports = export_all(archive, format, **how)
        if is_joined:
            tally = write_joined(exports, Path(target) if target else emit)
        else:
            tally = write_separately(exports, Path(target), FORMATS[format].extensions[0])
    for problem in tally.problems:
        tell(problem)
    for what, count in tally.omitted.most_common(10):
        tell(f"left out of {count:,}: {what}")
    tell(f"{tally.written:,} exported")
    return 1 if tally.problems else 0


def plot(options: Options) -> None:
    """Draw a programme's shots, colours and loudness."""
    from tocai.api.files import slug, write_file
    from tocai.extractors.media.probe import is_media

    source = options.source
    with open_archive(options) as archive:
        if source in archive.store or not Path(source).exists():
            description = archive.description(source)
        else:
            description = tocai.analyze(source) if is_media(source) else tocai.read(source).description
    target = Path(options.output or f"{slug(description.id or Path(source).stem)}.png")
    refuse_overwriting(source, target)
    if (kind := target.suffix.lower().removeprefix(".")) not in ("png", "svg", "pdf"):
        raise InputError(f"{target}: name a .png, .svg or .pdf file")
    tocai.plot(description).savefig(picture := BytesIO(), format=kind)
    write_file(target, picture.getvalue())
    say(str(target))
