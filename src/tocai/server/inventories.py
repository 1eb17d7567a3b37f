"""The inventory of the whole archive, and setting fields on many programmes at once."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from tocai.api.formats import WORKBOOK_TYPE
from tocai.api.notation import headings_with_fields
from tocai.server import shapes
from tocai.server.adding import FILE_BODY, bare_name, received_file
from tocai.server.context import archive_of

router = APIRouter(tags=["Inventories"])


class FieldsToSet(BaseModel):
    ids: list[str] = Field(min_length=1, max_length=10_000)
    set: dict[str, str | float | list[str] | None] = Field(
        description="The fields of an inventory. Null clears one.", examples=[{"access": "public"}]
    )


class Edited(BaseModel):
    outcomes: list[shapes.OutcomeOut]


class ColumnOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    heading: str
    field: str
    samples: list[str]
    date_order: str


class Imported(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    columns: list[ColumnOut]
    fields: list[str] = Field(description="What a column can be read as.")
    counts: dict[str, int] = Field(description="Rows by status.")
    outcomes: list[shapes.OutcomeOut] = Field(description="Up to 200 that are news, failures first.")
    notices: list[str]


@router.get(
    "/api/inventory",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}, WORKBOOK_TYPE: {}}}},
)
def get_inventory(
    request: Request, format: Literal["csv", "xlsx"] = "csv", collection: str | None = None
) -> Response:
    """A sheet with a row for each programme. Change it and add it again, and the changed cells change."""
    name = f"inventory.{format}"
    export = archive_of(request).inventory(collection=collection, workbook=format == "xlsx")
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(export.data, headers=headers, media_type=export.media_type)


@router.post("/api/inventory", openapi_extra=FILE_BODY)
async def import_inventory(
    request: Request,
    name: Annotated[str, Query(min_length=1, max_length=255, description="The file's name.")] = "inventory",
    column: Annotated[list[str] | None, Query(description="`HEADING=FIELD`: how to read a column.")] = None,
    dry_run: Annotated[bool, Query(description="Say what would change, and write nothing.")] = False,
    replace: Annotated[bool, Query(description="Insist on cells that others have changed.")] = False,
    unless_log: Annotated[bool, Query(description="Answer null if its rows look like events.")] = False,
) -> Imported | None:
    """Add a sheet, and say how each column was read and what changed."""
    from tocai.api.inventory_report import add_inventory, is_inventory

    archive, columns = archive_of(request), headings_with_fields(column or [])
    async with received_file(request, name) as file:
        if unless_log and not await run_in_threadpool(is_inventory, archive, file, bare_name(name)):
            return None
        report = await run_in_threadpool(
            add_inventory, archive, file, bare_name(name), columns, dry_run=dry_run, insist=replace
        )
    return Imported.model_validate(report)


@router.patch("/api/descriptions")
def set_fields(
    request: Request,
    given: FieldsToSet,
    dry_run: Annotated[bool, Query(description="Say what would change, and write nothing.")] = False,
) -> Edited:
    """Set fields on many programmes. Their other fields stay, so it needs no If-Match."""
    fields = {
        name: f"{value:.15g}" if isinstance(value, float) else value for name, value in given.set.items()
    }
    outcomes = archive_of(request).setting_fields(given.ids, fields, dry_run=dry_run)
    return Edited(outcomes=list(map(shapes.OutcomeOut.model_validate, outcomes)))
