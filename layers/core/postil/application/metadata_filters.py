"""The `metadata` argument: for each key, a value to equal, or a range or a list to lie in."""

import difflib
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Final

from pydantic import AfterValidator, Field

from postil.catalog.model import Metadata

_ORDERS: Final[dict[str, Callable[[Any, Any], bool]]] = {
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
}
_KINDS: Final = {str: "text", bool: "true or false", int: "a number", float: "a number"}
_MOST_LISTED = 1000
_KEYS_NAMED, _KEY_CHARS = 40, 60


def _checked(wanted: dict[str, Any]) -> dict[str, Any]:
    for key, condition in wanted.items():
        try:
            _check_condition(condition)
        except ValueError as error:
            raise ValueError(f"for {_shown(key)}, {error}") from None
    return wanted


def _check_condition(condition: object) -> None:
    if isinstance(condition, list):
        raise ValueError('write a list as {"in": [...]}')
    if not isinstance(condition, dict):
        _check_value(condition)
        return
    if not condition or not condition.keys() <= {*_ORDERS, "in"}:
        raise ValueError("an object must hold some of lt, lte, gt, gte and in, and nothing else")
    for name, operand in condition.items():
        if name == "in" and not (isinstance(operand, list) and len(operand) <= _MOST_LISTED):
            raise ValueError(f"`in` must be a list of up to {_MOST_LISTED:,} values")
        if name != "in" and isinstance(operand, bool):
            raise ValueError(f"`{name}` must be a number or a string")
        for value in operand if name == "in" else [operand]:
            _check_value(value)


def _check_value(value: object) -> None:
    if type(value) not in _KINDS or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError("a value must be a string, a finite number, true or false")


MetadataFilter = Annotated[
    dict[str, Any],
    AfterValidator(_checked),
    Field(description='Values, or lt, lte, gt, gte, in: {"year": {"gte": 2024}}'),
]


def has_metadata(metadata: Metadata, wanted: Mapping[str, Any]) -> bool:
    return all(key in metadata and _meets(metadata[key], condition) for key, condition in wanted.items())


def _meets(value: object, condition: Any) -> bool:
    if not isinstance(condition, dict):
        return _holds(operator.eq, value, condition)
    for name, operand in condition.items():
        if name == "in":
            if not any(_holds(operator.eq, value, each) for each in operand):
                return False
        elif not _holds(_ORDERS[name], value, operand):
            return False
    return True


def _holds(relation: Callable[[Any, Any], bool], value: object, operand: object) -> bool:
    """Only values of one kind compare, so `true` is not 1. Python compares an int with a float exactly."""
    return _KINDS[type(value)] == _KINDS[type(operand)] and relation(value, operand)


def why_none_match(every: Iterable[Metadata], wanted: Mapping[str, Any]) -> str:
    """`every` is the metadata of the documents that the rest of the scope takes."""
    kinds: dict[str, set[str]] = {}
    for metadata in every:
        for key, value in metadata.items():
            kinds.setdefault(key, set()).add(_KINDS[type(value)])
    for key, condition in wanted.items():
        if key not in kinds:
            return f"No document in scope has the metadata key {_shown(key)}. {_keys_there_are(key, kinds)}"
        asked = {_KINDS[type(operand)] for operand in _operands(condition)}
        if asked and asked.isdisjoint(kinds[key]):
            held, given = " or ".join(sorted(kinds[key])), " or ".join(sorted(asked))
            return f"No document in scope matches `metadata`: {_shown(key)} holds {held}, and the filter has {given}."
    return "No document in scope matches `metadata`. knowledge-show lists the documents, with theirs."


def _operands(condition: Any) -> list[object]:
    if not isinstance(condition, dict):
        return [condition]
    return [*condition.get("in", []), *(condition[name] for name in _ORDERS if name in condition)]


def _keys_there_are(missing: str, keys: Iterable[str]) -> str:
    ordered = sorted(keys)
    if not ordered:
        return "None of them has any metadata."
    nearest = difflib.get_close_matches(missing[:_KEY_CHARS], ordered, 1)
    ordered = list(dict.fromkeys([*nearest, *ordered]))
    rest = f", and {len(ordered) - _KEYS_NAMED:,} more" if len(ordered) > _KEYS_NAMED else ""
    return f"Their keys are {', '.join(map(_shown, ordered[:_KEYS_NAMED]))}{rest}."


def _shown(key: str) -> str:
    return repr(key[:_KEY_CHARS])
