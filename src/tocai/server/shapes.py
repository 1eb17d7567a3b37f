"""The JSON that goes in and out, for the OpenAPI description. The library does the reading and checking."""

from datetime import date, datetime
from typing import Any

from pydantic import AliasPath, BaseModel, ConfigDict, Field

from tocai.api.archive import Entry
from tocai.api.job_queue import State
from tocai.model import Kind, Origin, Review
from tocai.model.contents import Category, OrderingKey
from tocai.model.restrictions import Level

Time = float | str
Fields = dict[str, list[str]]  # those of an inventory


class Summary(BaseModel):
    """A description, as lists show it."""

    id: str
    revision: int
    created: datetime
    changed: datetime
    deleted: bool
    title: str | None
    duration: float | None
    loudness: float | None
    year: int | None
    open_rights: bool
    cover: float | None = Field(description="A time to ask `thumbnail` for.")
    counts: dict[str, int] = Field(description="Segments by kind.")
    media_name: str | None
    has_media: bool
    access: Level = Field(description="Once any embargo has lifted.")
    embargo: date | None = Field(description="Before this day it is private.")
    collections: list[str]
    identifiers: list[str]

    @classmethod
    def of(cls, entry: Entry) -> "Summary":
        return cls.model_validate(entry, from_attributes=True)


class DescriptionPage(BaseModel):
    descriptions: list[Summary]
    total: int
    next: str | None = Field(description="The `after` of the next page.")


class SegmentFields(BaseModel):
    """A segment of the JSON format, whose other fields may be given too. Null clears a field."""

    model_config = ConfigDict(extra="allow")

    id: str | None = None
    kind: Kind | None = None
    label: str | None = None
    start: Time | None = Field(None, description="Seconds, or a clock time or timecode.")
    end: Time | None = None
    parent: str | None = None
    text: str | None = None
    confidence: float | None = None
    review: Review | None = None


class SegmentOut(SegmentFields):
    origin: Origin


class MetadataFields(BaseModel):
    """The JSON format's `metadata`. Each list given replaces the stored one; `title` is the main title."""

    model_config = ConfigDict(extra="allow")

    title: str | None = None


class SplitAt(BaseModel):
    at: float = Field(description="Seconds.")


class HighlightsLength(BaseModel):
    seconds: float = Field(gt=0, le=86_400)


class Heading(BaseModel):
    segment: str
    children: list["Heading"]


class KeyItem(BaseModel):
    category: Category
    name: str
    order: OrderingKey
    segments: list[str]
    values: list[float | None]


class Contents(BaseModel):
    contents: list[Heading]
    index: list[KeyItem]
    hidden: list[str] = Field(description="Segments that are rejected, or superseded by a logged event.")


class JobOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    kind: str
    state: State
    progress: float
    created: datetime
    updated: datetime
    description: str | None = Field(
        None, validation_alias=AliasPath("arguments", "id"), description="For a proxy, or for more layers."
    )
    name: str | None = Field(
        None, validation_alias=AliasPath("arguments", "name"), description="An upload's."
    )
    author: str | None = Field(None, validation_alias=AliasPath("arguments", "options", "author"))
    result: Any
    error: str | None


class FileNames(BaseModel):
    names: list[str] = Field(max_length=10_000)


class OutcomeOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str | None
    status: str
    message: str | None
    notices: list[str]


class Added(BaseModel):
    id: str | None = Field(description="Of the first record that went in.")
    outcomes: list[OutcomeOut]
