"""Words, and the runs and rows that they form.

Coordinates are upright: text runs along x, and y grows downwards. Distances are mostly given in ems, which are
multiples of the type's size.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter

from postil.layout import right_to_left
from postil.layout.right_to_left import RIGHT_TO_LEFT as RIGHT_TO_LEFT
from postil.text.model import Block, Box

ToBox = Callable[[float, float, float, float], Box]
"""Turns an upright left, top, right and bottom into a box on the displayed page."""

SOFT_HYPHEN = "\xad"
"""Marks a hyphen at a line's end, until the rest of the document shows whether it belongs to the word."""
UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef]")
"""Scripts that put no space between words."""
NOTE_LABELS = re.compile(r"(?:\(?(?:\d{1,3}|[a-z]|[*∗†‡§¶#]{1,3})\)?[, ]*+)+")
ASCENT_EMS, DESCENT_EMS = 0.85, 0.25
"""How far a line's box reaches above and below its baseline."""

_NOTE_LABEL = re.compile(r"\d+|[a-z]+|[*∗†‡§¶#]+")
_SYLLABLE = re.compile("[a-z]{2}")
_EXPONENT = re.compile(r"[-−+(]?\d")
_JOINING_END = re.compile(r"\w[-‐–—/]$")

_SMALLER = 0.92
"""Type below this share of its neighbour's size may be a superscript or a subscript."""
_MIN_RAISE_EMS = 0.18
_MIN_SPACE_EMS = 0.15
_MIN_UNSPACED_GAP_EMS = 0.45
"""Justified Chinese is spread by less than this."""
_MAX_SPACE_EMS = 0.8
"""A wider gap ends a run, though the source goes straight on."""
_MAX_TOUCHING_GAP_EMS = 0.45
"""Runs that are this close are one, wherever the source has them."""
_MAX_KERNING_EMS = 0.5
_MAX_SHADOW_OFFSET_EMS = 0.2
_BASELINE_DRIFT_EMS = 0.35
_SCRIPT_SHIFT_EMS = 0.6
"""How far a superscript or a subscript may stand from its line."""
_ROW_HEIGHT_EMS = 0.45
_MAX_SIZE_RATIO = 1.6
"""Large type reaches no further than type of this many times its neighbour's size, lest it swallow other lines."""
_LARGER = 1.1


@dataclass(slots=True)
class Piece:
    """A word, or as much of one as has one size and one baseline."""

    text: str
    left: float
    right: float
    base: float
    size: float
    bold: bool = False
    fixed_pitch: bool = False
    spaced: bool = True
    """Whether the source puts a space before it."""
    order: int = 0
    """Its place in the source."""
    italic: bool = False
    colour: int = 0
    """As 0xRRGGBB."""
    struck: bool = False
    font: str = ""
    """Its font's name, where the source has one."""


@dataclass(frozen=True, slots=True)
class Rule:
    """A drawn line: at `at` on one axis, from `start` to `end` on the other."""

    horizontal: bool
    at: float
    start: float
    end: float


class Run:
    """Pieces that follow each other closely on one baseline: a line of a column, or of a cell."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces = sorted(pieces, key=attrgetter("left"))
        self.left = self.pieces[0].left
        self.right: float = max(map(attrgetter("right"), self.pieces))
        main = max(self.pieces, key=_prominence)
        self.base, self.size, self.order = main.base, main.size, main.order

    @cached_property
    def text(self) -> str:
        """With raised labels written as footnote marks, `[^1]`, and other raised numbers as powers, `^-3`."""
        plain = _joined(self.pieces)
        if not plain.isascii() and RIGHT_TO_LEFT.search(plain):
            return right_to_left.text_of([self._as_word(piece) for piece in self.pieces])
        if not any(map(self._is_raised, self.pieces)):
            return plain
        text = ""
        previous = None
        for is_raised, group in groupby(self.pieces, self._is_raised):
            pieces = list(group)
            words = _joined(pieces)
            if is_raised and NOTE_LABELS.fullmatch(words) and not _SYLLABLE.search(words):
                text += _footnote_marks(words)
            else:
                if previous and _have_space_between(previous, pieces[0]):
                    text += " "
                text += f"^{words}" if is_raised and _EXPONENT.match(words) else words
            previous = pieces[-1]
        return text

    @cached_property
    def bold(self) -> bool:
        worded = [piece for piece in self.pieces if any(map(str.isalpha, piece.text))] or self.pieces
        return all(piece.bold for piece in worded if not self._is_raised(piece))

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    def _is_raised(self, piece: Piece) -> bool:
        return piece.size < _SMALLER * self.size and self.base - piece.base >= _MIN_RAISE_EMS * self.size

    def _as_word(self, piece: Piece) -> right_to_left.Word:
        is_mark = self._is_raised(piece) and NOTE_LABELS.fullmatch(piece.text)
        text = _footnote_marks(piece.text) if is_mark else piece.text
        return right_to_left.Word(text, piece.left, piece.right, piece.size)


class Placed(Run):
    """Finished blocks, such as a ruled table's, that only await their turn in the reading order."""

    def __init__(self, blocks: list[Block], left: float, right: float, first: Piece) -> None:
        super().__init__([Piece("", left, right, first.base, first.size, order=first.order)])
        self.blocks = blocks


@dataclass(slots=True)
class Row:
    """The runs on one baseline, from left to right."""

    base: float
    size: float
    runs: list[Run] = field(default_factory=list)


def runs_of(pieces: Sequence[Piece]) -> list[Run]:
    """The source's order tells a wide space from a narrow gutter. Runs that touch are joined whatever their order."""
    runs: list[Run] = []
    for row in rows_of(map(Run, _drawn_together(pieces))):
        runs += map(merged, _touching(row.runs))
    return runs


def rows_of(runs: Iterable[Run]) -> list[Row]:
    rows: list[Row] = []
    for run in sorted(runs, key=attrgetter("base")):
        if not rows or _begins_a_row(run, rows[-1]):
            rows.append(Row(run.base, run.size))
        elif run.size > _LARGER * rows[-1].size:
            rows[-1].base, rows[-1].size = run.base, run.size
        rows[-1].runs.append(run)
    for row in rows:
        row.runs.sort(key=attrgetter("left"))
    return rows


def runs_in(rows: Iterable[Row]) -> list[Run]:
    return [run for row in rows for run in row.runs]


def pieces_in(runs: Iterable[Run]) -> list[Piece]:
    return [piece for run in runs for piece in run.pieces]


def without(pieces: Sequence[Piece], runs: Iterable[Run]) -> list[Piece]:
    taken = {id(piece) for piece in pieces_in(runs)}
    return [piece for piece in pieces if id(piece) not in taken]


def merged(runs: Sequence[Run]) -> Run:
    """One line of the runs of a row."""
    if len(runs) == 1:
        return runs[0]
    is_overprinted = any(run.left < before.right - run.size for before, run in pairwise(runs))
    if is_overprinted and not any(RIGHT_TO_LEFT.search(run.text) for run in runs):
        # A value that lies over a form's blank stays whole, instead of being shuffled with the blank's words.
        return Run(Piece(run.text, run.left, run.right, run.base, run.size, run.bold, order=run.order) for run in runs)
    return Run(pieces_in(runs))


def join_lines(lines: Iterable[str]) -> str:
    parts: list[str] = []
    for line in filter(None, lines):
        above = parts[-1] if parts else ""
        is_hyphenated = above.endswith(("-", "‐")) and above[-2:-1].isalpha() and line[0].islower()
        if is_hyphenated:
            parts[-1] = above[:-1] + SOFT_HYPHEN
        elif above and _needs_a_space(above, line):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def box_of(runs: Sequence[Run], to_box: ToBox) -> Box:
    left = min(run.left for run in runs)
    right = max(run.right for run in runs)
    top = min(run.base - ASCENT_EMS * run.size for run in runs)
    bottom = max(run.base + DESCENT_EMS * run.size for run in runs)
    return to_box(left, top, right, bottom)


def _prominence(piece: Piece) -> float:
    """Size counts for much more than length, so that a word outweighs the long list of notes that it cites."""
    return len(piece.text) * piece.size**3


def _drawn_together(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """Pieces that follow each other in the source, and closely on one line of the page."""
    groups: list[list[Piece]] = []
    left = right = base = size = 0.0
    for piece in pieces:
        # Most pieces are the next word of their line, which is quicker to tell than the general case.
        if groups and piece.base == base and piece.size == size and 0 <= piece.left - right < _MAX_SPACE_EMS * size:
            groups[-1].append(piece)
            right = max(right, piece.right)
            continue
        larger, smaller = max(size, piece.size), min(size, piece.size)
        drift = _SCRIPT_SHIFT_EMS if smaller < _SMALLER * larger else _BASELINE_DRIFT_EMS
        is_level = abs(piece.base - base) < drift * larger
        gap = max(piece.left - right, left - piece.right)
        if groups and is_level and gap < _MAX_SPACE_EMS * min(larger, _MAX_SIZE_RATIO * smaller):
            groups[-1].append(piece)
            left, right = min(left, piece.left), max(right, piece.right)
            if piece.size > size:
                base, size = piece.base, piece.size
        else:
            groups.append([piece])
            left, right, base, size = piece.left, piece.right, piece.base, piece.size
    return groups


def _touching(row: Sequence[Run]) -> list[list[Run]]:
    groups = [[row[0]]]
    for before, run in pairwise(row):
        gap = run.left - before.right
        if -_MAX_KERNING_EMS * run.size < gap < _MAX_TOUCHING_GAP_EMS * min(run.size, before.size):
            groups[-1].append(run)
        elif not _is_shadow(run, before):
            groups.append([run])
    return groups


def _is_shadow(run: Run, before: Run) -> bool:
    """The same text twice in one place is a shadow, or an imitation of bold."""
    return abs(run.left - before.left) <= _MAX_SHADOW_OFFSET_EMS * run.size and run.text == before.text


def _begins_a_row(run: Run, above: Row) -> bool:
    size = min(max(run.size, above.size), _MAX_SIZE_RATIO * run.size)
    return run.base - above.base > _ROW_HEIGHT_EMS * size


def _needs_a_space(above: str, line: str) -> bool:
    return not (_JOINING_END.search(above[-2:]) or UNSPACED.match(above[-1]) or UNSPACED.match(line))


def _have_space_between(before: Piece, piece: Piece) -> bool:
    if piece.spaced and piece.text.isascii():
        return True
    gap_ems = (piece.left - before.right) / max(piece.size, before.size)
    if UNSPACED.match(before.text[-1:]) and UNSPACED.match(piece.text):
        return gap_ems > _MIN_UNSPACED_GAP_EMS
    return piece.spaced or gap_ems > _MIN_SPACE_EMS


def _joined(pieces: Sequence[Piece]) -> str:
    parts = [pieces[0].text]
    for before, piece in pairwise(pieces):
        if _have_space_between(before, piece):
            parts.append(" ")
        parts.append(piece.text)
    return "".join(parts)


def _footnote_marks(labels: str) -> str:
    return "".join(f"[^{label}]" for label in _NOTE_LABEL.findall(labels))
