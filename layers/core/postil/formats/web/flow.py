"""Walks a page's tree, and writes what it shows as blocks."""

import base64
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from urllib.parse import unquote_to_bytes

from selectolax.lexbor import LexborNode

from postil.formats import table_layout
from postil.formats.images import pictures
from postil.formats.web import font_style, footnotes, list_labels, mathml, pruning
from postil.settings import Settings
from postil.text import links, markup
from postil.text.model import Block, Part

Attributes = dict[str, str | None]

_BLOCKS = frozenset(
    """
    address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure
    footer form header hgroup hr legend li main menu nav ol p pre section summary table td text th tr ul h1 h2 h3
    h4 h5 h6
    """.split()  # noqa: SIM905
)
_SPACES = re.compile(r"[ \t\n\r\f\xa0]+")
_MAX_HEADING_CHARS = 250


@dataclass
class _List:
    number_format: str | None
    """None for bullets."""
    number: int
    """That of the next item."""
    step: int
    is_switched_off: bool = False
    """Whether its own labels do not show. The page then types them, or has a style count them."""
    label: str | None = None
    """That of the open item, until its first text takes it."""


@dataclass
class _Table:
    rows: list[list[table_layout.Content]] = field(default_factory=list)
    holds_tables: bool = False


@dataclass
class _Mark:
    """A link or a line through the text, which is open."""

    write: Callable[[str], str]
    first: int
    """The first piece of the present paragraph that it covers."""


class Flow:
    def __init__(self, part: Part, settings: Settings, notes: footnotes.Footnotes) -> None:
        self.missed: Counter[str] = Counter()
        """The pictures and frames that lie elsewhere, and the characters that are hidden."""
        self._part = part
        self._settings = settings
        self._notes = notes
        self._blocks: list[Block] = []
        self._text: list[str] = []
        self._looks: set[font_style.Look] = set()
        self._look = font_style.Look()
        self._pictures: list[Block] = []
        self._lists: list[_List] = []
        self._tables: list[_Table] = []
        self._open: Counter[str] = Counter()
        self._marks: dict[str, _Mark] = {}

    def read(self, root: LexborNode) -> list[Block]:
        # No recursion: old pages nest thousands of unclosed tags.
        path: list[tuple[LexborNode, ExitStack]] = []
        node: LexborNode | None = root
        while node is not None or path:
            if node is None:
                done, closing = path.pop()
                closing.close()
                node = done.next if path else None
            elif node.is_element_node and (opened := self._enter(node)) is not None:
                path.append((node, opened))
                node = node.first_child
            else:
                if node.is_text_node:
                    self._write(node.text_content or "")
                node = node.next
        self._end_paragraph()
        return self._blocks

    def _enter(self, node: LexborNode) -> ExitStack | None:
        """What to do at the element's end, or None if its children are not to be read."""
        tag, attributes = node.tag or "", node.attributes
        in_article = any(self._open[outer] for outer in ("article", "main", "section", "blockquote", "figure"))
        verdict = pruning.judge(node, attributes, in_article)
        if verdict == "hidden":
            self.missed["hidden"] += pruning.length(node)
            if tag in ("td", "th") and "visibility" in (attributes.get("style") or "").lower() and self._has_row():
                # Such a cell keeps its place, so those after it stay under their headers.
                self._tables[-1].rows[-1].append(table_layout.Content([], _integer(attributes.get("colspan"), 1)))
        if verdict == "hidden" or (verdict == "skipped" and not (tag == "button" and self._open["heading"])):
            return None
        if self._leaf(node, tag, attributes):
            return None
        stack = ExitStack()
        if tag in _BLOCKS:
            self._end_paragraph()
        if verdict == "furniture":
            stack.enter_context(self._apart(self._furniture))
        level = int(tag[1]) if re.fullmatch("h[1-6]", tag) else 0
        if attributes.get("role") == "heading":
            level = _integer(attributes.get("aria-level"), 2) or 2
        kind = "heading" if level else "link" if tag == "a" and "href" in attributes else tag
        stack.enter_context(self._within(kind, font_style.of(tag, attributes, self._look)))
        if level:
            stack.enter_context(self._apart(lambda blocks: _heading(blocks, min(level, 9))))
        elif tag in ("ul", "ol", "menu"):
            self._lists.append(_list(node, attributes))
            stack.callback(self._lists.pop)
        elif tag == "li":
            self._begin_item(attributes)
        elif tag == "table":
            stack.enter_context(self._table(attributes))
        elif tag == "tr" and self._tables:
            self._tables[-1].rows.append([])
        elif tag in ("td", "th") and self._has_row():
            stack.enter_context(self._cell(attributes, is_header=tag == "th"))
        elif tag == "sup" and not self._notes.has_mark(node):
            self._raise(node)
        if label := self._notes.label(node):
            stack.enter_context(self._apart(lambda blocks: footnotes.written(label, blocks)))
        if font_style.is_struck(tag, attributes):
            stack.enter_context(self._marked("struck", markup.struck))
        if kind == "link" and not self._open["pre"]:
            stack.enter_context(self._marked("link", lambda text: links.linked(text, attributes["href"])))
        if tag in _BLOCKS:
            stack.callback(self._end_paragraph)
        return stack

    def _has_row(self) -> bool:
        return bool(self._tables and self._tables[-1].rows)

    def _leaf(self, node: LexborNode, tag: str, attributes: Attributes) -> bool:
        """Reads the elements that stand for something other than their children."""
        if tag == "br":
            self._text.append("\n")
        elif tag == "a" and (mark := self._notes.mark(node)):
            self._text.append(mark)
        elif tag == "img":
            self._picture(attributes)
        elif tag in ("iframe", "frame", "embed"):
            self.missed["frames"] += not _is_speck(attributes)
        elif tag == "math" and (formula := attributes.get("alttext") or _text_of(node.css_first("annotation"))):
            self._write(f" {formula} ")
        elif tag == "math":
            self._write(mathml.linear(node))
        elif tag == "select":
            self._write(f" {_text_of(node.css_first('option[selected]'))} ")
        elif tag == "input":
            kind = (attributes.get("type") or "text").lower()
            if kind in ("checkbox", "radio"):
                self._box(node, is_ticked="checked" in attributes)
            elif kind in ("text", "number", "date", "email", "tel", "url"):
                self._write(f" {attributes.get('value') or ''} ")
        else:
            return False
        return True

    def _write(self, text: str) -> None:
        self._text.append(text if self._open["pre"] else _SPACES.sub(" ", text))
        if text.strip():
            # A prominent link leads elsewhere, and heads nothing here.
            self._looks.add(font_style.Look(0) if self._open["link"] else self._look)

    def _box(self, node: LexborNode, is_ticked: bool) -> None:
        """An empty box with no words near it only switches a menu."""
        has_words = node.next is not None and node.next.tag in ("-text", "label") and node.next.text(strip=True)
        if is_ticked:
            self._write("☒ ")
        elif has_words or self._lists or any(self._open[outer] for outer in ("label", "td", "p", "fieldset")):
            self._write("☐ ")

    @contextmanager
    def _marked(self, kind: str, write: Callable[[str], str]) -> Iterator[None]:
        if kind in self._marks:
            yield
            return
        self._marks[kind] = _Mark(write, len(self._text))
        yield
        self._apply(self._marks.pop(kind))

    def _apply(self, mark: _Mark) -> None:
        self._text[mark.first :] = [mark.write("".join(self._text[mark.first :]))]

    def _raise(self, node: LexborNode) -> None:
        text = node.text(strip=True)
        self._text.append(markup.raised(text).removesuffix(text))

    def _end_paragraph(self) -> None:
        # Markdown's marks end with their paragraph, so those that go on are written again in the next.
        for mark in reversed(self._marks.values()):
            self._apply(mark)
            mark.first = 0
        text = "".join(self._text).replace("\xad", "").replace("\u200b", "")
        if self._open["pre"] and text.strip():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            code = text.strip("\n").rstrip()
            self._blocks.append(Block("code", f"{fence}\n{code}\n{fence}"))
        else:
            lines = "\n".join(" ".join(line.split()) for line in text.split("\n"))
            self._blocks += (self._paragraph(each) for each in re.split(r"\n{2,}", lines.strip()) if each)
        self._blocks += self._pictures
        self._text, self._looks, self._pictures = [], set(), []

    def _paragraph(self, text: str) -> Block:
        if self._lists:
            depth, item = len(self._lists) - 1, self._lists[-1]
            label, item.label = item.label, None
            if label and item.is_switched_off and list_labels.is_typed(text):
                label = "-"
            if label:
                return markup.list_item(text, depth, label)
        if self._open["blockquote"] and not self._open["heading"]:
            return Block("paragraph", "> " + text.replace("\n", "\n> "))
        size = min((look.size for look in self._looks), default=0)
        return Block("paragraph", text, hints={"size": size, "bold": all(look.bold for look in self._looks)})

    def _begin_item(self, attributes: Attributes) -> None:
        if self._lists:
            item = self._lists[-1]
            number = _integer(attributes.get("value"), item.number)
            number_format = list_labels.number_format(attributes) or item.number_format
            item.label = list_labels.label(number, number_format) if number_format else "-"
            item.number = number + item.step
            item.is_switched_off |= list_labels.is_switched_off(attributes)

    @contextmanager
    def _within(self, tag: str, look: font_style.Look) -> Iterator[None]:
        outer, self._look = self._look, look
        self._open[tag] += 1
        yield
        self._open[tag] -= 1
        self._look = outer

    @contextmanager
    def _apart(self, finish: Callable[[list[Block]], list[Block]]) -> Iterator[None]:
        """Collects an element's blocks by themselves, and keeps what `finish` makes of them."""
        self._end_paragraph()
        outer, lists = self._blocks, self._lists
        self._blocks, self._lists = [], []
        yield
        self._end_paragraph()
        outer += finish(self._blocks)
        self._blocks, self._lists = outer, lists

    def _furniture(self, blocks: list[Block]) -> list[Block]:
        return [Block("furniture", links.without_targets(block.text).lstrip("# ")) for block in blocks]

    @contextmanager
    def _table(self, attributes: Attributes) -> Iterator[None]:
        if self._tables:
            self._tables[-1].holds_tables = True
        self._tables.append(table := _Table())
        yield
        self._tables.pop()
        cells = [cell for row in table.rows for cell in row]
        crowded = table.holds_tables or any(len(cell.blocks) > 8 for cell in cells)
        if attributes.get("role") in ("presentation", "none") or (crowded and not any(c.is_header for c in cells)):
            self._blocks += (block for cell in cells for block in cell.blocks)
        else:
            self._blocks += table_layout.lay_out(table.rows)

    def _cell(self, attributes: Attributes, is_header: bool) -> AbstractContextManager[None]:
        row = self._tables[-1].rows[-1]
        # A rowspan of 0 reaches to the end of the table.
        columns, rows = _integer(attributes.get("colspan"), 1), _integer(attributes.get("rowspan"), 1) or 65_534

        def keep(blocks: list[Block]) -> list[Block]:
            row.append(table_layout.Content(blocks, columns, rows, is_header))
            return []

        return self._apart(keep)

    def _picture(self, attributes: Attributes) -> None:
        alt = markup.one_line(attributes.get("alt") or attributes.get("title") or "")
        source = (attributes.get("src") or "").strip()
        if len(alt) < 3 and not alt.isascii():
            self._write(alt)  # an emoji
        elif attributes.get("aria-hidden") == "true":
            pass
        elif data := _inline_data(source):
            self._pictures += pictures.embed(self._part, data, alt, None, self._settings)
        else:
            self.missed["pictures"] += bool(source) and not _is_speck(attributes)
            self._pictures += markup.absent_picture(alt)


def _list(node: LexborNode, attributes: Attributes) -> _List:
    number_format = list_labels.number_format(attributes) or ("decimal" if node.tag == "ol" else None)
    first, step = 1, 1
    if "reversed" in attributes:
        first, step = sum(item.tag == "li" for item in node.iter()), -1
    first = _integer(attributes.get("start"), first)
    return _List(number_format, first, step, list_labels.is_switched_off(attributes))


def _heading(blocks: list[Block], level: int) -> list[Block]:
    """An unclosed heading holds the paragraphs after it."""
    texts = [block for block in blocks if block.kind != "picture"]
    lengths = [len(links.without_targets(block.text)) for block in texts]
    if sum(lengths) > _MAX_HEADING_CHARS or any(b.kind != "paragraph" for b in texts):
        texts = texts[:1] if texts[0].kind == "paragraph" and lengths[0] <= _MAX_HEADING_CHARS else []
    rest = [replace(block, hints=None) for block in blocks if not any(block is text for text in texts)]
    return [markup.heading(" ".join(block.text for block in texts), level), *rest] if texts else rest


def _inline_data(source: str) -> bytes:
    kind, _, payload = source.partition(",")
    if not kind.lower().startswith("data:"):
        return b""
    data = unquote_to_bytes(payload)
    if not kind.lower().endswith("base64"):
        return data
    try:
        return base64.b64decode(data + b"==")
    except ValueError:
        return b""


def _is_speck(attributes: Attributes) -> bool:
    """A spacer, an icon or a tracker."""
    return any(_integer(attributes.get(side), 99) <= 32 for side in ("width", "height"))


def _text_of(node: LexborNode | None) -> str:
    return "" if node is None else node.text()


def _integer(text: str | None, default: int) -> int:
    found = re.match(r"\s*([0-9]{1,9})", text or "")
    return int(found[1]) if found else default
