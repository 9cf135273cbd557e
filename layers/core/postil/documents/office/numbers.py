"""Shows a cell's number as its format means it: dates as ISO 8601, and codes with their leading zeros."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache, partial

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
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)((?:[A-Z]{1,2})?[$€£¥₹₩₽₺₪])")


def plain(number: float) -> str:
    """Excel keeps 15 digits; the rest is the noise of binary fractions."""
    return str(int(number)) if number.is_integer() and abs(number) < 1e21 else f"{number:.15g}"


@lru_cache(maxsize=1024)
def shower(code: str, from_1904: bool = False) -> Show:
    tokens = _TOKEN.findall(code)
    positive = "".join(tokens[: tokens.index(";")] if ";" in tokens else tokens)
    bare = _LITERAL.sub("", positive).lower().replace("general", "")
    if re.search(r"\[(h+|m+|s+)\]", positive, re.IGNORECASE):
        return _duration
    if re.search("[ymdhs]", bare) and not re.search("[#?]|(?<![.,0])0", bare):
        return partial(_moment, has_date=bool(re.search("[yd]|mmm", bare)), from_1904=from_1904)
    digits: Show = plain
    if (fixed := re.search(r"[0#](?:\.([0#]*))?[^0#?,.]*$", bare)) and not re.search("[e/]", bare):
        digits = partial(_rounded, decimals=len(fixed[1] or ""))
    if "%" in bare:
        return lambda number: f"{digits(float(f'{number * 100:.15g}'))}%"
    if currency := _CURRENCY.search(positive):
        sign = currency[1] or currency[2]
        if re.search("[0#]", _LITERAL.sub("", positive[: currency.start()])):
            return lambda number: f"{digits(number)} {sign}"
        return lambda number: f"{'-' * (number < 0)}{sign}{digits(abs(number))}"
    if re.fullmatch(r"[0#\-() /+]*|0+(\.0+){2,}", bare) and len(re.findall("[0#]", bare)) > 1:
        return partial(_masked, mask=_TOKEN.findall(positive), otherwise=digits)
    return digits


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
