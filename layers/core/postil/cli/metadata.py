"""Metadata as it is typed on a command line."""

import json
import re
from typing import Any

from postil.errors import InvalidArgument

_CONDITION = re.compile(r"([^<>=]+)(<=|>=|<|>|=)(.*)", re.DOTALL)
_ORDERS = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
_JSON_VALUE = re.compile(r'true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?|"[^"\\]*"')


def typed_value(text: str) -> str | bool | int | float:
    """A plain number, `true` and `false` are what they look like. In double quotes they are text, as `007` is."""
    if not _JSON_VALUE.fullmatch(text):
        return text
    value: str | bool | int | float = json.loads(text, strict=False)
    return value


def metadata_values(pairs: list[str] | None) -> dict[str, str | bool | int | float]:
    values = {}
    for pair in pairs or []:
        key, sign, value = pair.partition("=")
        if not (key.strip() and sign):
            raise InvalidArgument(f"--metadata takes KEY=VALUE, such as client=Acme. {pair!r} is not of that form.")
        values[key.strip()] = typed_value(value.strip())
    return values


def metadata_filter(conditions: list[str] | None) -> dict[str, Any] | None:
    """A key that is given several values may have any of them."""
    wanted: dict[str, dict[str, Any]] = {}
    for condition in conditions or []:
        parts = _CONDITION.fullmatch(condition)
        if parts is None:
            raise InvalidArgument(f"--metadata takes KEY=VALUE, or <, <=, > or >= for the =. {condition!r} is neither.")
        key, sign, value = parts[1].strip(), parts[2], typed_value(parts[3].strip())
        if sign == "=":
            wanted.setdefault(key, {}).setdefault("in", []).append(value)
        else:
            wanted.setdefault(key, {})[_ORDERS[sign]] = value
    return wanted or None
