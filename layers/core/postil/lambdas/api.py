"""The HTTP application, behind an HTTP API."""

import asyncio
from functools import cache
from typing import Any

from mangum import Mangum

from postil.lambdas.runtime import store
from postil.server.app import create_app
from postil.server.service import Service


@cache
def _adapter() -> Mangum:
    # Mangum asks for the current loop, which Python no longer makes unasked.
    asyncio.set_event_loop(asyncio.new_event_loop())
    return Mangum(create_app(Service(store())), lifespan="on")


def answer(event: dict[str, Any], context: Any) -> dict[str, Any]:
    return _adapter()(event, context)
