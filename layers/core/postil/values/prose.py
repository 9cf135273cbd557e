"""The numbers and dates that stand in a stretch of prose, however they are written there."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from postil.values.dates import ORDERS, SPELLINGS, date_of
from postil.values.digits import with_ascii_digits
from postil.values.names import is_currency
from postil.values.numbers import MARKS, POINT_CURRENCIES, DecimalMark, shifted, value_of
from postil.values.units import power_named
from postil.values.words import numbers_spelt

_DIGITS = re.compile(r"(?<![\d.,])[0-9]+(?:[.,'][0-9]+)*|(?<![\w.])\.[0-9]+")
_SPACED = re.compile(r"(?<![\d.,])[1-9][0-9]{0,2}(?: [0-9]{3})+(?:[.,][0-9]+)?(?!\d)")
_FRACTION = re.compile(r"(?<![\d.,/])(?:([0-9]{1,6})[- ])?([0-9]{1,2})/([1-9][0-9]?)(?![\d/])")
_GLYPH = re.compile(r"(?<![\d.,])([0-9]{0,6}) ?([¼½¾])")
_GLYPHS = {"¼": Decimal("0.25"), "½": Decimal("0.5"), "¾": Decimal("0.75")}
_WORD_BEFORE = re.compile(r"([^\W\d_]*[^\w\s(-]?) ?$")
_WORD_AFTER = re.compile(r"\)?[-\s]?([^\W\d_]+)")
_UNIT_AFTER = re.compile(r" ?([^\w\s]|[^\W\d_]+)")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_MINUS = re.compile(r"(?<![\w)%-])-[^\w\s]?$")
_BRACKET = re.compile(r"\([^\w\s]? ?$")
_DEBIT = re.compile(r" ?DR\b")
_LOOK_BACK = 8
_MAX_DIGITS = 60
# Room for a unit between a number in words and its digits, as in "ten United States Dollars (US$10)".
_REPEAT_CHARS = 30


class Mention(NamedTuple):
    start: int
    end: int
    value: Decimal | date


def values_in(text: str) -> list[Mention]:
    """In their order. What can be read in two ways, as `3/4/2026`, `1.250` and `(30)` can, is listed with both."""
    text = with_ascii_digits(text)
    dates = list(_dates(text))
    # A date's day and month are no numbers of their own.
    rest = list(text)
    for start, end, _ in dates:
        rest[start:end] = "_" * (end - start)
    text = "".join(rest)
    spelt = [Mention(*found.span(), value) for found, value in numbers_spelt(text)]
    mentions = dict.fromkeys([*dates, *_numbers(text), *_fractions(text), *spelt])
    return _without_false_losses(sorted(mentions, key=lambda mention: mention.start), set(spelt))


def _without_false_losses(mentions: list[Mention], spelt: set[Mention]) -> list[Mention]:
    """The brackets of "thirty (30)" only repeat the words before them."""
    kept: list[Mention] = []
    last_spelt = None
    for mention in mentions:
        if mention in spelt:
            last_spelt = mention
        if last_spelt is None or not _is_negated_repeat(mention, last_spelt):
            kept.append(mention)
    return kept


def _is_negated_repeat(mention: Mention, spelt: Mention) -> bool:
    if isinstance(mention.value, date) or mention.value >= 0:
        return False
    return -mention.value == spelt.value and 0 <= mention.start - spelt.end <= _REPEAT_CHARS


def states(text: str, value: Decimal | float | date) -> bool:
    """Whether the text has that very number or date."""
    wanted = value if isinstance(value, date) else Decimal(str(value))
    return any(mention.value == wanted for mention in values_in(text))


def _dates(text: str) -> Iterator[Mention]:
    for spelling in SPELLINGS:
        for found in spelling.finditer(text):
            start, end = found.span()
            if text[start - 1 : start].isdigit() or text[end : end + 1].isdigit():
                continue
            # In "on 5 May 12 ships sailed", 12 is no year.
            if len(found["year"]) == 2 and " " in found[0]:
                continue
            for order in ORDERS:
                if day := date_of(found, order):
                    yield Mention(start, end, day)


def _numbers(text: str) -> Iterator[Mention]:
    for found in [*_DIGITS.finditer(text), *_SPACED.finditer(text)]:
        start, end = found.span()
        if end - start > _MAX_DIGITS:
            continue
        before = text[max(start - _LOOK_BACK, 0) : start]
        word_before = _WORD_BEFORE.search(before)
        is_money = bool(word_before and is_currency(word_before[1]))
        signs = _signs(before, text[end : end + _LOOK_BACK])
        power = 0
        if (word := _WORD_AFTER.match(text, end)) and (named := power_named(word[1], is_money)):
            power, end = named, word.end()
        unit_after = _UNIT_AFTER.match(text, end)
        neighbours = [each[1] for each in (word_before, unit_after) if each]
        for mark in _marks_meant(found[0], neighbours, is_scaled=power > 0):
            if (value := value_of(found[0], mark)) is not None:
                yield from (Mention(start, end, shifted(value, power) * sign) for sign in signs)


def _marks_meant(digits: str, neighbours: list[str], is_scaled: bool) -> tuple[DecimalMark, ...]:
    """The two readings of `250,000` are a thousand times apart, so the unlikely one must not pass for stated."""
    found = _THOUSANDS_OR_DECIMALS.fullmatch(digits)
    if found is None:
        return MARKS
    if found[1] == ",":
        return (",",) if "%" in neighbours else (".",)
    if "%" in neighbours or is_scaled or any(each in POINT_CURRENCIES for each in neighbours):
        return (".",)
    return (",",) if any(map(is_currency, neighbours)) else MARKS


def _signs(before: str, after: str) -> tuple[int, ...]:
    """Brackets make a loss in accounts, and in a contract they only repeat a number."""
    if _MINUS.search(before):
        return (-1,)
    is_bracketed = _BRACKET.search(before) and after.lstrip("% ").startswith(")")
    return (1, -1) if is_bracketed or _DEBIT.match(after) else (1,)


def _fractions(text: str) -> Iterator[Mention]:
    for found in _FRACTION.finditer(text):
        whole, count, parts = (Decimal(group or 0) for group in found.groups())
        if count < parts:
            yield Mention(*found.span(), whole + count / parts)
    for found in _GLYPH.finditer(text):
        yield Mention(*found.span(), Decimal(found[1] or 0) + _GLYPHS[found[2]])
