"""What a validator found wrong, in the terms of whoever wrote the input."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Fault = dict[str, Any]

_TYPE_LEAD = "Input should be a valid "
_MODEL_NAME = re.compile(r"dictionary(?: or instance of \w+| or object to extract fields from)?")


def plain_faults(faults: Iterable[Mapping[str, Any]], given: object) -> list[Fault]:
    """Pydantic's faults, without the names of classes and of a union's members, and with one fault for one place."""
    by_place: dict[tuple[object, ...], Fault] = {}
    for fault in faults:
        place = _place_in(given, fault["loc"], is_missing=fault["type"] == "missing")
        message = fault["msg"].removeprefix("Value error, ")
        if message.startswith(_TYPE_LEAD):
            message = _MODEL_NAME.sub("object", message)
        earlier = by_place.setdefault(place, {**fault, "loc": place, "msg": message})
        if earlier["msg"].startswith(_TYPE_LEAD) and _wanted_type(message) not in earlier["msg"]:
            # Each member of a union has had its say. One that took the value's type knows best what is wrong.
            is_of_type = message.startswith(_TYPE_LEAD)
            merged = f"{earlier['msg'].partition(',')[0]} or {_wanted_type(message)}"
            by_place[place] = {**fault, "loc": place, "msg": merged if is_of_type else message}
    return list(by_place.values())


def _wanted_type(message: str) -> str:
    return message.removeprefix(_TYPE_LEAD).partition(",")[0]


def _place_in(given: Any, steps: Sequence[str | int], is_missing: bool) -> tuple[str | int, ...]:
    """Only the steps that lead through the input. A missing field's own name leads nowhere, and is kept."""
    place = []
    for step in steps[:-1] if is_missing else steps:
        is_key = isinstance(given, Mapping) and step in given
        is_index = isinstance(given, list | tuple) and isinstance(step, int) and step < len(given)
        if is_key or is_index:
            given = given[step]
            place.append(step)
    return (*place, *steps[-1:]) if is_missing else tuple(place)
