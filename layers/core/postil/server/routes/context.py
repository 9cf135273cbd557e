"""What routes depend on."""

from typing import Annotated

from fastapi import Depends, Request

from postil.server.caller import Call
from postil.server.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]


async def _call(request: Request, service: CurrentService) -> Call:
    return service.call(request.state.caller, str(request.base_url))


CurrentCall = Annotated[Call, Depends(_call)]
