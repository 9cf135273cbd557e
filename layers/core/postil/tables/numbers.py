"""Numbers as people write them in tables: `$1,749`, `(0.9)`, `12%`, `1.234,50 €`."""

import re
from decimal import Decimal
from typing import Literal, NamedTuple

DecimalMark = Literal[".", ","]

_CURRENCIES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|HKD|SGD|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|KRW|kr\\.?|zł|Kč"
_UNIT = re.compile(rf"(?:US|[ACRS]|HK|NZ)?\$|[%‰¢£¤¥₠-₿]|{_CURRENCIES}")
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]*)")
_SIGNED = re.compile(r"\((?P<bracketed>.+)\)|[-−–](?P<led>.+)|(?P<trailed>.+)[-−]|\+?(?P<positive>.+)")
# Thousands are parted by the other mark, a space or an apostrophe; India puts its lakhs and crores in pairs.
_WHOLE = "0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:[{0} '’][0-9]{{3}})+|[1-9][0-9]?(?:{0}[0-9]{{2}})+{0}[0-9]{{3}}"
_DIGITS = {
    mark: re.compile(
        rf"(?=[{mark}]?[0-9])(?P<whole>{_WHOLE.format(other)})?(?:[{mark}](?P<fraction>[0-9]+))?"
        r"(?P<exponent>[eE][-+][0-9]{1,2})?"
    )
    for mark, other in ((".", ","), (",", r"\."))
}
_NOT_A_DIGIT = re.compile("[^0-9]")
_MAX_CHARS = 60


class Number(NamedTuple):
    value: Decimal
    unit: str
    """Such as `%` or `$`. It does not change the value, so `12%` is 12."""


def number_in(cell: str, mark: DecimalMark) -> Number | None:
    """None for what is no number with that decimal mark. So is `007`, a code whose zeros would be lost."""
    if len(cell) > _MAX_CHARS:
        return None
    if _PLAIN.fullmatch(cell):
        return Number(Decimal(cell), "")
    units = _UNIT.findall(cell)
    signed = _SIGNED.fullmatch(" ".join(_UNIT.sub(" ", cell).split()))
    if signed is None or signed.lastgroup is None or len(units) > 1:
        return None
    digits = _DIGITS[mark].fullmatch(signed[signed.lastgroup].strip())
    if digits is None:
        return None
    sign = "" if signed.lastgroup == "positive" else "-"
    whole = _NOT_A_DIGIT.sub("", digits["whole"] or "0")
    return Number(Decimal(f"{sign}{whole}.{digits['fraction'] or ''}{digits['exponent'] or ''}"), "".join(units))


def mark_shown_by(cells: list[str]) -> DecimalMark | None:
    """The one with which more of these are numbers. `1,234` is one with either, and tells nothing."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    points = sum(number_in(cell, ".") is not None for cell in marked)
    commas = sum(number_in(cell, ",") is not None for cell in marked)
    if points == commas:
        return None
    return "." if points > commas else ","
