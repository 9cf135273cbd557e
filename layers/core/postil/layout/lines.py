"""Words, and the runs and rows that they form. Coordinates are upright: text runs along x, and y grows downwards."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter

from postil.text.model import Block, Box

ToBox = Callable[[float, float, float, float], Box]
"""Turns an upright left, top, right and bottom into a box on the displayed page."""

SOFT_HYPHEN = "\xad"
"""Marks a hyphen at a line's end, until the rest of the document shows whether it belongs to the word."""
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef]")
"""Scripts that put no space between words."""
NOTE_LABELS = re.compile(r"(?:\(?(?:\d{1,3}|[a-z]|[*∗†‡§¶#]{1,3})\)?[, ]*+)+")
_NOTE_LABEL = re.compile(r"\d+|[a-z]+|[*∗†‡§¶#]+")
_LEFT_TO_RIGHT = re.compile("[A-Za-z\xc0-\u052f]")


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
        main = max(self.pieces, key=lambda piece: len(piece.text) * piece.size**3)
        self.left, self.right = self.pieces[0].left, max(piece.right for piece in self.pieces)
        self.base, self.size, self.order = main.base, main.size, main.order

    @cached_property
    def text(self) -> str:
        if any(RIGHT_TO_LEFT.search(piece.text) for piece in self.pieces):
            marked = (
                replace(piece, text="".join(f"[^{label}]" for label in _NOTE_LABEL.findall(piece.text)))
                if self._is_raised(piece) and NOTE_LABELS.fullmatch(piece.text)
                else piece
                for piece in self.pieces
            )
            return _bidirectional(list(marked))
        if all(self.base - piece.base < 0.18 * self.size for piece in self.pieces):
            return _joined(self.pieces)
        text, previous = "", None
        for is_raised, group in groupby(self.pieces, self._is_raised):
            pieces = list(group)
            words = _joined(pieces)
            if is_raised and NOTE_LABELS.fullmatch(words) and not re.search("[a-z]{2}", words):
                text += "".join(f"[^{label}]" for label in _NOTE_LABEL.findall(words))
            else:
                text += " " if previous and _apart(previous, pieces[0]) else ""
                text += f"^{words}" if is_raised and re.match(r"[-−+(]?\d", words) else words
            previous = pieces[-1]
        return text

    @cached_property
    def bold(self) -> bool:
        worded = [piece for piece in self.pieces if any(map(str.isalpha, piece.text))] or self.pieces
        return all(piece.bold for piece in worded if not self._is_raised(piece))

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def _is_raised(self, piece: Piece) -> bool:
        return piece.size < 0.92 * self.size and self.base - piece.base >= 0.18 * self.size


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
    groups: list[list[Piece]] = []
    left = right = base = size = 0.0
    for piece in pieces:
        larger, smaller = max(size, piece.size), min(size, piece.size)
        level = abs(piece.base - base) < (0.6 if smaller < 0.92 * larger else 0.35) * larger
        if groups and level and max(piece.left - right, left - piece.right) < 0.8 * min(larger, 1.5 * smaller):
            groups[-1].append(piece)
            left, right = min(left, piece.left), max(right, piece.right)
            if piece.size > size:
                base, size = piece.base, piece.size
        elif groups and _is_drop_capital(groups[-1], piece):
            capital = groups[-1][0]
            capital.base, capital.size, capital.right, piece.spaced = piece.base, piece.size, piece.left, False
            groups[-1].append(piece)
            right, base, size = piece.right, piece.base, piece.size
        else:
            groups.append([piece])
            left, right, base, size = piece.left, piece.right, piece.base, piece.size
    runs: list[Run] = []
    for row in rows_of(map(Run, groups)):
        touching = [[row.runs[0]]]
        for before, run in pairwise(row.runs):
            if -0.5 * run.size < run.left - before.right < 0.45 * min(run.size, before.size):
                touching[-1].append(run)
            elif abs(run.left - before.left) > 0.2 * run.size or run.text != before.text:
                # The same text twice in one place is a shadow, or an imitation of bold.
                touching.append([run])
        runs += map(merged, touching)
    return runs


def rows_of(runs: Iterable[Run]) -> list[Row]:
    rows: list[Row] = []
    for run in sorted(runs, key=attrgetter("base")):
        if not rows or run.base - rows[-1].base > 0.45 * min(max(run.size, rows[-1].size), 1.6 * run.size):
            rows.append(Row(run.base, run.size))
        elif run.size > 1.1 * rows[-1].size:
            rows[-1].base, rows[-1].size = run.base, run.size
        rows[-1].runs.append(run)
    for row in rows:
        row.runs.sort(key=attrgetter("left"))
    return rows


def merged(runs: Sequence[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    if any(run.left < before.right - run.size for before, run in pairwise(runs)):
        return _overprinted(runs)
    return Run(piece for run in runs for piece in run.pieces)


def join_lines(lines: Iterable[str]) -> str:
    parts: list[str] = []
    for line in filter(None, lines):
        last = parts[-1] if parts else ""
        if last[-1:] in ("-", "‐") and last[-2:-1].isalpha() and line[0].islower():
            parts[-1] = last[:-1] + SOFT_HYPHEN
        elif last and not (re.search(r"\w[-‐–—/]$", last[-2:]) or UNSPACED.match(last[-1]) or UNSPACED.match(line)):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def box_of(runs: Sequence[Run], to_box: ToBox) -> Box:
    top, bottom = min(run.base - 0.85 * run.size for run in runs), max(run.base + 0.25 * run.size for run in runs)
    return to_box(min(run.left for run in runs), top, max(run.right for run in runs), bottom)


def _overprinted(runs: Sequence[Run]) -> Run:
    """Runs that lie over each other, as a value does over a form's blank, stay whole instead of being shuffled."""
    if any(RIGHT_TO_LEFT.search(run.text) for run in runs):
        return Run(piece for run in runs for piece in run.pieces)
    return Run(Piece(run.text, run.left, run.right, run.base, run.size, run.bold, order=run.order) for run in runs)


def _is_drop_capital(group: list[Piece], following: Piece) -> bool:
    capital = group[0]
    return (
        len(group) == len(capital.text) == 1
        and capital.text.isupper()
        and capital.size > 1.8 * following.size
        and 0 < capital.base - following.base < capital.size
        and abs(following.left - capital.right) < following.size
    )


def _apart(before: Piece, piece: Piece) -> bool:
    gap = (piece.left - before.right) / max(piece.size, before.size)
    if UNSPACED.match(before.text[-1:]) and UNSPACED.match(piece.text):
        return gap > 0.45
    return piece.spaced or gap > 0.15


def _joined(pieces: Sequence[Piece]) -> str:
    rest = (f" {piece.text}" if _apart(before, piece) else piece.text for before, piece in pairwise(pieces))
    return pieces[0].text + "".join(rest)


def _bidirectional(pieces: Sequence[Piece]) -> str:
    """Reading order, from the order on the page. Each piece is in reading order already."""
    sides = [bool(RIGHT_TO_LEFT.search(p.text)) or (False if _LEFT_TO_RIGHT.search(p.text) else None) for p in pieces]
    leftwards = sides.count(True) >= sides.count(False)
    strong = [(index, side) for index, side in enumerate(sides) if side is not None]
    for (start, side), (end, next_side) in pairwise(strong):
        if side == next_side:
            sides[start:end] = [side] * (end - start)
    for index in range(1, len(pieces)):
        # A number after a Latin word belongs to it, as in "Windows 11". So does a mark, to what stands on its left.
        is_number = sides[index] is None and pieces[index].text[:1].isdigit()
        is_mark = pieces[index].text.startswith("[^") and pieces[index - 1].text[-1:].isdigit()
        if (is_number and sides[index - 1] is False) or is_mark:
            sides[index - 1] = sides[index] = False
    stretches = groupby(range(len(pieces)), lambda index: leftwards if sides[index] is None else sides[index])
    groups = [list(indexes)[:: -1 if side else 1] for side, indexes in stretches]
    ordered = [pieces[index] for group in groups[:: -1 if leftwards else 1] for index in group]
    text = ordered[0].text
    for before, piece in pairwise(ordered):
        gap = max(piece.left - before.right, before.left - piece.right)
        text += f" {piece.text}" if gap > 0.12 * piece.size else piece.text
    return text
