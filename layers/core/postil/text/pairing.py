"""Tells which blocks, sentences and words of two readings are the same ones, though they may have moved."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from postil.text.comparing import Change, Comparison, Unit, aligned, blocks_of, compare, moved_rows, unique_pairs
from postil.text.model import Reading, Span
from postil.text.words import WORD, sentences

Range = tuple[int, int]

_UNBROKEN = re.compile(r"\S+")
# Outside a block and its successor, fewer words in a row than this are the same by chance.
_LEAST_WORDS = 4
# A pass finds the words that kept their order, so each further one finds a stretch that moved, such as a column.
_PASSES = 3


class _Placed(NamedTuple):
    number: int
    text: str
    section: tuple[str, ...]
    before: str
    after: str


# The same row can stand in several tables, with another label in each. From the surest sign to the weakest:
_LIKENESSES: tuple[Callable[[_Placed], Hashable], ...] = (
    lambda block: (block.section, block.before, block.after),
    lambda block: block.section,
    lambda block: (block.section, block.before),
    lambda block: (block.section, block.after),
    lambda block: (block.before, block.after),
    lambda block: block.section[-1:],
    lambda block: block.before,
    lambda block: block.after,
    lambda block: None,
)


class _Word(NamedTuple):
    text: str
    start: int
    end: int


class Pairing:
    def __init__(self, old: Reading, new: Reading) -> None:
        self._old = old
        self._new = new
        self._olds = blocks_of(old)
        self._news = blocks_of(new)

    def same_ranges(self, by_words: bool) -> Iterator[tuple[Range, Range]]:
        """Each pair has the same characters. No two overlap."""
        if self._old.text == self._new.text:
            yield (0, len(self._old.text)), (0, len(self._new.text))
            return
        for before, after in self._same_blocks.items():
            yield from self._same_characters(_range(self._olds[before]), _range(self._news[after]))
        for one, other in self._same_sentences.items():
            yield from self._same_characters(one, other)
        if by_words:
            for old_word, new_word in self._same_words():
                yield (old_word.start, old_word.end), (new_word.start, new_word.end)

    def same_furniture(self) -> Iterator[tuple[Range, Range]]:
        olds = [_range(span) for span in self._old.spans if span.kind == "furniture"]
        news = [_range(span) for span in self._new.spans if span.kind == "furniture"]
        for before, after in aligned(_texts(self._old, olds), _texts(self._new, news)):
            yield from self._same_characters(olds[before], news[after])

    def counterparts(self, start: int, end: int) -> list[Range]:
        """The new blocks that are, or have taken the place of, the old ones in a range."""
        first = bisect_right(self._olds, start, key=lambda span: span.end)
        beyond = bisect_left(self._olds, end, key=lambda span: span.start)
        found = []
        for index in range(first, beyond):
            after = self._same_blocks.get(index, self._successors.get(index))
            if after is not None:
                found.append(_range(self._news[after]))
        return found

    @cached_property
    def _units(self) -> tuple[list[Unit], list[Unit]]:
        olds = [Unit.of_span(self._old, span) for span in self._olds]
        return olds, [Unit.of_span(self._new, span) for span in self._news]

    @cached_property
    def _same_blocks(self) -> dict[int, int]:
        """Where nothing tells which of several equal texts is which, none is paired."""
        olds = _placed(self._old, self._olds, self._units[0])
        news = _placed(self._new, self._news, self._units[1])
        pairs: dict[int, int] = {}
        for likeness in _LIKENESSES:
            groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
            for side, blocks in enumerate((olds, news)):
                for block in blocks:
                    groups[block.text, likeness(block)][side].append(block.number)
            for befores, afters in groups.values():
                if len(befores) == len(afters):
                    pairs.update(zip(befores, afters, strict=True))
            taken = set(pairs.values())
            olds = [block for block in olds if block.number not in pairs]
            news = [block for block in news if block.number not in taken]
        return pairs | self._copies_between(pairs)

    def _copies_between(self, pairs: dict[int, int]) -> dict[int, int]:
        """Equal blocks are told apart by their order too, where all that lies between two paired ones is as it was."""
        olds, news = self._units
        taken = set(pairs.values())
        bounds = [(-1, -1), *sorted(pairs.items()), (len(olds), len(news))]
        found: dict[int, int] = {}
        for (old_first, new_first), (old_last, new_last) in pairwise(bounds):
            befores, afters = range(old_first + 1, old_last), range(new_first + 1, new_last)
            if len(befores) != len(afters) or not taken.isdisjoint(afters):
                continue
            if all(olds[before].text == news[after].text for before, after in zip(befores, afters, strict=True)):
                found.update(zip(befores, afters, strict=True))
        return found

    @cached_property
    def _rewritten(self) -> dict[int, int]:
        """The blocks that changed, each with what it became."""
        pairs = [*self._changes, *moved_rows(*self._units, self._changes)]
        return self._unpaired((before, after) for before, after in pairs if before is not None and after is not None)

    @cached_property
    def _successors(self) -> dict[int, int]:
        """The rewritten blocks, and those in whose place as many quite different ones stand."""
        pairs: list[tuple[int, int]] = []
        for _, stretch in groupby(self._numbered_changes(), key=lambda each: each[0]):
            changes = [change for _, change in stretch]
            gone = [each.before for each in changes if each.after is None and each.before is not None]
            come = [each.after for each in changes if each.before is None and each.after is not None]
            if len(gone) == len(come):
                pairs += zip(gone, come, strict=True)
        return self._unpaired(pairs) | self._rewritten

    def _numbered_changes(self) -> Iterator[tuple[int, Change]]:
        """Each with the number of unchanged blocks before it, which the changes of one stretch share."""
        kept_olds = [before for before, _ in self._comparison.unchanged]
        kept_news = [after for _, after in self._comparison.unchanged]
        for change in self._changes:
            if change.before is not None:
                yield bisect_left(kept_olds, change.before), change
            elif change.after is not None:
                yield bisect_left(kept_news, change.after), change

    @cached_property
    def _comparison(self) -> Comparison:
        return compare(*self._units)

    @property
    def _changes(self) -> list[Change]:
        return self._comparison.changes

    def _unpaired(self, pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
        taken = set(self._same_blocks.values())
        return {before: after for before, after in pairs if before not in self._same_blocks and after not in taken}

    @cached_property
    def _sentences(self) -> tuple[dict[int, list[Range]], dict[int, list[Range]]]:
        """On each side, by block, the sentences of the blocks that are not the same."""
        olds = _sentences_but(self._old, self._olds, set(self._same_blocks))
        return olds, _sentences_but(self._new, self._news, set(self._same_blocks.values()))

    @cached_property
    def _same_sentences(self) -> dict[Range, Range]:
        """Those that stayed in a block that changed, and those that went to another."""
        olds, news = self._sentences
        pairs: dict[Range, Range] = {}
        for before, after in self._rewritten.items():
            for one, other in aligned(_texts(self._old, olds[before]), _texts(self._new, news[after])):
                pairs[olds[before][one]] = news[after][other]
        taken = set(pairs.values())
        left = [each for block in olds.values() for each in block if each not in pairs]
        arrived = [each for block in news.values() for each in block if each not in taken]
        old_texts: dict[int, Hashable] = dict(enumerate(_texts(self._old, left)))
        new_texts: dict[int, Hashable] = dict(enumerate(_texts(self._new, arrived)))
        for one, other in unique_pairs(old_texts, new_texts):
            pairs[left[one]] = arrived[other]
        return pairs

    def _same_words(self) -> Iterator[tuple[_Word, _Word]]:
        """Those that stayed in a sentence that changed, and stretches of them that went to another block."""
        olds = _words_but(self._old, self._sentences[0], set(self._same_sentences))
        news = _words_but(self._new, self._sentences[1], set(self._same_sentences.values()))
        pairs: dict[_Word, _Word] = {}
        # A block that was split has a few words in common with any other, so short stretches take only what is left.
        short: list[tuple[_Word, _Word]] = []
        for before, after in self._rewritten.items():
            for stretch in _stretches(olds[before], news[after]):
                if len(stretch) >= min(_LEAST_WORDS, len(olds[before])):
                    pairs.update(stretch)
                else:
                    short += stretch
        # A block that is unpaired only because it has copies must not be paired with one of them by its words.
        copies = {self._units[0][index].text for index in olds} & {self._units[1][index].text for index in news}
        left = [word for index, words in olds.items() if self._units[0][index].text not in copies for word in words]
        arrived = [word for words in news.values() for word in words]
        for _ in range(_PASSES):
            taken = set(pairs.values())
            left = [word for word in left if word not in pairs]
            arrived = [word for word in arrived if word not in taken]
            for stretch in _stretches(left, arrived):
                if len(stretch) >= _LEAST_WORDS:
                    pairs.update(stretch)
        taken = set(pairs.values())
        yield from pairs.items()
        yield from ((one, other) for one, other in short if one not in pairs and other not in taken)

    def _same_characters(self, before: Range, after: Range) -> Iterator[tuple[Range, Range]]:
        """Two ranges that differ in their white space are the same only word by word."""
        old, new = self._old.text, self._new.text
        if old[slice(*before)] == new[slice(*after)]:
            yield before, after
            return
        for one, other in zip(_UNBROKEN.finditer(old, *before), _UNBROKEN.finditer(new, *after), strict=True):
            yield one.span(), other.span()


def _placed(reading: Reading, blocks: list[Span], units: list[Unit]) -> list[_Placed]:
    texts = ["", *(unit.text for unit in units), ""]
    titles: dict[int, str] = {}
    section: tuple[str, ...] = ()
    placed = []
    for index, span in enumerate(blocks):
        if span.kind == "heading":
            titles = {level: title for level, title in titles.items() if level < span.level}
            titles[span.level] = reading.title(span)
            section = tuple(titles.values())
        placed.append(_Placed(index, texts[index + 1], section, texts[index], texts[index + 2]))
    return placed


def _sentences_but(reading: Reading, blocks: list[Span], paired: set[int]) -> dict[int, list[Range]]:
    return {
        index: sentences(reading.text, span.start, span.end, span.kind)
        for index, span in enumerate(blocks)
        if index not in paired
    }


def _words_but(reading: Reading, blocks: dict[int, list[Range]], paired: set[Range]) -> dict[int, list[_Word]]:
    words: dict[int, list[_Word]] = {}
    for index, ranges in blocks.items():
        words[index] = []
        for sentence in ranges:
            if sentence not in paired:
                words[index] += [_Word(each[0], *each.span()) for each in WORD.finditer(reading.text, *sentence)]
    return words


def _stretches(olds: list[_Word], news: list[_Word]) -> Iterator[list[tuple[_Word, _Word]]]:
    """The words that follow each other on both sides."""
    pairs = aligned([word.text for word in olds], [word.text for word in news])
    for _, stretch in groupby(enumerate(pairs), key=lambda each: (each[1][0] - each[0], each[1][1] - each[0])):
        yield [(olds[before], news[after]) for _, (before, after) in stretch]


def _range(span: Span) -> Range:
    return span.start, span.end


def _texts(reading: Reading, ranges: list[Range]) -> list[str]:
    return [" ".join(reading.text[start:end].split()) for start, end in ranges]
