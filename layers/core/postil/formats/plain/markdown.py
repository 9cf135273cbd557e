"""Markdown, kept as it was written; the parser only says where the blocks lie.

The parser takes hundreds of times a text's size, so it is given a window of lines at a time. The last block of a
window may go on past it, and is parsed again with the next.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from markdown_it import MarkdownIt
from markdown_it.token import Token

from postil.formats import decoding
from postil.formats.plain import front_matter
from postil.formats.plain.line_numbers import number_lines
from postil.formats.reader import Reader
from postil.text.fences import fenced
from postil.text.model import Block, Original, Part

_FOOTNOTE = re.compile(r"^(?=\[\^[^\]\s]+\]:)", re.MULTILINE)
# Text that was copied from a page has such spaces, and so has a `#` typed on some keyboards. CommonMark would not see
# the heading or the item.
_MARKER_BEFORE_NO_BREAK_SPACE = re.compile(r"^( {0,3}(?:#{1,6}|[-*+]|\d{1,9}[.)]))\xa0", re.MULTILINE)


class MarkdownReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        encoding = decoding.encoding_of(original.path.read_bytes())
        pieces = decoding.pieces_of(original.path, encoding)
        settings, language, rest = front_matter.split(next(pieces, ""))
        blocks = [Block("code", settings)] if settings else []
        blocks += blocks_in(chain([rest], pieces))
        number_lines(blocks, original.path)
        if settings:
            # Left between its rules, it would be a heading to whatever shows the text as Markdown.
            blocks[0].text = fenced("\n".join(settings.split("\n")[1:-1]), language).text
        return Part(blocks, encoding.notices(sum(block.text.count("\ufffd") for block in blocks)))


@dataclass
class _Node:
    """A block at the top level, with a list's items or a heading's text."""

    token: Token
    children: list[Token] = field(default_factory=list)


class _TopLevel(list[Token]):
    """Takes the parser's tokens, and keeps only the few that say where the blocks lie."""

    def __init__(self) -> None:
        self.nodes: list[_Node] = []

    def append(self, token: Token) -> None:
        if token.level == 0 and token.nesting >= 0:
            self.nodes.append(_Node(token))
        elif token.level == 1 and token.type in ("list_item_open", "inline"):
            self.nodes[-1].children.append(token)


@dataclass(frozen=True)
class _Rest:
    """What one window leaves to the next."""

    text: str = ""
    lead: str = ""
    """A made-up block that opens the table or list which the text continues."""


def blocks_of(markdown: str) -> Iterator[Block]:
    return blocks_in([markdown])


def blocks_in(pieces: Iterable[str]) -> Iterator[Block]:
    """The blocks of a text that comes in pieces. Each piece but the last ends with a newline."""
    # Link definitions yield no token, and would be lost; as paragraphs they stay.
    parser = MarkdownIt("commonmark").enable("table").disable("reference")
    pieces = filter(None, pieces)
    rest = _Rest()
    following = next(pieces, "")
    while following:
        # A window at least doubles what was left, so that one long block is not parsed over and over.
        fresh, size = [], 0
        while following and size <= len(rest.text):
            fresh.append(following)
            size += len(following)
            following = next(pieces, "")
        window = "".join([rest.lead, rest.text, *fresh])
        made_up = 1 if rest.lead else 0

        top = _TopLevel()
        parser.block.parse(_MARKER_BEFORE_NO_BREAK_SPACE.sub(r"\1 ", window), parser, {}, top)
        lines = window.split("\n")
        if following:
            rest = _hold_back(top.nodes, lines)
        yield from islice((block for node in top.nodes for block in _blocks(node, lines)), made_up, None)


def _hold_back(nodes: list[_Node], lines: list[str]) -> _Rest:
    """Takes out of `nodes` what may go on in the next window."""
    if not nodes:
        return _Rest()
    last = nodes[-1]
    if last.token.type == "table_open":
        return _Rest("\n".join(lines[_range(last.token).stop :]), lead="|a|\n|-|\n")
    if _is_list(last) and len(last.children) > 1:
        item = last.children.pop()
        # No item is indented further than this, so the real one cannot be taken for a part of it.
        return _Rest("\n".join(lines[_range(item).start :]), lead=f"   {item.info}{item.markup} a\n\n")
    nodes.pop()
    return _Rest("\n".join(lines[_range(last.token).start :]))


def _blocks(node: _Node, lines: list[str]) -> Iterator[Block]:
    own = lines[_range(node.token)]
    if node.token.type == "heading_open":
        level = int(node.token.tag[1])
        yield Block("heading", f"{'#' * level} {' '.join(node.children[0].content.split())}", level=level)
    elif node.token.type == "table_open":
        yield Block("table_header", "\n".join(own[:2]))
        yield from (Block("table_row", row) for row in own[2:])
    elif _is_list(node):
        yield from (Block("list_item", "\n".join(lines[_range(item)])) for item in node.children)
    elif node.token.type in ("fence", "code_block"):
        yield Block("code", "\n".join(own))
    else:
        paragraph, *footnotes = _FOOTNOTE.split("\n".join(own))
        yield Block("paragraph", paragraph)
        yield from (Block("footnote", footnote) for footnote in footnotes)


def _is_list(node: _Node) -> bool:
    return node.token.type in ("bullet_list_open", "ordered_list_open")


def _range(token: Token) -> slice:
    assert token.map is not None
    return slice(*token.map)
