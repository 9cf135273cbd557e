"""Tells a text layer that says what the page shows from one that a broken font map or a poor OCR has garbled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from postil.formats.pdf.text import Layer
from postil.text import english

UNNAMED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
"""What stands for a letter that its font gives no Unicode for."""
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")
_EDGES = "\"'“”‘’«»„()[]{}<>.,;:!?*•-–—…%$€£§®™©/"
_SYMBOL_INSIDE = re.compile(r"[^\W\d_][\\^`|~{}\[\]<>?!;$%#*\"]+[^\W\d_]|[a-z]\d+[a-z]|^[\\^`|~#@_=+&]+\W*\w")
_ODD_CASE = re.compile(r"[a-z][A-Z]+[a-z]?[A-Z]|[a-z][A-Z]$|^\d[A-Z]{2,}$")
_NO_VOWELS = re.compile(r"(?i)^[b-df-hj-np-tv-xz]{4,}$|[b-df-hj-np-tv-xz]{7}|q[^u\W]\w")
_MOJIBAKE = re.compile("[\xa1-\xff]{4}|[ÃÐÑ][\x80-\xbf]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_SAMPLE = 250
_COMMON_LETTERS = frozenset("aeioulnrst")
_RIGHT_TO_LEFT = {
    re.compile("[א-ת]"): frozenset("יוהלארתמבע"),
    re.compile("[\u0620-\u063f\u0641-\u064a\u066e-\u06d3]"): frozenset("اليیونمرتهہدے"),
}
"""The letters of Hebrew and of Arabic, each with those that make up over half of a text in any of their languages."""
_FINAL_WITHIN = re.compile("[א-ת][ךםןףץ][א-ת]|[ء-ي]ة[ء-ي]")
"""These forms of letters only end a word."""


def is_doubtful(layer: Layer, is_scanned: bool) -> bool:
    """Doubt costs only time: OCR then reads the page, and the layer stays if the two agree."""
    is_ocr = layer.invisible > layer.count / 2
    limit = 0.1 if is_ocr else 0.35
    if (is_ocr or is_scanned) and _is_misspelt([word for words in layer.by_font.values() for word in words]):
        return True
    for words in layer.by_font.values():
        # A word counts once, so that an abbreviation that recurs does not condemn its font.
        sample = list({word for word in words[:: len(words) // _SAMPLE + 1] if len(word) > 2})
        if _has_wrong_letters(sample) or _has_wrong_right_to_left_letters(sample):
            return True
        # A font of symbols sets one sign at a time.
        is_enough = sum(map(len, sample)) >= 30 or len(words) > layer.count / 2
        if is_enough and sum(map(_is_garbled, sample)) > limit * len(sample):
            return True
    text = "".join(word for words in layer.by_font.values() for word in words)
    return len(UNNAMED.findall(text)) > 0.2 * len(text)


def _has_wrong_letters(words: list[str]) -> bool:
    """Ten letters are over half of a text in any language that is written in Latin letters, but not of a cipher."""
    letters = "".join(word for word in words if word.isascii() and word.isalpha()).lower()
    is_enough = len(letters) >= 100 and len(letters) > 0.5 * sum(map(len, words))
    return is_enough and sum(letter in _COMMON_LETTERS for letter in letters) < 0.5 * len(letters)


def _has_wrong_right_to_left_letters(words: list[str]) -> bool:
    text = " ".join(words)
    if text.isascii():
        return False
    text = unicodedata.normalize("NFKC", text)
    for script, common in _RIGHT_TO_LEFT.items():
        letters = script.findall(text)
        if len(letters) >= 100 and sum(letter in common for letter in letters) < 0.42 * len(letters):
            return True
    misplaced = len(_FINAL_WITHIN.findall(text))
    return misplaced >= 5 and misplaced > 0.2 * len(words)


def _is_misspelt(words: list[str]) -> bool:
    """A poor OCR writes "tbe" and "rnorning", which only a dictionary tells from words. Names are in none."""
    if not english.is_language_of(words):
        return False
    plain = [core for word in words if len(core := word.strip(_EDGES)) > 2 and core[0].islower() and core.isalnum()]
    known = english.dictionary()
    return len(plain) >= 20 and sum(word not in known for word in plain) > 0.15 * len(plain)


def agreement(layer: Iterable[str], seen: Iterable[str]) -> float:
    """The share of the letter triples that OCR saw which the layer has too."""
    ours, theirs = _triples(layer), _triples(seen)
    return (ours & theirs).total() / theirs.total() if theirs else 0.0


def _triples(words: Iterable[str]) -> Counter[str]:
    letters = "".join(filter(str.isalnum, "".join(words).casefold()))
    return Counter(letters[index : index + 3] for index in range(len(letters) - 2))


@lru_cache(maxsize=20_000)
def _is_garbled(word: str) -> bool:
    if UNNAMED.search(word):
        return True
    if ideographs := _IDEOGRAPH.findall(word):
        return sum(not _is_common(ideograph) for ideograph in ideographs) > 0.25 * len(ideographs)
    if len(set(word)) > 3 and len(_PUNCTUATION.findall(word)) > 0.7 * len(word):
        return True
    core = word.strip(_EDGES)
    return any(pattern.search(core) for pattern in (_SYMBOL_INSIDE, _ODD_CASE, _NO_VOWELS, _MOJIBAKE))


def _is_common(ideograph: str) -> bool:
    """Whether it is in the first, everyday level of a Chinese or Japanese character set."""
    levels = (("gb2312", b"\xd8"), ("big5", b"\xc7"), ("euc_jp", b"\xd0"))
    return any(b"\xa0" < ideograph.encode(charset, "ignore") < end for charset, end in levels)
