"""`/api/clients`: the clients that a key's holder has let in."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel

from postil.application.call import Caller
from postil.errors import Forbidden
from postil.server.auth.grants import Connection
from postil.server.auth.keys import Key
from postil.server.routes.signin import CurrentGate

router = APIRouter(prefix="/api/clients", tags=["sign-in"])


class Connections(BaseModel):
    clients: list[Connection]


def _held_key(request: Request, gate: CurrentGate) -> Key:
    """A client has its key's rights to the library, and none over the key's other clients."""
    caller: Caller = request.state.caller
    key = gate.keys.get(caller.key_id) if caller.key_id and not caller.grant_id else None
    if key is None:
        raise Forbidden("Only a key's holder sees and disconnects its clients. Sign in with the key itself.")
    return key


HeldKey = Annotated[Key, Depends(_held_key)]


@router.get("", operation_id="list-clients", summary="List the clients that your key has let in")
def list_clients(key: HeldKey, gate: CurrentGate) -> Connections:
    return Connections(clients=gate.grants.connections(key))


@router.delete("/{connection_id}", status_code=204, operation_id="disconnect-client", summary="Disconnect one of them")
def disconnect(connection_id: str, key: HeldKey, gate: CurrentGate) -> None:
    gate.grants.disconnect(connection_id, key.id)
