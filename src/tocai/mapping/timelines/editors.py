"""What the editors' formats share: OpenTimelineIO's adapters write and read them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tocai.errors import LimitError, UnavailableError
from tocai.mapping.adapter.omissions import left_out, paths
from tocai.mapping.adapter.source import Found, Job, Source, Written
from tocai.mapping.timelines import otio
from tocai.mapping.timelines.cuts import Take, takes_of_programme

_KEEPS = paths("title media.name segments.kind segments.label")
_MISSING = "EDL and Final Cut XML need the extra edit: pip install 'tocai[edit]'"


def written_by(adapter: str, timeline: bytes, **options: Any) -> str:
    """`timeline` is OpenTimelineIO's own JSON."""
    if (adapters := _adapters(adapter)) is None:
        raise UnavailableError(_MISSING)
    return str(adapters.write_to_string(adapters.read_from_string(timeline.decode()), adapter, **options))


def read_by(adapter: str, source: Source, text: str, **options: Any) -> Any:
    if (adapters := _adapters(adapter)) is None:
        raise source.error(None, _MISSING)
    try:
        return adapters.read_from_string(text, adapter, **options)
    except Exception as error:  # the adapters check little, and fail in any way
        raise source.error(None, f"it cannot be read ({str(error)[:100]!r}); export it again") from None


def found_in(source: Source, timeline: Any) -> Iterator[Found]:
    return otio.timelines_in(
        source, Source(timeline.to_json_string().encode(), source.name).json, is_cut=True
    )


def write_programme(job: Job, write_cut: Callable[[str, Sequence[Take]], bytes]) -> Written:
    takes, taken = takes_of_programme(job.id, job.description)
    omitted = left_out(job.description, _KEEPS, [item.segment for item in taken])
    return Written(write_cut(job.description.title or job.id, takes), omitted)


def check_length(takes: Sequence[Take], most: int, format: str) -> None:
    if len(takes) > most:
        raise LimitError(f"{len(takes):,} clips are past {format}'s limit of {most:,}; write OTIO instead")


def _adapters(wanted: str) -> Any:
    try:
        from opentimelineio import adapters
    except ImportError:
        return None
    return adapters if wanted in adapters.available_adapter_names() else None
