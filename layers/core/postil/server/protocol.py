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
from postil.application.operations.viewing import View
from postil.errors import NotFound, PostilError
from postil.server import chat_app
from postil.server.prompts import prompts
from postil.server.schemas import input_schema, output_schema
from postil.server.service import Service
from postil.server.tool_sets import TOOL_SETS, ToolSet
from postil.version import __version__

# An add holds its thread while it waits. With the default of 40, a burst of adds would stall searches.
_THREADS = 256
# By tool and argument, the setting that limits it, and that setting's unit.
_SET_LIMITS = {
    ("knowledge-add", "text"): ("max_inline_bytes", "bytes"),
    ("knowledge-add", "content_base64"): ("max_inline_bytes", "bytes"),
    ("knowledge-upload", "size_bytes"): ("max_file_bytes", "bytes"),
    ("knowledge-search", "query"): ("max_query_chars", "characters"),
    ("knowledge-find", "text"): ("max_query_chars", "characters"),
    ("knowledge-find", "pattern"): ("max_query_chars", "characters"),
    ("knowledge-table", "sql"): ("max_query_chars", "characters"),
}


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
            extensions=[chat_app.chat_apps()] if chat_app.TOOL in tool_set.tools else [],
        )
        self._service, self._stdio_base_url = service, stdio_base_url
        self._threads = CapacityLimiter(_THREADS)
        self._tools = tool_set.tools
        if tool_set.has_prompts:
            for prompt in prompts():
                self.add_prompt(prompt)

    async def list_tools(self) -> list[types.Tool]:
        return [self._describe(tool) for tool in self._tools.values()]

    async def _handle_list_tools(
        self, ctx: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        """Those that the caller's role allows. The SDK does not tell `list_tools` who asks."""
        role = self._library_of(ctx.request).call.caller.role
        allowed = [tool for tool in self._tools.values() if ROLES.index(tool.role) <= ROLES.index(role)]
        return types.ListToolsResult(tools=[self._describe(tool) for tool in allowed])

    def _describe(self, tool: Operation) -> types.Tool:
        settings, limits = self._service.store.settings, []
        for (name, argument), (setting, unit) in _SET_LIMITS.items():
            if name == tool.name:
                limits.append((argument, f"{getattr(settings, setting):,} {unit}"))
        return _described(tool, tuple(limits))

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
        if isinstance(result, View):
            return _shown(result)
        value = result.model_dump(mode="json")
        return types.CallToolResult(content=[_as_text(value)], structured_content=value)


def _shown(view: View) -> types.CallToolResult:
    content: list[types.ContentBlock] = []
    if view.media_type.startswith("image/"):
        data = base64.b64encode(view.data).decode()
        content.append(types.ImageContent(type="image", data=data, mime_type=view.media_type))
    if text := view.caption if content else view.data.decode():
        content.append(types.TextContent(type="text", text=text))
    return types.CallToolResult(content=content, _meta={chat_app.PLACE_KEY: view.place.model_dump(mode="json")})


def _as_text(value: object) -> types.TextContent:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return types.TextContent(type="text", text=text.encode(errors="replace").decode())


@cache
def _described(tool: Operation, limits: tuple[tuple[str, str], ...]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=input_schema(tool.arguments, dict(limits)),
        output_schema=None if tool.result is Picture else output_schema(tool.result),
        _meta={"ui": {"resourceUri": chat_app.URI}} if tool.name == chat_app.TOOL else None,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.role == "read", destructive_hint=tool.destructive, open_world_hint=tool.open_world
        ),
    )
