"""The cells that a frame's lines enclose, and the text in each."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from postil.layout.cells import is_amount
from postil.layout.lines import Piece, Row, Rule, Run, join_lines, merged, rows_of, runs_in, runs_of
from postil.layout.tables.drawn_lines import Frame

Place = tuple[int, int]
"""A row and a column."""

_THINNEST_CELL = 4
"""Lines that are closer are one double line."""
_MAX_CELLS = 20_000
_LETTER_MIDDLE_EMS = 0.3
"""How far the middle of a small letter is above the baseline."""


class Grid:
    def __init__(self, frame: Frame, pieces: Sequence[Piece]) -> None:
        self.xs = _borders(frame.down, frame.left, frame.right)
        self.ys = _borders(frame.across, frame.top, frame.bottom)
        self.width, self.height = len(self.xs) - 1, len(self.ys) - 1
        self.owners: dict[Place, Place] = {}
        """For each place, the first place of the merged cell that it is part of."""
        self.cells: dict[Place, list[Row]] = {}
        """The lines of text in each cell that has any, by its first place."""
        if self.width > 1 and self.height > 1 and self.width * self.height <= _MAX_CELLS:
            inside = [piece for piece in pieces if self._place_of(piece) in self]
            self._merge(frame, self._places_with_own_text(inside))
            self._fill(inside)

    def __contains__(self, place: Place) -> bool:
        row, column = place
        return 0 <= row < self.height and 0 <= column < self.width

    def lines_in(self, row: int) -> list[list[Row]]:
        return [self.cells.get((row, column), []) for column in range(self.width)]

    def texts_in(self, row: int) -> list[str]:
        return [text_of(lines) for lines in self.lines_in(row)]

    def runs_in(self, row: int) -> list[Run]:
        return [run for lines in self.lines_in(row) for run in runs_in(lines)]

    def cell_count(self, row: int) -> int:
        return len({self.owners[row, column] for column in range(self.width)})

    def has_figures(self, row: int) -> bool:
        return any(map(is_amount, self.texts_in(row)))

    def _place_of(self, piece: Piece) -> Place:
        # A word that overflows its cell belongs where it begins.
        x = min((piece.left + piece.right) / 2, piece.left + piece.size)
        y = piece.base - _LETTER_MIDDLE_EMS * piece.size
        return bisect_right(self.ys, y) - 1, bisect_right(self.xs, x) - 1

    def _places_with_own_text(self, pieces: Sequence[Piece]) -> set[Place]:
        """The places that hold text, and none that goes on in another place."""
        own: set[Place] = set()
        crossed: set[Place] = set()
        for run in runs_of(pieces):
            first, last = self._place_of(run.pieces[0]), self._place_of(run.pieces[-1])
            (own if first == last else crossed).update((first, last))
        return own - crossed

    def _merge(self, frame: Frame, with_own_text: set[Place]) -> None:
        walls = [_near(frame.down, x) for x in self.xs]
        for row, (top, bottom) in enumerate(pairwise(self.ys)):
            ceiling = _near(frame.across, top)
            for column, (left, right) in enumerate(pairwise(self.xs)):
                # A header or a shaded row may lack the walls that the other rows have.
                is_parted_by_text = {(row, column - 1), (row, column)} <= with_own_text
                if column and not is_parted_by_text and not _passes(walls[column], (top + bottom) / 2):
                    self.owners[row, column] = self.owners[row, column - 1]
                elif row and not _passes(ceiling, (left + right) / 2):
                    self.owners[row, column] = self.owners[row - 1, column]
                else:
                    self.owners[row, column] = (row, column)

    def _fill(self, pieces: Sequence[Piece]) -> None:
        contents: dict[Place, list[Piece]] = defaultdict(list)
        for piece in pieces:
            contents[self.owners[self._place_of(piece)]].append(piece)
        self.cells = {place: rows_of(runs_of(inside)) for place, inside in contents.items()}


def text_of(lines: list[Row]) -> str:
    return join_lines(merged(line.runs).text for line in lines)


def _borders(rules: list[Rule], first: float, last: float) -> list[float]:
    """Where cells part. A table may be open at its sides."""
    places = sorted({first, last, *(rule.at for rule in rules)})
    return places[:1] + [place for before, place in pairwise(places) if place - before > _THINNEST_CELL]


def _near(rules: list[Rule], at: float) -> list[Rule]:
    return [rule for rule in rules if abs(rule.at - at) <= _THINNEST_CELL]


def _passes(rules: list[Rule], at: float) -> bool:
    return any(rule.start < at < rule.end for rule in rules)
