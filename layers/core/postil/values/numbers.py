"""Numbers and quantities as people write them: `$1,749`, `(0.9)`, `12%`, `1.234,50 €`, `5.00 DR`, `9 kg`, `$2.5m`."""

import re
import unicodedata
from decimal import Decimal
from typing import Literal, NamedTuple

from postil.values.digits import with_ascii_digits
from postil.values.names import is_currency
from postil.values.units import measure_named, power_named

DecimalMark = Literal[".", ","]
MARKS: tuple[DecimalMark, ...] = (".", ",")
POINT_CURRENCIES = ("$", "US$", "USD", "£", "GBP", "¥", "₹")
"""Where these are the money, a comma is never the decimal mark."""

_MAX_CHARS = 60
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]*)")
_PARTS = re.compile(
    r"(?P<before>[^0-9]*?)(?P<digits>(?<![^\W\d_])[.,][0-9]+|[0-9](?:[0-9.,' ]*[0-9])?)"
    r"(?P<exponent>[eE][-+][0-9]{1,3})?(?P<after>(?:[^0-9]|(?<=m)[23])*)"
)
_TOKEN = re.compile(r"[-+()]|[^-+()\s]+")
# Thousands are parted by the other mark, a space or an apostrophe; India puts its lakhs and crores in pairs.
_WHOLE = "[0-9]+|[1-9][0-9]{{0,2}}(?:[{0} '][0-9]{{3}})+|[1-9][0-9]?(?:{0}[0-9]{{2}})+{0}[0-9]{{3}}"
_DIGITS = {
    mark: re.compile(rf"(?P<whole>{_WHOLE.format(other)})?(?:[{mark}](?P<fraction>[0-9]+))?")
    for mark, other in ((".", ","), (",", r"\."))
}
_NOT_A_DIGIT = re.compile("[^0-9]")
_TELEPHONE_OR_CODE = re.compile(r"\+(?: ?[0-9]){8,}|[A-Za-z]+-[0-9]+")
_NO_CENTS = re.compile(r"(?<=[0-9])[.,]--?(?= |$)")
# Only those that a decimal gives exactly. Without a whole number before it, 1/2 may be a date.
_FRACTION = re.compile(r"(?<![0-9.,])([0-9]+)(?: ?([¼½¾⅛⅜⅝⅞])| ([0-9]{1,2})/(2|4|8|16|32)(?![0-9/]))")
_TWO_MEASURES = re.compile(r"([0-9]+) ?([a-z]+\.?) ?([0-9]+) ?([a-z]+\.?)")
_FOOTNOTE_SIGNS = "*†‡"
_UNIT = re.compile(r"(?:°|[^\W\d_])[\w²³/°]{0,15}\.?|°")
# Chinese, Japanese and Korean put what is counted right after its number: 12個, 500원.
_COUNTER = re.compile("[\u4e00-\u9fff\uac00-\ud7af]{1,2}")
_SIDES = {"CR": "CR", "DR": "DR", "DB": "DR"}
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1, "(-)": -1}


class Number(NamedTuple):
    value: Decimal
    unit: str = ""
    """Such as `%`, `$` or `kg`. It does not change the value, so `12%` is 12."""
    side: str = ""
    """`CR` or `DR`. A debit is negative, as on a bank's statement."""


def number_in(cell: str, mark: DecimalMark = ".") -> Number | None:
    """None for what is no number with that decimal mark, as a telephone number, a code or a version is not."""
    if len(cell) > _MAX_CHARS:
        return None
    if _PLAIN.fullmatch(cell):
        return Number(Decimal(cell))
    cell = _NO_CENTS.sub("", with_ascii_digits(cell).strip().rstrip(_FOOTNOTE_SIGNS))
    cell = _FRACTION.sub(lambda found: _as_decimal(found, mark), cell)
    parts = _PARTS.fullmatch(cell)
    if parts is None:
        return _in_two_measures(cell)
    if _TELEPHONE_OR_CODE.fullmatch(cell):
        return None
    value = value_of(parts["digits"], mark)
    if value is None:
        return None
    return _with_affixes(shifted(value, int((parts["exponent"] or "e0")[1:])), parts["before"], parts["after"])


def stored_number(stored: str, shown: str) -> Number:
    """What a sheet stores, in the unit that it shows. A stored 0.12 that shows as `12%` is 12, as that text is."""
    # A sheet keeps 15 digits. Those after them are the noise of binary fractions.
    value = Decimal(f"{float(stored):.15g}") if "." in stored else Decimal(stored)
    seen = [number for mark in MARKS if (number := number_in(shown, mark))]
    is_as_shown = any(number.value and abs(abs(number.value) - abs(value)) <= abs(value) / 2 for number in seen)
    if "%" in shown:
        return Number(value if is_as_shown else shifted(value, 2), "%")
    # A format that shows 1200 as `1.2 km` names the unit of the figure that it shows, and not of the stored one.
    keeps_unit = seen and (is_as_shown or not seen[0].value or is_currency(seen[0].unit))
    return Number(value, seen[0].unit if keeps_unit else "")


def value_of(digits: str, mark: DecimalMark) -> Decimal | None:
    """Of ASCII digits and their separators, with no sign."""
    found = _DIGITS[mark].fullmatch(digits)
    if found is None:
        return None
    whole = _NOT_A_DIGIT.sub("", found["whole"] or "0")
    return Decimal(f"{whole}.{found['fraction'] or ''}")


def shifted(value: Decimal, power: int) -> Decimal:
    """Times that power of ten. Multiplying would round a number of more than 28 digits."""
    sign, digits, exponent = value.as_tuple()
    return Decimal((sign, digits, int(exponent) + power))


def _as_decimal(fraction: re.Match[str], mark: DecimalMark) -> str:
    whole, sign, count, parts = fraction.groups()
    share = Decimal(unicodedata.numeric(sign)) if sign else Decimal(count) / Decimal(parts)
    return str(int(whole) + share).replace(".", mark) if share < 1 else fraction[0]


def _in_two_measures(cell: str) -> Number | None:
    """`5 ft 11 in` is 71 inches. Hours and minutes are left to the reader of durations."""
    found = _TWO_MEASURES.fullmatch(cell)
    if found is None:
        return None
    large, small = measure_named(found[2]), measure_named(found[4])
    if not large or not small or large.dimension == "time":
        return None
    if large.dimension != small.dimension or large.size <= small.size:
        return None
    return Number(int(found[1]) * (large.size / small.size) + int(found[3]), found[4])


def _with_affixes(value: Decimal, before: str, after: str) -> Number | None:
    if not before and not after:
        return Number(value)
    leading, trailing = _TOKEN.findall(before), _TOKEN.findall(after)
    # "5+" means at least five.
    if "+" in trailing:
        return None
    signs, currency, side = "", "", ""
    words = []
    for place, token in enumerate([*leading, *trailing]):
        if token in "-+()":
            signs += token
        elif token != "dB" and token.upper().removesuffix(".") in _SIDES and not side:
            side = _SIDES[token[:2].upper()]
        elif measure_named(token) and (place >= len(leading) or token == "%"):
            words.append(token)
        elif not currency and is_currency(token.partition("/")[0]):
            currency = token
        elif currency and token.startswith("/") and _UNIT.fullmatch(token[1:]):
            currency += token
        elif place < len(leading):
            return None
        else:
            words.append(token)
    if signs not in _SIGNS or (signs.startswith("(") and not ("(" in leading and ")" in trailing)):
        return None
    if words and (power := power_named(words[0], is_money=bool(currency))):
        value = shifted(value, power)
        del words[0]
    if words and (currency or not _is_unit(words, is_apart=after.startswith(" "))):
        return None
    is_negative = _SIGNS[signs] < 0 or side == "DR"
    return Number(value.copy_negate() if is_negative else value, currency or " ".join(words), side)


def _is_unit(words: list[str], is_apart: bool) -> bool:
    """An unknown word may be what is counted, if it stands apart: `12 crates`, but neither `12th` nor `12 B`."""
    unit = " ".join(words)
    if measure_named(unit) or unit in ("°", "°C", "°F", "x", "×", "sq ft", "sq m", "fl oz") or _COUNTER.fullmatch(unit):
        return True
    return is_apart and len(unit) > 1 and _UNIT.fullmatch(unit) is not None
