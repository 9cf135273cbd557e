"""Word's running text: paragraphs, tables, and what is anchored in them. Tracked changes count as accepted."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from postil.documents import markup, tables
from postil.documents.model import Block
from postil.documents.office import equations, xml
from postil.documents.office.drawings import Drawings
from postil.documents.office.package import Package
from postil.documents.office.styles import Numbering, Style, Styles
from postil.documents.office.xml import Element, attribute, child, integer, name, value

Note = Callable[[str, str | None], tuple[str, list[Block]]]
"""From a note's kind and id to its mark in the text and its blocks."""

_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "trPr", "tblPr", "sectPr", "rt"))
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# The Symbol font has Greek letters and signs at the places of Latin ones; Wingdings has boxes and ticks.
_SYMBOL = dict(
    zip("abgdezhqiklmnxoprstufcywDFGLPQSW£³±´¸¹»°¥®¬·", "αβγδεζηθικλμνξοπρστυφχψωΔΦΓΛΠΘΣΩ≤≥±×÷≠≈°∞→←•", strict=True)
)
_WINGDINGS = dict(zip("üûþýo¨àèJL§", "✓✗☑☒☐☐→→☺☹▪", strict=True))
_MAX_HEADING_CHARS = 250


@dataclass
class _Line:
    """A paragraph as it is gathered."""

    text: str = ""
    anchored: list[Block] = field(default_factory=list)
    looks: Counter[tuple[int, bool]] = field(default_factory=Counter)
    """The characters in each type size and weight."""
    is_raised: bool = False


class Story:
    """Reads the text of one part: the body, a header, or the footnotes."""

    def __init__(self, package: Package, source: str, styles: Styles, numbering: Numbering, note: Note) -> None:
        self._package = package
        self._styles = styles
        self._numbering = numbering
        self._note = note
        self._drawings = Drawings(package, source, None, self._text_box)
        self._fields: list[bool] = []
        """For each open field, whether its result has begun. Before that come its instructions."""
        self._joined: _Line | None = None

    def blocks(self, element: Element) -> Iterator[Block]:
        match name(element):
            case "p":
                yield from self._paragraph(element)
            case "tbl":
                yield from self.rest()
                yield from self._table(element)
            case "AlternateContent" if len(element):
                yield from self.blocks(xml.alternative(element))
            case "altChunk":
                self._package.warn("Imported content was not read. Open the file in Word and save it, which merges it.")
            case "oMathPara" | "oMath":
                yield Block("paragraph", equations.linear(element))
            case kind if kind not in _UNSEEN:
                for inner in element:
                    yield from self.blocks(inner)

    def rest(self) -> list[Block]:
        """A paragraph whose end was deleted, and that has no other to join."""
        line, self._joined = self._joined, None
        if line is None:
            return []
        return [Block("paragraph", line.text.strip()), *line.anchored] if line.text.strip() else line.anchored

    def contents(self, element: Element) -> list[Block]:
        return [*self.blocks(element), *self.rest()]

    def _text_box(self, box: Element) -> list[Block]:
        outer, self._fields = self._fields, []
        blocks = self.contents(box)
        self._fields = outer
        return [replace(block, hints=None) for block in blocks]

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        properties = child(paragraph, "pPr")
        style_id = value(properties, "pStyle")
        style = self._styles[style_id].under(properties)
        line, self._joined = self._joined or _Line(), None
        for inner in paragraph:
            self._gather(inner, line, style)
        # A field that never gets its result must not swallow the rest of the document.
        self._fields = [True] * len(self._fields)
        if any(name(change) in ("del", "moveFrom") for change in xml.descendants(child(properties, "rPr"), "*")):
            self._joined = line
            return
        label = self._numbering.label(style, style_id)
        if text := re.sub(r"[ \t]*\t[ \t]*", " ", line.text).strip():
            yield _block(text, style, label, line)
        yield from line.anchored

    def _gather(self, element: Element, line: _Line, style: Style) -> None:
        match kind := name(element):
            case "r":
                self._run(element, line, style)
            case "oMath" | "oMathPara":
                line.text += equations.linear(element)
            case "AlternateContent" if len(element):
                self._gather(xml.alternative(element), line, style)
            case "p" | "tbl":
                line.anchored += self.contents(element)
            case "drawing" | "pict" | "object":
                line.anchored += self._drawings.read(element)
            case "t" if all(self._fields):
                line.text += element.text or ""
            case "sym":
                line.text += _symbol(attribute(element, "font"), attribute(element, "char"))
            case "fldChar":
                self._field(element, line)
            case "footnoteReference" | "endnoteReference" | "commentReference":
                mark, blocks = self._note(kind.removesuffix("Reference"), attribute(element, "id"))
                line.text += mark
                line.anchored += blocks
            case _ if kind in _CHARACTERS:
                line.text += _CHARACTERS[kind]
            case _ if kind not in _UNSEEN:
                for inner in element:
                    self._gather(inner, line, style)

    def _run(self, run: Element, line: _Line, style: Style) -> None:
        before, line.text = line.text, ""
        properties = child(run, "rPr")
        for inner in run:
            self._gather(inner, line, style)
        text = line.text
        if text:
            look = style.under(None, properties)
            line.looks[look.size, look.bold] += len(text.strip())
            font = attribute(child(properties, "rFonts"), "ascii")
            if font == "Symbol":
                text = text.translate(str.maketrans(_SYMBOL))
            if not text.isascii():
                text = re.sub("[\uf020-\uf0ff]", lambda found: _symbol(font, f"{ord(found[0]):x}"), text)
            is_raised = value(properties, "vertAlign") == "superscript"
            text = markup.raised(text) if is_raised and not line.is_raised else text
            line.is_raised = is_raised
            if any(xml.is_on(child(properties, kind)) for kind in ("strike", "dstrike")):
                text = markup.struck(text)
        line.text = before[:-2] + text[2:] if before.endswith("~~") and text.startswith("~~") else before + text

    def _field(self, mark: Element, line: _Line) -> None:
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._fields.append(False)
            line.text += _form_value(child(mark, "ffData"))
        elif self._fields:
            self._fields[-1:] = [True] if kind == "separate" else []

    def _table(self, table: Element) -> list[Block]:
        rows = []
        merging: dict[int, tables.Cell] = {}
        for row in _within(table, "tr"):
            if child(row, "trPr", "del") is not None:
                continue
            column = integer(value(row, "trPr", "gridBefore"))
            cells = [tables.Cell([], column)] if column > 0 else []
            above, merging = merging, {}
            for element in _within(row, "tc"):
                span = integer(value(element, "tcPr", "gridSpan"), 1)
                blocks = [] if child(element, "tcPr", "cellDel") is not None else self.contents(element)
                merge = child(element, "tcPr", "vMerge")
                if merge is not None and attribute(merge, "val") != "restart" and column in above:
                    cell = above[column]
                    cell.rows += 1
                    cell.blocks += blocks
                else:
                    cells.append(cell := tables.Cell(blocks, span, 1, xml.is_on(child(row, "trPr", "tblHeader"))))
                merging[column] = cell
                column += span
            rows.append(cells)
        blocks = tables.lay_out(rows)
        for block in blocks:
            block.hints = None if len(rows) > 1 else block.hints
        return blocks


def _within(element: Element, wanted: str) -> Iterator[Element]:
    """Content controls and custom XML may wrap a row or a cell."""
    for inner in element:
        if name(inner) == wanted:
            yield inner
        elif name(inner) not in _UNSEEN:
            yield from _within(inner, wanted)


def _block(text: str, style: Style, label: tuple[str, int] | None, line: _Line) -> Block:
    numbered = f"{label[0]} {text}" if label and label[0] != "-" else text
    # Contracts set whole clauses in heading styles, for the sake of the numbers.
    if style.level and len(text) <= _MAX_HEADING_CHARS:
        block = markup.heading(numbered, style.level)
        block.hints = {"is_title": style.is_title}
        return block
    block = markup.list_item(text, label[1], label[0]) if label else Block("paragraph", text)
    if (looks := +line.looks) and not style.is_never_heading and not (label and label[0] == "-"):
        block.hints = {"size": min(size for size, _ in looks), "bold": all(bold for _, bold in looks)}
        if label:
            block.hints["title"] = numbered[: _MAX_HEADING_CHARS + 1]
    return block


def _symbol(font: str | None, code: str | None) -> str:
    number = int(code, 16) if code and re.fullmatch("[0-9A-Fa-f]{1,4}", code) else 0x20
    if 0xFF < number < 0xF000:
        return chr(number)
    char = chr(number & 0xFF)
    return _WINGDINGS.get(char, "•") if "dings" in (font or "") else _SYMBOL.get(char, char)


def _form_value(form: Element | None) -> str:
    """Check boxes and drop-down lists of legacy forms keep their value outside the text."""
    if (box := child(form, "checkBox")) is not None:
        checked = child(box, "checked")
        return "☒ " if xml.is_on(child(box, "default") if checked is None else checked) else "☐ "
    entries = [attribute(entry, "val") or "" for entry in xml.children(child(form, "ddList"), "listEntry")]
    chosen = integer(value(form, "ddList", "result") or value(form, "ddList", "default"))
    return "".join(entries[chosen : chosen + 1])
