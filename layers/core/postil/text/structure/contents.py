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
# With their texts, clauses take at least so many times the room of their entries.
_SPREAD = 2

_Wording = tuple[tuple[str, ...], str]


def without_contents(text: str, openings: list[Opening]) -> list[Opening]:
    """It is a run of numbers with no text under them, that have page numbers or come again with the same words."""
    wordings = {opening: _wording(text, opening) for opening in openings}
    last_start = {wording: opening.start for opening, wording in wordings.items()}
    again_at = {opening: last_start[wording] for opening, wording in wordings.items()}
    listed = {opening for opening in openings if opening.has_page_number}
    for run in _close_runs(wordings):
        places = [place for place, each in enumerate(run) if each in listed or again_at[each] > each.start]
        if len(places) >= _FEWEST_ENTRIES and _are_entries(entries := run[places[0] : places[-1] + 1], again_at):
            listed.update(entries)
        for one, other in pairwise(run):
            if one.labels[0].is_attachment and other.labels[0].is_attachment:
                listed.update(each for each in (one, other) if not each.is_heading)
    return [opening for opening in openings if opening not in listed]


def _close_runs(wordings: dict[Opening, _Wording]) -> Iterator[list[Opening]]:
    """An entry is listed once, so its words' return is the beginning of the text."""
    run: dict[_Wording, Opening] = {}
    last_start = 0
    for opening, wording in wordings.items():
        if opening.start - last_start > _ENTRY_CHARS or wording in run:
            yield list(run.values())
            run = {}
        run[wording], last_start = opening, opening.start
    yield list(run.values())


def _are_entries(run: list[Opening], again_at: dict[Opening, int]) -> bool:
    """Clauses recur too, in a file that has one form twice. But they are sentences, or come again just as close."""
    are_titles = 2 * sum(each.is_only_title or each.has_page_number for each in run[:-1]) > len(run) - 1
    later = [again_at[each] for each in run if again_at[each] > each.start]
    are_spread = bool(later) and max(later) - min(later) > _SPREAD * (run[-1].start - run[0].start)
    return are_titles and (are_spread or any(each.has_page_number for each in run))


def _wording(text: str, opening: Opening) -> _Wording:
    words = text[opening.words_start : opening.title_end or opening.words_start + _ENTRY_CHARS]
    return opening.labels[0].key, _NOT_LETTERS.sub("", words).lower()[:_COMPARED_LETTERS]
