"""Things that people write in several ways: amounts, account numbers, and letters with umlauts."""

import re
import unicodedata

from postil.values.amounts import AMOUNT, plain_amount

_IN_FOURS = re.compile(r"\b(?=[A-Z]*\d)[A-Z\d]{4}(?: [A-Z\d]{4}){2,9}(?: \d{1,3})?\b(?![.,]\d)")
_CURRENCY = re.compile(r"\b[A-Z]{3}(?=\d{1,3}[,.'’]\d{3}\b|\d{3,12}[.,]\d\d\b)")
_YEARS = re.compile(r"((19|20)\d\d ?){2}")
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_UMLAUT = re.compile(f"[{''.join(map(chr, _SPELT_OUT))}]")
_WORD = re.compile(r"\w+")


def apart_from_currency(text: str) -> str:
    """Puts a space in `USD98,765.43`, which would otherwise be taken for a code."""
    return _CURRENCY.sub(r"\g<0> ", text)


def spelt_out(text: str) -> str:
    """In lower case, and with `ü` as `ue`."""
    return unicodedata.normalize("NFC", text).lower().translate(_SPELT_OUT)


def without_gaps(text: str) -> str:
    """Closes up numbers that are written in groups of four, as those of accounts and cards are."""
    return _IN_FOURS.sub(_closed_up, text)


def _closed_up(groups: re.Match[str]) -> str:
    return groups[0] if _YEARS.match(groups[0]) else groups[0].replace(" ", "")


def plain_words(text: str) -> str:
    """With each such thing in the spelling that the index has for all its forms: `Würzburg` becomes `wuerzburg`."""
    return spelt_out(plain_numbers(text))


def plain_numbers(text: str) -> str:
    return AMOUNT.sub(plain_amount, without_gaps(apart_from_currency(text)))


def plain_spellings(text: str) -> list[str]:
    """For each such thing in the text, the spelling that all its others lead to as well, unless that is its own."""
    forms = [plain for amount in AMOUNT.finditer(text) if (plain := plain_amount(amount)) != amount[0]]
    joined = (AMOUNT.match(text[code.end() : code.end() + 40]) for code in _CURRENCY.finditer(text))
    forms += [plain_amount(amount) for amount in joined if amount]
    forms += [plain for groups in _IN_FOURS.finditer(text) if (plain := _closed_up(groups)) != groups[0]]
    if not text.isascii():
        lowered = unicodedata.normalize("NFC", text).lower()
        if _UMLAUT.search(lowered):
            forms += [word.translate(_SPELT_OUT) for word in _WORD.findall(lowered) if _UMLAUT.search(word)]
    return forms
