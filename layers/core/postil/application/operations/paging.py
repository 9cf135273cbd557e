"""Keeps results small enough for an agent's context, and makes their pages add up.

A cursor is `QUESTION.DATA.PLACE`. `paged` adds and checks the first part, for every tool alike. A tool makes the rest
with `cursor_at` and reads it with `place_of`, and gives both the `data` that its places depend on.
"""

import base64
import hashlib
import json
from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Final, TypeVar

from pydantic import BaseModel

from postil.errors import Conflict, InvalidArgument

MAX_RESULT_CHARS: Final = 40_000
ROOM: Final = MAX_RESULT_CHARS - 2_000
"""For a result's one long field. The rest is for its other fields."""
BAD_CURSOR: Final = "`cursor` is not one that this tool gave. Pass `next_cursor` unchanged, or leave it out."
_PLACE_CHARS = 600

T = TypeVar("T")
Page = TypeVar("Page", bound=BaseModel)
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


def paged(question: object, cursor: str | None, answer: Callable[[str | None], Page]) -> Page:
    """Calls `answer` with the cursor that it made itself, and refuses one that was made for another question."""
    asked = _digest(question)
    made_for, _, own = (cursor or "").partition(".")
    if cursor and not (own and len(made_for) == len(asked)):
        raise InvalidArgument(BAD_CURSOR)
    if cursor and made_for != asked:
        raise InvalidArgument(
            "`cursor` belongs to another question. Repeat the arguments of the call that gave it, or leave it out."
        )
    page = answer(own or None)
    following = getattr(page, "next_cursor", None)
    return page.model_copy(update={"next_cursor": f"{asked}.{following}"}) if following else page


def cursor_at(place: int | str, data: object = None) -> str:
    """`data` is any JSON value that changes when the pages would no longer add up, such as a text's key."""
    return f"{_digest(data)}.{base64.urlsafe_b64encode(json.dumps(place).encode()).decode().rstrip('=')}"


def place_of(cursor: str | None, start: Place, data: object = None) -> Place:
    """The place that a cursor names, or `start` without one. It is a conflict if the cursor was made for other data."""
    if not cursor:
        return start
    made_for, _, encoded = cursor.partition(".")
    try:
        place = json.loads(base64.urlsafe_b64decode(encoded[:_PLACE_CHARS] + "=="))
    except ValueError:
        raise InvalidArgument(BAD_CURSOR) from None
    if not isinstance(place, type(start)):
        raise InvalidArgument(BAD_CURSOR)
    if not (place.isprintable() if isinstance(place, str) else 0 <= place < 2**53):
        raise InvalidArgument(BAD_CURSOR)
    if made_for != _digest(data):
        raise changed_since()
    return place


def changed_since() -> Conflict:
    return Conflict(
        "What is being listed has changed since the first page, so the pages would not add up. "
        "Begin again without `cursor`."
    )


class Remainder:
    """What is left of a list whose items have places that sort, and which may change while it is paged.

    A change to what was already given, or before it, does no harm: the pages still add up to the first one's `total`.
    So a list with its newest items first can be paged while it grows.
    """

    def __init__(self, cursor: str | None, places: list[str]) -> None:
        """`places` are those of the whole list as it is now, in order."""
        total, rest, after = str(len(places)), "", ""
        if cursor:
            parts = place_of(cursor, "").split(" ", 2)
            if len(parts) != 3 or not parts[0].isdecimal():
                raise InvalidArgument(BAD_CURSOR)
            total, rest, after = parts
        self.total = int(total)
        self.places = places[bisect_right(places, after) :]
        if cursor and rest != _digest(self.places):
            raise changed_since()

    def cursor_after(self, place: str) -> str | None:
        rest = self.places[bisect_right(self.places, place) :]
        return cursor_at(f"{self.total} {_digest(rest)} {place}") if rest else None


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
