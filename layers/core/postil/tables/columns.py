"""Gives a column of cells the type that most of them have, and says what does not fit it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import time
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from postil.tables.dates import Order, date_in, order_shown_by
from postil.tables.grids import without_marks
from postil.tables.numbers import DecimalMark, mark_shown_by, number_in

_SAMPLE_CELLS = 300
_EXAMPLES = 3
# These stand for a missing value, so they say nothing against a column's type.
_MISSING = re.compile(r"[-–—−.?*$%\s]*|n\.?/?[am]\.?|null|none|nan|tbd|#\S+", re.IGNORECASE)
# Marks around a whole cell. Inside one, they may be a part of its value.
_WRAPPINGS = {"[^": r"^(.+?)(?:\[\^[^\]\s]+\])+$", "**": r"^\*\*([^*]+)\*\*$"}
_MAX_DIGITS = 38
# A spreadsheet's binary fractions have more places than this. As decimals, their products would overflow.
_MAX_PLACES = 12


@dataclass
class Typed:
    type: str
    values: Any
    """An Arrow array."""
    unit: str | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def is_numeric(self) -> bool:
        return self.type.startswith(("BIGINT", "DECIMAL", "DOUBLE"))


class Cells:
    """One column. Each different cell is parsed once."""

    def __init__(self, texts: Any) -> None:
        """`texts` is an Arrow array of strings, with null for an empty cell."""
        self._texts = texts
        filled = texts.drop_null()
        step = max(1, len(filled) // _SAMPLE_CELLS)
        sampled = map(without_marks, filled.take(pa.array(range(0, len(filled), step), pa.int64())).to_pylist())
        sample = [cell for cell in sampled if not _MISSING.fullmatch(cell)]
        self._are_numbers = _mostly(number_in(cell, ".") or number_in(cell, ",") for cell in sample)
        self._are_dates = _mostly(date_in(cell, "day first") or date_in(cell, "month first") for cell in sample)
        self._distinct = pc.unique(filled) if self._are_numbers or self._are_dates else filled[:0]
        self.mark = mark_shown_by(sample) if self._are_numbers else None
        self.order = order_shown_by(self._plain_cells()) if self._are_dates else None

    def typed(self, usual_mark: DecimalMark | None, usual_order: Order | None) -> Typed:
        """Where this column leaves its decimal mark or its order of day and month open, the table's usual one holds."""
        if self._are_numbers:
            cells = self._plain_cells()
            return self._as_numbers(cells, self.mark or mark_shown_by(cells) or usual_mark)
        if self._are_dates:
            return self._as_dates(self._plain_cells(), self.order or usual_order)
        return Typed("VARCHAR", _unwrapped(self._texts))

    def _plain_cells(self) -> list[str]:
        return [without_marks(cell) for cell in self._distinct.to_pylist()]

    def _as_numbers(self, cells: list[str], mark: DecimalMark | None) -> Typed:
        if any(len(cell) > 1 and cell.isdigit() and cell.startswith("0") for cell in cells):
            # Postcodes and account numbers are codes, though only some of them begin with a zero.
            return Typed("VARCHAR", self._texts)
        numbers = [number_in(cell, mark or ".") for cell in cells]
        typed = self._spread(_numeric([number.value if number else None for number in numbers]))
        units = sorted({number.unit for number in numbers if number and number.unit})
        is_partly_shares = "%" in units and any(number and not number.unit for number in numbers)
        if len(units) > 1 or is_partly_shares:
            named = [*units, "plain numbers"] if is_partly_shares else units
            typed.warnings.append(f"mixes {' and '.join(named)}. The numbers are as written, without their units.")
        elif units:
            typed.unit = units[0]
        doubtful = next((cell for cell, number in zip(cells, numbers, strict=True) if number and "." in cell), None)
        if mark is None and doubtful and number_in(doubtful, ","):
            typed.warnings.append(f"has the likes of {doubtful!r}, whose point is taken for a decimal point.")
        if twin := _twin_of_tenth(cells):
            typed.warnings.append(f"has {twin[:-1]!r} and {twin!r}, which are one number here, though codes differ.")
        return typed

    def _as_dates(self, cells: list[str], order: Order | None) -> Typed:
        moments = [date_in(cell, order or "day first") for cell in cells]
        if order is None:
            for cell, moment in zip(cells, moments, strict=True):
                if moment != date_in(cell, "month first"):
                    remedy = "Read it with strptime, by '%d/%m/%Y' or '%m/%d/%Y'."
                    warning = f"stays text, since {cell!r} may have the day or the month first. {remedy}"
                    return Typed("VARCHAR", self._texts, warnings=[warning])
        values = pa.array(moments, pa.timestamp("us"))
        if any(moment and moment.time() != time() for moment in moments):
            return self._spread(Typed("TIMESTAMP", values))
        return self._spread(Typed("DATE", values.cast(pa.date32())))

    def _spread(self, distinct: Typed) -> Typed:
        """From the values of the different cells to those of all."""
        typed = Typed(distinct.type, distinct.values.take(pc.index_in(self._texts, self._distinct)))
        misfits = typed.values.null_count - self._texts.null_count
        if misfits:
            examples = self._distinct.filter(distinct.values.is_null())[:_EXAMPLES].to_pylist()
            quoted = ", ".join(repr(example[:40]) for example in examples)
            cells = "1 cell that is" if misfits == 1 else f"{misfits:,} cells that are"
            typed.warnings.append(f"has {cells} no {typed.type}, and so NULL: {quoted}.")
        return typed


def _unwrapped(texts: Any) -> Any:
    """Without bold and references to footnotes, with which `= 'Acme'` would pass over some of Acme's rows."""
    for mark, wrapping in _WRAPPINGS.items():
        if pc.any(pc.match_substring(texts, mark)).as_py():
            texts = pc.replace_substring_regex(texts, wrapping, r"\1")
    return texts


def _twin_of_tenth(cells: list[str]) -> str | None:
    """The likes of 1.10 where 1.1 stands too, as among the numbers of clauses."""
    known = set(cells)
    return next((cell for cell in cells if cell.endswith((".10", ".20", ".30")) and cell[:-1] in known), None)


def _mostly(values: Iterable[object]) -> bool:
    fits = [value is not None for value in values]
    return 2 * sum(fits) > len(fits)


def _numeric(values: list[Decimal | None]) -> Typed:
    places = max((-int(value.as_tuple().exponent) for value in values if value is not None), default=0)
    places = max(places, 0)
    whole_digits = max((value.adjusted() + 1 for value in values if value is not None), default=1)
    if places == 0 and whole_digits <= 18:
        return Typed("BIGINT", pa.array([None if value is None else int(value) for value in values], pa.int64()))
    if places <= _MAX_PLACES and whole_digits + places <= _MAX_DIGITS:
        return Typed(f"DECIMAL({_MAX_DIGITS},{places})", pa.array(values, pa.decimal128(_MAX_DIGITS, places)))
    return Typed("DOUBLE", pa.array([None if value is None else float(value) for value in values], pa.float64()))
