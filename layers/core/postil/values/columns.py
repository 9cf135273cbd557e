"""Reads a column's cells together, since `1,250` and `3/4/2026` mean what their neighbours show."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Generic, Literal, TypeVar

from postil.values.dates import ORDERS, Order, date_in
from postil.values.digits import with_ascii_digits
from postil.values.names import is_currency, month_named
from postil.values.numbers import MARKS, POINT_CURRENCIES, DecimalMark, Number, number_in
from postil.values.times import seconds_in, time_in
from postil.values.units import measure_named

Kind = Literal["number", "date", "time", "duration", "text"]
Way = TypeVar("Way", DecimalMark, Order)

# These stand for a missing value, so they say nothing against a column's kind.
_MISSING = re.compile(r"[-–—−.?*$€£%\s]*|n\.?/?[am]\.?|null|none|nil|nan|tbd|#\S+", re.IGNORECASE)
_ZERO_LED = re.compile(r"0[0-9]+")
_TWO_LEVELS = re.compile(r"[0-9]+(?:\.(?:0|[1-9][0-9]?))?")
_NAME_OF_VERSIONS = re.compile(r"(?:^| )(?:version|ver|release|revision|rev|clause|section)\.?(?: no\.?)?$", re.I)
_NAME_OF_TELEPHONES = re.compile(r"phone|\btel\b|telefon|mobile|\bfax\b", re.IGNORECASE)
_TELEPHONE = re.compile(r"(?: ?[0-9]){7,}")
# Longer runs of digits with a leading zero are postcodes and account numbers, whatever stands beside them.
_MAX_PADDED_AMOUNT_DIGITS = 4
_UNITS_NAMED = 6
_DOTTED_DATE = re.compile(r"\D*\d\d?\.")
_ONE_LETTER_SIDE = re.compile(r"(?<=\d[.,]\d\d) ?([CDHS])$")
# German statements have Soll and Haben.
_SIDES = ({"C": "CR", "D": "DR"}, {"H": "CR", "S": "DR"})


@dataclass(frozen=True)
class Conventions:
    mark: DecimalMark | None = None
    order: Order | None = None
    likely_mark: DecimalMark | None = None
    """One that no cell shows, but that the file suggests, as a CSV file does by its semicolons."""


@dataclass
class Values:
    kind: Kind
    values: list[Any] = field(default_factory=list)
    """For each cell a `Decimal`, a `datetime` or a `time`, or None if it is not of the kind. Text has none."""
    unit: str | None = None
    doubts: list[str] = field(default_factory=list)
    """Each goes on a sentence that begins with the column's name."""


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def kind_of(sample: Sequence[str]) -> Kind:
    """That of most of these cells."""
    cells = [cell for cell in _with_sides_named(sample) if not is_missing(cell)]

    def are_mostly(read: Callable[[str], object]) -> bool:
        return 2 * sum(read(cell) is not None for cell in cells) > len(cells)

    if are_mostly(lambda cell: date_in(cell) or date_in(cell, "month first")):
        return "date"
    if are_mostly(time_in):
        return "duration" if any(seconds_in(cell) and time_in(cell) is None for cell in cells) else "time"
    numbers = [number for cell in cells if (number := number_in(cell) or number_in(cell, ","))]
    units = {number.unit for number in numbers}
    # Beside hours or "1h 30m", "45m" is minutes. Alone it is metres.
    durations = sum(seconds_in(cell) is not None for cell in cells)
    if 2 * durations > len(cells) and (durations > len(numbers) or "m" in units != {"m"}):
        return "duration"
    return "number" if 2 * len(numbers) > len(cells) and _are_units(units) else "text"


def _are_units(units: set[str]) -> bool:
    """Unknown words count things only if they agree. Otherwise they are streets or months: `12 Elm`, `3 Oak`."""
    unknown = {unit for unit in units if unit and not measure_named(unit) and not is_currency(unit.partition("/")[0])}
    return len(set(map(_singular, unknown))) <= 1 and not any(map(month_named, unknown))


def _singular(unit: str) -> str:
    return unit.lower().rstrip(".s").removesuffix("e")


class _Choice(Generic[Way]):
    """Cells as they are read in each of two ways. Those that only one way can read show which is meant."""

    def __init__(self, cells: Sequence[str], ways: tuple[Way, ...], read: Callable[[str, Way], Any]) -> None:
        self._readings: dict[Way, list[Any]] = {way: [] for way in ways}
        self.witnesses: dict[Way, list[str]] = {way: [] for way in ways}
        self.open: list[str] = []
        for cell in cells:
            one, other = (read(cell, way) for way in ways)
            if (one is None) != (other is None):
                self.witnesses[ways[one is None]].append(cell)
            elif one != other:
                self.open.append(cell)
            else:
                # A long column holds each such value once.
                other = one
            self._readings[ways[0]].append(one)
            self._readings[ways[1]].append(other)

    def shown(self) -> Way | None:
        (first, most), (_, fewer) = Counter({way: len(cells) for way, cells in self.witnesses.items()}).most_common()
        return first if most > fewer else None

    def conflict(self) -> str | None:
        examples = [repr(cells[0]) for cells in self.witnesses.values() if cells]
        return " and ".join(examples) if len(examples) > 1 else None

    def values(self, way: Way) -> list[Any]:
        """A cell that can only be read in the other way is read so."""
        (others,) = (readings for each, readings in self._readings.items() if each != way)
        return [value or other for value, other in zip(self._readings[way], others, strict=True)]


class Column:
    """The different cells of a column."""

    def __init__(
        self, cells: Sequence[str], kind: Kind | None = None, name: str = "", stored: Sequence[Number] = ()
    ) -> None:
        """`stored` are further cells, whose numbers the file gives. Their values follow those of `cells`."""
        self._cells = cells
        self._stored = stored
        self._name = name
        self.kind = kind or kind_of(cells)
        self._numbers = _Choice(_with_sides_named(cells) if self.kind == "number" else [], MARKS, number_in)
        self._dates = _Choice(cells if self.kind == "date" else [], ORDERS, date_in)
        self.shown = Conventions(self._numbers.shown(), self._dates.shown())

    def read(self, usual: Conventions) -> Values:
        """What the column's own cells leave open is taken to be as is usual around it."""
        if self.kind == "number":
            codes = None if self._stored else _as_codes(self._cells, self._name)
            return codes or self._as_numbers(self.shown.mark or usual.mark, usual.likely_mark or ".")
        if self.kind == "date":
            return self._as_dates(usual.order)
        if self.kind == "time":
            return _as_times(self._cells)
        if self.kind == "duration":
            return _as_hours(self._cells)
        return Values("text")

    def _as_numbers(self, mark: DecimalMark | None, likely: DecimalMark) -> Values:
        numbers = self._numbers.values(mark or likely)
        read = _in_one_unit([*_signed(numbers), *self._stored])
        if conflict := self._numbers.conflict():
            read.doubts.append(f"has both a decimal point and a decimal comma, as in {conflict}.")
        if mark is None and self._numbers.open and not (likely == "." and read.unit in POINT_CURRENCIES):
            example, taken = self._numbers.open[0], "point" if likely == "." else "comma"
            read.doubts.append(
                f"has the likes of {example!r}, and no cell shows the decimal mark. It is taken for a {taken}."
            )
        if any(number and number.side for number in numbers):
            read.doubts.append("has amounts marked CR or DR. Credits are positive here, and debits negative.")
        return read

    def _as_dates(self, usual: Order | None) -> Values:
        unsure, conflict = self._dates.open, self._dates.conflict()
        # Whoever writes points nearly always puts the day first.
        is_dotted = all(map(_DOTTED_DATE.match, unsure))
        order = self.shown.order or usual or ("day first" if is_dotted else None)
        if unsure and (order is None or (conflict and self.shown.order is None)):
            remedy = "Read it with strptime, by '%d/%m/%Y' or '%m/%d/%Y'."
            return Values(
                "text", doubts=[f"stays text, since {unsure[0]!r} may have the day or the month first. {remedy}"]
            )
        read = _in_one_zone(self._dates.values(order or "day first"))
        if unsure and conflict:
            read.doubts.append(f"has dates in both orders, as in {conflict}. {unsure[0]!r} is read {order}.")
        return read


def _as_codes(cells: Sequence[str], name: str) -> Values | None:
    """Text, if these only look like numbers: postcodes, versions, telephone numbers."""
    cells = [with_ascii_digits(cell) for cell in cells]
    if _NAME_OF_TELEPHONES.search(name) and any(map(_TELEPHONE.fullmatch, cells)):
        return Values("text")
    if all(_TWO_LEVELS.fullmatch(cell) or is_missing(cell) for cell in cells):
        if twin := _tenth_version(cells):
            return Values("text", doubts=[f"is text, since {twin[:-1]!r} and {twin!r} would be one number."])
        if _NAME_OF_VERSIONS.search(name) and any("." in cell for cell in cells):
            return Values("text")
    padded = [cell for cell in cells if _ZERO_LED.fullmatch(cell)]
    widths = {len(cell) for cell in cells if not is_missing(cell)}
    if not padded or not all(cell.isdigit() for cell in cells if number_in(cell) or number_in(cell, ",")):
        return None
    # Codes are padded to one width. A stray zero among amounts is not.
    is_stray = len(widths) > 1 and 2 * len(padded) < len(cells) and max(map(len, padded)) <= _MAX_PADDED_AMOUNT_DIGITS
    if is_stray and (min(widths) < len(padded[0]) or len(widths) > 2):
        return None
    doubt = f"is text, which sorts alphabetically, since {padded[0]!r} begins with a zero. CAST makes it numbers."
    return Values("text", doubts=[doubt] if len(widths) > 1 else [])


def _tenth_version(cells: Sequence[str]) -> str | None:
    """Such as 1.10 beside 1.1. Prices are typed as 2.5 and 2.50 too, but no list of them counts up to that."""
    known = set(cells)
    for cell in cells:
        major, _, minor = cell.partition(".")
        has_twin = len(minor) == 2 and minor.endswith("0") and cell[:-1] in known
        if has_twin and (minor == "10" or f"{major}.{int(minor) - 1}" in known):
            return cell
    return None


def _with_sides_named(cells: Sequence[str]) -> Sequence[str]:
    """One letter after an amount is its side only where the column has both sides, and no other letter."""
    sides: set[str] = set()
    for cell in cells:
        if found := _ONE_LETTER_SIDE.search(cell):
            sides.add(found[1])
        elif not is_missing(cell):
            return cells
    names = next((names for names in _SIDES if names.keys() == sides), None)
    return [_ONE_LETTER_SIDE.sub(lambda found: f" {names[found[1]]}", cell) for cell in cells] if names else cells


def _signed(numbers: list[Number | None]) -> list[Number | None]:
    """Where only credits are marked, as on a card's statement, the other amounts are debits."""
    if {number.side for number in numbers if number} != {"CR", ""}:
        return numbers
    return [number._replace(value=-number.value) if number and not number.side else number for number in numbers]


def _in_one_unit(numbers: list[Number | None]) -> Values:
    values = [number.value if number else None for number in numbers]
    units = sorted({number.unit for number in numbers if number and number.unit})
    has_plain = any(number and number.value and not number.unit for number in numbers)
    measures = {unit: measure for unit in units if (measure := measure_named(unit))}
    is_one_dimension = len(measures) == len(units) and len({each.dimension for each in measures.values()}) == 1
    if not units:
        return Values("number", values)
    if len(set(measures.values())) > 1 and is_one_dimension and not has_plain:
        smallest = min(units, key=lambda unit: measures[unit].size)
        for place, number in enumerate(numbers):
            if number and number.unit:
                values[place] = number.value * measures[number.unit].size / measures[smallest].size
        return Values("number", values, smallest, [f"has {' and '.join(units)}, which are all given in {smallest}."])
    is_one_unit = len({measures.get(unit) or _singular(unit) for unit in units}) == 1
    if is_one_unit and not (has_plain and "%" in units):
        return Values("number", values, units[-1])
    named = " and ".join([*units[:_UNITS_NAMED], *["plain numbers"] * has_plain])
    return Values("number", values, doubts=[f"mixes {named}. The numbers are as written, without their units."])


def _in_one_zone(moments: list[datetime | None]) -> Values:
    if not any(moment and moment.tzinfo for moment in moments):
        return Values("date", moments)
    read = Values("date", unit="UTC")
    for moment in moments:
        offset = moment.utcoffset() if moment else None
        try:
            read.values.append(moment.astimezone(UTC).replace(tzinfo=None) if moment and offset is not None else moment)
        except OverflowError:
            read.values.append(None)
    if any(moment and not moment.tzinfo for moment in moments):
        read.doubts.append("has times with a zone and without one. Those without are taken for UTC.")
    return read


def _as_times(cells: Sequence[str]) -> Values:
    times = [time_in(cell) for cell in cells]
    if any(each and each.tzinfo for each in times):
        return Values("text", doubts=["is text, since a time with a zone and no date cannot be put in order."])
    if any(each is None and seconds_in(cell) for cell, each in zip(cells, times, strict=True)):
        return _as_hours(cells)
    return Values("time", times)


def _as_hours(cells: Sequence[str]) -> Values:
    """SQL sums numbers, and no intervals."""
    hours: list[Decimal | None] = [None if (seconds := seconds_in(cell)) is None else seconds / 3600 for cell in cells]
    short = next((cell for cell in cells if cell.count(":") == 1), None)
    return Values(
        "duration", hours, "hours", [f"has the likes of {short!r}, taken for hours and minutes."] if short else []
    )
