"""The words of a query that stand on documents' cards, and the documents for which each may be a name."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from postil.search.index.filters import Filter
from postil.search.index.terms import STOP_WORDS, TOKEN, is_code
from postil.search.ranking.cards import Cards, Numbers, Trait, is_period, spellings

WORDS_BETWEEN = 3
"""So many other words may stand between two that belong together, as in "Acme's new supply agreement"."""

# A word on more cards than these, such as "Delaware" or "Agreement", is widespread.
FEW_CARDS, FEW_CARDS_SHARE = 5, 0.2
_MOST_DOCUMENTS = 200

Spans = list[re.Match[str]]


@dataclass
class CardWord:
    """One word of the query, or two that a card has as one: "Best Buy" for `BESTBUY.pdf`.

    Documents are known by their numbers among the cards.
    """

    text: str
    places: range
    """Among the query's words."""
    looks_like_a_name: bool
    """By a capital in the middle of a sentence, a digit, or being unknown to the model."""
    is_in_a_code: bool = False
    is_widespread: bool = False
    weight: float = 0
    traits: dict[int, int] = field(default_factory=dict)
    """For each document that the query may name, if its card has the word."""
    bearers: set[int] = field(default_factory=set)
    """The documents for which it may be a name by itself."""
    names: set[int] = field(default_factory=set)
    """Those of them that are in scope, until the word has been used."""

    def is_in_label_of(self, number: int) -> bool:
        return bool(self.traits.get(number, 0) & Trait.LABEL)

    def is_near(self, other: "CardWord") -> bool:
        return abs(self.places[0] - other.places[0]) <= WORDS_BETWEEN


def card_words(query: str, spans: Spans, cards: Cards, where: Filter, is_rare: Callable[[str], bool]) -> list[CardWord]:
    """Those that help to tell which document is meant. There are none unless one of them is a name."""
    total = len(cards.document_ids)
    found = []
    for plain, form in _words_of(query, spans, is_rare):
        numbers, traits = cards.having(form)
        if len(numbers):
            is_widespread = len(numbers) > max(FEW_CARDS, FEW_CARDS_SHARE * total)
            word = replace(plain, weight=math.log(1 + total / len(numbers)), is_widespread=is_widespread)
            word.bearers = _bearers(word, numbers, traits)
            word.names = {number for number in word.bearers if where.takes_document(*cards.whose(number))}
            found.append((word, numbers, traits))

    names = [word for word, _, _ in found if word.names]
    # Whoever gives one name its capital means the "best" of "which Best Buy store is best?" as a word.
    if not all(word.text.islower() for word in names):
        for word in names:
            if word.text.islower():
                word.names = set()
        names = [word for word in names if word.names]
    if not names:
        return []

    is_candidate = np.zeros(total, bool)
    is_candidate[list(set().union(*(word.names for word in names)))] = True
    words = []
    for word, numbers, traits in found:
        # A common word helps only beside a name, as "supply" does in "the Acme supply agreement".
        if word.looks_like_a_name or any(map(word.is_near, names)):
            kept = is_candidate[numbers]
            word.traits = dict(zip(numbers[kept].tolist(), traits[kept].tolist(), strict=True))
            words.append(word)
    return words


def _bearers(word: CardWord, numbers: Numbers, traits: Numbers) -> set[int]:
    """The less the query writes a word like a name, the more a card must vouch for it."""
    is_common = word.text.islower() and not word.looks_like_a_name
    if word.is_in_a_code or (is_common and word.is_widespread):
        return set()
    is_capitalised = word.looks_like_a_name and not word.text.islower() and not is_identifier(word.text)
    needed = Trait.NAME
    if word.is_widespread or not is_capitalised:
        needed |= Trait.LABEL
    if is_common:
        needed |= Trait.PROPER
    bearers = numbers[traits & needed == needed]
    return set(bearers.tolist()) if len(bearers) <= _MOST_DOCUMENTS else set()


def _words_of(query: str, spans: Spans, is_rare: Callable[[str], bool]) -> Iterator[tuple[CardWord, str]]:
    """Each once for every spelling in which a card may have it."""
    is_in_title_case = not any(span[0].islower() and span[0] not in STOP_WORDS for span in spans)
    in_codes = {place for code in places_of_codes(query, spans) if len(code) > 1 for place in code}
    for place, span in enumerate(spans):
        text = span[0]
        if text.lower() in STOP_WORDS:
            continue
        owes_its_capital = is_in_title_case or _begins_sentence(query, spans, place)
        is_plain = text.isalpha() and (text.islower() or (text.istitle() and owes_its_capital))
        word = CardWord(text, range(place, place + 1), not is_plain or is_rare(text), place in in_codes)
        for form in spellings(text):
            yield word, form
    for place, (first, second) in enumerate(pairwise(span[0] for span in spans)):
        if first.lower() not in STOP_WORDS and second.lower() not in STOP_WORDS:
            pair = CardWord(f"{first} {second}", range(place, place + 2), True, place in in_codes)
            yield pair, spellings(first + second)[0]


def is_identifier(text: str) -> bool:
    """As `QX4107` is. "PepsiCo" is a word."""
    return " " not in text and is_code(text) and not text.isalpha()


def is_a_period(word: CardWord) -> bool:
    return is_period(word.text.lower())


def places_of_codes(query: str, spans: Spans) -> Iterator[range]:
    """Those of the words of each identifier. The `INV` of `INV-0077` names nothing."""
    starts = [span.start() for span in spans]
    for token in TOKEN.finditer(query):
        if is_identifier(token[0]):
            yield range(bisect_left(starts, token.start()), bisect_left(starts, token.end()))


def _begins_sentence(query: str, spans: Spans, place: int) -> bool:
    if place == 0:
        return True
    gap = query[spans[place - 1].end() : spans[place].start()]
    return any(mark in gap for mark in ".?!:\n")
