"""Dates as people write them: `2026-03-04`, `3/4/26`, `March 4, 2026`, `4. März 2026`, `4-Mar-26 14:30 +01:00`."""

import re
from datetime import date, datetime
from typing import Literal

from postil.values.digits import with_ascii_digits
from postil.values.names import month_named
from postil.values.times import time_in
from postil.values.words import ORDINAL_DAY, number_spelt

Order = Literal["day first", "month first"]
ORDERS: tuple[Order, ...] = ("day first", "month first")

_MAX_CHARS = 80
# As Excel has it, 29 is 2029 and 30 is 1930.
_LAST_YEAR_OF_THIS_CENTURY = 29
_DAY = rf"(?P<day>\d\d?(?!\d)|{ORDINAL_DAY})(?:\^?(?:st|nd|rd|th|er|º))?"
_NAME = r"(?P<name>[^\W\d_]{3,12})\.?"
SPELLINGS = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        r"(?P<year>\d{4})(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)",
        r"(?P<one>\d\d?)(?P<mark>[-/])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
        # Without its zeros and its century, this would be the number of a clause or a version.
        r"(?=\d\d\.\d\d\.|.{4,8}\d{4})(?P<one>\d\d?)\. ?(?P<other>\d\d?)\. ?(?P<year>\d{4}|\d\d)",
        rf"{_DAY}\.?\s+(?:day\s+of\s+|of\s+|de\s+)?{_NAME}(?:\s*,\s*|\s+)(?:del?\s+|of\s+)?(?P<year>\d{{4}})",
        rf"(?P<day>\d\d?)(?P<mark>[-/ ]?){_NAME}(?P=mark)(?P<year>\d{{4}}|\d\d)",
        rf"{_NAME}[-\s]+(?:the\s+)?{_DAY}(?:\s*,\s*|[-\s]+)(?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[- ]{_NAME}[- ](?P<day>\d\d?)",
        r"(?P<year>\d{4}) ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]",
    )
]
_WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", re.IGNORECASE)
_BEFORE_TIME = re.compile(r"T|,? (?:at )?")


def date_in(cell: str, order: Order = "day first") -> datetime | None:
    """With its time and its zone, if it has them. `order` matters only for the likes of 3/4/2026."""
    if len(cell) > _MAX_CHARS:
        return None
    cell = with_ascii_digits(cell).strip()
    start = weekday.end() if (weekday := _WEEKDAY.match(cell)) else 0
    for spelling in SPELLINGS:
        found = spelling.match(cell, start)
        if found and (day := date_of(found, order)):
            if found.end() == len(cell):
                return datetime(day.year, day.month, day.day)
            gap = _BEFORE_TIME.match(cell, found.end())
            if gap and (clock := time_in(cell[gap.end() :])):
                return datetime.combine(day, clock)
    return None


def date_of(found: re.Match[str], order: Order) -> date | None:
    """Of a match of one of `SPELLINGS`."""
    parts = found.groupdict()
    if "one" in parts:
        pair = (parts["one"], parts["other"])
        parts["day"], parts["month"] = pair if order == "day first" else pair[::-1]
    month = month_named(parts["name"]) if "name" in parts else int(parts["month"])
    day = parts["day"] if parts["day"].isdigit() else number_spelt(parts["day"])
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year <= _LAST_YEAR_OF_THIS_CENTURY else 1900
    try:
        return date(year, month or 0, int(day or 0))
    except ValueError:
        return None
