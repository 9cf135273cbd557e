"""Shows a cell's number as its format means it: dates as ISO 8601, codes with their zeros, units."""

import math
import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import Literal

from postil.text.cells import Cell

Show = Callable[[float], str]

# Only what a format means matters here, so one code stands for all the built-in formats of its kind.
BUILT_IN = {
    **dict.fromkeys((1, 3, 5, 6, 37, 38, 41, 42), "0"),
    **dict.fromkeys((2, 4, 7, 8, 39, 40, 43, 44), "0.00"),
    9: "0%",
    10: "0.00%",
    **dict.fromkeys((14, 15, 16, 17, 22, *range(27, 32), 34, 35, 36, *range(50, 59), *range(71, 75), 77, 81), "y-m-d"),
    **dict.fromkeys((18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80), "h:mm"),
    **dict.fromkeys((46, 79), "[h]:mm"),
}
_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')
_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|.')
_CURRENCY = re.compile(r"(?:[A-Z]{1,2})?[$€£¥₹₩₽₺₪]")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_HOURS = re.compile(r"\d+:\d\d:\d\d")
_MOMENT = re.compile(r"\d\d(?::|\d\d-)[-\d :.]+")
_PLACEHOLDERS = frozenset("0123456789#?")


def plain(number: float) -> str:
    """Excel keeps 15 digits; the rest is the noise of binary fractions."""
    return str(int(number)) if number.is_integer() and abs(number) < 1e21 else f"{number:.15g}"


class NumberFormat:
    """Makes cells of stored numbers."""

    def __init__(self, code: str, from_1904: bool = False) -> None:
        self._code = " ".join(code.split())
        self._show = shower(code, from_1904)
        self._kind = _kind(_sections(code)[0])

    def cell(self, number: float) -> Cell:
        if not math.isfinite(number):
            return Cell("#NUM!")
        shown = self._show(number)
        return Cell(shown, self._value(number, shown), self._code)

    def _value(self, number: float, shown: str) -> str:
        if self._kind == "label":
            return ""
        if self._kind == "number":
            return plain(number)
        if self._kind == "duration" or (number >= 1 and _HOURS.fullmatch(shown)):
            return duration_value(number * 86_400)
        return shown.replace(" ", "T") if _MOMENT.fullmatch(shown) else ""


@lru_cache(maxsize=1024)
def format_of(code: str, from_1904: bool) -> NumberFormat:
    """A workbook may have thousands of styles, and few formats among them."""
    return NumberFormat(code, from_1904)


def duration_value(seconds: float) -> str:
    return f"{'-' * (seconds < 0)}PT{plain(round(abs(seconds), 3))}S"


def _kind(code: str) -> Literal["number", "moment", "duration", "label"]:
    """A label is a number only in the file: a postcode, a telephone number, or a 1 that is shown as "Yes"."""
    bare = _bare(code)
    if re.search(r"\[(h+|m+|s+)\]", code, re.IGNORECASE):
        return "duration"
    if re.search("[ymdhs]", bare) and not re.search("[#?]|(?<![.,0])0", bare):
        return "moment"
    if not _has_digits(code):
        return "label" if any(map(str.isalpha, _affixes(code)[0])) else "number"
    is_code = _is_mask(bare) and re.search(r"00|[0#]\\?[-/.)]+\\? ?[0#]", code) and not _CURRENCY.search(code)
    return "label" if is_code else "number"


def _bare(code: str) -> str:
    return _LITERAL.sub("", code).lower().replace("general", "")


def _has_digits(code: str) -> bool:
    return bool(re.search("[0#?]", _bare(code))) or "general" in code.lower()


def _is_mask(bare: str) -> bool:
    return bool(re.fullmatch(r"[0#\-() /+]*|0+(\.0+){2,}", bare)) and len(re.findall("[0#]", bare)) > 1


def _sections(code: str) -> list[str]:
    sections = [""]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append("")
        else:
            sections[-1] += token
    return [section for section in sections[:3] if "@" not in _LITERAL.sub("", section)] or [""]


@lru_cache(maxsize=1024)
def shower(code: str, from_1904: bool = False) -> Show:
    """A format has up to three sections for numbers: positive, negative and zero, unless they state conditions."""
    sections = _sections(code)
    if len(sections) > 1 and not any(sections):
        return lambda number: f"{plain(number)} (hidden)"
    shows = [_section(section, from_1904) for section in sections]
    if _CONDITION.search(sections[0]):
        return partial(_by_condition, conditions=[_CONDITION.search(each) for each in sections], shows=shows)
    # Brackets, colours and dashes are only ways to write a sign or a zero. Words, such as "CR", say more.
    words = [re.sub(r"[\W\d]", "", "".join(_affixes(section))) for section in sections]
    own = {at: shows[at] for at in range(1, len(sections)) if words[at] and words[at] != words[0]}
    if not own:
        return shows[0]
    has_sign = re.search("[-(]", re.sub(r"\[[^\]]*\]|_.", "", sections[1])) is not None

    def by_sign(number: float) -> str:
        if number < 0 and 1 in own:
            return own[1](number if has_sign else -number)
        return own.get(2, shows[0])(number) if number == 0 else shows[0](number)

    return by_sign


def _by_condition(number: float, conditions: list[re.Match[str] | None], shows: list[Show]) -> str:
    for condition, show in zip(conditions, shows, strict=True):
        if condition is None or _COMPARISONS[condition[1]](number, float(condition[2])):
            return show(number)
    return plain(number)


def _section(code: str, from_1904: bool) -> Show:
    bare, kind = _bare(code), _kind(code)
    if kind == "duration":
        return _duration
    if kind == "moment":
        return partial(_moment, has_date=bool(re.search("[yd]|mmm", bare)), from_1904=from_1904)
    digits = _digits(bare)
    before, after = _affixes(code)
    if not _has_digits(code):
        return (lambda number: before) if kind == "label" else plain
    is_mask = _is_mask(bare)
    if not (before or after):
        return partial(_masked, mask=_TOKEN.findall(code), otherwise=digits) if is_mask else digits

    def with_unit(number: float) -> str:
        return f"{'-' * (number < 0)}{before}{digits(abs(number))}{after}"

    if is_mask and not _CURRENCY.search(before + after):
        return partial(_masked, mask=_TOKEN.findall(code), otherwise=with_unit)
    return with_unit


def _digits(bare: str) -> Show:
    fixed = re.search(r"[0#],*(?:\.([0#]*))?[^0#?.]*$", bare)
    decimals = len(fixed[1] or "") if fixed else 0
    if scale := re.search(r"[0#?](,+)(?![,0#?])", bare):
        # Each comma after the digits divides by a thousand, as under a heading that says "in millions".
        return partial(_scaled, divisor=1000 ** min(len(scale[1]), 5), decimals=decimals)
    digits: Show = plain
    if fixed and not re.search("[e/]", bare):
        digits = partial(_rounded, decimals=decimals)
    if "%" in bare:
        return lambda number: digits(float(f"{number * 100:.15g}"))
    return digits


def _scaled(number: float, divisor: int, decimals: int) -> str:
    # Excel rounds a half away from zero, and Python to the even digit.
    return f"{number / divisor * (1 + 1e-14):.{decimals}f}"


def _affixes(code: str) -> tuple[str, str]:
    """What a format writes before the digits and after them, such as a currency or a unit."""
    tokens = _TOKEN.findall(re.sub("general", "0", code, flags=re.IGNORECASE))
    places = [at for at, token in enumerate(tokens) if token in _PLACEHOLDERS] or [len(tokens)]
    before = "".join(map(_written, tokens[: places[0]])).lstrip(" (+-")
    after = "".join(map(_written, tokens[places[-1] + 1 :])).rstrip(" -")
    if after.count(")") > after.count("("):
        after = after.removesuffix(")").rstrip()
    if currency := _CURRENCY.fullmatch(before.strip(" (-")):
        before = currency[0]
    if _CURRENCY.fullmatch(after):
        after = f" {after}"
    return before, after


def _written(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*,.":
        return ""
    return token.strip('"').removeprefix("\\")


def _rounded(number: float, decimals: int) -> str:
    """Digits that someone typed are all kept. The endless ones of a quotient are cut as the sheet cuts them."""
    text = plain(number)
    is_endless = len(text.partition(".")[2]) > max(decimals, 9) and round(number, decimals) != 0
    return f"{number:.{decimals}f}" if is_endless else text


def _moment(serial: float, has_date: bool, from_1904: bool) -> str:
    if not 0 <= serial < 2_957_000:
        return plain(serial)
    # Excel counts a 29 February 1900, which never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if serial < 60 else 30)
    moment = epoch + timedelta(milliseconds=round(serial * 86_400_000))
    if moment.microsecond in (1000, 999_000):
        moment = epoch + timedelta(seconds=round(serial * 86_400))
    time = moment.time().isoformat("milliseconds" if moment.microsecond else "seconds")
    if serial < 1 and not (has_date and from_1904):
        return time
    if not has_date and serial < 366:
        return _duration(serial)
    return moment.date().isoformat() + ("" if time == "00:00:00" else f" {time}")


def _duration(days: float) -> str:
    minutes, seconds = divmod(round(abs(days) * 86_400), 60)
    return f"{'-' * (days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _masked(number: float, mask: list[str], otherwise: Show) -> str:
    """Postcodes, telephone numbers and part numbers: `00000`, `000-00-0000`, `"ID-"0000`."""
    if number < 0 or not number.is_integer():
        return otherwise(number)
    digits = list(str(int(number)))
    first = next(at for at, token in enumerate(mask) if token in ("0", "#"))
    shown = []
    for at, token in reversed(list(enumerate(mask))):
        if token in ("0", "#"):
            shown.append(digits.pop() if digits else token.strip("#"))
            shown += reversed(digits) if at == first else []
        elif token[0] not in "[_*":
            shown.append(token.strip('"').removeprefix("\\"))
    return "".join(reversed(shown)).strip()


GENERAL = NumberFormat("")
