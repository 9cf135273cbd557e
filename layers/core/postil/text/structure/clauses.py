"""A reading's numbered clauses. A list of steps or of references is numbered too, and is left out."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile

from postil.text.model import Reading
from postil.text.structure.contents import without_contents
from postil.text.structure.labels import Label
from postil.text.structure.openings import Opening
from postil.text.structure.sequence import Numbered, best_sequence

_HEAD_SHARE = 0.1
_HEADING_SHARE = 0.5
# A plain series is the frame of what holds it if it covers this share of it, and its members are more than lines.
_FRAME_SHARE = 1 / 3
_LEAST_CHARS = 80
# With titles it may cover less, as an agreement does that has long exhibits.
_LEAST_TITLED_CHARS = 300


@dataclass(slots=True, eq=False)
class Clause:
    opening: Opening
    label: Label
    parent: "Clause | None"
    previous: "Clause | None"
    """The one before it in its series."""
    number: str
    """As it is cited: `8.2(b)`, `Article VII`."""
    key: tuple[str, ...]
    word: str
    """That of its number, such as `article`; empty if there is none."""


def clauses_in(reading: Reading, openings: list[Opening]) -> list[Clause]:
    openings = without_contents(reading.text, openings)
    sequence = best_sequence(list(dropwhile(partial(_is_attached_to_nothing, reading), openings)))
    judge = _Judge(reading, sequence)
    kept: dict[Numbered | None, Clause] = {}
    for numbered in sequence:
        parent = next((kept[above] for above in numbered.path() if above in kept), None)
        if judge.is_clause(numbered, parent):
            kept[numbered] = _clause(numbered, parent, kept.get(numbered.previous))
    return list(kept.values())


def _is_attached_to_nothing(reading: Reading, opening: Opening) -> bool:
    """An "Exhibit 10.7" at the head of a file names the file."""
    return opening.labels[0].is_attachment and opening.start < _HEAD_SHARE * len(reading.text)


def _clause(numbered: Numbered, parent: Clause | None, previous: Clause | None) -> Clause:
    label = numbered.label
    stands_alone = parent is not None and parent.label.word != "" and label.style in ("1.", "I.")
    runs_on = previous is not None and (previous.parent is not parent or previous.key == previous.label.key)
    if parent is None or not label.is_plain or stands_alone or runs_on:
        name = f"({label.numeral})" if label.style.endswith(")") else label.name
        return Clause(numbered.opening, label, parent, previous, name, label.key, label.word)
    number, key = f"{parent.number}({label.numeral})", (*parent.key, label.numeral.lower())
    return Clause(numbered.opening, label, parent, previous, number, key, parent.word)


def _is_numbered_apart(first: Numbered) -> bool:
    """As the list of exhibits is that a filing's last item has: 31.1, 31.2, 32.1."""
    return first.parent is not None and first.parent.label.is_container and first.label.counts[0] > 1


class _Judge:
    """Decides for a whole series at once, when its first member is asked about."""

    def __init__(self, reading: Reading, sequence: list[Numbered]) -> None:
        self._text, self._length = reading.text, len(reading.text)
        self._first: dict[Numbered, Numbered] = {}
        self._members: dict[Numbered, list[Numbered]] = defaultdict(list)
        self._ends: dict[Opening, int] = {}
        for numbered in sequence:
            first = self._first[numbered] = self._first[numbered.previous] if numbered.previous else numbered
            self._members[first].append(numbered)
            still_open = numbered.path()
            for closed in numbered.before.path() if numbered.before else []:
                if closed not in still_open:
                    self._ends[closed.opening] = numbered.opening.start
        self._spelt_out = {each.parent for each in sequence if each.parent and each.label.extends(each.parent.label)}
        numbered_starts = {each.opening.start for each in sequence}
        headings = (span.start for span in reading.spans if span.kind == "heading")
        self._other_headings = [start for start in headings if start not in numbered_starts]
        self._verdicts: dict[Numbered, bool] = {}

    def is_clause(self, numbered: Numbered, parent: Clause | None) -> bool:
        first = self._first[numbered]
        if first not in self._verdicts:
            self._verdicts[first] = self._are_clauses(self._members[first], parent)
        return self._verdicts[first]

    def _are_clauses(self, series: list[Numbered], parent: Clause | None) -> bool:
        first = series[0]
        if any(each in self._spelt_out for each in series) or (parent and first.label.extends(parent.label)):
            return True
        if len(series) == 1:
            return self._stands_alone(first)
        if first.label.word or (first.label.is_dotted and not _is_numbered_apart(first)):
            return True
        if _HEADING_SHARE * len(series) <= sum(each.opening.is_heading for each in series):
            return True
        if parent and self._divides(parent, first):
            return True
        last = series[-1].opening
        line_end = self._text.find("\n", last.words_start, last.block.end)
        covered = (last.block.end if line_end < 0 else line_end) - first.opening.start
        whole = self._ends.get(parent.opening, self._length) - parent.opening.start if parent else self._length
        are_titled = 2 * sum(each.opening.is_titled for each in series) > len(series)
        has_text = 2 * sum(each.opening.is_only_title for each in series) < len(series)
        mean = covered / len(series)
        if covered >= _FRAME_SHARE * whole and (mean >= _LEAST_CHARS or (are_titled and has_text)):
            return True
        return are_titled and mean >= _LEAST_TITLED_CHARS

    def _stands_alone(self, only: Numbered) -> bool:
        opening, label = only.opening, only.label
        if label.is_plain:
            return opening.is_heading and label.counts == (1,)
        return opening.is_heading or (label.word != "" and (opening.is_titled or opening.is_only_title))

    def _divides(self, parent: Clause, first: Numbered) -> bool:
        """Whether a series is the parts of a clause, and not a list that stands somewhere in it."""
        if parent.label.is_container or first.parent is None or first.parent.opening is not parent.opening:
            return False
        if first.label.style == "1." and parent.opening.is_heading and not parent.label.word:
            return False
        headings = self._other_headings
        between = bisect_left(headings, first.opening.start) - bisect_right(headings, parent.opening.start)
        return not between or not parent.opening.is_heading
