"""Reads what a caller sent, and words what is wrong with it."""

import json
from collections.abc import Sequence
from typing import TypeGuard

from pydantic_core import from_json

from postil.errors import InvalidArgument, PostilError

_FAULTS_NAMED = 20
_FAULTS_JSON_CHARS = 12_000


def parsed(given: object, name: str) -> object:
    """Models often send an object as a string of JSON."""
    if not isinstance(given, str | bytes):
        return given
    try:
        text = given.decode(json.detect_encoding(given)) if isinstance(given, bytes) else given
        return from_json(text.encode(), allow_inf_nan=False)
    except ValueError as error:
        raise InvalidArgument(f"{name} is not valid JSON ({str(error)[:200]}). Correct it there.") from None


def is_text(value: object) -> TypeGuard[str]:
    """Half of a surrogate pair gets through JSON, and cannot be stored."""
    return isinstance(value, str) and (value.isascii() or value.encode(errors="ignore").decode() == value)


def shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=repr).encode(errors="replace").decode()
    return text if len(text) <= 80 else f"{text[:79]}…"


def refusal(lead: str, faults: Sequence[PostilError]) -> PostilError:
    """One error for all the faults, so that one more call can mend them all. `valid_options` is for the first."""
    first = next((fault for fault in faults if fault.valid_options is not None), faults[0])
    named: list[str] = []
    room = _FAULTS_JSON_CHARS
    for fault in faults[:_FAULTS_NAMED]:
        options = _listed(fault.valid_options or [])
        text = f"{fault.message} Valid: {options}." if options else fault.message
        if (room := room - len(json.dumps(text))) < 0 and named:
            break
        named.append(text)
    more = [f"{len(faults) - len(named):,} more faults follow."] if len(faults) > len(named) else []
    kind = type(first) if len({fault.code for fault in faults}) == 1 else InvalidArgument
    return kind(" ".join([lead, *named, *more]), first.valid_options)


def _listed(options: list[str]) -> str:
    text = ", ".join(options)
    return text if len(text) <= 1000 else f"{text[:1000].rpartition(', ')[0]}, …"
