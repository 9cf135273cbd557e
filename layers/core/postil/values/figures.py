"""Tells figures from words by their shape, for those who look for a table before anything can be read from it.

A shape is wider than a value: `10-20`, `<5` and two amounts that ran together are all figures, and no numbers.
"""

import re

from postil.values.numbers import number_in

CURRENCY_SIGN = "[$¢-¥₠-₿]"
YEAR = re.compile(r"(?:19|20)\d\d")

_FIGURE = re.compile(r"\W{0,4}\d(?:[\d\W]|(?<=\d)[TeE](?=[-+]?\d))*+(?:bps|pts|[xkKmMBZ])?\W*")
_START = re.compile(r"\W{0,2}\d")
_LONG = re.compile(r"\W{0,2}\d[\d.,]*\d\W{0,2}")
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}\b|\d{4}[-/]\d\d$|\d\d?[-/.](?:19|20)\d\d$")
_NO_FIGURE = re.compile(r"n/?a|null|nan|true|false|\W+", re.IGNORECASE)
_NIL = re.compile(rf"{CURRENCY_SIGN}? ?[—–-]+ ?%?")
# The end of a date, as in "31, 2022", is what a column's header leaves on its second line.
_PERIOD = re.compile(rf"(?:[123]?\d, )?{YEAR.pattern}(?:[-–/ ]+\d{{2,4}}){{0,2}}")


def has_figure_shape(text: str) -> bool:
    """Whether it is digits, with only signs and separators between and around them."""
    return _FIGURE.fullmatch(text) is not None


def begins_with_figure(text: str) -> bool:
    """Whether a digit comes first, but for a sign or a bracket."""
    return _START.match(text) is not None


def is_figure(cell: str) -> bool:
    """Whether a cell holds a number, a date or the mark for a missing one."""
    return has_figure_shape(cell) or _NO_FIGURE.fullmatch(cell) is not None


def has_date_shape(text: str) -> bool:
    """Whether it begins with a date in digits, or is a month of a year."""
    return _DATE.match(text) is not None


def is_period(text: str) -> bool:
    """Whether it is a year, a run of years or a date that begins with its year. Such figures head columns."""
    return _PERIOD.fullmatch(text) is not None


def is_amount(text: str) -> bool:
    """Whether it is a figure that is no period, or the dash that accounts write for nothing."""
    return (has_figure_shape(text) and not is_period(text)) or _NIL.fullmatch(text) is not None


def is_long_figure(word: str) -> bool:
    """Whether it is two digits or more, with nothing but points and commas between them."""
    return _LONG.fullmatch(word) is not None


def has_thousands(word: str) -> bool:
    """Whether it is a number with commas between its thousands."""
    return "," in word and has_figure_shape(word) and number_in(word, ".") is not None


def are_several_numbers(cell: str) -> bool:
    """Whether numbers have run together. `1 234` is one, with a space between its thousands."""
    words = cell.split()
    if len(words) < 2 or not all(map(has_figure_shape, words)):
        return False
    return all(map(_is_number, words)) and not _is_number(cell)


def _is_number(text: str) -> bool:
    return bool(number_in(text, ".") or number_in(text, ","))
