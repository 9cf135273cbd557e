"""What a kind of credential does."""

from abc import ABC, abstractmethod

from starlette.requests import Request

from postil.application.call import Caller
from postil.errors import Forbidden


class Unauthenticated(Forbidden):
    """Over HTTP, a 401."""


class Credential(ABC):
    @abstractmethod
    def identify(self, request: Request) -> Caller | None:
        """None if the request carries no credential of this kind. Raises Unauthenticated if it carries a bad one."""


def bearer_token(request: Request) -> str | None:
    header = request.headers.get("authorization")
    if header is None:
        return None
    scheme, _, token = header.partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated("Send the key as `Authorization: Bearer KEY`.")
    return token.strip()
