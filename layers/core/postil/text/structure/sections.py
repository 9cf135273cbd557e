"""One tree of a reading's headings and clauses. Numbers say where a clause stands, and levels where a heading does."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

from postil.text.model import Reading, Span
from postil.text.structure.clauses import Clause, clauses_in
from postil.text.structure.openings import Opening
from postil.text.structure.statements import statement_titles
from postil.text.structure.titles import title_end
from postil.text.visible import without_marks

_FIRST_WORDS_CHARS = 60
_BELOW_ALL_HEADINGS = 99
_NEXT_LINE = re.compile(r"[\s*_|]*(?:#{1,6} )?[*_]*")
_ANY_TEXT = re.compile(r"\S")
_LONGEST_LINE_CHARS = 200
# An agreement's clauses follow its recitals with no heading of their own.
_RECITALS = re.compile(r"(?i)recitals?|witnesseth|whereas|background|preamble|contents|tableofcontents")


@dataclass(slots=True, eq=False)
class Section:
    title: str
    start: int
    anchor_end: int
    """Where its heading ends, or its number and the words that `title` has."""
    end: int
    page: int | None
    level: int
    """That of its heading, or of the headings in its series."""
    is_heading: bool
    clause: Clause | None = None
    is_statement: bool = False
    parent: "Section | None" = None

    @property
    def number(self) -> str | None:
        return self.clause.number if self.clause else None

    @property
    def is_item(self) -> bool:
        return self.clause is not None and self.clause.label.word == "item"

    @property
    def is_subdivision(self) -> bool:
        """Such as the (b) of 8.2(b), which is often only a part of a sentence."""
        return self.clause is not None and self.clause.number.endswith(")") and not self.is_heading

    def among(self, sections: list["Section"]) -> range:
        """Where its descendants lie in a list that is in reading order."""
        start = attrgetter("start")
        return range(bisect_right(sections, self.start, key=start), bisect_left(sections, self.end, key=start))

    def path(self) -> list["Section"]:
        """From the root down to itself."""
        return [*self.parent.path(), self] if self.parent else [self]


def sections_in(reading: Reading, openings: list[Opening]) -> list[Section]:
    """In reading order."""
    clauses = clauses_in(reading, openings)
    sections = list(_of_clauses(reading, clauses))
    sections = _with_headings(reading, sections)
    _Nesting(reading, sections).arrange()
    return sections


def _of_clauses(reading: Reading, clauses: list[Clause]) -> Iterator[Section]:
    for place, clause in enumerate(clauses):
        opening, block = clause.opening, clause.opening.block
        following = clauses[place + 1].opening.start if place + 1 < len(clauses) else len(reading.text)
        end, is_cut = _end_of_title(reading, clause, following)
        words = reading.text[opening.start if opening.is_heading else opening.label_start : end]
        title = _plain(re.sub(r"(?m)^#+ |\|", " ", words).replace("**", "")) + "…" * is_cut
        level = block.level if opening.is_heading else _BELOW_ALL_HEADINGS
        yield Section(title, opening.start, end, len(reading.text), block.page, level, opening.is_heading, clause)


def _end_of_title(reading: Reading, clause: Clause, following: int) -> tuple[int, bool]:
    """Also whether it is only the beginning of a sentence."""
    text, opening = reading.text, clause.opening
    limit = min(opening.block.end, following)
    is_alone = not text[opening.words_start : limit].partition("\n")[0].strip(" *_|")
    if is_alone and (end := _end_of_title_below(reading, opening, following)):
        return end, False
    if opening.is_heading:
        return opening.start + len(text[opening.start : limit].rstrip()), False
    if opening.title_end:
        return min(opening.title_end, following), False
    words = text[opening.label_start : min(limit, opening.words_start + _FIRST_WORDS_CHARS)]
    is_cut = opening.label_start + len(words) < limit
    if is_cut and " " in words[opening.words_start - opening.label_start :]:
        words = words.rpartition(" ")[0]
    return opening.label_start + len(words.rstrip()), is_cut


def _end_of_title_below(reading: Reading, opening: Opening, following: int) -> int | None:
    """An "ARTICLE VII" may have its title on the next line. A sentence there is none, and nor is a subheading."""
    gap = _NEXT_LINE.match(reading.text, opening.words_start, following)
    assert gap is not None
    line = reading.text[gap.end() : min(gap.end() + _LONGEST_LINE_CHARS, following)].partition("\n")[0].rstrip()
    length = title_end(line)
    if length is None or line[length:].strip(" .*_|" if line.isupper() else " *_|"):
        return None
    (block,) = reading.spans_in(gap.end(), gap.end() + 1)
    is_subheading = opening.is_heading and block.level > opening.block.level and block.box is None
    return None if is_subheading else gap.end() + len(line)


def _with_headings(reading: Reading, of_clauses: list[Section]) -> list[Section]:
    statements = set(statement_titles(reading))
    titles = statements.union(span for span in reading.spans if span.kind == "heading")
    headings = [_of_title(reading, span, span in statements) for span in titles]
    sections: list[Section] = []
    for section in sorted([*of_clauses, *headings], key=lambda each: each.start):
        is_clauses_title = section.clause is None and sections and section.start < sections[-1].anchor_end
        if section.title and not is_clauses_title:
            sections.append(section)
    return sections


def _of_title(reading: Reading, span: Span, is_statement: bool) -> Section:
    title, is_heading = _plain(reading.title(span)), span.kind == "heading"
    level = span.level if is_heading else _BELOW_ALL_HEADINGS
    return Section(title, span.start, span.end, len(reading.text), span.page, level, is_heading, None, is_statement)


def _plain(title: str) -> str:
    return " ".join(without_marks(title).split())


class _Nesting:
    def __init__(self, reading: Reading, sections: list[Section]) -> None:
        self._reading, self._sections = reading, sections
        self._of = {section.clause: section for section in sections if section.clause}
        self._followed = {clause.previous for clause in self._of}
        self._open: list[Section] = []
        # The levels of a page's headings are guessed from their type, and those of other files are declared.
        self._are_levels_guessed = any(span.box for span in reading.spans if span.kind == "heading")

    def arrange(self) -> None:
        self._share_levels()
        upcoming = iter([*self._of.values(), None])
        next_clause = next(upcoming)
        for section in self._sections:
            if section.clause:
                staying = self._above_clause(section, section.clause)
                next_clause = next(upcoming)
            elif section.is_statement and self._are_levels_guessed and any(each.is_item for each in self._open):
                staying = self._above_statement()
            else:
                staying = self._above_heading(section, next_clause)
            for closed in self._open[staying:]:
                closed.end = section.start
            section.parent = self._open[staying - 1] if staying else None
            self._open[staying:] = [section]

    def _share_levels(self) -> None:
        """A series may have some members that were taken for headings, and others that run into their text."""
        pairs = [(self._of[each.previous], section) for each, section in self._of.items() if each.previous]
        for earlier, later in pairs:
            if not later.is_heading:
                later.level = earlier.level
        for earlier, later in reversed(pairs):
            if earlier.level == _BELOW_ALL_HEADINGS:
                earlier.level = later.level

    def _above_clause(self, section: Section, clause: Clause) -> int:
        """How many of the open sections stay open above it."""
        floor = self._depth_of(clause.parent)
        sibling = self._depth_of(clause.previous)
        if sibling > floor and not self._are_declared_apart(self._open[sibling - 1], section):
            return sibling - 1
        if floor and _follows_on(clause):
            return floor
        staying = floor
        for above in self._open[floor:]:
            if self._are_declared_apart(above, section) and above.level < section.level:
                staying += 1
            elif above.clause or above.level >= section.level or _is_recitals(above):
                break
            else:
                staying += 1
        return staying

    def _above_heading(self, heading: Section, next_clause: Section | None) -> int:
        """A heading inside a clause does not end it: the numbers that follow show which clauses go on."""
        floor = 0
        if next_clause and next_clause.clause:
            floor = self._depth_of(next_clause.clause.parent)
            stands_over_it = not _ANY_TEXT.search(self._reading.text, heading.anchor_end, next_clause.start)
            if _follows_on(next_clause.clause) or not stands_over_it:
                floor = max(floor, self._depth_of(next_clause.clause.previous))
        staying = len(self._open)
        while staying:
            above = self._open[staying - 1]
            is_declared = above.is_heading and not self._are_levels_guessed
            if above.level < heading.level or (staying <= floor and not is_declared):
                break
            staying -= 1
        return staying

    def _above_statement(self) -> int:
        """It stands right under its item. A filing may also have its statements after its last item, and under none."""
        staying = len(self._open)
        for depth, above in reversed(list(enumerate(self._open, 1))):
            if above.clause and (above.clause in self._followed or "financial" in above.title.lower()):
                return depth
            if above.clause:
                staying = depth - 1
        return staying

    def _are_declared_apart(self, one: Section, other: Section) -> bool:
        return not self._are_levels_guessed and one.is_heading and other.is_heading and one.level != other.level

    def _depth_of(self, clause: Clause | None) -> int:
        """0 unless it is open."""
        section = self._of.get(clause) if clause else None
        return self._open.index(section) + 1 if section in self._open else 0


def _follows_on(clause: Clause) -> bool:
    """Whether it stands right under its parent, whatever headings lie between."""
    if clause.parent is None:
        return False
    return clause.label.extends(clause.parent.label) or not clause.parent.label.is_container


def _is_recitals(heading: Section) -> bool:
    return _RECITALS.fullmatch(re.sub(r"\W", "", heading.title)) is not None
