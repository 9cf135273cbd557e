"""Refuses request bodies that are too large, with the remedy."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from postil.errors import LimitExceeded
from postil.server.replies import error_reply
from postil.settings import Settings

_BEYOND_USE = 64 * 1024 * 1024


def max_body_bytes(settings: Settings) -> int:
    """Room for the largest inline content as base64: 5 MB by default."""
    return max(5 * 1024 * 1024, settings.max_inline_bytes * 5 // 3)


class BodyLimit:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._limit = app, max_body_bytes(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/links/"):
            await self._app(scope, receive, send)
            return
        messages: list[Message] = []
        size, more = 0, True
        # A body somewhat too large is read to its end, or the client would see a broken pipe instead of the reason.
        while more and size < self._limit + _BEYOND_USE:
            message = await receive()
            size, more = size + len(message.get("body", b"")), message.get("more_body", False)
            if size <= self._limit:
                messages.append(message)
        if size > self._limit:
            error = LimitExceeded(f"A request may carry {self._limit:,} bytes. Send the file with knowledge-upload.")
            await error_reply(error)(scope, receive, send)
            return

        async def replay() -> Message:
            return messages.pop(0) if messages else await receive()

        await self._app(scope, replay, send)
