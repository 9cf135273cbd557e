"""reStructuredText, parsed by docutils. No directive may read a file or fetch a URL."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from postil.formats import limits, table_layout
from postil.formats.decoding import decode
from postil.formats.office import counting
from postil.formats.plain.text import TextReader
from postil.formats.reader import Reader
from postil.text import markup
from postil.text.fences import fenced
from postil.text.model import Block, Notice, Original, Part

_MAX_CHARS = 2_000_000
_MAX_LINE_CHARS = 10_000
"""Past these, the time that docutils takes grows faster than the text."""
_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "syntax_highlight": "none",
    # At level 5, it neither prints a complaint nor stops for one.
    "report_level": 5,
    "halt_level": 5,
}
_CODE_DIRECTIVE = re.compile(r"\.\. +(?:code|code-block|sourcecode):: *(?P<language>\S*).*\n(?: +:.*\n)*")
_READS_A_FILE = re.compile(
    r"\.\. +(?:include|literalinclude)::|\.\. +(?:raw|csv-table)::.*(?:\n +:.*)*?\n +:(?:file|url):"
)
_NUMBERING = {
    "loweralpha": "lowerLetter",
    "upperalpha": "upperLetter",
    "lowerroman": "lowerRoman",
    "upperroman": "upperRoman",
}
_UNSEEN = (nodes.comment, nodes.substitution_definition, nodes.transition, nodes.pending, nodes.label)


class RstReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        decoded = decode(original.path.read_bytes())
        if len(decoded.text) > _MAX_CHARS or max(map(len, decoded.text.split("\n"))) > _MAX_LINE_CHARS:
            return _as_plain_text(original, "The file, or a line of it, is too long to parse")
        try:
            document = _parse(decoded.text)
            blocks = list(limits.TextBudget(original.settings).watch(_Writer(document).children(document)))
        except (RecursionError, AssertionError, LookupError, ValueError, AttributeError, TypeError):
            return _as_plain_text(original, "The markup is malformed")
        part = Part(blocks, decoded.notices)
        if any(block.kind == "paragraph" and _READS_A_FILE.match(block.text) for block in blocks):
            part.notices.append(Notice("The files that it includes were not read. Add them by themselves."))
        return part


def _parse(text: str) -> nodes.document:
    settings = frontend.get_default_settings(Parser)
    vars(settings).update(_SETTINGS)
    document = utils.new_document("document", settings)
    Parser().parse(text, document)
    return document


def _as_plain_text(original: Original, reason: str) -> Part:
    part = TextReader().extract(original, None)
    part.notices.append(Notice(f"{reason}, so it was read as plain text, and some headings may be missed."))
    return part


class _Writer:
    def __init__(self, document: nodes.document) -> None:
        self._substitutions = document.substitution_defs
        self._level = 0
        self._list_depth = 0

    def children(self, parent: nodes.Element) -> Iterator[Block]:
        for node in parent.children:
            if isinstance(node, nodes.Element) and not isinstance(node, _UNSEEN):
                yield from self._blocks(node)

    def _blocks(self, node: nodes.Element) -> Iterator[Block]:
        if isinstance(node, nodes.section):
            self._level += 1
            yield from self.children(node)
            self._level -= 1
        elif isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
            heading = markup.heading(self._text(node), self._level)
            # docutils tells the line of the rule below the title.
            heading.line = node.line - 1 if node.line else None
            yield heading
        elif isinstance(node, nodes.system_message):
            yield from _rejected(node)
        elif isinstance(node, nodes.literal_block | nodes.doctest_block | nodes.math_block):
            yield fenced(node.astext(), next((name for name in node["classes"] if name != "code"), ""))
        elif isinstance(node, nodes.bullet_list | nodes.enumerated_list):
            yield from self._list(node)
        elif isinstance(node, nodes.tgroup):
            rows = (row for half in node.children for row in half.children if isinstance(row, nodes.row))
            yield from table_layout.lay_out([self._cells(row) for row in rows])
        elif isinstance(node, nodes.footnote | nodes.citation):
            label = next(iter(node["names"]), "*")
            yield Block("footnote", f"[^{label}]: {self._one_line(node)}")
        elif isinstance(node, nodes.field):
            yield from self._field(node)
        elif isinstance(node, nodes.image):
            yield from markup.absent_picture(node.get("alt", ""))
        elif isinstance(node, nodes.target):
            if node.get("refuri") and node["names"]:
                yield Block("paragraph", f"[{node['names'][0]}]: {node['refuri']}")
        elif isinstance(node, nodes.TextElement):
            yield Block("paragraph", self._text(node), line=node.line if isinstance(node, nodes.paragraph) else None)
        else:
            if isinstance(node, nodes.Admonition) and not isinstance(node, nodes.admonition):
                yield Block("paragraph", f"{node.tagname.capitalize()}:")
            yield from self.children(node)

    def _list(self, node: nodes.Element) -> Iterator[Block]:
        self._list_depth += 1
        for number, item in enumerate(node.children, node.get("start", 1)):
            assert isinstance(item, nodes.Element)
            blocks = list(self.children(item))
            if blocks and blocks[0].kind == "paragraph":
                first = markup.list_item(blocks[0].text, self._list_depth - 1, _label(node, number))
                blocks[0] = replace(first, line=blocks[0].line)
            yield from blocks
        self._list_depth -= 1

    def _field(self, field: nodes.field) -> Iterator[Block]:
        name, *body = self.children(field)
        if body and body[0].kind == "paragraph":
            yield Block("paragraph", f"{name.text}: {body.pop(0).text}")
        else:
            yield name
        yield from body

    def _cells(self, row: nodes.row) -> list[table_layout.Content]:
        is_header = isinstance(row.parent, nodes.thead)
        return [
            table_layout.Content(
                list(self.children(cell)), cell.get("morecols", 0) + 1, cell.get("morerows", 0) + 1, is_header
            )
            for cell in row.children
            if isinstance(cell, nodes.entry)
        ]

    def _one_line(self, node: nodes.Element) -> str:
        return markup.one_line(" ".join(block.text for block in self.children(node)))

    def _text(self, node: nodes.Node) -> str:
        if not isinstance(node, nodes.Element):
            return node.astext()
        text = "".join(map(self._text, node.children))
        if isinstance(node, nodes.literal):
            return f"`{text}`"
        if isinstance(node, nodes.superscript):
            return markup.raised(text)
        if isinstance(node, nodes.footnote_reference | nodes.citation_reference):
            return f"[^{node.get('refname', '*')}]"
        if isinstance(node, nodes.reference) and node.get("refuri", text).removeprefix("mailto:") != text:
            return f"[{text}]({node['refuri']})"
        if isinstance(node, nodes.substitution_reference) and node["refname"] in self._substitutions:
            return self._substitutions[node["refname"]].astext()
        return text


def _label(items: nodes.Element, number: int) -> str:
    if isinstance(items, nodes.bullet_list):
        return "-"
    return counting.spell(number, _NUMBERING.get(items["enumtype"], "decimal")) + "."


def _rejected(message: nodes.system_message) -> Iterator[Block]:
    """What docutils does not know, such as Sphinx's directives, is kept as it was written."""
    for source in message.findall(nodes.literal_block):
        text = source.astext()
        if code := _CODE_DIRECTIVE.match(text):
            yield fenced(textwrap.dedent(text[code.end() :]), code["language"])
        else:
            yield Block("paragraph", text)
