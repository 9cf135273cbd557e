"""`POST /api/tools/NAME`: each tool as a plain JSON route, for the viewer and the commands."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from postil.application.operations import OPERATIONS
from postil.application.operations.operation import Operation, Picture
from postil.server.routes.context import CurrentLibrary
from postil.server.schemas import inlined

router = APIRouter(prefix="/api/tools", tags=["tools"])


def _add_route(tool: Operation) -> None:
    # The tool checks its own arguments, so that the errors are the same as over MCP.
    def run(library: CurrentLibrary, arguments: Annotated[dict[str, Any], Body(default_factory=dict)]) -> Response:
        result = library.run(tool.name, arguments)
        if isinstance(result, Picture):
            return Response(result.data, media_type=result.media_type)
        return Response(result.model_dump_json(), media_type="application/json")

    # Within an OpenAPI document, a reference to `#/$defs` would lead nowhere.
    schema = inlined(tool.arguments.model_json_schema())
    router.add_api_route(
        f"/{tool.name}",
        run,
        methods=["POST"],
        operation_id=tool.name,
        summary=tool.title,
        description=tool.description,
        response_model=None if tool.result is Picture else tool.result,
        openapi_extra={"requestBody": {"content": {"application/json": {"schema": schema}}}},
    )


for _tool in OPERATIONS.values():
    _add_route(_tool)
