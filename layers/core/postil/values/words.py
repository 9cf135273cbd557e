"""Numbers that are spelt out in English: "one hundred and eighty", "twenty-first", "two and one-half"."""

import re
from collections.abc import Iterator
from decimal import Decimal

from postil.values.units import power_named

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_SMALL_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: number for number, word in enumerate(_SMALL.split())}
_CARDINALS |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_ORDINALS = {word: number for number, word in enumerate(_SMALL_ORDINALS.split(), 1)}
_ORDINALS |= {f"{word[:-1]}ieth": _CARDINALS[word] for word in _TENS.split()}
_VALUES = _CARDINALS | _ORDINALS
_FRACTIONS = {"half": 2, "quarter": 4, "fourth": 4, "third": 3, "fifth": 5, "tenth": 10}

ORDINAL_DAY = rf"(?:(?:twenty|thirty)[-\s])?(?:{'|'.join(_ORDINALS)})"

# The words are in the order in which they may stand, so "one two" is two numbers.
_GAP = r"[-\s]+"
_AND = rf"{_GAP}(?:and\s+)?"
_DIGIT = "|".join([*_SMALL.split()[1:10], *_SMALL_ORDINALS.split()[:9]])
_BELOW_HUNDRED = rf"(?:(?:{_TENS.replace(' ', '|')}){_GAP}(?:{_DIGIT})|{'|'.join(_VALUES)})\b"
_GROUP = rf"(?:(?:a|{_BELOW_HUNDRED}){_GAP}hundred\b(?:{_AND}{_BELOW_HUNDRED})?|{_BELOW_HUNDRED})"
_POWER = r"(?:thousand|lakh|million|crore|billion|trillion)\b"
_WHOLE = rf"(?:{_GROUP}|a(?=\s+{_POWER}))(?:{_GAP}{_POWER}(?:,?{_AND}{_GROUP})?){{0,4}}"
_FRACTION = rf"(?:(?P<count>a|one|two|three|four){_GAP}(?P<part>{'|'.join(_FRACTIONS)})s?|half)\b"
# Compiling this takes long enough to be left until it is used.
_SPELT = (
    rf"\b(?:(?:(?P<before>{_WHOLE}){_GAP}and{_GAP})?(?!a\s+(?:third|fourth|fifth|tenth)){_FRACTION}"
    rf"(?:(?:\s+a)?\s+(?P<power>{_POWER}))?|(?P<whole>{_WHOLE}))"
)


def number_spelt(words: str) -> Decimal | None:
    found = re.fullmatch(_SPELT, words, re.IGNORECASE)
    return _value_of(found) if found else None


def numbers_spelt(text: str) -> Iterator[tuple[re.Match[str], Decimal]]:
    for found in re.finditer(_SPELT, text, re.IGNORECASE):
        yield found, _value_of(found)


def _value_of(found: re.Match[str]) -> Decimal:
    if found["whole"]:
        return Decimal(_whole(found["whole"]))
    count = _whole(found["count"] or "one")
    fraction = Decimal(count) / _FRACTIONS.get((found["part"] or "").casefold(), 2)
    power = power_named(found["power"] or "") or 0
    return (_whole(found["before"] or "") + fraction).scaleb(power)


def _whole(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.casefold()):
        if word == "hundred":
            group *= 100
        elif word == "a":
            group = 1
        elif power := power_named(word):
            total += group * 10**power
            group = 0
        else:
            group += _VALUES.get(word, 0)
    return total + group
