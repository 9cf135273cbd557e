"""The visible text without case, spaces or hyphens: what stays of a title or a word however it was typeset.

That suits anchors and highlights, which choose the likeliest of several places. It is too loose to prove a quotation.
"""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from postil.text.visible import ASIDE, ASIDE_END, CELL_EDGE, HIDDEN, Visible

# Marks go too, since a part of a block may have lost the other half of a pair.
_IGNORED = re.compile(rf"[\s{HIDDEN}{ASIDE}{ASIDE_END}{CELL_EDGE}*_#`|\\\[\]>^~•-]+")
# Lines, cut short: only the pieces in which a match begins and ends are mapped back character by character.
_PIECE = re.compile(r"[^\n]{1,400}")


def squeezed(visible: str) -> str:
    return _IGNORED.sub("", visible).casefold()


def fold(markdown: str) -> str:
    return squeezed(Visible.of_markdown(markdown).text)


class Folded:
    """A folded text, with the way from its places to the reading's offsets and back."""

    def __init__(self, visible: Visible) -> None:
        self._visible = visible
        self._pieces: list[tuple[int, int]] = []
        self.lines: list[str] = []
        for found in _PIECE.finditer(visible.text):
            if line := squeezed(found[0]):
                self._pieces.append(found.span())
                self.lines.append(line)
        self.text = "".join(self.lines)
        self.starts = [0, *accumulate(map(len, self.lines))]
        """Where each line begins in `text`, and where the last one ends."""
        self._ends: dict[int, list[int]] = {}

    def range_of(self, first: int, beyond: int) -> tuple[int, int]:
        return self._visible.range_of(self._unfolded(first), self._unfolded(beyond - 1) + 1)

    def range_of_line(self, line: int) -> tuple[int, int]:
        return self._visible.range_of(*self._pieces[line])

    def line_at(self, place: int) -> int:
        return bisect_right(self.starts, place) - 1

    def place_of(self, offset: int) -> int:
        """Where the first line that ends past this offset begins."""
        place = self._visible.place_of(max(offset, 0))
        return self.starts[bisect_left(self._pieces, place + 1, key=lambda piece: piece[1])]

    def _unfolded(self, place: int) -> int:
        line = self.line_at(place)
        start, end = self._pieces[line]
        if line not in self._ends:
            self._ends[line] = list(accumulate(len(squeezed(char)) for char in self._visible.text[start:end]))
        return start + bisect_right(self._ends[line], place - self.starts[line])
