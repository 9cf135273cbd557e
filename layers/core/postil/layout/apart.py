"""Takes out of a page's flow what is not part of it: line numbers, watermarks, charts' labels and large figures."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from statistics import median

from postil.layout.cells import is_amount
from postil.layout.lines import Piece, Placed, Row, Rule, Run, ToBox, box_of, join_lines, rows_of, runs_of
from postil.text.model import Block
from postil.values.figures import has_figure_shape
from postil.values.numbers import number_in

_MAX_LARGE = 60
"""A page with more large words than this is a poster, and none of them stands out."""
_MAX_CAPTION_LINES = 6


def without(pieces: Sequence[Piece], runs: Sequence[Run]) -> list[Piece]:
    if not runs:
        return list(pieces)
    taken = {id(piece) for run in runs for piece in run.pieces}
    return [piece for piece in pieces if id(piece) not in taken]


def paragraph(runs: Sequence[Run], page: int | None, to_box: ToBox) -> Block:
    """The runs, in the order given, as text that is never a heading."""
    return Block("paragraph", join_lines(run.text for run in runs), page, box_of(runs, to_box), hints={"aside": True})


def placed(runs: Sequence[Run], page: int | None, to_box: ToBox) -> Placed:
    left, right = min(run.left for run in runs), max(run.right for run in runs)
    return Placed([paragraph(runs, page, to_box)], left, right, runs[0].pieces[0])


def line_numbers(rows: Sequence[Row]) -> list[Run]:
    """Numbers that count up in a margin beside running text, as in transcripts, bills and manuscripts."""
    found: list[Run] = []
    for side in (0, -1):
        outermost = [(row, row.runs[side].pieces[side]) for row in rows]
        numbered = [(row, piece) for row, piece in outermost if re.fullmatch("[0-9]{1,4}", piece.text)]
        if len(numbered) < 3:
            continue
        edge = median(piece.right for _, piece in numbered)
        numbered = [(row, piece) for row, piece in numbered if abs(piece.right - edge) < 1.2 * piece.size]
        numbers = [piece for _, piece in numbered]
        steps = [int(after.text) - int(before.text) for before, after in pairwise(numbers)]
        step = max((1, 5), key=steps.count)
        if steps.count(step) < max(0.8 * len(steps), 3 if step == 1 else 2):
            continue
        beside = [row for row in rows if numbers[0].base - 1 <= row.base <= numbers[-1].base + 1]
        if _are_numbered_lines(beside, numbers, step):
            found += (Run([piece]) for piece in numbers)
    return found


def _are_numbered_lines(rows: Sequence[Row], numbers: Sequence[Piece], step: int) -> bool:
    """Sentences run on past a line's number, whereas a list's item or a table's row begins at its number."""
    left, right = min(piece.left for piece in numbers), max(piece.right for piece in numbers)
    rests = [without([piece for run in row.runs for piece in run.pieces], [Run(numbers)]) for row in rows]
    lines = [Run(rest) for rest in rests if rest]
    if any(line.left < right and left < line.right for line in lines):
        return False
    if sum(len(row.runs) > 2 and is_amount(row.runs[-1].text) for row in rows) > len(rows) / 5:
        return False
    numbered = {round(piece.base) for piece in numbers}
    blanks = len(rests) - len(lines)
    flowing = [
        line
        for above, line in pairwise(lines)
        if line.text[:1].islower() and above.right - above.left > 14 * above.size and above.text[-1:] not in ".;"
    ]
    if step > 1:
        return len(lines) >= 0.8 * step * (len(numbers) - 1) and len(flowing) > 0.2 * len(lines)
    if blanks >= 3:
        return len(flowing) >= 2
    return sum(round(line.base) in numbered for line in flowing) > (0.2 if len(numbers) > 5 else 0.6) * len(numbers)


def without_line_numbers(column: list[Row]) -> list[Row]:
    """Numbers in a gutter are at an edge only once the page is cut into its columns."""
    numbers = {id(number.pieces[0]) for number in line_numbers(column)}
    if not numbers:
        return column
    return rows_of(run for row in column for run in row.runs if len(run.pieces) > 1 or id(run.pieces[0]) not in numbers)


def _large_and_small(pieces: Sequence[Piece], ratio: float) -> tuple[list[Run], list[Piece]]:
    """The runs in type that is so much larger than most of the page's, and the other pieces."""
    limit = ratio * median(piece.size for piece in pieces) if pieces else 0
    large = [piece for piece in pieces if piece.size > limit]
    if not 0 < len(large) <= _MAX_LARGE:
        return [], []
    return runs_of(large), [piece for piece in pieces if piece.size <= limit]


def watermarks(pieces: Sequence[Piece]) -> list[Run]:
    """Large words that lie across the words of the text."""
    large, small = _large_and_small(pieces, 1.3)

    def is_across(mark: Run) -> bool:
        top, bottom = mark.base - 0.6 * mark.size, mark.base
        level = [piece for piece in small if top < piece.base < bottom + 0.5 * piece.size]
        # Small capitals stand between large ones, and not under them.
        shared = (min(word.right, p.right) - max(word.left, p.left) for word in mark.pieces for p in level)
        return bool(level) and sum(width for width in shared if width > 0) > 2 * level[0].size

    return [mark for mark in large if len(mark.text) > 2 and is_across(mark)]


def callouts(pieces: Sequence[Piece]) -> Iterator[list[Run]]:
    """Each large figure, followed by the lines of its caption."""
    large, small = _large_and_small(pieces, 1.8)
    figures = [run for run in large if len(run.text) < 14 and re.match(r"\W{0,2}\d", run.text)]
    free = sorted(runs_of(small), key=attrgetter("base")) if figures else []
    for figure in figures:
        caption = _first_line(figure, free)
        for run in free if caption else []:
            if 0.5 * run.size < run.base - caption[-1].base < 1.9 * caption[-1].size and _share(run, caption[-1]):
                caption.append(run)
        if not 0 < len(caption) <= _MAX_CAPTION_LINES or any(run.right - run.left > 30 * run.size for run in caption):
            continue
        # One bare number is a chapter's, unless a sentence goes on from it.
        if len(figures) == 1 and re.fullmatch(r"[\d.]+", figure.text) and not caption[0].text[:1].islower():
            continue
        free = [run for run in free if run not in caption]
        yield [figure, *caption]


def _first_line(figure: Run, runs: Sequence[Run]) -> list[Run]:
    """A caption begins close beside its figure, or else below it, or else further off beside it."""
    level = [run for run in runs if figure.base - figure.size < run.base < figure.base + 2]
    near = [run for run in level if 0 < run.left - figure.right < figure.size]
    below = [run for run in runs if 0 < run.base - figure.base < 0.5 * figure.size + 2 * run.size]
    far = [run for run in level if 0 < run.left - figure.right < 3 * figure.size]
    return (near or [run for run in below if _share(run, figure)] or far)[:1]


def _share(one: Run, other: Run) -> bool:
    return one.left < other.right and other.left < one.right


def charts(rows: Sequence[Row], rules: Sequence[Rule]) -> Iterator[list[Run]]:
    """The labels of each chart, in reading order. Left in the flow, they line up like a table.

    A chart shows by its axis: numbers that fall in equal steps, with a line that runs level from one of them. A table's
    lines run between its rows.
    """
    free = [run for row in rows for run in row.runs]
    for axis in _axes(free):
        size, edge = axis[0].size, max(run.right for run in axis)
        ends = [
            rule.end
            for rule in rules
            if rule.horizontal and -0.2 * size < rule.start - edge < 3 * size and rule.end - rule.start > 6 * size
            if any(-0.05 * size < run.base - rule.at < 0.65 * size for run in axis)
        ]
        if not ends or axis[0] not in free:
            continue
        left, right = min(run.left for run in axis) - size, max(ends) + 1.5 * size
        top, bottom = axis[0].base - 1.5 * size, axis[-1].base + 2.5 * size
        inside = [run for run in free if top < run.base < bottom and run.left > left and run.left < right]
        labels = [run for run in inside if run.right < right + 4 * size and run not in axis]
        taken = {*axis, *labels}
        free = [run for run in free if run not in taken]
        yield [*axis, *labels]


def _axes(runs: Sequence[Run]) -> Iterator[list[Run]]:
    """From left to right, so that a chart takes its second axis with it."""
    stacks: list[list[tuple[Run, float]]] = []
    for run in sorted(runs, key=attrgetter("right")):
        if has_figure_shape(run.text) and (tick := number_in(run.text)):
            if not stacks or run.right - stacks[-1][-1][0].right > 0.3 * run.size:
                stacks.append([])
            stacks[-1].append((run, float(tick.value)))
    for stack in stacks:
        stack.sort(key=lambda tick: tick[0].base)
        steps = [(value - lower, below.base - run.base) for (run, value), (below, lower) in pairwise(stack)]
        start = 0
        for end in range(1, len(steps) + 1):
            fall, distance = steps[start]
            if (
                end < len(steps)
                and abs(steps[end][0] - fall) < 1e-6
                and abs(steps[end][1] - distance) < 0.15 * distance
            ):
                continue
            if fall > 0 and end - start >= 3:
                yield [run for run, _ in stack[start : end + 1]]
            start = end
