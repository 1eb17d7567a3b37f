"""Choosing a format: by its name, by a media type, or by the name of the file to be written."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tocai.errors import InputError
from tocai.mapping.adapter.source import HANDLE_S
from tocai.mapping.formats import FORMATS, Export, format_named, format_of_path

__all__ = [
    "CUT_FORMATS",
    "FORMATS",
    "HANDLE_S",
    "WORKBOOK_TYPE",
    "Export",
    "as_named",
    "extension_of",
    "format_for",
    "format_of_segments",
    "formats_by_media_type",
    "is_folder",
    "stated_extension",
]

CUT_FORMATS = ("otio", "edl", "fcp-xml")  # an answer in one of these is a cut
WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

# With no letter it is part of a name, as in `TAPE.0042`.
_EXTENSION = re.compile(r"\.\d*[a-z][a-z\d]*", re.ASCII)


def format_for(target: str | os.PathLike[str] | None, chosen: str | None) -> str:
    """The format chosen, or else that of the target's extension. With neither, it is MPEG-7."""
    if chosen:
        return format_named(chosen).name
    if target and (suggested := format_of_path(target)):
        return suggested.name
    if target and (extension := stated_extension(target)):
        ours = ", ".join(format.extensions[0] for format in FORMATS.values())
        raise InputError(
            f"{os.fspath(target)}: tocai writes no {extension} format; name the format with --to "
            f"(in Python, format=), end a folder's name with /, or use one of {ours}"
        )
    return "mpeg7"


def format_of_segments(target: str | os.PathLike[str] | None, chosen: str | None) -> str:
    """For an analysis or an answer, whose segments a workbook's row for each programme would not hold."""
    format = format_for(target, chosen)
    if format == "inventory" and target and not chosen:
        raise InputError(
            f"{os.fspath(target)}: a workbook is an inventory, with no segments; use .csv for those"
        )
    return format


def as_named(export: Export, target: str | os.PathLike[str]) -> Export:
    """A spreadsheet is written as a workbook if the name of its file says so."""
    suffix = Path(target).suffix.lower()
    if export.media_type != "text/csv" or suffix not in FORMATS["inventory"].extensions:
        return export
    if suffix != ".xlsx":
        raise InputError(
            f"{os.fspath(target)}: tocai reads {suffix} but does not write it; use .xlsx or .csv"
        )
    from tocai.mapping.inventory.exports import as_workbook

    return replace(export, data=as_workbook(export.data), media_type=WORKBOOK_TYPE)


def stated_extension(target: str | os.PathLike[str]) -> str | None:
    """The extension by which a name promises some kind of file."""
    suffix = Path(target).suffix.lower()
    return suffix if _EXTENSION.fullmatch(suffix) and not is_folder(target) else None


def is_folder(target: str | os.PathLike[str]) -> bool:
    """Whether it is one already, or is spelt as one."""
    return os.fspath(target).endswith(("/", os.sep)) or Path(target).is_dir()


def extension_of(format: str) -> str:
    return format_named(format).extensions[0]


def formats_by_media_type() -> dict[str, str]:
    """A media type stands for the first format that has it. IIIF and inventories have their own addresses."""
    found: dict[str, str] = {}
    for format in FORMATS.values():
        if format.name not in ("iiif", "inventory"):
            found.setdefault(format.media_type, format.name)
    return found
