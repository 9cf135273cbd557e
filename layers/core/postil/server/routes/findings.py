"""`/api/findings/…`: the grid as the viewer shows it, and a reviewer's word on a cell."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response

from postil.application.grid.cells import Cell
from postil.application.operations.operation import CollectionScope
from postil.application.operations.reviewing import review_finding
from postil.application.viewing import grid
from postil.application.viewing.grid import MAX_ROWS, GridQuery, GridStamp, GridView, ViewedRows, WholeRow
from postil.server.routes.context import CurrentCall
from postil.server.schemas import inlined

router = APIRouter(prefix="/api/findings", tags=["findings"])

_REVIEW_SCHEMA = inlined(review_finding.arguments.model_json_schema())


@router.get("/grid", operation_id="findings-grid", summary="Read a grid's order and first rows")
def read_grid(call: CurrentCall, query: Annotated[GridQuery, Query()]) -> GridView:
    return grid.view_of(call, query)


@router.get("/rows", operation_id="findings-rows", summary="Read some rows of a grid")
def read_rows(
    call: CurrentCall,
    document_ids: Annotated[list[str], Query(alias="id", max_length=MAX_ROWS)],
    collection: CollectionScope = None,
) -> ViewedRows:
    return grid.rows_of(call, collection, document_ids)


@router.get("/row", operation_id="findings-row", summary="Read a document's cells, with their evidence")
def read_row(call: CurrentCall, document_id: str) -> WholeRow:
    return grid.whole_row(call, document_id)


@router.get("/stamp", operation_id="findings-stamp", summary="Tell whether a grid has changed")
def read_stamp(call: CurrentCall, collection: CollectionScope = None) -> GridStamp:
    return grid.stamp_of(call, collection)


@router.post(
    "/review",
    operation_id="review-finding",
    summary=review_finding.title,
    description=review_finding.description,
    response_model=Cell,
    openapi_extra={"requestBody": {"content": {"application/json": {"schema": _REVIEW_SCHEMA}}}},
)
def review(
    request: Request, call: CurrentCall, arguments: Annotated[dict[str, Any], Body(default_factory=dict)]
) -> Response:
    caller = replace(call.caller, has_token="authorization" in request.headers)
    cell = review_finding(replace(call, caller=caller), arguments)
    return Response(cell.model_dump_json(), media_type="application/json")
