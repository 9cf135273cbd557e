"""CSV with any usual separator, streamed."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from postil.formats import decoding, limits
from postil.formats.reader import Reader
from postil.formats.sheets import sheet_tables
from postil.formats.sheets.sheet_shapes import SheetRow
from postil.text.model import Notice, Original, Part, Plan

# Where several fit equally well, the one least likely to be part of a value wins.
_SEPARATORS = "\t;|,"
_DECLARED = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)
# Spreadsheets keep leading zeros when a value is written as ="007".
_GUARDED = re.compile(r'="([^"]*)"')
_COMMA_FOR_THOUSANDS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?"
_COMMA_FOR_DECIMALS = r"(?:\d{1,3}(?:\.\d{3})+|\d{1,6}),\d\d?|0,\d+"
_CURRENCY = r"(?:[^\w,]{0,3}|[A-Z]{3} | [A-Z]{3})"
_TWO_NUMBERS = re.compile(r"\d+,\d+")
_AMOUNT_WITH_COMMA = re.compile(rf"{_CURRENCY}(?:{_COMMA_FOR_THOUSANDS}|{_COMMA_FOR_DECIMALS}){_CURRENCY}")
_MAX_RECORD_LINES = 2000

csv.field_size_limit(2**31 - 1)


class CsvReader(Reader):
    def inspect(self, original: Original) -> Plan:
        if original.path.stat().st_size > original.settings.max_cells:
            deque(_Records(original).rows(), maxlen=0)
        return Plan(page_count=1)

    def extract(self, original: Original, pages: range | None) -> Part:
        records = _Records(original)
        blocks = list(limits.TextBudget(original.settings).watch(sheet_tables.blocks_of(records.rows(), 1)))
        if records.separator == ";":
            # Spreadsheets part cells by semicolons where the comma is taken for decimals.
            for header in (block for block in blocks if block.kind == "table_header"):
                header.hints = {"decimal_mark": ","}
        notices = records.encoding.notices(records.undecoded)
        if records.unclosed:
            lines = ", ".join(map(str, records.unclosed[:5])) + ", …" * (len(records.unclosed) > 5)
            notices.append(Notice(f"A quotation mark is never closed (line {lines}). Check the columns there."))
        if records.may_be_two_columns:
            notices.append(Notice("The commas were read as part of amounts. If they part two columns, name both."))
        return Part(blocks, notices)


class _Records:
    def __init__(self, original: Original) -> None:
        self._original = original
        self.encoding = decoding.encoding_of(original.path.read_bytes())
        self.separator = ","
        self.undecoded = 0
        self.unclosed: list[int] = []
        self.may_be_two_columns = False

    def rows(self) -> Iterator[SheetRow]:
        lines = self._lines()
        head = list(islice(lines, 200))
        if head and (declared := _DECLARED.fullmatch(head[0])):
            separator, head[0] = declared[1], "\n"
        else:
            separator = max(_SEPARATORS, key=lambda candidate: _fit(head, candidate))
            body = [text for line in head if (text := line.strip())][1:]
            self.may_be_two_columns = separator != "," and bool(body) and all(map(_TWO_NUMBERS.fullmatch, body))
        self.separator = separator
        filled = 0
        for number, fields in enumerate(_parse(chain(head, lines), separator, self.unclosed)):
            cells = {column: text for column, field in enumerate(fields) if (text := field.strip())}
            for column, text in cells.items():
                if text[0] == "=" and (guarded := _GUARDED.fullmatch(text)):
                    cells[column] = guarded[1]
            if cells:
                filled += len(cells)
                limits.check_cells(filled, self._original.settings)
                yield SheetRow(number, cells)

    def _lines(self) -> Iterator[str]:
        with self._original.path.open(encoding=self.encoding.name, errors="replace") as file:
            for line in file:
                if len(line) > self._original.settings.max_cells:
                    # Parsed, one such line would fill the memory before its cells were counted.
                    limits.check_cells(max(map(line.count, _SEPARATORS)), self._original.settings)
                self.undecoded += line.count("\ufffd")
                yield line.replace("\0", "").replace("\x1a", "")


def _parse(lines: Iterable[str], separator: str, unclosed: list[int]) -> Iterator[list[str]]:
    """A stray quotation mark spoils one line, where `csv` alone would pour the rest of the file into one cell."""
    source = enumerate(lines, 1)
    again: deque[tuple[int, str]] = deque()
    record: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while len(record) < _MAX_RECORD_LINES and (line := again.popleft() if again else next(source, None)):
            record.append(line)
            yield line[1]

    while True:
        try:
            for fields in csv.reader(feed(), delimiter=separator, skipinitialspace=separator != " ", strict=True):
                record.clear()
                yield fields
            return
        except csv.Error:
            (number, line), *rest = record
            again.extendleft(reversed(rest))
            record.clear()
            if line.count('"') % 2:
                unclosed.append(number)
                yield line.split(separator)
            else:
                yield next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _fit(lines: list[str], separator: str) -> float:
    """How many lines this separator cuts into the same number of fields, less those whose quoting it breaks."""
    records = [fields for fields in _parse((line[:20_000] for line in lines), separator, []) if fields]
    widths = Counter(len(fields) for fields in records if len(fields) > 1)
    if not widths:
        return 0
    # Under a single name, the commas of `10,50` and `1,200` are part of the amounts.
    parted = (",".join(fields) for fields in records if len(fields) > 1)
    if separator == "," and len(records[0]) == 1 and all(map(_AMOUNT_WITH_COMMA.fullmatch, parted)):
        return -1
    # In a single column of prose, some lines have a comma.
    as_in_prose = all(re.search(f"{re.escape(separator)}[^ ]", line) is None for line in lines)
    if as_in_prose and len(records[0]) == 1 and widths.total() < 0.7 * len(records):
        return -1
    torn = sum(any(field.count('"') % 2 for field in fields) for fields in records)
    return max(widths.values()) + widths.total() / 2 - torn / 2
