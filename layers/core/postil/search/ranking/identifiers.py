"""Words that must be found as they are written: identifiers, amounts, and those of scripts without spaces."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from postil.search.index.spellings import apart_from_currency, plain_numbers
from postil.search.index.terms import JOINT, PIECE, SHORT_NUMBER, TOKEN, UNSPACED_RUN, is_code
from postil.search.ranking.cards import is_period
from postil.values.amounts import AMOUNT, amount_pattern, plain_amount

# Their share of a score, among many other words and alone. A look-alike must not beat the identifier itself.
WEIGHT_AMONG_WORDS, WEIGHT_ALONE = 0.45, 0.6
# As of an item, a room or an error: neither a year nor a round amount.
_SERIAL = re.compile(r"(?!(19|20)\d\d$)\d{3,4}(?<!00)")
# Hiragana mostly spells endings and particles.
_STEM = re.compile("[\u30a0-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+")
_MAX_TERMS = 16
# A class of characters that leaves out those scripts takes milliseconds to compile, and each query would pay for it.
_ANY_LETTER = r"[^\W_]"
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())


def _squeezed(text: str) -> bytes:
    """Only its ASCII letters and digits, which all the spellings of a code share."""
    # A pattern that ignores case takes the two Turkish letters for an i.
    return text.replace("İ", "i").replace("ı", "i").encode("ascii", "ignore").lower().translate(None, _NOT_ALPHANUMERIC)


def _pattern_of(code: str) -> str:
    """A text may have separators in it. `ab1234` does not say where, and `4.12.1` does."""
    if amount := AMOUNT.fullmatch(code):
        return amount_pattern(plain_amount(amount))
    pieces = re.findall(r"\d+|[^\W\d_]+", code)
    if code.isalnum() and (not code.isdigit() or len(code) >= 12):
        pieces = list(code)
    return f"(?:{JOINT}| )?".join(pieces)


def subject_of(query: str, is_rare: Callable[[str], bool]) -> str:
    """The names and rare words of a short question, such as "what did Okonkwo say?". A model knows little of them."""
    words = PIECE.findall(query)
    rare = [
        word
        for at, word in enumerate(words)
        if (at and len(word) > 1 and word[0].isupper()) or (len(word) > 3 and is_rare(word))
    ]
    is_the_subject = 4 * len(rare) >= len(words) or 4 * sum(map(len, rare)) >= sum(map(len, words))
    if not is_the_subject:
        # A name that the model does not know is the subject of a longer question too.
        rare = [word for word in rare if word in words[1:] and word.istitle() and is_rare(word)]
    return " ".join(rare)


def unspaced_share(query: str, text: str) -> float:
    """How much of a Chinese, Japanese or Korean query a text has. Characters count in pairs, unless they are alone."""
    query, text = (unicodedata.normalize("NFKC", each).casefold() for each in (query, text))
    found = [word in text for word in PIECE.findall(query) for _ in range(2)]
    for stem in _STEM.findall(query) or UNSPACED_RUN.findall(query):
        pairs = [a + b in text for a, b in pairwise(stem)] or [stem in text]
        found += [any(pairs[max(at - 1, 0) : at + 1]) for at in range(len(stem))]
    return fmean(found or [0])


class _Code(NamedTuple):
    alone: re.Pattern[str]
    within: re.Pattern[str]
    """Also as a part of a longer one, as `AB-12` is of `AB-12-B`."""
    squeezed: bytes

    @classmethod
    def of(cls, code: str) -> "_Code":
        within = f"(?<!{_ANY_LETTER}){_pattern_of(code)}(?!{_ANY_LETTER})"
        alone = f"(?<!{_ANY_LETTER}{JOINT}){within}(?!{JOINT}{_ANY_LETTER})"
        return cls(re.compile(alone, re.I), re.compile(within, re.I), _squeezed(plain_numbers(code)))

    def found_in(self, text: str) -> float:
        if not self.within.search(text):
            return 0
        return 1 if self.alone.search(text) else 0.5


@dataclass(frozen=True)
class Identifiers:
    """Those of one query."""

    codes: list[_Code]
    runs: list[str]
    """Of Chinese, Japanese or Korean characters."""
    text: str
    """Themselves, without the rest of the query."""
    is_unspaced: bool
    """Whether the query is mostly Chinese, Japanese or Korean."""
    weight: float
    """Their share of a passage's score."""

    @classmethod
    def of(cls, query: str) -> "Identifiers":
        query = plain_numbers(unicodedata.normalize("NFKC", query).strip())
        # A year or an amount among other words is no identifier.
        tokens = TOKEN.findall(query)
        codes = [token for token in filter(is_code, tokens) if token == query or not SHORT_NUMBER.fullmatch(token)]
        codes = [code for code in codes if code == query or not is_period(code.lower())]
        codes += [each for each in tokens if _SERIAL.fullmatch(each)]
        codes = list(dict.fromkeys(codes))
        runs = UNSPACED_RUN.findall(query)
        # A character of these scripts says about as much as three letters.
        length = sum(map(len, codes)) + 3 * sum(map(len, runs))
        whole = len("".join(query.split())) + 2 * sum(map(len, runs))
        is_unspaced = 6 * sum(map(len, runs)) > whole
        compiled = [_Code.of(code) for code in codes[:_MAX_TERMS]]
        sought_runs = runs[: _MAX_TERMS - len(compiled)]
        weight = min(max(1.2 * length / max(whole, 1), WEIGHT_AMONG_WORDS), WEIGHT_ALONE) if length else 0
        return cls(compiled, sought_runs, " ".join([*codes, *runs]), is_unspaced, weight)

    def weigh(self, score: float, found: float) -> float:
        """Mixes in what `found_in` gave."""
        return (1 - self.weight) * score + self.weight * found

    def found_in(self, text: str) -> float:
        """The share of them that the text has."""
        if not self.text:
            return 0.0
        text = unicodedata.normalize("NFKC", text)
        found: float = sum(run in text for run in self.runs)
        # Most texts lack the codes, and this tells so in a tenth of the time that their patterns take.
        squeezed = _squeezed(text)
        if possible := [code for code in self.codes if code.squeezed in squeezed]:
            # Those scripts put no space around a code.
            parted = UNSPACED_RUN.sub("\n", apart_from_currency(text))
            found += sum(code.found_in(parted) for code in possible)
        return found / (len(self.runs) + len(self.codes))
