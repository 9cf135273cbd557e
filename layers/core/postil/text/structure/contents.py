"""Leaves out a table of contents, whose numbers are in as good an order as the clauses' own."""

import re
from collections.abc import Iterator
from itertools import pairwise

from postil.text.structure.openings import Opening

# An entry with its title and page number is no longer than this.
_ENTRY_CHARS = 160
_FEWEST_ENTRIES = 3
_COMPARED_LETTERS = 8
_NOT_LETTERS = re.compile(r"[\W\d_]+")


def without_contents(text: str, openings: list[Opening]) -> list[Opening]:
    """It is a run of numbers with no text under them, that have page numbers or come again with the same words."""
    last_start = {_wording(text, opening): opening.start for opening in openings}

    def recurs(opening: Opening) -> bool:
        return last_start[_wording(text, opening)] > opening.start

    listed = {opening for opening in openings if opening.has_page_number}
    for run in _close_runs(openings):
        recurring = [place for place, each in enumerate(run) if each in listed or recurs(each)]
        if len(recurring) >= _FEWEST_ENTRIES and _is_only_titles(run[recurring[0] : recurring[-1]]):
            listed.update(run[recurring[0] : recurring[-1] + 1])
        for one, other in pairwise(run):
            if one.labels[0].is_attachment and other.labels[0].is_attachment:
                listed.update(each for each in (one, other) if not each.is_heading)
    return [opening for opening in openings if opening not in listed]


def _close_runs(openings: list[Opening]) -> Iterator[list[Opening]]:
    run: list[Opening] = []
    for opening in openings:
        if run and opening.start - run[-1].start > _ENTRY_CHARS:
            yield run
            run = []
        run.append(opening)
    yield run


def _is_only_titles(run: list[Opening]) -> bool:
    """Short clauses may recur too, as in two schedules of one form, but they are sentences."""
    return 2 * sum(each.is_only_title or each.has_page_number for each in run) > len(run)


def _wording(text: str, opening: Opening) -> tuple[tuple[str, ...], str]:
    words = text[opening.words_start : opening.title_end or opening.words_start + _ENTRY_CHARS]
    return opening.labels[0].key, _NOT_LETTERS.sub("", words).lower()[:_COMPARED_LETTERS]
