"""Which documents a query names, as "PepsiCo's FY2022 capex" names one report.

The words that name a document say nothing of which passage answers. Left in the query, they would favour the passages
that merely repeat them, so they choose the document and the other words choose the passage.
"""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from postil.search.index.filters import Filter
from postil.search.index.reader import TableReader
from postil.search.index.terms import STOP_WORDS, TOKEN, is_code
from postil.search.ranking.cards import WORD, Cards, Numbers, Trait, is_period, spellings

# A word of the filename or the metadata says more than one of the opening: a report's cover has next year's date too.
LABEL_WEIGHT = 2
# Documents that match nearly as well as the best one are meant as well.
_TIED_FROM = 0.9
_MOST_GROUPS, _MOST_DOCUMENTS = 5, 200
# A word in more openings than these, such as "Delaware", names none of them.
_FEW_CARDS, _FEW_CARDS_SHARE = 5, 0.2
# A name is the documents' own if no more than this share of the best passages with it are in others.
ELSEWHERE, ELSEWHERE_IF_LABELLED = 0.4, 0.5
# Without a capital to vouch for it, others may have it in this many passages for each that the documents have in all.
ELSEWHERE_IF_COMMON = 0.05
_MENTIONS_COUNTED = 100
# So many words of a card together are a description, such as "Supply Agreement between Acme and Bolt".
_DESCRIPTION_WORDS = 3
_WORDS_BETWEEN = 3
# A longer query has names in passing. Only a description or a label names a document there.
_LONG_QUERY_WORDS = 60
_BREAK = re.compile(r"[:;?!]")
_POSSESSIVE = re.compile(r"['’]s?\b")


@dataclass(frozen=True)
class Group:
    """Documents that the query names alike. One that compares two firms has a group for each."""

    documents: list[str]
    mentions: frozenset[int]
    """Rows of other documents that have the name."""


@dataclass(frozen=True)
class Named:
    groups: list[Group]
    rest: str
    """The query without the words that only name documents."""


@dataclass
class _Word:
    """One word of the query, or two that a card has as one: "Best Buy" for `BESTBUY.pdf`."""

    text: str
    places: range
    """Among the query's words."""
    looks_like_a_name: bool
    """By a capital in the middle of a sentence, a digit, or being unknown to the model."""
    is_in_a_code: bool = False
    traits: dict[int, int] = field(default_factory=dict)
    """By the number of each document that the query may name, if its card has the word."""
    weight: float = 0
    bearers: set[int] = field(default_factory=set)
    """The documents for which it may be a name by itself."""
    names: set[int] = field(default_factory=set)
    """Those of them that are in scope, until the word has been used."""


def named_in(query: str, table: TableReader, where: Filter, is_rare: Callable[[str], bool]) -> Named:
    query = unicodedata.normalize("NFC", query)
    spans = list(WORD.finditer(query))
    words = _on_cards(query, spans, table.cards, where, is_rare)
    groups: list[Group] = []
    naming: set[int] = set()
    while any(word.names for word in words) and len(groups) <= _MOST_GROUPS:
        numbers = _best_documents(words)
        phrases = list(_phrases(query, spans, words, numbers[0]))
        names = [word for phrase in phrases for word in phrase if numbers[0] in word.names]
        telling = [phrase for phrase in phrases if _only_names(phrase, numbers[0])]
        is_in_passing = not telling and len(spans) > _LONG_QUERY_WORDS
        if not is_in_passing and (group := _confirmed(table, numbers, names)):
            groups.append(group)
            naming.update(place for phrase in telling for place in _places(phrase, numbers[0]))
        # Each name is used once. A year may serve the next group too.
        for word in words:
            if numbers[0] in word.traits or any(word.places[0] in name.places for name in names):
                word.names = set()
        if not groups:
            break
    if not groups or len(groups) > _MOST_GROUPS:
        return Named([], query)
    for code in _codes(query, spans):
        if not naming.issuperset(code):
            naming.difference_update(code)
    return Named(groups, _without(query, spans, naming))


def _on_cards(
    query: str, spans: list[re.Match[str]], cards: Cards, where: Filter, is_rare: Callable[[str], bool]
) -> list[_Word]:
    """The query's words that help to tell which document is meant. There are none unless one of them is a name."""
    found = []
    for word, forms in _words_of(query, spans, is_rare):
        for form in forms:
            numbers, traits = cards.having(form)
            if len(numbers):
                weight = math.log(1 + len(cards.document_ids) / len(numbers))
                bearers = _bearers(word, numbers, traits, len(cards.document_ids))
                names = {each for each in bearers if where.takes_document(*cards.whose(each))}
                found.append((replace(word, weight=weight, bearers=bearers, names=names), numbers, traits))
    if any(word.names and not word.text.islower() for word, _, _ in found):
        # Whoever gives one name its capital means the "best" of "which Best Buy store is best?" as a word.
        for word, _, _ in found:
            if word.text.islower():
                word.names = set()
    named_at = [word.places[0] for word, _, _ in found if word.names]
    if not named_at:
        return []
    candidates = np.zeros(len(cards.document_ids), bool)
    candidates[[number for word, _, _ in found for number in word.names]] = True
    words = []
    for word, numbers, traits in found:
        # A common word helps only beside a name, as "supply" does in "the Acme supply agreement".
        if word.looks_like_a_name or any(abs(word.places[0] - place) <= _WORDS_BETWEEN for place in named_at):
            kept = candidates[numbers]
            words.append(replace(word, traits=dict(zip(numbers[kept].tolist(), traits[kept].tolist(), strict=True))))
    return words


def _bearers(word: _Word, numbers: Numbers, traits: Numbers, card_count: int) -> set[int]:
    is_name = traits & Trait.NAME > 0
    is_labelled = traits & Trait.LABEL > 0
    if word.is_in_a_code:
        return set()
    if word.looks_like_a_name and not word.text.islower() and not _is_identifier(word.text):
        is_name &= is_labelled | (len(numbers) <= max(_FEW_CARDS, _FEW_CARDS_SHARE * card_count))
    elif word.text.islower() and not word.looks_like_a_name:
        is_name &= is_labelled & (traits & Trait.PROPER > 0)
    else:
        is_name &= is_labelled
    return set(numbers[is_name].tolist()) if np.count_nonzero(is_name) <= _MOST_DOCUMENTS else set()


def _words_of(
    query: str, spans: list[re.Match[str]], is_rare: Callable[[str], bool]
) -> Iterator[tuple[_Word, list[str]]]:
    """Each with the spellings in which a card may have it."""
    is_in_title_case = not any(span[0].islower() and span[0] not in STOP_WORDS for span in spans)
    in_codes = {place for code in _codes(query, spans) if len(code) > 1 for place in code}
    for place, span in enumerate(spans):
        text = span[0]
        if text.lower() in STOP_WORDS:
            continue
        owes_its_capital = is_in_title_case or place == 0 or _begins_sentence(query, spans, place)
        is_plain = text.isalpha() and (text.islower() or (text.istitle() and owes_its_capital))
        yield _Word(text, range(place, place + 1), not is_plain or is_rare(text), place in in_codes), spellings(text)
    for place, (first, second) in enumerate(pairwise(spans)):
        if first[0].lower() not in STOP_WORDS and second[0].lower() not in STOP_WORDS:
            pair = _Word(f"{first[0]} {second[0]}", range(place, place + 2), True, place in in_codes)
            yield pair, spellings(first[0] + second[0])[:1]


def _is_identifier(text: str) -> bool:
    """As `QX4107` is. "PepsiCo" is a word."""
    return " " not in text and is_code(text) and not text.isalpha()


def _codes(query: str, spans: list[re.Match[str]]) -> Iterator[range]:
    """The places of the words of each identifier. The `INV` of `INV-0077` names nothing."""
    starts = [span.start() for span in spans]
    for token in TOKEN.finditer(query):
        if _is_identifier(token[0]):
            yield range(bisect_left(starts, token.start()), bisect_left(starts, token.end()))


def _begins_sentence(query: str, spans: list[re.Match[str]], place: int) -> bool:
    return any(mark in query[spans[place - 1].end() : spans[place].start()] for mark in ".?!:\n")


def _best_documents(words: list[_Word]) -> list[int]:
    """Of those for which the query has a name, the best first."""
    scores = {}
    for number in set().union(*(word.names for word in words)):
        by_word = {}
        for word in words:
            if traits := word.traits.get(number):
                by_word[word.text.lower(), word.weight] = word.weight * (LABEL_WEIGHT if traits & Trait.LABEL else 1)
        scores[number] = sum(by_word.values())
    least = _TIED_FROM * max(scores.values())
    return sorted((number for number in scores if scores[number] >= least), key=lambda each: (-scores[each], each))


def _phrases(query: str, spans: list[re.Match[str]], words: list[_Word], number: int) -> Iterator[list[_Word]]:
    """The runs of the query's words that are on this document's card."""
    phrase: list[_Word] = []
    for word in sorted((word for word in words if number in word.traits), key=lambda word: word.places[0]):
        if phrase:
            last, first = phrase[-1].places[-1], word.places[0]
            is_broken = _BREAK.search(query[spans[last].end() : spans[first].start()])
            if is_broken or first - last > _WORDS_BETWEEN + 1:
                yield phrase
                phrase = []
        phrase.append(word)
    yield phrase


def _only_names(phrase: list[_Word], number: int) -> bool:
    """A lone name from an opening may be the subject too, as in "what did Okonkwo say?", so it stays in the query."""
    names = [word for word in phrase if number in word.names]
    if any(word.traits[number] & Trait.LABEL for word in names):
        return True
    return bool(names) and len({word.places[0] for word in phrase}) >= _DESCRIPTION_WORDS


def _places(phrase: list[_Word], number: int) -> Iterator[int]:
    """The "consulting" of "Acme's consulting fees" stays, though the document's title has it.

    So does the code of "Acme's part QX4107", though the opening has it, unless it is deep in a description.
    """
    for word in phrase:
        is_sought = _is_identifier(word.text) and not word.traits[number] & Trait.LABEL
        if is_sought and len(phrase) <= _DESCRIPTION_WORDS + 1 and not is_period(word.text.lower()):
            continue
        if number in word.names or not word.text.islower():
            yield from word.places


def _confirmed(table: TableReader, numbers: list[int], names: list[_Word]) -> Group | None:
    """The name must be their own. "California" is not, though only two contracts have it in their opening."""
    ids = table.cards.document_ids
    namesakes = set.intersection(*(word.bearers for word in names))
    own = table.rows_where(Filter().within([ids[number] for number in namesakes]).sql)
    name = " ".join(word.text for word in names)
    if all(_may_be_common(word, numbers[0]) for word in names):
        elsewhere = Filter().outside([ids[number] for number in namesakes])
        mentions = frozenset(table.having(name, elsewhere, _MENTIONS_COUNTED))
        is_own = len(mentions) <= min(ELSEWHERE_IF_COMMON * len(own), _MENTIONS_COUNTED - 1)
    else:
        rows = table.having(name, Filter(), _MENTIONS_COUNTED)
        mentions = frozenset(rows) - own
        is_labelled = any(word.traits[numbers[0]] & Trait.LABEL for word in names)
        is_own = len(mentions) <= (ELSEWHERE_IF_LABELLED if is_labelled else ELSEWHERE) * len(rows)
    if not is_own:
        return None
    return Group(list(dict.fromkeys(ids[number] for number in numbers)), mentions)


def _may_be_common(word: _Word, number: int) -> bool:
    """ "Operating cash flow" does not mean `operating.md`, though "Müller notice" may mean `Müller.md`."""
    return word.text.islower() or not (word.looks_like_a_name or word.traits[number] & Trait.PROPER)


def _without(query: str, spans: list[re.Match[str]], places: set[int]) -> str:
    """What only joins the words that go, such as "between", goes with them."""
    kept, end = [], 0
    for place in sorted(places):
        between = query[end : spans[place].start()]
        if end == 0 or _BREAK.search(between) or not STOP_WORDS.issuperset(WORD.findall(between.lower())):
            kept.append(between)
        end = spans[place].end()
        if possessive := _POSSESSIVE.match(query, end):
            end = possessive.end()
    return " ".join(" ".join([*kept, query[end:]]).split())
