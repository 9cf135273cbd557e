"""Words that must be found as they are written: identifiers, part numbers, and those of scripts without spaces."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from postil.search.index.spellings import (
    AMOUNT,
    amount_pattern,
    apart_from_currency,
    plain_amount,
    plain_numbers,
    plain_spellings,
)

# With the ICU tokenizer, Lance's own list is every language's at once. It drops "mining", "care", "tons" and "Dallas".
STOP_WORDS = frozenset(
    """
    a about all also am an and are as at be been between both but by can did do each for from had has have he her
    here him his how i if in into is it me my of on or other our she should so some such than that the their them
    then there these they this those through to too was we were what when where which while who whom with you your
    """.split()  # noqa: SIM905
)
# Korean has spaces, but not before its particles.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_JOINT = "[-‐‑–_./:]"
_RUN = re.compile(f"[{_UNSPACED}]+")
_LETTER = f"[^\\W_{_UNSPACED}]"
_PIECE = re.compile(f"{_LETTER}+")
_TOKEN = re.compile(f"{_LETTER}+(?:{_JOINT}{_LETTER}+)*")
_CODED = re.compile(r"\d|_|[a-z][A-Z]|[A-Z]{2}-[A-Z]{2}")
_DOTTED = re.compile(r"_|[^\d][.:]")
_SHORT_NUMBER = re.compile(r"\d{1,4}(\.\d+)?")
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


def _is_code(token: str) -> bool:
    return 4 <= len(token) <= 80 and _CODED.search(token) is not None


def _pattern_of(code: str) -> str:
    """A text may have separators in it. `ab1234` does not say where, and `4.12.1` does."""
    if amount := AMOUNT.fullmatch(code):
        return amount_pattern(plain_amount(amount))
    pieces = re.findall(r"\d+|[^\W\d_]+", code)
    if code.isalnum() and (not code.isdigit() or len(code) >= 12):
        pieces = list(code)
    return f"(?:{_JOINT}| )?".join(pieces)


def with_other_forms(text: str) -> str:
    """For the full-text index and its queries alike.

    The tokenizer cuts `AB-12-34` into pieces that `AB-34-12` has too, keeps `os.path` whole, and cuts Chinese and
    Japanese differently in a query and in a sentence. So they get forms that do not depend on it.
    """
    joined = [token for token in _TOKEN.findall(text) if not token.isalnum()]
    compounds = [_PIECE.findall(token) for token in joined if _is_code(token) and not _SHORT_NUMBER.fullmatch(token)]
    dotted = (token for token in joined if _DOTTED.search(token))
    parts = [piece for token in dotted for piece in _PIECE.findall(token)]
    pairs = ["".join(pair) for run in _RUN.findall(text) for pair in pairwise(run)]
    return " ".join([text, *map("".join, compounds), *parts, *pairs, *plain_spellings(text)])


def subject_of(query: str, is_rare: Callable[[str], bool]) -> str:
    """The names and rare words of a short question, such as "what did Okonkwo say?". A model knows little of them."""
    words = _PIECE.findall(query)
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
    found = [word in text for word in _PIECE.findall(query) for _ in range(2)]
    for stem in _STEM.findall(query) or _RUN.findall(query):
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
        alone = f"(?<!{_ANY_LETTER}{_JOINT}){within}(?!{_JOINT}{_ANY_LETTER})"
        return cls(re.compile(alone, re.I), re.compile(within, re.I), _squeezed(plain_numbers(code)))

    def found_in(self, text: str) -> float:
        if not self.within.search(text):
            return 0
        return 1 if self.alone.search(text) else 0.5


@dataclass(frozen=True)
class Terms:
    """Those of one query."""

    codes: list[_Code]
    runs: list[str]
    """Of Chinese, Japanese or Korean characters."""
    text: str
    """Themselves, without the rest of the query."""
    is_unspaced: bool
    """Whether the query is mostly Chinese, Japanese or Korean."""
    share: float
    """How much of the query they make up, from 0 to 1."""

    @classmethod
    def of(cls, query: str) -> "Terms":
        query = plain_numbers(unicodedata.normalize("NFKC", query).strip())
        # A year or an amount among other words is no identifier.
        tokens = _TOKEN.findall(query)
        codes = [token for token in filter(_is_code, tokens) if token == query or not _SHORT_NUMBER.fullmatch(token)]
        codes += [each for each in tokens if _SERIAL.fullmatch(each)]
        codes = list(dict.fromkeys(codes))
        runs = _RUN.findall(query)
        # A character of these scripts says about as much as three letters.
        length = sum(map(len, codes)) + 3 * sum(map(len, runs))
        whole = len("".join(query.split())) + 2 * sum(map(len, runs))
        is_unspaced = 6 * sum(map(len, runs)) > whole
        compiled = [_Code.of(code) for code in codes[:_MAX_TERMS]]
        sought_runs = runs[: _MAX_TERMS - len(compiled)]
        return cls(compiled, sought_runs, " ".join([*codes, *runs]), is_unspaced, min(length / max(whole, 1), 1))

    def weigh(self, score: float, found: float) -> float:
        """Mixes in `found_in`. However long the question, a look-alike must not beat the identifier itself."""
        weight = min(max(1.2 * self.share, 0.45), 0.6) if self.text else 0
        return (1 - weight) * score + weight * found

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
            parted = _RUN.sub("\n", apart_from_currency(text))
            found += sum(code.found_in(parted) for code in possible)
        return found / (len(self.runs) + len(self.codes))
