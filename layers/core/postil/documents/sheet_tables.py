"""Finds the titles, headers and tables in a sheet's rows, as they stream by."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, pairwise

from postil.documents import markup
from postil.documents.model import Block
from postil.documents.tables import MAX_REPEATED_CHARS

_SAMPLE_ROWS = 60
_MAX_TITLE_ROWS = 30
_MAX_HEADER_ROWS = 3


@dataclass(slots=True)
class Row:
    number: int
    cells: dict[int, str]
    """The filled cells, by column. There is at least one."""
    spans: Mapping[int, int] | None = None
    """For cells merged sideways, the last column of each."""


class _Rows:
    """An iterator that can look ahead."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._source = iter(rows)
        self._ahead: deque[Row] = deque()

    def peek(self, count: int) -> list[Row]:
        self._ahead.extend(islice(self._source, max(0, count - len(self._ahead))))
        return list(islice(self._ahead, count))

    def take(self) -> Row:
        return self._ahead.popleft()


def blocks_of(rows: Iterable[Row], page: int | None) -> Iterator[Block]:
    stream = _Rows(rows)
    while sample := stream.peek(_SAMPLE_ROWS):
        sample = _first_table(sample)
        start, depth = _find_header(sample)
        for _ in range(start):
            yield Block("paragraph", " | ".join(text for _, text in sorted(stream.take().cells.items())), page)
        if start < len(sample):
            yield from _table(stream, sample[start:], depth, page)


def _table(stream: _Rows, sample: list[Row], depth: int, page: int | None) -> Iterator[Block]:
    columns = sorted({column for row in sample for column in row.cells})
    known = set(columns)
    heads = [stream.take() for _ in range(depth)]
    header = _header(heads, columns, page)
    yield header
    width = len(columns)
    recent = deque(heads[-1:], maxlen=5)
    while ahead := stream.peek(1):
        if recent and ahead[0].number > recent[-1].number + 1 and _starts_anew(list(recent), stream.peek(5)):
            break
        recent.append(row := stream.take())
        if not known.issuperset(row.cells):
            # The rows above are written already, so a column that first shows here goes last. It has no name.
            columns += sorted(row.cells.keys() - known)
            known.update(row.cells)
        yield Block("table_row", markup.table_line([row.cells.get(column, "") for column in columns]), page)
    if len(columns) > width:
        header.text = _header(heads, columns, page).text


def _header(rows: list[Row], columns: list[int], page: int | None) -> Block:
    lines = []
    for row in rows:
        cells = dict(row.cells)
        for first, last in (row.spans or {}).items() if row is not rows[-1] else ():
            if 0 < len(cells.get(first, "")) <= MAX_REPEATED_CHARS:
                cells = dict.fromkeys(range(first, last + 1), cells[first]) | cells
        lines.append([cells.get(column, "") for column in columns])
    return markup.stacked_header(lines or [[""] * len(columns)], page)


def _first_table(sample: list[Row]) -> list[Row]:
    for at in range(2, len(sample)):
        if sample[at].number > sample[at - 1].number + 1:
            above = sample[max(0, at - 5) : at]
            if max(len(row.cells) for row in above) > 1 and _starts_anew(above, sample[at : at + 5]):
                return sample[:at]
    return sample


def _starts_anew(above: list[Row], below: list[Row]) -> bool:
    """Whether a gap ends a table: past any titles come labels where figures stood, or many more of them."""
    if all(lower.number > upper.number + 1 for upper, lower in pairwise(above)):
        return False
    head = next((row for row in below[:-1] if len(row.cells) > 1), None)
    if head is None or not _has_labels(head):
        return False
    last = max(reversed(above), key=lambda row: len(row.cells))
    figures = {column for column, text in last.cells.items() if markup.is_figure(text)}
    over_figures = [head.cells[column] for column in sorted(figures & head.cells.keys())]
    renamed = bool(over_figures) and markup.are_labels(over_figures) and not _has_labels(last)
    return renamed or len(head.cells) >= 2 * len(last.cells)


def _has_labels(row: Row) -> bool:
    return markup.are_labels(list(row.cells.values()))


def _find_header(sample: list[Row]) -> tuple[int, int]:
    """How many rows are titles, and how many then make the header."""
    counts = sorted(len(row.cells) for row in sample if len(row.cells) > 1)
    if not counts:
        is_list = len({column for row in sample for column in row.cells}) == 1 and len(sample) > 2
        is_list &= all(len(text) <= 80 for row in sample[:3] for text in row.cells.values())
        return (0, int(_has_labels(sample[0]))) if is_list else (len(sample), 0)
    width = counts[len(counts) * 2 // 3]
    start = next(at for at, row in enumerate(sample) if len(row.cells) >= max(2, 0.75 * width))
    if start > _MAX_TITLE_ROWS or start == len(sample) - 1:
        start = next(at for at, row in enumerate(sample) if len(row.cells) > 1)
    if start == len(sample) - 1:
        return len(sample), 0
    if start and _names_all_but_the_first(sample[start - 1], sample[start]):
        start -= 1
    elif not _has_labels(sample[start]):
        named = [at for at in range(start) if len(sample[at].cells) > 1 and _has_labels(sample[at])]
        if not named:
            return start, int(not all(map(markup.is_figure, sample[start].cells.values())))
        start = max(reversed(named), key=lambda at: len(sample[at].cells))
    end = start + 1
    while end - start < _MAX_HEADER_ROWS and end < len(sample) - 1 and _groups(sample[end - 1], sample[end]):
        end += 1
    while end - start < _MAX_HEADER_ROWS and start and _groups(sample[start - 1], sample[start]):
        start -= 1
    return start, end - start


def _names_all_but_the_first(upper: Row, lower: Row) -> bool:
    return sorted(upper.cells) == sorted(lower.cells)[1:] and not upper.spans


def _groups(upper: Row, lower: Row) -> bool:
    """Whether the upper row names groups of the lower one's columns. A lone cell over them all is a title."""
    if not upper.spans or lower.number != upper.number + 1 or not _has_labels(lower):
        return False
    if len(upper.cells) == 1 and min(upper.cells) <= min(lower.cells):
        return False
    spans = (span for span in upper.spans.items() if span[0] in upper.cells)
    return any(sum(first <= column <= last for column in lower.cells) > 1 for first, last in spans)
