"""`/api/session`: the viewer's sign-in."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from postil.application.call import Caller, Role
from postil.server.auth.credential import Unauthenticated
from postil.server.auth.gate import Gate
from postil.server.auth.sign_ins import SIGN_IN_SECONDS, cookie_name
from postil.server.replies import error_reply

router = APIRouter(prefix="/api/session", tags=["sign-in"])


async def _gate(request: Request, response: Response) -> Gate:
    response.headers["Cache-Control"] = "no-store"
    gate: Gate = request.app.state.gate
    return gate


CurrentGate = Annotated[Gate, Depends(_gate)]


class Credentials(BaseModel):
    key: str


class Standing(BaseModel):
    """`workspace`, `role` and `name` are null for someone who has yet to sign in."""

    authentication_required: bool = True
    workspace: str | None = None
    role: Role | None = None
    name: str | None = None

    @classmethod
    def of(cls, caller: Caller, required: bool = True) -> "Standing":
        return cls(authentication_required=required, workspace=caller.workspace, role=caller.role, name=caller.name)


@router.get("")
def who_is_signed_in(request: Request, gate: CurrentGate) -> Standing:
    if gate.is_open():
        return Standing.of(Caller(gate.settings.workspace), required=False)
    try:
        return Standing.of(gate.identify(request))
    except Unauthenticated:
        return Standing()


@router.post("", response_model=Standing)
def sign_in(credentials: Credentials, request: Request, response: Response, gate: CurrentGate) -> Standing | Response:
    """Trades a key for a cookie."""
    try:
        key = gate.keys.checked(credentials.key)
    except Unauthenticated as error:
        refusal = error_reply(error, 401)
        refusal.headers.update(gate.challenge(request))
        return refusal
    name = cookie_name(request)
    gate.sign_ins.end(request.cookies.get(name, ""))
    token = gate.sign_ins.start(key)
    response.set_cookie(name, token, SIGN_IN_SECONDS, secure=gate.is_secure(request), httponly=True, samesite="strict")
    return Standing.of(key.caller)


@router.delete("", status_code=204)
def sign_out(request: Request, response: Response, gate: CurrentGate) -> None:
    name = cookie_name(request)
    gate.sign_ins.end(request.cookies.get(name, ""))
    response.delete_cookie(name, secure=gate.is_secure(request), httponly=True, samesite="strict")
