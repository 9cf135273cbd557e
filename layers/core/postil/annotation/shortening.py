"""Cuts a chunk, an annotation or a section down to the room that a result has for it."""

import json
from collections.abc import Iterable
from typing import Any

_LEAST_SHARE = 400
# Ids, numbers and the status are never cut.
_CUTTABLE = (
    *("text", "section", "metadata", "long_description"),
    *("categories", "labels", "subtypes", "keywords", "tags", "notes", "summary", "relations"),
)


def size_of(value: object) -> int:
    return len(json.dumps(value))


def shortened(item: dict[str, Any], room: int) -> dict[str, Any]:
    """Cuts the longest fields first, and names them in `shortened`. `room` counts characters of JSON."""
    item = dict(item)
    while (excess := size_of(item) - room) > 0:
        sizes = {name: size_of(item[name]) for name in _CUTTABLE if item.get(name)}
        if not sizes:
            break
        name = max(sizes, key=sizes.__getitem__)
        item[name] = _cut(item[name], max(0.5, 0.98 - excess / sizes[name]))
        item["shortened"] = list(dict.fromkeys([*item.get("shortened", []), name]))
    return item


def sharing(items: Iterable[dict[str, Any]], room: int) -> list[dict[str, Any]]:
    """Small items stay whole, and large ones share what is left. If even that is too little, the last are left out."""
    listed = list(items)
    sizes, share, left = sorted(size_of(item) + 2 for item in listed), room, room
    for count, size in enumerate(sizes):
        if size > (share := left // (len(sizes) - count)):
            break
        left -= size
    kept = []
    for item in listed:
        fitted = shortened(item, max(share - 2, _LEAST_SHARE))
        if (room := room - size_of(fitted) - 2) < 0:
            break
        kept.append(fitted)
    return kept


def _cut(value: Any, share: float) -> Any:
    """Always shorter. A list keeps its items whole, and a map gives up its largest value first."""
    if not isinstance(value, dict):
        return value[: int(len(value) * share)]
    key = max(value, key=lambda key: size_of(value[key]))
    if isinstance(value[key], list) and len(value[key]) > 1:
        return value | {key: _cut(value[key], share)}
    smallest_first = sorted(value, key=lambda key: size_of(value[key]))
    return {key: value[key] for key in smallest_first[: int(len(value) * share)]}
