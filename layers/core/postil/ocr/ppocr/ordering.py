"""Puts lines in the order in which a typesetter would have set them, which the layout takes as a sign of columns."""

from dataclasses import dataclass

from postil.ocr.words import Line

# These are in heights of a line's letters.
_PROSE_LENGTH = 12
_MAX_LEADING = 3


@dataclass(slots=True, eq=False)
class _Stack:
    """Lines of prose that stand one below the other."""

    lines: list[Line]
    left: int
    right: int

    def is_over(self, line: Line) -> bool:
        last, first = self.lines[-1].words[0], line.words[0]
        is_near = 0 < first.base - last.base < _MAX_LEADING * max(first.size, last.size)
        return is_near and first.left < self.right and self.left < line.words[-1].right

    def has_room_for(self, line: Line) -> bool:
        slack = _MAX_LEADING * line.words[0].size
        return self.left - slack < line.words[0].left and line.words[-1].right < self.right + slack


def in_order(lines: list[Line]) -> list[Line]:
    """A column of prose is kept together. All else, such as a table's cells, goes row by row."""
    groups: list[list[Line]] = []
    stacks: list[_Stack] = []
    rows = _rows([line for line in lines if not line.is_sideways])
    for row in rows:
        above = [[stack for stack in stacks if stack.is_over(line)] for line in row]
        claims = [id(stack) for each in above for stack in each]
        for line, over in zip(row, above, strict=True):
            if len(over) == 1 and claims.count(id(over[0])) == 1 and over[0].has_room_for(line):
                over[0].lines.append(line)
                continue
            stacks = [stack for stack in stacks if stack not in over]
            groups.append([line])
            left, right = line.words[0].left, line.words[-1].right
            if right - left > _PROSE_LENGTH * line.words[0].size:
                stacks.append(_Stack(groups[-1], left, right))
    for number, group in enumerate(groups):
        for line in group:
            line.paragraph = str(number)
    return [line for group in groups for line in group] + [line for line in lines if line.is_sideways]


def _rows(lines: list[Line]) -> list[list[Line]]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.words[0].base):
        if not rows or line.words[0].base - rows[-1][0].words[0].base > 0.4 * line.words[0].size:
            rows.append([])
        rows[-1].append(line)
    return [sorted(row, key=lambda line: line.words[0].left) for row in rows]
