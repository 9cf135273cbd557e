"""A reading's blocks, each with the titles above it, and cut where a clause begins inside one."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from postil.text.model import Reading, Span
from postil.text.structure.lookup import Structure
from postil.text.structure.sections import Section
from postil.text.structure.titles import shorten_title


@dataclass(frozen=True, slots=True)
class Stretch:
    span: Span
    block_number: int
    titles: tuple[str, ...]
    """A clause that has no title adds none."""
    begins_section: bool
    is_title: bool
    """Whether it has nothing but a title."""


def stretches_of(reading: Reading) -> Iterator[Stretch]:
    """A subdivision, such as 8.2(b), counts as text of its clause."""
    sections = Structure(reading).sections
    waiting = deque(section for section in sections if not section.is_subdivision)
    titles_of: dict[Section | None, tuple[str, ...]] = {None: ()}
    for section in sections:
        # The item that a financial statement happens to be printed in says nothing of its figures.
        is_apart = section.is_statement and any(each.is_item for each in section.path())
        above = () if is_apart else titles_of[section.parent]
        titles_of[section] = (*above, *_own_title(reading, section))
    current: Section | None = None
    for number, block in enumerate(reading.spans):
        for span in _cut_at_sections(reading.text, block, waiting):
            begins_section = span.kind == "heading"
            while waiting and waiting[0].start < span.end:
                current, begins_section = waiting.popleft(), True
            is_title = span.kind == "heading" or (current is not None and _is_only_title(reading.text, span, current))
            yield Stretch(span, number, titles_of[current], begins_section, is_title)


def _own_title(reading: Reading, section: Section) -> list[str]:
    if section.clause is None:
        (block,) = reading.spans_in(section.start, section.start + 1)
        return [shorten_title(reading.title(block))]
    return [shorten_title(section.title)] if _is_titled(section) and not section.is_subdivision else []


def _cut_at_sections(text: str, block: Span, waiting: deque[Section]) -> list[Span]:
    parts = []
    for section in waiting if block.kind in ("paragraph", "list_item") else []:
        if section.start >= block.end:
            break
        if before := text[block.start : section.start].rstrip():
            parts.append(replace(block, end=block.start + len(before)))
            block = replace(block, start=section.start)
    return [*parts, block]


def _is_only_title(text: str, span: Span, section: Section) -> bool:
    if span.kind not in ("paragraph", "list_item") or span.start >= section.anchor_end or not _is_titled(section):
        return False
    return text[section.anchor_end : span.end] in ("", ".", ":")


def _is_titled(section: Section) -> bool:
    return section.clause is None or section.clause.opening.is_titled or section.clause.opening.is_only_title
