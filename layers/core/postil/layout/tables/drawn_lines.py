"""The lines that a page draws, and the frames that they form where they touch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from postil.layout.lines import Row, Rule

SLACK = 2.5
"""By how much lines may miss each other and still meet."""
MAX_RULES = 1500
"""A page with more lines is a map or a drawing."""
_SHORTEST = 6
"""Shorter strokes are ticks, dots and corners."""


@dataclass(slots=True)
class Frame:
    """Lines that belong to one drawing."""

    across: list[Rule]
    down: list[Rule]

    @property
    def left(self) -> float:
        return min(rule.start for rule in self.across)

    @property
    def right(self) -> float:
        return max(rule.end for rule in self.across)

    @property
    def top(self) -> float:
        return min(rule.start for rule in self.down)

    @property
    def bottom(self) -> float:
        return max(rule.end for rule in self.down)


def joined(rules: Sequence[Rule]) -> list[Rule]:
    """Long lines, from the strokes that draw them cell by cell."""
    whole: list[Rule] = []
    for horizontal in (True, False):
        for track in _tracks([rule for rule in rules if rule.horizontal == horizontal]):
            for start, end in _spans(track):
                if end - start > _SHORTEST:
                    whole.append(Rule(horizontal, track[0].at, start, end))
    return whole


def _tracks(rules: list[Rule]) -> list[list[Rule]]:
    """The strokes that lie on each straight line."""
    tracks: list[list[Rule]] = []
    for rule in sorted(rules, key=attrgetter("at")):
        if not tracks or rule.at - tracks[-1][0].at > SLACK:
            tracks.append([])
        tracks[-1].append(rule)
    return tracks


def _spans(track: list[Rule]) -> Iterator[tuple[float, float]]:
    first, *others = sorted(track, key=attrgetter("start"))
    start, end = first.start, first.end
    for rule in others:
        if rule.start > end + SLACK:
            yield start, end
            start = rule.start
        end = max(end, rule.end)
    yield start, end


def frames(rules: Sequence[Rule]) -> Iterator[Frame]:
    across = [rule for rule in rules if rule.horizontal]
    down = [rule for rule in rules if not rule.horizontal]
    if not across or not down:
        return
    y, left, right = _with_slack(across)[:, :, None]
    x, top, bottom = _with_slack(down)
    touches = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
    waiting = touches.any(axis=1)
    while waiting.any():
        members = np.arange(len(across)) == waiting.argmax()
        while True:
            crossed = touches[members].any(axis=0)
            grown = touches[:, crossed].any(axis=1)
            if (grown == members).all():
                break
            members = grown
        waiting &= ~members
        yield Frame([across[i] for i in np.flatnonzero(members)], [down[i] for i in np.flatnonzero(crossed)])


def _with_slack(rules: list[Rule]) -> np.ndarray:
    return np.array([(rule.at, rule.start - SLACK, rule.end + SLACK) for rule in rules]).T


def is_ruled_between(level_rules: Sequence[Rule], above: Row, below: Row, x: float) -> bool:
    return any(above.base < rule.at < below.base and rule.start < x < rule.end for rule in level_rules)
