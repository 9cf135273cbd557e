"""Where the lines of a plain-text original lie in its reading."""

from bisect import bisect_right

from postil.text.model import Reading, Span


class Lines:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._blocks = [span for span in reading.spans if span.line is not None]

    @property
    def last(self) -> int:
        """The last line that has text; 0 if the original was not plain text."""
        if not self._blocks:
            return 0
        block = self._blocks[-1]
        return _first_line(block) + self._reading.text.count("\n", block.start, block.end)

    def range_of(self, first: int, last: int) -> tuple[int, int]:
        """Both lines are included. Blank lines at either end are not."""
        start = self._start_of(first)
        between = self._reading.text[start : self._start_of(last + 1)]
        return start, start + len(between.rstrip("\n"))

    def _start_of(self, line: int) -> int:
        """For a line between two blocks, it is where the later one starts."""
        text = self._reading.text
        following = bisect_right(self._blocks, line, key=_first_line)
        after = self._blocks[following].start if following < len(self._blocks) else len(text)
        if not following:
            return after
        block = self._blocks[following - 1]
        offset = block.start
        for _ in range(line - _first_line(block)):
            if not (offset := text.find("\n", offset, block.end) + 1):
                return after
        return offset


def _first_line(block: Span) -> int:
    return block.line or 0
