"""Finds the words on a page that a range of the canonical text came from."""

import re
from collections.abc import Iterable, Iterator, Sequence

from postil.text.folding import Folded, fold
from postil.text.model import Box, Reading, Span, Word
from postil.text.visible import Visible

_SLACK = 0.004

_NEXT_MARKS = re.compile(r"[\s*_|]*((?:\[\^[^\]\s]{1,40}\])+)")
_AROUND_LABELS = re.compile(r"[\[\]^(),.\s]")


def words_in(reading: Reading, start: int, end: int, page: int, words: Sequence[Word]) -> list[int]:
    """The indexes of those of a page's words that lie in the range."""
    spans = [span for span in reading.spans_in(start, end) if span.page == page]
    return list(dict.fromkeys(index for span in spans for index in _words_of(reading, span, start, end, words)))


def boxes_of(reading: Reading, start: int, end: int, page: int, words: Sequence[Word]) -> list[Box]:
    """A box for each line of the range on this page, or for a whole block where its words are unknown."""
    boxes: list[Box] = []
    for span in reading.spans_in(start, end):
        if span.page == page:
            lines = _lines(words[index].box for index in _words_of(reading, span, start, end, words))
            boxes += lines or ([span.box] if span.box else [])
    return list(dict.fromkeys(boxes))


def placed_words(
    reading: Reading, page: int, words: Sequence[Word]
) -> Iterator[tuple[Span, list[tuple[Word, tuple[int, int] | None]]]]:
    """Each block of the page with its words, and each word with its range. A bullet or a dash may have none."""
    taken: set[int] = set()
    for span in reading.spans_in(*reading.page_range(page)):
        inside = [
            index
            for index, word in enumerate(words)
            if index not in taken and (span.box is None or _holds(span.box, word.box))
        ]
        places = _places(reading, span, inside, words)
        # Blocks can overlap, as a chart and its labels do, and then a word belongs to the one whose text has it.
        own = [index for index in inside if index in places or (span.box and not fold(words[index].text))]
        taken.update(own)
        yield span, [(words[index], places.get(index)) for index in own]


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _words_of(reading: Reading, span: Span, start: int, end: int, words: Sequence[Word]) -> list[int]:
    inside = [index for index, word in enumerate(words) if span.box is None or _holds(span.box, word.box)]
    if span.box and start <= span.start and span.end <= end:
        return inside
    places = _places(reading, span, inside, words)
    return [index for index, (first, last) in places.items() if first < end and last > start]


def _places(reading: Reading, span: Span, inside: list[int], words: Sequence[Word]) -> dict[int, tuple[int, int]]:
    """By index, the range of each of these words that the block's text has."""
    text = reading.of(span)
    folded = Folded(Visible.of_markdown(text, span.kind))
    found, cursor, beyond = {}, 0, 0
    for index in inside:
        # The folded text has no footnote marks, so a raised 1 would be placed at any other 1 of the block.
        marks = _NEXT_MARKS.match(text, beyond)
        if marks and _AROUND_LABELS.sub("", marks[1]) == _AROUND_LABELS.sub("", words[index].text):
            beyond = marks.end()
            found[index] = span.start + marks.start(1), span.start + beyond
            continue
        word = fold(words[index].text)
        # From the top again where the page's order is not the text's, as in a row whose cells wrap.
        at = next((at for at in (folded.text.find(word, cursor), folded.text.find(word)) if at >= 0), None)
        if word and at is not None:
            cursor = at + len(word)
            first, beyond = folded.range_of(at, cursor)
            found[index] = span.start + first, span.start + beyond
    return found


def _holds(outer: Box, inner: Box) -> bool:
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] - _SLACK <= x <= outer[2] + _SLACK and outer[1] - _SLACK <= y <= outer[3] + _SLACK


def _lines(boxes: Iterable[Box]) -> list[Box]:
    lines: list[Box] = []
    for box in boxes:
        if lines and box[1] < (lines[-1][1] + lines[-1][3]) / 2 < box[3]:
            lines[-1] = around([lines[-1], box])
        else:
            lines.append(box)
    return lines
