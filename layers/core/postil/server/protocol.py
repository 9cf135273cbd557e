"""The operations, as MCP tools."""

import base64
import json
from functools import cache
from typing import Any

import mcp_types as types
from anyio import CapacityLimiter, to_thread
from mcp.server import MCPServer
from mcp.server.context import ServerRequestContext
from mcp.server.mcpserver import Context
from starlette.requests import Request

from postil.application.call import ROLES, Caller
from postil.application.client.local import LocalLibrary
from postil.application.operations.operation import Operation, Picture
from postil.errors import NotFound, PostilError
from postil.server.prompts import prompts
from postil.server.schemas import input_schema, output_schema
from postil.server.service import Service
from postil.server.tool_sets import TOOL_SETS, ToolSet
from postil.version import __version__

# An add holds its thread while it waits. With the default of 40, a burst of adds would stall searches.
_THREADS = 256


class PostilServer(MCPServer):
    """Lists and calls tools itself: the SDK's own way drops unknown arguments and hides the causes of errors."""

    def __init__(self, service: Service, stdio_base_url: str = "", tool_set: ToolSet = TOOL_SETS["all"]) -> None:
        super().__init__(
            "postil",
            title="Postil",
            instructions=tool_set.instructions,
            version=__version__,
            subscriptions=False,
            log_level=None,
        )
        self._service, self._stdio_base_url = service, stdio_base_url
        self._threads = CapacityLimiter(_THREADS)
        self._tools = tool_set.tools
        if tool_set.has_prompts:
            for prompt in prompts():
                self.add_prompt(prompt)

    async def list_tools(self) -> list[types.Tool]:
        return [_describe(tool) for tool in self._tools.values()]

    async def _handle_list_tools(
        self, ctx: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        """Those that the caller's role allows. The SDK does not tell `list_tools` who asks."""
        role = self._library_of(ctx.request).call.caller.role
        allowed = [tool for tool in self._tools.values() if ROLES.index(tool.role) <= ROLES.index(role)]
        return types.ListToolsResult(tools=[_describe(tool) for tool in allowed])

    def _library_of(self, request: Request | None) -> LocalLibrary:
        if request is None:
            return self._service.library_of(Caller(self._service.store.settings.workspace), self._stdio_base_url)
        return self._service.library_of(request.state.caller, str(request.base_url))

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> types.CallToolResult:
        library = self._library_of(context.request_context.request if context else None)
        try:
            if name not in self._tools:
                raise NotFound(f"There is no tool {name[:80]!r} here. Use one of `valid_options`.", self._tools)
            result = await to_thread.run_sync(
                self._tools[name], library.call, arguments, limiter=self._threads, abandon_on_cancel=True
            )
        except PostilError as error:
            # No structuredContent: some clients would check it against the output schema.
            return types.CallToolResult(content=[_as_text({"error": error.as_json()})], is_error=True)
        if isinstance(result, Picture):
            data = base64.b64encode(result.data).decode()
            return types.CallToolResult(
                content=[types.ImageContent(type="image", data=data, mime_type=result.media_type)]
            )
        value = result.model_dump(mode="json")
        return types.CallToolResult(content=[_as_text(value)], structured_content=value)


def _as_text(value: object) -> types.TextContent:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return types.TextContent(type="text", text=text.encode(errors="replace").decode())


@cache
def _describe(tool: Operation) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=input_schema(tool.arguments),
        output_schema=None if tool.result is Picture else output_schema(tool.result),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.role == "read", destructive_hint=tool.destructive, open_world_hint=tool.open_world
        ),
    )
