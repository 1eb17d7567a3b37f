"""The `tocai` command."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence

from tocai import __version__
from tocai.errors import TocaiError

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports these signals


def build_parser(wanted: str | None = None) -> argparse.ArgumentParser:
    """With every command, or only as far as the one that is `wanted`."""
    from tocai.cli import admin, asking, demo, editing, files, keeping, serving, showing

    parser = argparse.ArgumentParser(
        prog="tocai",
        description="Describe audio and video in MPEG-7 and RDF, and question the descriptions.",
        epilog="Try `tocai demo`. `tocai COMMAND --help` tells more of each command.",
    )
    parser.add_argument("--version", action="version", version=f"tocai {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in (files, keeping, editing, showing, asking, serving, admin, demo):
        group.register(commands)
        if wanted in commands.choices:
            break
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    # Our matrices are small and our own threads fill the cores; idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports and readers make many objects and few cycles
    atexit.register(gc.freeze)  # a last search for them would add a tenth to a quick command
    words = sys.argv[1:] if arguments is None else arguments
    if len(words) < 2 or words[0] != "query":
        return _run(words)
    from tocai.api.head_start import expecting_query

    # Loading the parser takes a sixth of the command's time. A wrong guess costs only a late start.
    with expecting_query("xpath" if any("xpath" in word for word in words) else "sparql"):
        return _run(words)


def _run(words: Sequence[str]) -> int:
    from tocai.cli.output import tell

    options = build_parser(words[0] if words else None).parse_args(words)
    try:
        status: int = options.run(options) or 0
        sys.stdout.flush()
        return status
    except TocaiError as error:
        tell(str(error))
    except KeyboardInterrupt:
        tell("stopped")
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        tell(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error))
    except Exception as error:
        if os.environ.get("TOCAI_DEBUG"):
            raise
        tell(f"an internal error ({type(error).__name__}: {error}); TOCAI_DEBUG=1 shows where, for a report")
    return 1
