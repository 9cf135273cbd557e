"""What a command works on: a store or a stack that it opens itself, or a server."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from postil.application.client.library import Library
from postil.application.client.opening import on_server, on_store
from postil.errors import InvalidArgument
from postil.settings import Settings, load_settings


class _Paged(Protocol):
    next_cursor: str | None


Page = TypeVar("Page", bound=_Paged)


@dataclass(frozen=True)
class Target:
    library: Library
    settings: Settings


def open_target(store: str | None, url: str | None, stack: str | None = None, **overrides: Any) -> Target:
    if url and (store or stack):
        raise InvalidArgument("Give only one of `--store`, `--stack` and `--url`.")
    settings = load_settings(store=store, stack=stack, url=url, **overrides)
    # A flag wins over a variable.
    if settings.url and not (store or stack):
        return Target(on_server(settings), settings)
    return Target(on_store(settings), settings)


def pages(method: Callable[..., Page], *arguments: Any, **named: Any) -> Iterator[Page]:
    page = method(*arguments, **named)
    yield page
    while page.next_cursor:
        page = method(*arguments, **named, cursor=page.next_cursor)
        yield page


def whole(field: str, method: Callable[..., Page], *arguments: Any, **named: Any) -> Page:
    """The result with every page of the list `field` in it: a terminal has no context to spare."""
    first, *rest = pages(method, *arguments, **named)
    for page in rest:
        getattr(first, field).extend(getattr(page, field))
    first.next_cursor = None
    return first
