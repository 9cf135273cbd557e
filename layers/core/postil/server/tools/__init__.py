"""Every tool. MCP, the JSON routes and the commands all call these."""

from postil.server.tools import adding, annotating, managing, reading, searching, sections, sessions
from postil.server.tools.tool import Tool

TOOLS: dict[str, Tool] = {
    value.name: value
    for module in (
        adding,
        searching,
        reading,
        managing,
        sections,
        sessions,
        annotating,
    )
    for value in vars(module).values()
    if isinstance(value, Tool)
}
