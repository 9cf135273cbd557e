"""Dates as people write them: `2026-03-04`, `3/4/26`, `March 4, 2026`, `4. März 2026`, `4-Mar-26 14:30 +01:00`."""

import re
from datetime import date, datetime
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from postil.values.digits import with_ascii_digits
from postil.values.names import is_weekday, month_named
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
_FIRST_WORD = re.compile(r"((?:[^\W\d_]|-){2,14})\.?,? (?=.*\d\d)")
# Hungarian and Korean end a date with a point, and Russian, Polish and Ukrainian with a letter for "year".
_AFTER_DATE = re.compile(r"(?: ?[гrр])?\.|")
_BEFORE_TIME = re.compile(r"T|,? (?:(?:at|um|à) )?")
_NAMED_ZONE = re.compile(r"[ \[]([A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+){1,2})\]?$")


def date_in(cell: str, order: Order = "day first") -> datetime | None:
    """With its time and its zone, if it has them. `order` matters only for the likes of 3/4/2026."""
    if len(cell) > _MAX_CHARS:
        return None
    cell = with_ascii_digits(cell).strip()
    zone = _NAMED_ZONE.search(cell)
    if zone:
        cell = cell[: zone.start()]
    moment = _moment_in(cell, order)
    # The weekdays' names are loaded only for a cell that has a date after its first word.
    if moment is None and (word := _FIRST_WORD.match(cell)):
        moment = _moment_in(cell[word.end() :], order)
        if moment and not is_weekday(word[1]):
            return None
    if moment is None or zone is None or moment.tzinfo:
        return moment
    try:
        return moment.replace(tzinfo=ZoneInfo(zone[1]))
    except (ZoneInfoNotFoundError, OSError):
        return None


def _moment_in(cell: str, order: Order) -> datetime | None:
    for spelling in SPELLINGS:
        found = spelling.match(cell)
        if found and (day := date_of(found, order)):
            rest = _AFTER_DATE.sub("", cell[found.end() :], count=1)
            if not rest:
                return datetime(day.year, day.month, day.day)
            gap = _BEFORE_TIME.match(rest)
            if gap and (clock := time_in(rest[gap.end() :])):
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
