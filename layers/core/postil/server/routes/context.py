"""What routes depend on."""

from typing import Annotated

from fastapi import Depends, Request

from postil.application.call import Call
from postil.application.client.local import LocalLibrary
from postil.server.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


CurrentService = Annotated[Service, Depends(_service)]


async def _library(request: Request, service: CurrentService) -> LocalLibrary:
    return service.library_of(request.state.caller, str(request.base_url))


CurrentLibrary = Annotated[LocalLibrary, Depends(_library)]


async def _call(library: CurrentLibrary) -> Call:
    return library.call


CurrentCall = Annotated[Call, Depends(_call)]
