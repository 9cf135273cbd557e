"""MCP, the viewer and the JSON routes."""

from typing import Any

from postil.lambdas.api import answer


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    return answer(event, context)
