"""Makes a typed Arrow column of a column of cells, and says what does not fit its type."""

import re
import unicodedata
from datetime import time
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from postil.tables.model import Typed
from postil.text.visible import without_marks
from postil.values.columns import Column, Conventions, Kind, Values, kind_of
from postil.values.numbers import stored_number

_SAMPLE_CELLS = 300
_EXAMPLES = 3
_MAX_DIGITS = 38
_MAX_INTEGER_DIGITS = 18
# With more places than this, the product of two decimals would overflow.
_MAX_PLACES = 12
_BETWEEN = "\x1f"
_ANY_MARK = r"[*_`~\[\\<&]"
# In other formats, `__init__` and `C:\*.txt` are what the cell says, and these are the marks that a reader adds.
_READERS_MARK = r"\]\(|\[\^|^\*\*.+\*\*$|^`.+`$"
_STRUCK = re.compile(r"~~[^~]+~~")
_STORED_NUMBER = r"^-?\d+(\.\d+)?([eE][-+]?\d{1,3})?$"
_WITHOUT_UNIT = r"^[-(]?[\d,. ]*\)?$"
_PLAIN = r"^-?(0|[1-9]\d{0,14})(\.\d{1,6})?$"
# No number of thousands has such a fraction.
_SHOWS_DECIMAL_POINT = r"\.(\d\d?|\d{4,})$"
_MAY_BE_A_TENTH_VERSION = r"\.[1-9]0$"


class Cells:
    """One column. Each different cell is read once, and Arrow alone reads a column that leaves nothing in doubt."""

    def __init__(self, name: str, texts: Any, stored: Any, is_markdown: bool) -> None:
        """Both are Arrow arrays of strings, with null where a cell shows or stores nothing."""
        self.texts = as_seen(texts, is_markdown)
        self.shown = Conventions()
        is_number = _match(stored, _STORED_NUMBER)
        self._numbers = _only(stored, is_number)
        # Stored dates and durations are in ISO's spellings, which are read like any others.
        self._written = _only(pc.coalesce(_only(stored, pc.invert(is_number)), self.texts), self._numbers.is_null())
        self._kind = self._usual_kind()
        self._plain = self._as_plain(name) if self._kind == "number" else None
        if self._kind == "text" or self._plain is not None:
            return
        self._distinct = pc.unique(self._written.drop_null())
        self._pairs = pc.binary_join_element_wise(self._numbers, self.texts.fill_null(""), _BETWEEN)
        self._distinct_pairs = pc.unique(self._pairs.drop_null()) if self._kind == "number" else self._distinct[:0]
        numbers = [stored_number(*pair.split(_BETWEEN)) for pair in self._distinct_pairs.to_pylist()]
        self._column = Column(self._distinct.to_pylist(), self._kind, name, numbers)
        self.shown = self._column.shown

    def typed(self, usual: Conventions) -> Typed:
        if self._plain is not None:
            return Typed(self._plain)
        read = Values("text") if self._kind == "text" else self._column.read(usual)
        if read.kind == "text":
            return Typed(_replaced(self.texts, "\n", " "), warnings=read.doubts)
        distinct = _array_of(read)
        places = pc.index_in(self._written, self._distinct)
        if len(self._distinct_pairs):
            places = pc.coalesce(places, pc.add(pc.index_in(self._pairs, self._distinct_pairs), len(self._distinct)))
        typed = Typed(distinct.take(places), read.unit, read.doubts)
        misfits = self.texts.filter(typed.values.is_null()).drop_null()
        if len(misfits):
            quoted = ", ".join(repr(example[:40]) for example in pc.unique(misfits)[:_EXAMPLES].to_pylist())
            cells = "1 cell that is" if len(misfits) == 1 else f"{len(misfits):,} cells that are"
            typed.warnings.append(f"has {cells} no {typed.type}, and so NULL: {quoted}.")
        return typed

    def _usual_kind(self) -> Kind:
        written = self._written.drop_null()
        number_count = len(self._numbers) - self._numbers.null_count
        if number_count > len(written):
            return "number"
        step = max(1, (len(written) + number_count) // _SAMPLE_CELLS)
        sample = written.take(pa.array(range(0, len(written), step), pa.int64())).to_pylist()
        return kind_of([*sample, *["0"] * (number_count // step)])

    def _as_plain(self, name: str) -> Any:
        """None unless every cell is a bare number, or every cell a bare code."""
        cells = pc.coalesce(self._numbers, self._written)
        is_stored = self._written.null_count == len(cells)
        if not is_stored and _are_all(cells, r"^\d+$") and pc.any(_match(cells, r"^0\d")).as_py():
            widths = pc.min_max(pc.utf8_length(cells)).as_py()
            return self.texts if widths["min"] == widths["max"] else None
        if not _are_all(cells, _PLAIN) or not _are_all(self.texts, _WITHOUT_UNIT):
            return None
        fractions = pc.replace_substring_regex(cells, r"^[^.]*\.?", "")
        places = pc.max(pc.utf8_length(fractions)).as_py()
        if places == 0:
            # The column's name may say that these are telephone numbers.
            sample = cells.drop_null()[:_EXAMPLES].to_pylist()
            return cells.cast(pa.int64()) if Column(sample, "number", name).read(Conventions()).values else None
        if not is_stored and not self._are_surely_decimals(name):
            return None
        self.shown = Conventions(None if is_stored else ".")
        return cells.cast(pa.decimal128(_MAX_DIGITS, places))

    def _are_surely_decimals(self, name: str) -> bool:
        """Whether bare numbers with a point are neither thousands, as 1.250 may be, nor versions."""
        written = self._written
        witnesses = written.filter(_match(written, _SHOWS_DECIMAL_POINT))[:_EXAMPLES].to_pylist()
        if not witnesses or Column(witnesses, "number", name).read(Conventions()).kind == "text":
            return False
        if pc.any(_match(written, r"\.0\d$")).as_py():
            return True
        shortened = pc.utf8_slice_codeunits(written.filter(_match(written, _MAY_BE_A_TENTH_VERSION)), 0, -1)
        return not pc.any(pc.is_in(written, shortened)).as_py()


def as_seen(texts: Any, is_markdown: bool) -> Any:
    """Without links, emphasis and footnotes' signs, and with accents composed, so that `= 'Acme'` finds every Acme."""
    marked = pc.unique(texts.filter(_match(texts, _ANY_MARK if is_markdown else _READERS_MARK)))
    if len(marked):
        seen = pa.array([_unmarked(text) for text in marked.to_pylist()], pa.string())
        texts = pc.coalesce(seen.take(pc.index_in(texts, marked)), texts)
        texts = _only(texts, pc.not_equal(texts, ""))
    foreign = pc.unique(texts.filter(pc.invert(pc.string_is_ascii(texts))))
    if len(foreign):
        composed = pa.array([unicodedata.normalize("NFC", text) for text in foreign.to_pylist()], pa.string())
        texts = pc.coalesce(composed.take(pc.index_in(texts, foreign)), texts)
    return texts


def _unmarked(text: str) -> str:
    """What is struck out keeps its marks. Without them it would pass for a value, or run into the one that stands."""
    return text if _STRUCK.search(text) else without_marks(text).strip()


def _match(texts: Any, pattern: str) -> Any:
    return pc.match_substring_regex(texts, pattern).fill_null(False)


def _are_all(texts: Any, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(texts, pattern)).as_py())


def _only(texts: Any, is_kept: Any) -> Any:
    if pc.all(is_kept.fill_null(False)).as_py():
        return texts
    return pc.if_else(is_kept, texts, None)


def _replaced(texts: Any, old: str, new: str) -> Any:
    return pc.replace_substring(texts, old, new) if pc.any(pc.match_substring(texts, old)).as_py() else texts


def _array_of(read: Values) -> Any:
    if read.kind == "time":
        return pa.array(read.values, pa.time64("us"))
    if read.kind != "date":
        return number_array(read.values)
    moments = pa.array(read.values, pa.timestamp("us"))
    has_times = read.unit or any(moment and moment.time() != time() for moment in read.values)
    return moments if has_times else moments.cast(pa.date32())


def number_array(values: list[Decimal | None]) -> Any:
    """Integers if they all are, or else exact decimals if those can hold them."""
    numbers = [value for value in values if value is not None]
    places = max([0, *(-int(number.as_tuple().exponent) for number in numbers)])
    whole_digits = max([1, *(number.adjusted() + 1 for number in numbers)])
    if places == 0 and whole_digits <= _MAX_INTEGER_DIGITS:
        return pa.array([None if value is None else int(value) for value in values], pa.int64())
    if places <= _MAX_PLACES and whole_digits + places <= _MAX_DIGITS:
        return pa.array(values, pa.decimal128(_MAX_DIGITS, places))
    return pa.array([None if value is None else float(value) for value in values], pa.float64())
