"""Which documents a query names, as "PepsiCo's FY2022 capex" names one report.

The words that name a document say nothing of which passage answers. Left in the query, they would favour the passages
that merely repeat them, so they choose the document and the other words choose the passage.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from postil.search.index.filters import Filter
from postil.search.index.reader import TableReader
from postil.search.index.terms import STOP_WORDS
from postil.search.ranking.card_words import (
    WORDS_BETWEEN,
    CardWord,
    Spans,
    card_words,
    is_a_period,
    is_identifier,
    places_of_codes,
)
from postil.search.ranking.cards import WORD, Trait

# A word of the filename or the metadata says more than one of the opening: a report's cover has next year's date too.
LABEL_WEIGHT = 2
# Documents that match nearly as well as the best one are meant as well.
_TIED_FROM = 0.9
_MOST_GROUPS = 5
# A name is the documents' own if no more than this share of the best passages with it are in others.
ELSEWHERE, ELSEWHERE_IF_LABELLED = 0.4, 0.5
# If it may be a common word, others may have it in this many passages for each that the documents have in all. If it is
# widespread, they may have it in this share of their own.
ELSEWHERE_IF_COMMON = 0.05
_MENTIONS_COUNTED = 100
# So many words of a card together are a description, such as "Supply Agreement between Acme and Bolt".
_DESCRIPTION_WORDS = 3
# A longer query has names in passing. Only a description or a label names a document there.
_LONG_QUERY_WORDS = 60
_BREAK = re.compile(r"[:;?!]")
_POSSESSIVE = re.compile(r"['’]s?\b")

Phrase = list[CardWord]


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


def named_in(query: str, table: TableReader, where: Filter, is_rare: Callable[[str], bool]) -> Named:
    query = unicodedata.normalize("NFC", query)
    spans = list(WORD.finditer(query))
    words = card_words(query, spans, table.cards, where, is_rare)
    groups: list[Group] = []
    taken_out: set[int] = set()
    while any(word.names for word in words) and len(groups) <= _MOST_GROUPS:
        numbers = _best_documents(words)
        best = numbers[0]
        names = [word for word in words if best in word.names]
        phrases = list(_phrases(query, spans, _telling_of(best, words)))
        descriptions = [phrase for phrase in phrases if _only_names(phrase, best)]
        is_in_passing = not descriptions and len(spans) > _LONG_QUERY_WORDS
        if not is_in_passing and (group := _confirmed(table, numbers, names, phrases)):
            groups.append(group)
            for phrase in descriptions:
                taken_out.update(_places(phrase, best))
        if not groups:
            break
        # Each name is used once. A year may serve the next group too.
        for word in words:
            if best in word.traits or any(word.places[0] in name.places for name in names):
                word.names = set()
    if not groups or len(groups) > _MOST_GROUPS:
        return Named([], query)
    # An identifier goes whole or stays whole.
    for code in places_of_codes(query, spans):
        if not taken_out.issuperset(code):
            taken_out.difference_update(code)
    return Named(groups, _without(query, spans, taken_out))


def _best_documents(words: list[CardWord]) -> list[int]:
    """Of those for which the query has a name, the best first."""
    scores = {}
    for number in set().union(*(word.names for word in words)):
        # A word that the query repeats counts once.
        weights = {}
        for word in _telling_of(number, words):
            weights[word.text.lower(), word.weight] = word.weight * (LABEL_WEIGHT if word.is_in_label_of(number) else 1)
        scores[number] = sum(weights.values())
    least = _TIED_FROM * max(scores.values())
    return sorted((number for number in scores if scores[number] >= least), key=lambda each: (-scores[each], each))


def _telling_of(number: int, words: list[CardWord]) -> list[CardWord]:
    """The words that speak for one document.

    Among the many that bear a name such as "3M" or "Agreement", only a period or a word of the label beside it chooses.
    Otherwise "the Effective Date of this Agreement" would mean whichever contract opens with those words.
    """
    on_card = [word for word in words if number in word.traits]
    names = [word for word in on_card if number in word.names]
    if not all(name.is_widespread for name in names):
        return on_card
    return [
        word for word in on_card if is_a_period(word) or (word.is_in_label_of(number) and any(map(word.is_near, names)))
    ]


def _phrases(query: str, spans: Spans, words: list[CardWord]) -> Iterator[Phrase]:
    """The runs in which these words stand together in the query."""
    phrase: Phrase = []
    for word in sorted(words, key=lambda word: word.places[0]):
        if phrase:
            last, first = phrase[-1].places[-1], word.places[0]
            is_broken = _BREAK.search(query[spans[last].end() : spans[first].start()])
            if is_broken or first - last > WORDS_BETWEEN + 1:
                yield phrase
                phrase = []
        phrase.append(word)
    yield phrase


def _only_names(phrase: Phrase, number: int) -> bool:
    """A lone name from an opening may be the subject too, as in "what did Okonkwo say?", so it stays in the query."""
    names = [word for word in phrase if number in word.names]
    if any(word.is_in_label_of(number) for word in names):
        return True
    return bool(names) and len({word.places[0] for word in phrase}) >= _DESCRIPTION_WORDS


def _places(phrase: Phrase, number: int) -> Iterator[int]:
    """The "consulting" of "Acme's consulting fees" stays, though the document's title has it.

    So does the code of "Acme's part QX4107", though the opening has it, unless it is deep in a description.
    """
    for word in phrase:
        is_sought = is_identifier(word.text) and not word.is_in_label_of(number) and not is_a_period(word)
        if is_sought and len(phrase) <= _DESCRIPTION_WORDS + 1:
            continue
        if number in word.names or not word.text.islower():
            yield from word.places


def _confirmed(table: TableReader, numbers: list[int], names: list[CardWord], phrases: list[Phrase]) -> Group | None:
    """The name must be their own. "California" is not, though only two contracts have it in their opening."""
    ids, best = table.cards.document_ids, numbers[0]
    namesakes = [ids[number] for number in set.intersection(*(word.bearers for word in names))]
    own = table.rows_where(Filter().within(namesakes).sql)
    name = " ".join(word.text for word in names)
    # Where most filenames have "Agreement", most passages with it are theirs too, and that proves nothing.
    is_widespread = all(word.is_widespread for word in names)
    has_title = any(_has_title(phrase, best) for phrase in phrases)
    if all(_may_be_common(word, best) for word in names) or (is_widespread and not has_title):
        mentions = frozenset(table.having(name, Filter().outside(namesakes), _MENTIONS_COUNTED))
        compared = table.size - len(own) if is_widespread else len(own)
        most = min(ELSEWHERE_IF_COMMON * compared, _MENTIONS_COUNTED - 1)
    else:
        rows = table.having(name, Filter(), _MENTIONS_COUNTED)
        mentions = frozenset(rows).difference(own.tolist())
        is_labelled = any(word.is_in_label_of(best) for word in names)
        most = (ELSEWHERE_IF_LABELLED if is_labelled else ELSEWHERE) * len(rows)
    if len(mentions) > most:
        return None
    return Group(list(dict.fromkeys(ids[number] for number in numbers)), mentions)


def _may_be_common(word: CardWord, number: int) -> bool:
    """The query "Operating cash flow" does not mean `operating.md`, though "Müller notice" may mean `Müller.md`."""
    return word.text.islower() or not (word.looks_like_a_name or word.traits[number] & Trait.PROPER)


def _has_title(phrase: Phrase, number: int) -> bool:
    """Whether it has two words of the label side by side, as in "the Outsourcing Agreement"."""
    places = sorted({word.places[0] for word in phrase if word.is_in_label_of(number)})
    return any(second == first + 1 for first, second in pairwise(places))


def _without(query: str, spans: Spans, places: set[int]) -> str:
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
