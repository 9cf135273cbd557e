"""Word's running text: paragraphs, tables, and what is anchored in them. Tracked changes count as accepted."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from postil.formats import table_layout
from postil.formats.office import backdrops, docx_unseen, equations, listings, symbols, xml
from postil.formats.office.docx_unseen import Paper, Shading
from postil.formats.office.drawings import Drawings
from postil.formats.office.package import Package
from postil.formats.office.styles import Numbering, Style, Styles
from postil.formats.office.xml import Element, attribute, child, integer, name, value
from postil.text import links, markup
from postil.text.model import Block

Note = Callable[[str, str | None], tuple[str, list[Block]]]
"""From a note's kind and id to its mark in the text and its blocks."""

_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "trPr", "tblPr", "sectPr", "rt"))
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^"\s]+(?: [^"\\]+(?="))?)"?(?:.*?\\l\s+"([^"]*)")?', re.IGNORECASE)
_MAX_HEADING_CHARS = 250


@dataclass
class _Line:
    """A paragraph as it is gathered."""

    text: str = ""
    anchored: list[Block] = field(default_factory=list)
    looks: Counter[tuple[int, bool]] = field(default_factory=Counter)
    """The characters in each type size and weight."""
    is_raised: bool = False
    is_fixed_width: bool = True
    links: list[tuple[int, int, str]] = field(default_factory=list)
    """The start, end and target of each."""

    def write(self, text: str, target: str | None) -> None:
        start = len(self.text)
        after_link = self.links[-1][2] if self.links and self.links[-1][1] == start else None
        self.text = markup.joined(self.text, text) if target == after_link else self.text + text
        if target and target == after_link:
            start = self.links.pop()[0]
        if target:
            self.links.append((start, len(self.text), target))

    def linked(self) -> str:
        pieces: list[str] = []
        done = 0
        for start, end, target in self.links:
            pieces += self.text[done:start], links.linked(self.text[start:end], target)
            done = end
        return "".join(pieces) + self.text[done:]


@dataclass
class _Field:
    instructions: str = ""
    has_result: bool = False
    """Whether its result has begun. Before that come its instructions."""


class Story:
    """Reads the text of one part: the body, a header, or the footnotes."""

    def __init__(
        self, package: Package, source: str, styles: Styles, numbering: Numbering, note: Note, paper: Paper
    ) -> None:
        self._package = package
        self._styles = styles
        self._numbering = numbering
        self._note = note
        self._paper = paper
        self._shading: Shading = ()
        """That of the open cell or text box."""
        self._drawings = Drawings(package, source, None, self._text_box)
        self._source = source
        self._fields: list[_Field] = []
        self._target: str | None = None
        """That of the open hyperlink."""
        self._follows_blank = False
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
        return [Block("paragraph", line.linked().strip()), *line.anchored] if line.text.strip() else line.anchored

    def contents(self, element: Element) -> list[Block]:
        return [*self.blocks(element), *self.rest()]

    def _shaded(self, element: Element, shading: Shading) -> list[Block]:
        outer = self._shading
        self._shading = shading or outer
        try:
            return self.contents(element)
        finally:
            self._shading = outer

    def _text_box(self, box: Element) -> list[Block]:
        outer, self._fields = self._fields, []
        target, self._target = self._target, None
        blocks = list(listings.gathered(self._shaded(box, docx_unseen.UNKNOWN)))
        self._fields, self._target = outer, target
        return [replace(block, hints=None) for block in blocks]

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        properties = child(paragraph, "pPr")
        style_id = value(properties, "pStyle")
        style = self._styles[style_id].under(properties)
        line, self._joined = self._joined or _Line(), None
        for inner in paragraph:
            self._gather(inner, line, style)
        # A field that never gets its result must not swallow the rest of the document.
        self._fields = [_Field(has_result=True) for _ in self._fields]
        if any(name(change) in ("del", "moveFrom") for change in xml.descendants(child(properties, "rPr"), "*")):
            self._joined = line
            return
        if not line.text.strip() and self._styles.of_run(style, child(properties, "rPr")).is_hidden:
            # A paragraph that is hidden with its mark takes no number.
            yield from line.anchored
            return
        label = self._numbering.label(style, style_id)
        if text := re.sub(r"[ \t]*\t[ \t]*", " ", line.linked()).strip():
            block = _block(text, style, label, line)
            if block.kind == "paragraph" and (style.is_code or (line.looks and line.is_fixed_width)):
                listings.note(block, line.text, style, self._follows_blank)
            yield block
        self._follows_blank = not text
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
            case "hyperlink" | "fldSimple":
                outer = self._target
                self._target = self._target_of(element) or outer
                for inner in element:
                    self._gather(inner, line, style)
                self._target = outer
            case "instrText" if self._fields:
                self._fields[-1].instructions += element.text or ""
            case "t" if self._is_in_text():
                line.text += element.text or ""
            case "sym":
                line.text += symbols.of_code(attribute(element, "char"), attribute(element, "font"))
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

    def _is_in_text(self) -> bool:
        return all(each.has_result for each in self._fields)

    def _target_of(self, element: Element) -> str | None:
        if name(element) == "fldSimple":
            return _field_target(attribute(element, "instr") or "")
        link = self._package.links(self._source).get(xml.reference(element) or "")
        return _with_fragment(link.target, attribute(element, "anchor")) if link else None

    def _run(self, run: Element, line: _Line, style: Style) -> None:
        properties = child(run, "rPr")
        look = self._styles.of_run(style, properties)
        if look.is_hidden:
            self._pass_over(run)
            return
        # A run's text is gathered by itself, and a run within it, as in ruby, must not note links at those offsets.
        before, noted = line.text, line.links
        line.text, line.links = "", []
        for inner in run:
            self._gather(inner, line, style)
        text = line.text
        line.text, line.links = before, noted
        if not text:
            return
        if text.strip() and child(run, "t") is not None and (warning := self._why_unseen(look)):
            self._package.warn(warning)
            text = " "
        line.looks[look.size, look.bold] += len(text.strip())
        if text.strip() and not listings.is_fixed_width(look.font):
            line.is_fixed_width = False
        text = symbols.shown(text, look.font)
        is_raised = value(properties, "vertAlign") == "superscript"
        if is_raised and not line.is_raised:
            text = markup.raised(text)
        line.is_raised = is_raised
        if look.is_struck:
            text = markup.struck(text)
        in_fields = (_field_target(each.instructions) for each in self._fields)
        line.write(text, self._target or next(filter(None, in_fields), None))

    def _why_unseen(self, look: Style) -> str | None:
        if 0 < look.size <= docx_unseen.UNREADABLE_HALF_POINTS:
            return docx_unseen.TOO_SMALL
        shading = look.highlight or look.run_shading or look.paragraph_shading or self._shading
        return backdrops.LEFT_OUT if not look.has_effect and self._paper.hides(look.ink, shading) else None

    def _pass_over(self, hidden: Element) -> None:
        """Index entries and other fields are hidden as a rule, and are no loss."""
        for inner in xml.descendants(hidden, "fldChar", "t", "drawing"):
            if name(inner) == "fldChar":
                self._field(inner, _Line())
            elif self._is_in_text() and (name(inner) == "drawing" or (inner.text or "").strip()):
                self._package.warn("Text that is formatted as hidden was left out.")

    def _field(self, mark: Element, line: _Line) -> None:
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._fields.append(_Field())
            line.text += _form_value(child(mark, "ffData"))
        elif self._fields and kind == "separate":
            self._fields[-1].has_result = True
        elif self._fields:
            self._fields.pop()

    def _table(self, table: Element) -> list[Block]:
        rows = []
        merging: dict[int, table_layout.Content] = {}
        of_table = self._styles.of_table(value(table, "tblPr", "tblStyle")) or _shading(table, "tblPr")
        for row in _within(table, "tr"):
            if child(row, "trPr", "del") is not None:
                continue
            column = integer(value(row, "trPr", "gridBefore"))
            cells = [table_layout.Content([], column)] if column > 0 else []
            above, merging = merging, {}
            for element in _within(row, "tc"):
                span = integer(value(element, "tcPr", "gridSpan"), 1)
                shading = _shading(element, "tcPr") or _shading(row, "tblPrEx") or of_table
                blocks = [] if child(element, "tcPr", "cellDel") is not None else self._shaded(element, shading)
                merge = child(element, "tcPr", "vMerge")
                if merge is not None and attribute(merge, "val") != "restart" and column in above:
                    cell = above[column]
                    cell.rows += 1
                    cell.blocks += blocks
                else:
                    cells.append(
                        cell := table_layout.Content(blocks, span, 1, xml.is_on(child(row, "trPr", "tblHeader")))
                    )
                merging[column] = cell
                column += span
            rows.append(cells)
        blocks = table_layout.lay_out(rows)
        for block in blocks:
            block.hints = None if len(rows) > 1 else block.hints
        return blocks


def _shading(element: Element, properties: str) -> Shading:
    shd = child(element, properties, "shd")
    return () if shd is None else docx_unseen.shading(shd)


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
    if style.level and len(links.without_targets(text)) <= _MAX_HEADING_CHARS:
        block = markup.heading(numbered, style.level)
        block.hints = {"is_title": style.is_title}
        return block
    block = markup.list_item(text, label[1], label[0]) if label else Block("paragraph", text)
    if (looks := +line.looks) and not style.is_never_heading and not (label and label[0] in "-☐☑☒"):
        block.hints = {"size": min(size for size, _ in looks), "bold": all(bold for _, bold in looks)}
        if label:
            block.hints["title"] = numbered[: _MAX_HEADING_CHARS + 1]
    return block


def _field_target(instructions: str) -> str | None:
    found = _LINK_FIELD.match(instructions)
    return _with_fragment(found[1], found[2]) if found else None


def _with_fragment(address: str, fragment: str | None) -> str:
    return f"{address}#{fragment}" if fragment else address


def _form_value(form: Element | None) -> str:
    """Check boxes and drop-down lists of legacy forms keep their value outside the text."""
    if (box := child(form, "checkBox")) is not None:
        checked = child(box, "checked")
        return "☒ " if xml.is_on(child(box, "default") if checked is None else checked) else "☐ "
    entries = [attribute(entry, "val") or "" for entry in xml.children(child(form, "ddList"), "listEntry")]
    chosen = integer(value(form, "ddList", "result") or value(form, "ddList", "default"))
    return "".join(entries[chosen : chosen + 1])
