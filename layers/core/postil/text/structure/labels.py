"""The ways in which a clause's number is written: `8.`, `8.2`, `(b)`, `Article VII`, `Item 1A`, `第八条`."""

import re
from dataclasses import dataclass
from typing import Final

ATTACHMENTS: Final = ("exhibit", "schedule", "annex", "appendix", "attachment", "addendum")
_SPELLINGS = {
    "exhibit": "exhibit",
    "schedule": "schedule",
    "annex": "annex annexe annexure anexo anlage allegato bijlage",
    "appendix": "appendix anhang приложение",
    "attachment": "attachment",
    "addendum": "addendum",
    "part": "part teil partie parte часть",
    "chapter": "chapter kapitel chapitre capítulo capitolo hoofdstuk глава",
    "article": "article art. artikel artículo artigo articolo статья",
    "item": "item",
    "note": "note",
    "section": "section sec. clause paragraph § abschnitt ziffer cláusula sección раздел пункт",
}
WORDS: Final = {spelling: word for word, spellings in _SPELLINGS.items() for spelling in spellings.split()}
"""The word that each spelling stands for."""
_CHINESE_WORDS = {"编": "part", "章": "chapter", "节": "section", "節": "section", "条": "article", "條": "article"}
# A clause never stands under one of a higher rank. Those without a word have the highest.
_RANKS = dict.fromkeys(ATTACHMENTS, 0) | {"part": 1, "chapter": 2, "article": 3, "item": 3, "note": 4, "section": 4}
_WORDLESS_RANK = 5

_COUNTS = (
    *("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
)
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN_TENS = ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc")
_ROMANS = {_ROMAN_TENS[value // 10] + _ROMAN_UNITS[value % 10]: value for value in range(1, 100)}
_CHINESE_DIGITS = "零一二三四五六七八九"
_CHINESE_POWERS = {"十": 10, "百": 100, "千": 1000}
# Lists in Russian pass over some letters of the alphabet.
_ALPHABETS = ("abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщэюя")

ANY_WORD: Final = "|".join(map(re.escape, sorted(WORDS, key=len, reverse=True)))
NUMERAL: Final = (
    r"(?:(?:\d{1,4}|[A-Z](?=\.\d))(?:\.\d{1,3}){0,6}(?:[A-Za-z]\b)?"
    rf"|[IVXLC]{{1,8}}\b|[A-Z](?:-\d{{1,2}})?\b|(?i:{'|'.join(_COUNTS)})\b)"
)
CHINESE: Final = rf"第(?P<count>[{_CHINESE_DIGITS}十百千\d]{{1,8}})(?P<unit>[{''.join(_CHINESE_WORDS)}])"
_LETTERS = r"[a-z]{1,7}|[A-Z]{1,7}|[а-я]"
_LABEL = re.compile(
    rf"(?:(?P<word>(?i:{ANY_WORD}))[ \xa0]*(?P<numeral>{NUMERAL})(?![\d,%]|\.\d)[.:]?(?![\w(])"
    r"|(?P<dotted>(?:\d{1,3}|[A-Z])(?:\.\d{1,3}){1,6}(?:[A-Z]\b)?)(?:\.(?!\d)|(?=[\s*_(“\"]|[A-Z][a-z]|$))"
    rf"|(?P<open>\()?(?P<single>\d{{1,3}}[A-Z]?|{_LETTERS})(?P<close>\)|(?(open)\)| ?\\?\.(?!\d|\w\.)))"
    r"|(?P<bare>\d{1,3})(?=[ \t\xa0]+[^\W\d])"
    r"|(?P<dashed>\d{1,3}|[IVX]{1,6})(?= [-–—] )"
    rf"|{CHINESE})"
)


@dataclass(frozen=True, slots=True)
class Label:
    """One way to take a number. `(i)` has two: the ninth letter, and the first Roman numeral."""

    style: str
    """What the labels of one series share, such as `(a)`, `1.`, `1.1` or `article`."""
    counts: tuple[int, ...]
    """Its place in its series, after those of the clauses above it that it spells out."""
    numeral: str
    """As it is written, without its word and punctuation."""
    key: tuple[str, ...]
    """What a citation must have, however it is spelt."""
    inserted: int = 0
    """1 for the `A` of `1A`, and so on."""
    word: str = ""
    written_word: str = ""

    @property
    def is_dotted(self) -> bool:
        return len(self.counts) > 1

    @property
    def is_attachment(self) -> bool:
        return self.word in ATTACHMENTS

    @property
    def is_container(self) -> bool:
        """Whether it holds any kind of text, with headings and lists of its own."""
        return self.word in (*ATTACHMENTS, "part", "chapter", "item", "note")

    @property
    def is_plain(self) -> bool:
        """Whether any list might have it."""
        return not self.word and not self.is_dotted

    @property
    def rank(self) -> int:
        return _WORDLESS_RANK if self.style == "1.1" else rank_of(self.word)

    @property
    def name(self) -> str:
        if self.word in ("", "section") or not self.written_word:
            return self.numeral
        return f"{self.written_word.capitalize()} {self.numeral}"

    def extends(self, other: "Label") -> bool:
        """As 8.2 does 8, or Article VIII."""
        return len(other.key) < len(self.key) and self.key[: len(other.key)] == other.key


def rank_of(word: str) -> int:
    return _RANKS.get(word, _WORDLESS_RANK)


def labels_at(text: str, start: int, end: int) -> tuple[list[Label], int]:
    """The ways to take the number that begins here, and where it ends."""
    found = _LABEL.match(text, start, end)
    if found is None:
        return [], start
    if found["unit"]:
        word, count = chinese_word(found["unit"]), chinese_count(found["count"])
        labels = [Label(word, (count,), found[0], (str(count),), word=word)]
    elif found["word"]:
        labels = _worded(found["word"], found["numeral"])
    elif found["dotted"]:
        labels = [_in_digits(found["dotted"], "1.")]
    elif found["bare"] or found["dashed"]:
        labels = _single(found["bare"] or found["dashed"], "{}.")
    else:
        shape = f"{found['open'] or ''}{{}}{found['close'][-1]}"
        labels = _single(found["single"], shape)
    return labels, found.end()


def _in_digits(numeral: str, style: str) -> Label:
    suffix = numeral[-1].lower() if numeral[-1].isalpha() else ""
    parts = numeral.removesuffix(numeral[-1] if suffix else "").split(".")
    if len(parts) == 2 and not int(parts[1]):
        # Some write 8.0 for 8.
        parts.pop()
    counts = tuple(int(part) if part.isdigit() else _letter_count(part) for part in parts)
    key = [str(int(part)) if part.isdigit() else part.lower() for part in parts]
    key[-1] += suffix
    inserted = _letter_count(suffix) if suffix else 0
    return Label("1.1" if len(parts) > 1 else style, counts, numeral, tuple(key), inserted)


def _worded(written: str, numeral: str) -> list[Label]:
    word = WORDS.get(written.lower())
    if word is None or written[0].islower():
        return []
    style = "attachment" if word in ATTACHMENTS else word
    lowered = numeral.lower()
    if numeral[0].isdigit() or "." in numeral:
        digits = _in_digits(numeral, style)
        # "Section 8.2" and "8.2" are of one series.
        style = digits.style if word in ("section", "article") else style
        return [Label(style, digits.counts, numeral, digits.key, digits.inserted, word, written)]
    ways = []
    if count := spelt_count(lowered):
        ways.append((count, str(count)))
    if len(lowered.partition("-")[0]) == 1:
        ways.append((_letter_count(lowered[0]), lowered))
    return [Label(style, (count,), numeral, (key,), 0, word, written) for count, key in ways]


def _single(numeral: str, shape: str) -> list[Label]:
    if numeral[0].isdigit():
        return [_in_digits(numeral, shape.format(1))]
    lowered = numeral.lower()
    letter, roman = ("a", "i") if numeral.islower() else ("A", "I")
    labels = []
    if lowered in _ROMANS:
        count = _ROMANS[lowered]
        key = str(count) if shape.format(roman) == "I." else lowered
        labels.append(Label(shape.format(roman), (count,), numeral, (key,)))
    # After (z) come (aa) and (bb).
    if len(set(lowered)) == 1 and (count := _letter_count(lowered[0])):
        labels.append(Label(shape.format(letter), (count + 26 * (len(lowered) - 1),), numeral, (lowered,)))
    return labels


def _letter_count(letter: str) -> int:
    return max(alphabet.find(letter.lower()) for alphabet in _ALPHABETS) + 1


def spelt_count(numeral: str) -> int | None:
    """The value of a Roman numeral or an English word, in lower case."""
    return _COUNTS.index(numeral) + 1 if numeral in _COUNTS else _ROMANS.get(numeral)


def chinese_word(unit: str) -> str:
    return _CHINESE_WORDS[unit]


def chinese_count(numeral: str) -> int:
    total = digits = 0
    for sign in numeral:
        if sign in _CHINESE_POWERS:
            total += (digits or 1) * _CHINESE_POWERS[sign]
            digits = 0
        else:
            digits = 10 * digits + (int(sign) if sign.isdecimal() else _CHINESE_DIGITS.index(sign))
    return total + digits
