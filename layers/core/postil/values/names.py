"""The names of months, weekdays and currencies, from Babel.

Its languages take a sixth of a second and 25 MB to load, so they are loaded only when English has no answer.
"""

import unicodedata
from functools import cache

# Where two languages mean different months by one name, the earlier one decides.
_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs ru uk tr el hu ro id ar he".split()  # noqa: SIM905
_MAX_SYMBOL_CHARS = 3


def month_named(name: str) -> int | None:
    folded = _folded(name)
    return _months("en").get(folded) or _all_months().get(folded)


def is_weekday(name: str) -> bool:
    folded = _folded(name)
    return any(folded in _weekdays(language) for language in _LANGUAGES)


def is_currency(word: str) -> bool:
    """Whether it is a sign, a code or a local abbreviation: `€`, `US$`, `CHF`, `zł`."""
    if not word:
        return False
    for sign, country in ((word[-1], word[:-1]), (word[0], word[1:])):
        if unicodedata.category(sign) == "Sc":
            return not country or (country.isalpha() and country.isupper() and len(country) <= _MAX_SYMBOL_CHARS)
    if word.isupper():
        return word in _currency_codes()
    word = word.removesuffix(".")
    # The symbols take a third of a second to load, and each has a letter.
    return 1 < len(word) <= _MAX_SYMBOL_CHARS and any(map(str.isalpha, word)) and word in _currency_symbols()


def _folded(name: str) -> str:
    """Without case, accents and the point of an abbreviation, which people leave out."""
    letters = unicodedata.normalize("NFD", name.casefold().removesuffix("."))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def _months(language: str) -> dict[str, int]:
    from babel import Locale

    months = {}
    for widths in Locale(language).months.values():
        for width in ("abbreviated", "wide"):
            for number, name in widths[width].items():
                months[_folded(name)] = number
    # Babel has only "Sep", and the "Mär" of Excel's German only beside "Mrz".
    return months | {"sept": 9, "mrz": 3}


@cache
def _weekdays(language: str) -> frozenset[str]:
    from babel import Locale

    names = {"tues", "thur", "thurs"}
    for width in ("abbreviated", "wide"):
        names.update(map(_folded, Locale(language).days["format"][width].values()))
    return frozenset(names)


@cache
def _all_months() -> dict[str, int]:
    months: dict[str, int] = {}
    for language in reversed(_LANGUAGES):
        months |= _months(language)
    return months


@cache
def _currency_codes() -> frozenset[str]:
    """Those in use. Past ones, such as ITL and MTP, are likelier to begin a product's code."""
    from babel.core import get_global

    # China's money is better known by this name than by its code.
    codes = {"RMB"}
    for currencies in get_global("territory_currencies").values():
        codes.update(code for code, _since, until, is_tender in currencies if is_tender and until is None)
    return frozenset(codes)


@cache
def _currency_symbols() -> frozenset[str]:
    from babel import Locale

    # Babel gives the Swiss franc only its code.
    symbols = {"Fr", "SFr"}
    for language in _LANGUAGES:
        symbols.update(symbol.removesuffix(".") for symbol in Locale(language).currency_symbols.values())
    return frozenset(symbols)
