"""Parts of a description as plain values, spelt as in the JSON format."""

from collections.abc import Sequence
from typing import Any

from tocai.errors import NotFoundError
from tocai.mapping.inventory.cells import cells_of
from tocai.mapping.plain.to_plain import (
    description_to_dict,
    metadata_to_dict,
    record_to_dict,
    segment_to_dict,
)
from tocai.model import Description, Segment
from tocai.model.contents import Heading, OrderingKey, analytical_index, table_of_contents
from tocai.model.excerpts import Patch, patched

Plain = dict[str, Any]


def segment_of(description: Description, id: str) -> Segment:
    if id not in description.by_id:
        raise NotFoundError(f"{description.id} has no segment {id!r}")
    return description.by_id[id]


def segment_view(description: Description, id: str) -> Plain:
    return segment_to_dict(segment_of(description, id), description)


def metadata_view(description: Description) -> Plain:
    return metadata_to_dict(description.metadata)


def fields_view(description: Description) -> Plain:
    return cells_of(description)


def highlights_view(description: Description) -> list[Plain]:
    """The clips of the summary that was stored last."""
    return list(map(record_to_dict, description.summaries[-1].clips))


def contents_view(description: Description, order: OrderingKey | None) -> Plain:
    """The Table of Contents, the Analytical Index and what neither shows, all by segment id."""
    index = [
        {
            "category": item.category,
            "name": item.name,
            "order": item.order,
            "segments": [segment.id for segment in item.segments],
            "values": item.values,
        }
        for item in analytical_index(description, order)
    ]
    hidden = sorted(description.by_id.keys() - {segment.id for segment in description.standing})
    return {"contents": list(map(_heading, table_of_contents(description))), "index": index, "hidden": hidden}


def page_view(description: Description, id: str) -> Plain:
    """The description, with the contents and the index."""
    return {"description": _without_bulk(description, id), **contents_view(description, None)}


def changes_view(patches: Sequence[Patch]) -> Plain:
    """The layers, and the segments that these change or add, as `page_view` has them."""
    plain = _without_bulk(patched(Description(), patches), "")
    return {"changes": {"layers": plain.get("layers", []), "segments": plain["segments"]}}


def _without_bulk(description: Description, id: str) -> Plain:
    """The JSON format, less what only a search needs."""
    plain = description_to_dict(description, id)
    for segment in plain["segments"]:
        segment.pop("edge_histogram", None)
        if segment.pop("colour_layout", None):
            segment["is_comparable"] = True
    return plain


def _heading(heading: Heading) -> Plain:
    return {
        "segment": heading.segment.id,
        "title": heading.title,
        "title_from": heading.title_from,
        "children": list(map(_heading, heading.children)),
    }
