"""Chooses, among all the places at which a clause may begin, those that make the most consistent numbering.

A citation that begins a line fits nowhere in the sequence, and `(i)` is a letter or a numeral by what follows it.
So the choice is made for the whole text: several ways to take it are followed at once, and the best one stands.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest

from postil.text.structure.labels import Label
from postil.text.structure.openings import Opening

# What the look of an opening is worth.
_PLAIN_LABEL = 0.7
_TELLING_LABEL = 1.0
_HEADING = 1.0
_TITLED = 0.4
_WITHIN_LINE = -0.9
_AFTER_BROKEN_SENTENCE = -0.8
_NUMBER_BEFORE_LOWER_CASE = -0.6
# What its place in the sequence is worth.
_NEXT_IN_SERIES = 1.0
_EACH_MISSING_NUMBER = -0.8
_FAR_JUMP = -1.6
_NEW_SERIES = -0.5
_AS_UNDER_THE_LAST = 0.2
_UNDER_ITS_OWN_STYLE = -0.6
_STARTS_AGAIN = -0.9
_AFTER_RECITALS = 0.1
_SET_ALIKE = 0.2
_AGAINST_THE_LAYOUT = -1.0

_WAYS_FOLLOWED = 8
# A way that is this far behind the best never catches up.
_HOPELESS = 4.0
_DEEPEST = 9


@dataclass(frozen=True, slots=True, eq=False)
class Numbered:
    """An opening, taken as a clause."""

    opening: Opening
    label: Label
    parent: "Numbered | None"
    previous: "Numbered | None"
    """The one before it in its series. That has another parent if the numbers run on through several."""
    before: "Numbered | None"
    """The one before it in the text."""

    def path(self) -> list["Numbered"]:
        """From itself up to the root."""
        path = [self]
        while parent := path[-1].parent:
            path.append(parent)
        return path


@dataclass(frozen=True, slots=True)
class _Move:
    worth: float
    parent: Numbered | None
    previous: Numbered | None = None


def best_sequence(openings: list[Opening]) -> list[Numbered]:
    ways: dict[Numbered | None, float] = {None: 0.0}
    for opening in openings:
        ways = _best_ways(ways | _extended(ways, opening))
    last = max(ways, key=ways.__getitem__)
    sequence = []
    while last:
        sequence.append(last)
        last = last.before
    return sequence[::-1]


def _extended(ways: dict[Numbered | None, float], opening: Opening) -> dict[Numbered | None, float]:
    """Of the ways that put the opening in the same place, only the best can win."""
    best: dict[tuple[Label, Numbered | None], tuple[float, _Move, Numbered | None]] = {}
    for label in opening.labels:
        own = _worth_of_look(opening, label)
        for last, worth in ways.items():
            for move in _moves(last, opening, label):
                total, place = worth + own + move.worth, (label, move.parent)
                if place not in best or total > best[place][0]:
                    best[place] = total, move, last
    return {
        Numbered(opening, label, move.parent, move.previous, last): total
        for (label, _), (total, move, last) in best.items()
    }


def _best_ways(ways: dict[Numbered | None, float]) -> dict[Numbered | None, float]:
    kept = nlargest(_WAYS_FOLLOWED, ways, key=ways.__getitem__)
    return {last: ways[last] for last in kept if ways[last] > ways[kept[0]] - _HOPELESS}


def _worth_of_look(opening: Opening, label: Label) -> float:
    is_lower_case = opening.goes_on_in_lower_case and (not label.is_plain or opening.follows_broken_sentence)
    signs = (
        (_PLAIN_LABEL, label.is_plain),
        (_TELLING_LABEL, not label.is_plain),
        (_HEADING, opening.is_heading),
        (_TITLED, opening.is_titled),
        (_WITHIN_LINE, opening.is_within_line),
        (_AFTER_BROKEN_SENTENCE, opening.follows_broken_sentence),
        (_NUMBER_BEFORE_LOWER_CASE, is_lower_case),
    )
    return sum(worth for worth, holds in signs if holds)


def _moves(last: Numbered | None, opening: Opening, label: Label) -> Iterator[_Move]:
    """The places that a label may take after the last clause."""
    path = last.path() if last else []
    if label.is_attachment and path and (path[-1].label.word, path[-1].label.key) == (label.word, label.key):
        # Its title is repeated on a later page.
        return
    for above in path:
        if label.extends(above.label) and label.style == "1.1" and not _has_under(path, above, label):
            missing_before = sum(count - 1 for count in label.counts[len(above.label.counts) :])
            is_in_list = above.label.is_plain and above.parent is not None and above.parent.label.is_plain
            yield _Move(_worth_of_step(missing_before) + _UNDER_ITS_OWN_STYLE * is_in_list, above)
        elif (missing := _missing_between(above.label, label)) is not None:
            previous = _outermost_ended(above, label)
            worth = _worth_of_step(missing) + _worth_as_sibling(previous.opening, opening)
            yield _Move(worth, previous.parent, previous)
    yield from _new_series(path, opening, label)


def _has_under(path: list[Numbered], above: Numbered, label: Label) -> bool:
    """Whether the label's series has begun already under that clause."""
    return any(each.label.style == label.style and each.label.extends(above.label) for each in path)


def _outermost_ended(ended: Numbered, label: Label) -> Numbered:
    """Where no 9 was found, 9.1 follows 8.3, and ends 8 too."""
    while ended.parent and ended.label.extends(ended.parent.label) and not label.extends(ended.parent.label):
        ended = ended.parent
    return ended


def _missing_between(earlier: Label, later: Label) -> int | None:
    """How many numbers are passed over. None if the later one cannot follow the earlier in a series."""
    styles = {earlier.style, later.style}
    is_decimal = "1.1" in styles and styles <= {"1.1", "1.", "I.", "section", "article", "chapter"}
    if len(styles) > 1 and not is_decimal:
        return None
    if later.is_attachment:
        return 0
    if earlier.counts == later.counts:
        return later.inserted - earlier.inserted - 1 if later.inserted > earlier.inserted else None
    for place, (old, new) in enumerate(zip(earlier.counts, later.counts, strict=False)):
        if new != old:
            # Each further part stands for a parent that was not found, and for the numbers before its own.
            return new - old - 1 + sum(later.counts[place + 1 :]) if new > old else None
    return None


def _worth_of_step(missing: int) -> float:
    return max(_NEXT_IN_SERIES + _EACH_MISSING_NUMBER * max(missing, 0), _FAR_JUMP)


def _worth_as_sibling(earlier: Opening, later: Opening) -> float:
    if earlier.indent is not None and later.indent is not None and earlier.indent != later.indent:
        return _AGAINST_THE_LAYOUT
    return _SET_ALIKE if (earlier.is_titled, earlier.is_heading) == (later.is_titled, later.is_heading) else 0


def _new_series(path: list[Numbered], opening: Opening, label: Label) -> Iterator[_Move]:
    """It begins under the last clause that may hold it, or in the place of an open series of its style."""
    passed_over = 0 if label.is_attachment else sum(max(count - 1, 0) for count in label.counts)
    worth = max(_NEW_SERIES + _EACH_MISSING_NUMBER * passed_over, _FAR_JUMP)
    parent = next((above for above in path if _may_hold(above.label, label)), None)
    if parent is None:
        is_again = any(above.label.style == label.style for above in path)
        yield _Move(worth + _STARTS_AGAIN * is_again, None)
        return
    if len(parent.path()) < _DEEPEST:
        is_again = any(above.label.style == label.style for above in path)
        yield _Move(worth + _UNDER_ITS_OWN_STYLE * is_again + _worth_as_child(parent.opening, opening), parent)
        yield from _as_under_the_last(parent, label, worth)
    for above in parent.path():
        if above.label.style == label.style:
            yield _Move(worth + _STARTS_AGAIN, above.parent)
    if label.style in ("1.", "I.") and path[-1].label.is_plain and path[-1].label.style not in ("1.", "I."):
        yield _Move(worth + _AFTER_RECITALS, None)


def _may_hold(outer: Label, inner: Label) -> bool:
    if inner.style == "1.1":
        return (bool(outer.word) and outer.style != "1.1") or outer.style in ("1.", "I.")
    return outer.rank < inner.rank or not inner.word


def _worth_as_child(outer: Opening, inner: Opening) -> float:
    if inner.is_heading:
        is_deeper = outer.is_heading and inner.block.level > outer.block.level
        return 0 if is_deeper else _AGAINST_THE_LAYOUT / 2
    if outer.indent is not None and inner.indent is not None and inner.indent <= outer.indent:
        return _AGAINST_THE_LAYOUT / 2
    return 0


def _as_under_the_last(parent: Numbered, label: Label, worth: float) -> Iterator[_Move]:
    """The clauses under Part II may be numbered as those under Part I were, or go on from them."""
    if parent.previous is None or parent.before is None:
        return
    for cousin in parent.before.path():
        if cousin.parent is parent.previous and cousin.label.style == label.style:
            yield _Move(worth + _AS_UNDER_THE_LAST, parent)
            missing = _missing_between(cousin.label, label)
            if missing is not None and (parent.label.word or parent.label.style in ("I.", "A.")):
                yield _Move(_worth_of_step(missing), parent, cousin)
