"""Times of day and durations: `14:30`, `2:30 PM EST`, `26:30:00`, `1h 30m`, `PT90M`."""

import re
from datetime import time, timedelta, timezone
from decimal import Decimal

from postil.values.digits import with_ascii_digits
from postil.values.units import measure_named

# Hours east of Greenwich. CST and IST are left out, since each names several zones.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "AEST": 10, "AEDT": 11}
_ZONES |= {"MEZ": 1, "MESZ": 2, "MSK": 3, "SGT": 8, "HKT": 8, "KST": 9, "NZST": 12, "NZDT": 13, "HST": -10}
_TIME = re.compile(
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d{1,9}))?)?)?"
    rf" ?(?:(?P<half>[ap])\.?m\.?|Uhr)? ?(?P<zone>{'|'.join(_ZONES)})?"
    r" ?(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?(?: \([A-Z]{3,4}\))?)?",
    re.IGNORECASE | re.ASCII,
)
_ELAPSED = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,9})?))?", re.ASCII)
_AMOUNT = r"\d{1,12}(?:\.\d{1,20})?"
_ISO = re.compile(rf"P(?=.*\d)(?:{_AMOUNT}D)?(?:T(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:-?{_AMOUNT}S)?)?", re.ASCII)
# A capital alone is no unit of time: 2D, 3M.
_UNIT = r"(?:[a-z]|[A-Za-z]{2,12}\.?)"
_PART = re.compile(rf"(-?{_AMOUNT}) ?([A-Za-z]+)", re.ASCII)
_IN_WORDS = re.compile(rf"(?:{_AMOUNT} ?{_UNIT},? ?){{1,4}}", re.ASCII)
_HOURS_AND_MINUTES = re.compile(r"(\d{1,6}) ?h ?([0-5]\d)", re.ASCII)
_DAYS_BEFORE_HOURS = re.compile(r"(\d{1,6}) days?,? (?=\d+:)", re.ASCII)


def time_in(cell: str) -> time | None:
    found = _TIME.fullmatch(with_ascii_digits(cell))
    if found is None or not (found["minute"] or found["half"]):
        return None
    hour, minute, second = (int(found[name] or 0) for name in ("hour", "minute", "second"))
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    try:
        return time(hour, minute, second, int((found["part"] or "").ljust(6, "0")[:6]), _zone_of(found))
    except ValueError:
        return None


def _zone_of(found: re.Match[str]) -> timezone | None:
    if found["sign"]:
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        return timezone(-offset if found["sign"] == "-" else offset)
    return timezone(timedelta(hours=_ZONES[found["zone"].upper()])) if found["zone"] else None


def seconds_in(cell: str) -> Decimal | None:
    """Of a duration. `1:30` is an hour and a half, as a spreadsheet takes it."""
    cell = with_ascii_digits(cell)
    sign = -1 if cell.startswith("-") else 1
    cell = cell.removeprefix("-")
    if short := _HOURS_AND_MINUTES.fullmatch(cell):
        cell = f"{short[1]}:{short[2]}"
    days = _DAYS_BEFORE_HOURS.match(cell)
    if elapsed := _ELAPSED.fullmatch(cell, days.end() if days else 0):
        hours, minutes, seconds = (Decimal(part or 0) for part in elapsed.groups())
        hours += 24 * int(days[1]) if days else 0
        return sign * (3600 * hours + 60 * minutes + seconds)
    if _ISO.fullmatch(cell):
        cell = cell.lower().replace("t", "")
    elif not _IN_WORDS.fullmatch(cell):
        return None
    total = Decimal(0)
    for amount, unit in _PART.findall(cell):
        measure = measure_named("min" if unit == "m" else unit)
        if measure is None or measure.dimension != "time":
            return None
        total += Decimal(amount) * measure.size
    return sign * total
