"""The places at which a clause may begin, each with the signs for and against it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from postil.text.model import Reading, Span
from postil.text.structure.labels import ANY_WORD, Label, labels_at
from postil.text.structure.titles import title_end
from postil.text.visible import is_furniture

_MARKS = re.compile(
    r"(?P<indent>[ \t\xa0]*)(?:#{1,6} |[-*+] |> |(?:\| +)+)?[ \t\xa0]*(?:[*_]{1,3}|[\[“\"](?=\d|[A-Z]\w))?"
)
_GAP = re.compile(r"[*_]*[ \t\xa0\u3000]*(?:(?:\| +)+|[-–—:.][ \t\xa0]*)?")
_NEW_LINE = re.compile(r"\n")
# Where a file has lost its line breaks, a clause begins after the full stop of the last.
_AFTER_SENTENCE = re.compile(
    r"(?:[.:;][”\")]?|[A-Z]{3}) +(?=(?:(?:Section|SECTION) )?\d{1,2}(?:(?:\.\d{1,2})+\.?|\.) +[A-Z“\"]|ARTICLE [\dIVX])"
)
_CITING_WORD = re.compile(rf"(?i)(?:(?<!\w)(?:sub-?)?(?:{ANY_WORD})s?|\bno\.|\bthis)\s*\Z")
_BROKEN_OFF = re.compile(r"(?<![;,] )(?<!\w)[a-zа-яäöüßé]+\s*\Z")
_PAGE_REFERENCE = re.compile(r"(?:…|\.{4}|(?:\. ){3}|\|)[ .]*(?:[A-Z]-)?\d{1,3}[ |]*$")
# An empty cell must not also pass for a filled one, or a wide row's cells are tried in every combination.
_FILLED_CELL = r"(?:\| +)+[^|\n ][^|\n]*"
_TWO_CELLS = re.compile(rf"(?:{_FILLED_CELL}){{1,2}}(?:(?:\| +)+\d{{1,3}} )?(?:\| *)+$", re.MULTILINE)
_LETTER = re.compile(r"[^\W\d_]")
_LOOK_BACK_CHARS = 40
_LOOK_AHEAD_CHARS = 300
# Each of these takes some seconds to look through, which a request for the outline has to wait for.
_MOST_CHARS = 12_000_000
_MOST_LOOKED_AT = 75_000
_MOST_OPENINGS = 25_000
_HEAD_CHARS = 100_000


@dataclass(frozen=True, slots=True, eq=False)
class Opening:
    labels: list[Label]
    block: Span
    start: int
    label_start: int
    words_start: int
    title_end: int | None
    """None if it has no title."""
    indent: int | None
    """Known only in a list."""
    is_heading: bool
    is_only_title: bool
    """Whether its line has no more than its number, a title, and perhaps a page's number."""
    has_page_number: bool
    is_within_line: bool
    follows_broken_sentence: bool
    goes_on_in_lower_case: bool

    @property
    def is_titled(self) -> bool:
        return self.title_end is not None


@dataclass(frozen=True, slots=True)
class Openings:
    found: list[Opening]
    are_all: bool


def openings_in(reading: Reading) -> Openings:
    """A text that has too many gives up its plain numbers, such as (a), and then the others."""
    if len(reading.text) > _MOST_CHARS:
        # Such a text is mostly a log or a table, which lacks nothing.
        head = [replace(block, end=min(block.end, _HEAD_CHARS)) for block in reading.spans_in(0, _HEAD_CHARS)]
        return Openings([], are_all=not any(_every_opening(Reading(reading.text, head))))
    found = list(islice(_every_opening(reading), _MOST_LOOKED_AT))
    if len(found) <= _MOST_OPENINGS:
        return Openings(found, are_all=True)
    telling = [each for each in found if each.is_heading or not each.labels[0].is_plain]
    is_usable = len(telling) <= _MOST_OPENINGS and len(found) < _MOST_LOOKED_AT
    return Openings(telling if is_usable else [], are_all=False)


def _every_opening(reading: Reading) -> Iterator[Opening]:
    taken_up_to = 0
    above: Span | None = None
    for number, block in enumerate(reading.spans):
        if block.kind in ("code", "footnote", "picture") or block.title or is_furniture(reading, number):
            continue
        for start, is_within_line in _places_in(reading.text, block):
            if start < taken_up_to:
                continue
            before = _text_before(reading.text, start, block, above)
            if opening := _opening_at(reading.text, block, start, before, is_within_line):
                on_its_line = [opening, *_run_in(reading.text, opening)]
                taken_up_to = on_its_line[-1].words_start
                yield from on_its_line
        above = block


def _places_in(text: str, block: Span) -> list[tuple[int, bool]]:
    if block.kind in ("table_header", "table_row"):
        # A hanging number is often set as a table. A row with more cells is data.
        return [(block.start, False)] if _TWO_CELLS.match(text, block.start, block.end) else []
    lines = [(found.end(), False) for found in _NEW_LINE.finditer(text, block.start, block.end)]
    sentences = [(found.end(), True) for found in _AFTER_SENTENCE.finditer(text, block.start, block.end)]
    return sorted([(block.start, False), *lines, *sentences])


def _text_before(text: str, start: int, block: Span, above: Span | None) -> str:
    """The end of the running text that a number may belong to. A page's end may part them."""
    if start > block.start:
        return text[max(block.start, start - _LOOK_BACK_CHARS) : start]
    if above is None or above.kind not in ("paragraph", "list_item") or block.kind != "paragraph":
        return ""
    is_title = above.end - above.start < _LOOK_BACK_CHARS
    return "" if is_title else text[above.end - _LOOK_BACK_CHARS : above.end]


def _opening_at(text: str, block: Span, start: int, before: str, is_within_line: bool) -> Opening | None:
    marks = _MARKS.match(text, start, block.end)
    assert marks is not None
    labels, label_end = labels_at(text, marks.end(), block.end)
    if not labels or _CITING_WORD.search(before):
        return None
    gap = _GAP.match(text, label_end, block.end)
    assert gap is not None
    words = text[gap.end() : min(block.end, gap.end() + _LOOK_AHEAD_CHARS)]
    line = words.partition("\n")[0]
    if line and not _LETTER.search(line) and "*" not in line:
        return None
    is_heading = block.kind == "heading" and start == block.start
    length = title_end(words)
    is_bare = text[marks.end() : label_end].isalnum() and text[marks.end()].isascii() and labels[0].is_plain
    is_only_title = is_heading or not _LETTER.search(line, length or 0)
    if (is_bare or labels[0].is_attachment) and not is_only_title:
        return None
    return Opening(
        labels=labels,
        block=block,
        start=start,
        label_start=marks.end(),
        words_start=gap.end(),
        title_end=None if length is None else gap.end() + length,
        indent=len(marks["indent"]) if block.kind == "list_item" and start == block.start else None,
        is_heading=is_heading,
        is_only_title=is_only_title,
        has_page_number=bool(_PAGE_REFERENCE.search(line)),
        is_within_line=is_within_line,
        follows_broken_sentence=bool(_BROKEN_OFF.search(before)),
        goes_on_in_lower_case=words[:1].islower() or words.startswith((",", ";", ")")),
    )


def _run_in(text: str, outer: Opening) -> Iterator[Opening]:
    """The first clause under another may share its line, as in "8.2 Notice. (a) Either party…"."""
    while True:
        gap = _GAP.match(text, outer.title_end or outer.words_start, outer.block.end)
        assert gap is not None
        if not text.startswith("(", gap.end()):
            return
        inner = _opening_at(text, outer.block, gap.end(), "", is_within_line=False)
        if inner is None:
            return
        yield inner
        outer = inner
