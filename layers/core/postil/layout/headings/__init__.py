"""Headings: those that a PDF's bookmarks name, or else the lines whose signs weigh enough."""

from collections.abc import Sequence

from postil.layout.headings import bookmarks, levels, signs, titles
from postil.layout.headings.body import Body
from postil.layout.headings.bookmarks import Bookmark as Bookmark
from postil.layout.headings.weights import WEIGHTS
from postil.text.model import Block


def mark(blocks: list[Block], marks: Sequence[Bookmark]) -> list[Block]:
    return bookmarks.mark(blocks, marks) or _mark_by_signs(blocks)


def _mark_by_signs(blocks: list[Block]) -> list[Block]:
    blocks = titles.with_parts_joined(blocks)
    body = Body(blocks)
    found = {index: each for index, each in signs.of_lines(blocks, body) if WEIGHTS.score(each) > 0}
    headings = titles.whole(blocks, list(found))
    listed = {index for index, each in found.items() if each["in_contents"]}
    level_of = levels.of(headings, body, listed)
    marked = []
    for index, block in enumerate(blocks):
        if index in headings:
            marked += titles.as_headings(headings[index], level_of[index])
        elif index not in found:
            marked.append(block)
    return marked
