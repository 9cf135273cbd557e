"""A table as the layout finds it, before it is written as blocks."""

from bisect import bisect_right
from dataclasses import dataclass, field

from postil.layout.lines import Run


@dataclass(slots=True)
class Line:
    """A table's row, and the runs that it was made of."""

    cells: list[str]
    runs: list[Run]
    repeats: set[int] = field(default_factory=set)
    """The columns in which it only repeats a merged cell from above."""


@dataclass(slots=True)
class Table:
    lines: list[Line]
    header_count: int
    """How many of the lines become the one header. Without any, the header is blank."""
    edges: list[float]
    """Where its columns begin and end."""
    is_drawn: bool = False
    """Whether lines on the page part its cells."""
    certainty: float = 0.0
    """The log odds that it is a table at all."""

    @property
    def head(self) -> list[Line]:
        return self.lines[: self.header_count]

    @property
    def body(self) -> list[Line]:
        return self.lines[self.header_count :]

    @property
    def width(self) -> int:
        return len(self.edges) - 1

    def column_at(self, x: float) -> int:
        return bisect_right(self.edges, x, 1, self.width) - 1
