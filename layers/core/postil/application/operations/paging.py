"""Keeps results small enough for an agent's context."""

import base64
import json
from bisect import bisect_right
from collections.abc import Iterable
from typing import Final, TypeVar

from pydantic import BaseModel

from postil.errors import InvalidArgument

MAX_RESULT_CHARS: Final = 40_000
ROOM: Final = MAX_RESULT_CHARS - 2_000
"""For a result's one long field. The rest is for its other fields."""
BAD_CURSOR: Final = "`cursor` is not one that this tool gave. Pass `next_cursor` unchanged, or leave it out."

T = TypeVar("T")
Place = TypeVar("Place", int, str)


def json_size(value: object) -> int:
    """By the longest usual spelling, with spaces and \\u escapes, so that it holds however a client writes it."""
    return len(json.dumps(value.model_dump(mode="json") if isinstance(value, BaseModel) else value))


def fitting(items: Iterable[T], limit: int | None = None, room: int = ROOM) -> tuple[list[T], bool]:
    """As many as fit, and at least one; and whether more follow."""
    taken: list[T] = []
    for item in items:
        room -= json_size(item) + 2
        if taken and (room < 0 or len(taken) == limit):
            return taken, True
        taken.append(item)
    return taken, False


def fitting_text(text: str, start: int, end: int, room: int = ROOM) -> int:
    """Where to end a page of text: at `end` if that fits, else after a line if one ends near."""
    ends = range(start, min(end, start + room) + 1)
    stop = ends[bisect_right(ends, room, key=lambda stop: json_size(text[start:stop])) - 1]
    return stop if stop == end else text.rfind("\n", (start + stop) // 2, stop) + 1 or stop


def cursor_at(place: int | str) -> str:
    return base64.urlsafe_b64encode(json.dumps(place).encode()).decode().rstrip("=")


def place_of(cursor: str | None, start: Place) -> Place:
    """The place that a cursor names, or `start` without one."""
    if not cursor:
        return start
    try:
        place = json.loads(base64.urlsafe_b64decode(cursor[:400] + "=="))
    except ValueError:
        place = None
    if isinstance(place, type(start)) and (place.isprintable() if isinstance(place, str) else 0 <= place < 2**53):
        return place
    raise InvalidArgument(BAD_CURSOR)
