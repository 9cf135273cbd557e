"""Markdown, kept as it was written; the parser only says where the blocks lie."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from postil.documents.decoding import decode
from postil.documents.model import Block, Original, Part
from postil.documents.reader import Reader

_FOOTNOTE = re.compile(r"^(?=\[\^[^\]\s]+\]:)", re.MULTILINE)


class MarkdownReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        decoded = decode(original.path.read_bytes())
        return Part(list(blocks_of(decoded.text)), decoded.notices)


def blocks_of(markdown: str) -> Iterator[Block]:
    lines = markdown.split("\n")
    # Link definitions yield no token, and would be lost; as paragraphs they stay.
    parser = MarkdownIt("commonmark").enable("table").disable(["reference", "inline"])
    for node in SyntaxTreeNode(parser.parse(markdown)).children:
        own = _lines(node, lines)
        if node.type == "heading":
            level = int(node.tag[1])
            yield Block("heading", f"{'#' * level} {' '.join(node.children[0].content.split())}", level=level)
        elif node.type == "table":
            yield Block("table_header", "\n".join(own[:2]))
            yield from (Block("table_row", row) for row in own[2:])
        elif node.type in ("bullet_list", "ordered_list"):
            yield from (Block("list_item", "\n".join(_lines(item, lines))) for item in node.children)
        elif node.type in ("fence", "code_block"):
            yield Block("code", "\n".join(own))
        else:
            paragraph, *footnotes = _FOOTNOTE.split("\n".join(own))
            yield Block("paragraph", paragraph)
            yield from (Block("footnote", footnote) for footnote in footnotes)


def _lines(node: SyntaxTreeNode, lines: list[str]) -> list[str]:
    assert node.map is not None
    return lines[node.map[0] : node.map[1]]
