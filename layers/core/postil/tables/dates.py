"""Dates as people write them in tables: `2026-03-04`, `4.3.2026`, `3/4/26`, `March 4, 2026`, `4-Mar-26 14:30`."""

import re
from datetime import datetime
from typing import Literal

Order = Literal["day first", "month first"]

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3], name[:4])
}
_TIME = r"(?:,?[ T](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<part>\d{1,6}))?)? ?(?P<half>[ap]m)?Z?)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SPELLINGS = [
    re.compile(day + _TIME, re.ASCII | re.IGNORECASE)
    for day in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<one>\d\d?)[-/](?P<other>\d\d?)[-/](?P<year>\d{4}|\d\d)",
        # Without its zeros and its century, this would be the number of a clause or a version.
        r"(?=\d\d\.\d\d\.|.{4,6}\d{4})(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4}|\d\d)",
        rf"{_DAY}\.?[- ](?P<name>[a-z]{{3,9}})\.?,?[- ](?P<year>\d{{4}}|\d\d)",
        rf"(?P<name>[a-z]{{3,9}})\.? {_DAY},? (?P<year>\d{{4}})",
    )
]
# As Excel has it, 29 is 2029 and 30 is 1930.
_LAST_YEAR_OF_THIS_CENTURY = 29


def date_in(cell: str, order: Order) -> datetime | None:
    """`order` matters only for the likes of 3/4/2026."""
    found = next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)
    if found is None:
        return None
    parts = found.groupdict()
    if "one" in parts:
        pair = (parts["one"], parts["other"])
        parts["day"], parts["month"] = pair if order == "day first" else pair[::-1]
    month = _MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"])
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year <= _LAST_YEAR_OF_THIS_CENTURY else 1900
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    try:
        return datetime(year, month, int(parts["day"]), hour, minute, second, int((parts["part"] or "").ljust(6, "0")))
    except ValueError:
        return None


def order_shown_by(cells: list[str]) -> Order | None:
    """The one in which more of these are dates."""
    doubtful = [cell for cell in cells if _SPELLINGS[1].fullmatch(cell)]
    day_first = sum(date_in(cell, "day first") is not None for cell in doubtful)
    month_first = sum(date_in(cell, "month first") is not None for cell in doubtful)
    if day_first == month_first:
        return None
    return "day first" if day_first > month_first else "month first"
