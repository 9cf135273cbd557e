"""How deep each heading stands. Larger type stands higher; then come numbering, capitals, weight and slant."""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from postil.layout import numbering
from postil.layout.headings.body import Body
from postil.layout.hints import Look, size_of
from postil.text.model import Block

_LISTED, _PLAIN = numbering.DEEPEST_RANK + 1, numbering.DEEPEST_RANK + 2
"""The ranks of headings without a number: those that a contents page lists, and the others."""
_LARGER = 1.06
_SAME_SIZE = 0.93
"""Sizes down to this share of another are the same, since those that OCR gives vary a little."""


class _Standing(NamedTuple):
    """The highest sorts first."""

    size_step: int
    rank: int
    is_lower_case: bool = False
    is_light: bool = False
    is_italic: bool = False


def of(headings: Mapping[int, Block], body: Body, listed: Container[int]) -> dict[int, int]:
    """By the headings' indexes. No level is skipped."""
    sizes = {index: _comparable_size(heading, body) for index, heading in headings.items()}
    steps = _size_steps(sizes.values())
    levels = {}
    path: list[_Standing] = []
    for index, heading in headings.items():
        standing = _standing(heading, steps[sizes[index]], index in listed)
        while path and path[-1] >= standing:
            path.pop()
        path.append(standing)
        levels[index] = len(path)
    return levels


def _comparable_size(heading: Block, body: Body) -> float:
    """Its size, as if the text around it had the size of the document's."""
    around = body.look_on(heading.page).size
    if size_of(heading) < _LARGER * around:
        return body.look.size
    return round(size_of(heading) * body.look.size / around, 1)


def _size_steps(sizes: Iterable[float]) -> dict[float, int]:
    steps = {}
    step, largest_of_step = 0, float("inf")
    for size in sorted(set(sizes), reverse=True):
        if size < _SAME_SIZE * largest_of_step:
            step, largest_of_step = step + 1, size
        steps[size] = step
    return steps


def _standing(heading: Block, size_step: int, is_listed: bool) -> _Standing:
    rank = numbering.rank_of(heading.text)
    if rank is not None:
        return _Standing(size_step, rank)
    look = Look.of(heading)
    return _Standing(
        size_step, _LISTED if is_listed else _PLAIN, not heading.text.isupper(), not look.bold, look.italic
    )
