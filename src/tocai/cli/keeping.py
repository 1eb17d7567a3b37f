"""Commands that change an archive, or look after it."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from tocai.cli.options import (
    Commands,
    Options,
    add_analysis,
    add_input_format,
    command,
    open_archive,
    positive,
)
from tocai.cli.output import progress_bar, say, tell
from tocai.errors import NotFoundError

if TYPE_CHECKING:
    from tocai.api.archive import Archive
    from tocai.api.ingest.outcomes import Outcome


def register(commands: Commands) -> None:
    parser = command(commands, "add", add)
    parser.add_argument("paths", nargs="+", metavar="PATH")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--id", help="the new description's id (default: from the file's name)")
    place.add_argument("--into", metavar="ID", help="merge into this description")
    add_analysis(parser)
    add_input_format(parser)
    parser.add_argument("--again", action="store_true", help="analyse media again; people's edits are kept")
    parser.add_argument("--replace", action="store_true", help="let another file take the place of --id's")
    parser.add_argument(
        "--column",
        dest="columns",
        action="append",
        default=[],
        metavar="HEADING=FIELD",
        help="read an inventory's column as this field, or as `staff` or `ignore`",
    )
    parser.add_argument(
        "--kickoff",
        action="append",
        metavar="HALF=TIME,...",
        help="for a log by match clock: where each half begins in the recording, as in 1=3:10,2=1:05:00",
    )
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and write nothing")
    parser.add_argument("--workers", type=int, metavar="N", help="cores to use (default: all)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="analyse on this Dask cluster")

    command(commands, "remove", remove).add_argument("ids", nargs="+", metavar="ID")

    parser = command(commands, "restore", restore)
    parser.add_argument("id", metavar="ID")
    parser.add_argument(
        "revision", nargs="?", type=int, metavar="REVISION", help="a number from `tocai history`"
    )

    parser = command(commands, "harvest", harvest)
    parser.add_argument("url", metavar="URL", help="TOCAI_HARVEST_TOKEN holds its token, if it needs one")
    parser.add_argument("--prefix", help="the metadata format (default: the richest that both sides know)")
    parser.add_argument("--set", dest="set_spec", metavar="SPEC", help="this set alone")
    parser.add_argument("--from", dest="since", metavar="DATE", help="records changed since this date")
    parser.add_argument("--full", action="store_true", help="ask for everything, not only for what changed")
    parser.add_argument(
        "--wait", type=positive, default=60, metavar="SECONDS", help="for a page (default: 60)"
    )
    parser.add_argument("--retries", type=int, choices=range(21), default=5, metavar="N", help="(default: 5)")

    what = command(commands, "check", check).add_mutually_exclusive_group()
    what.add_argument(
        "--media", action="store_true", help="also read every byte of the media against its SHA-256"
    )
    what.add_argument(
        "--for",
        dest="aggregator",
        type=str.lower,
        choices=("europeana", "dpla"),
        help="instead, list what each published record lacks for this aggregator",
    )
    command(commands, "reindex", reindex)
    parser = command(commands, "backup", backup)
    parser.add_argument("destination", metavar="DEST", help="a new folder, or an empty PostgreSQL database")


def add(options: Options) -> int:
    """Add media, descriptions or folders to the archive."""
    if options.workers is not None and options.workers < 1:
        options.refuse("--workers must be 1 or more")
    passed = (
        "id",
        "into",
        "genre",
        "only",
        "with_layers",
        "again",
        "replace",
        "workers",
        "scheduler",
        "dry_run",
    )
    from tocai.api.notation import headings_with_fields

    with open_archive(options) as archive, progress_bar() as advance:
        outcomes = archive.adding(
            options.paths,
            format=options.source,
            settings=dict(options.settings),
            progress=advance,
            kickoff=options.kickoff and ",".join(options.kickoff),
            columns=headings_with_fields(options.columns),
            **{name: getattr(options, name) for name in passed},
        )
        return report(outcomes, options.dry_run)


def harvest(options: Options) -> int:
    """Pull records from an OAI-PMH repository."""
    with open_archive(options) as archive:
        outcomes = archive.harvesting(
            options.url,
            token=os.environ.get("TOCAI_HARVEST_TOKEN"),
            timeout_s=options.wait,
            **{name: getattr(options, name) for name in ("prefix", "set_spec", "since", "full", "retries")},
        )
        return report(outcomes)


def report(outcomes: Iterable["Outcome"], is_dry_run: bool = False) -> int:
    """A line for each file or record. The status is 1 if any failed."""
    counts: Counter[str] = Counter()
    told: set[tuple[str, str]] = set()  # the records of a batch tend to share their notices
    for outcome in outcomes:
        counts[outcome.status] += 1
        if outcome.status == "failed":
            tell(outcome.message or outcome.source)
        elif outcome.id is None:
            tell(f"{outcome.source}: skipped: {outcome.message}")
        else:
            detail = "; ".join(
                filter(None, (outcome.source if outcome.source != outcome.id else None, outcome.message))
            )
            line = f"{'would be ' * is_dry_run}{outcome.status} {outcome.id}"
            say(f"{line} ({detail})" if detail else line)
        for notice in outcome.notices:
            if (outcome.source, notice) not in told:
                tell(f"{outcome.source}: {notice}")
        told.update((outcome.source, notice) for notice in outcome.notices)
    if counts.total() != 1:
        tell(", ".join(f"{count:,} {status}" for status, count in counts.items()) or "nothing new")
    if is_dry_run:
        tell("a dry run: nothing was written")
    return 1 if counts["failed"] else 0


def remove(options: Options) -> None:
    """Take descriptions out of the archive; restore undoes it."""
    with open_archive(options) as archive:
        for id in options.ids:
            archive.entry(id)
        for id in dict.fromkeys(options.ids):
            archive.remove(id)
            say(f"removed {id}; `tocai restore {id}` brings it back")


def restore(options: Options) -> None:
    """Undo a removal, or go back to an earlier revision."""
    with open_archive(options) as archive:
        before = archive.entry(options.id, deleted=True)
        now = archive.restore(options.id, options.revision).revision
        action = archive.history(options.id)[now - 1].action if now > before.revision else ""
    kept = "".join(action.partition("; ")[1:])  # what it says of access
    replaced = "" if before.deleted or now == before.revision else f", in place of revision {before.revision}"
    say(f"restored {options.id} as revision {now}{replaced}{kept}")


def check(options: Options) -> int:
    """Look for damage and for lost or changed media, and compare each index with a rebuild."""
    if options.aggregator:
        return _check_for(options)
    with _existing(options) as archive:
        with progress_bar() if options.media else nullcontext() as advance:
            problems = archive.check(media=options.media, progress=advance)
        for problem in problems:
            say(problem)
        if not problems:
            say(f"no problem found; descriptions: {archive.count():,}")
        if options.media and archive.is_read_only:
            tell("the archive is read-only, so the time of this verification is not recorded")
    return 1 if problems else 0


def _check_for(options: Options) -> int:
    with _existing(options) as archive:
        found, total = archive.check_for(options.aggregator), archive.count()
    lacking = {id: lacks for id, lacks in found.items() if lacks}
    for id, lacks in lacking.items():
        say(f"{id}: lacks {'; '.join(lacks)}")
    ready, private = len(found) - len(lacking), total - len(found)
    tell(f"{ready:,} ready, {len(lacking):,} not ready, {private:,} private and not published")
    tell("the links and the provider come from `tocai serve --public --base-url URL --name NAME`")
    return 1 if lacking else 0


def reindex(options: Options) -> None:
    """Rebuild every index from the stored XML."""
    with _existing(options) as archive:
        say(f"reindexed; descriptions: {archive.reindex():,}")


def backup(options: Options) -> None:
    """Copy the whole archive, even while it is in use."""
    with _existing(options) as archive:
        say(f"copied; descriptions: {archive.backup(options.destination):,}")


def _existing(options: Options) -> "Archive":
    archive = open_archive(options)
    if not archive.exists:
        raise NotFoundError(f"there is no archive at {archive.name}; name one with --archive")
    return archive
