"""Word documents. They have no fixed pages, so their blocks have none."""

import re
from collections import Counter
from collections.abc import Iterator

from postil.formats import limits, type_sizes
from postil.formats.office import listings, xml
from postil.formats.office.docx_unseen import Paper
from postil.formats.office.package import Damaged, Package, opened
from postil.formats.office.stories import Story
from postil.formats.office.styles import Numbering, Styles
from postil.formats.office.xml import Element
from postil.formats.reader import Reader
from postil.text import markup
from postil.text.model import Block, Original, Part, Plan

_IN_THE_BODY = ("p", "tbl", "sdt", "customXml", "ins", "moveTo", "altChunk", "AlternateContent", "oMathPara", "sect")
_PAGE_NUMBER = re.compile(r"\W*(\w{1,6}\W+)?\d+(\W+(\w{1,3}\W+)?\d+)?\W*")


class DocxReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with opened(original):
            return Plan(page_count=None)

    def extract(self, original: Original, pages: range | None) -> Part:
        with opened(original) as package:
            blocks = limits.TextBudget(original.settings).watch(_Document(package).blocks())
            package.part.blocks = type_sizes.promote(list(listings.gathered(blocks)))
            return package.part


class _Document:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._main = package.main("word/document.xml")
        self._styles = Styles(self._tree("styles", "The list of styles")[1])
        self._numbering = Numbering(self._tree("numbering", "The numbering of lists")[1])
        self._paper = Paper(package, self._main)
        self._notes: dict[tuple[str, str | None], tuple[str, Element]] = {}
        self._marks: dict[tuple[str, str | None], str] = {}
        self._counts: Counter[str] = Counter()
        for kind in ("footnote", "endnote", "comment"):
            path, root = self._tree(f"{kind}s", f"The list of {kind}s")
            self._notes |= {(kind, xml.attribute(note, "id")): (path, note) for note in xml.children(root, kind)}

    def blocks(self) -> Iterator[Block]:
        yield from self._margins("header")
        story = self._story(self._main)
        has_text = False
        try:
            for element in self._package.stream(self._main, *_IN_THE_BODY, parent="body"):
                with self._package.sparing("A paragraph or table"):
                    for block in story.blocks(element):
                        has_text = True
                        yield block
        except Damaged:
            if not has_text:
                raise
            self._package.warn("The file is damaged, and its text may be incomplete. Save or download it again.")
        yield from story.rest()
        yield from self._margins("footer")

    def _tree(self, kind: str, what: str) -> tuple[str, Element | None]:
        for path in self._package.related(self._main, kind):
            with self._package.sparing(what):
                return path, self._package.tree(path)
        return "", None

    def _story(self, path: str) -> Story:
        return Story(self._package, path, self._styles, self._numbering, self._note, self._paper)

    def _margins(self, kind: str) -> Iterator[Block]:
        """Each different header or footer once. A letterhead is worth finding; a page number is not."""
        seen = set()
        for path in sorted(self._package.related(self._main, kind)):
            with self._package.sparing(f"A {kind}"):
                blocks = self._story(path).contents(self._package.tree(path))
                if (texts := tuple(block.text for block in blocks)) not in seen:
                    seen.add(texts)
                    yield from map(_in_margin, blocks)

    def _note(self, kind: str, note_id: str | None) -> tuple[str, list[Block]]:
        """A note follows the paragraph that first cites it, so that the two share a chunk."""
        key = kind, note_id
        if key in self._marks:
            return self._marks[key], []
        if key not in self._notes:
            self._package.warn(f"The text of some {kind}s is missing from the file.")
            return "", []
        path, note = self._notes[key]
        self._counts[kind] += 1
        mark = "" if kind == "comment" else f"[^{'e' * (kind == 'endnote')}{self._counts[kind]}]"
        self._marks[key] = mark
        blocks = self._story(path).contents(note)
        text = markup.one_line(" ".join(block.text for block in blocks if block.kind != "picture"))
        label = mark or f"Comment by {xml.attribute(note, 'author') or 'an unnamed author'}"
        return mark, [Block("footnote", f"{label}: {text}"), *(block for block in blocks if block.kind == "picture")]


def _in_margin(block: Block) -> Block:
    block.hints = None
    if block.kind == "heading":
        return Block("paragraph", block.text.lstrip("# "))
    return Block("furniture", block.text) if _PAGE_NUMBER.fullmatch(block.text[:100]) else block
