"""Finds a page's footnotes: short raised or bracketed links that lead to a paragraph further down."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from postil.text import markup
from postil.text.model import Block

_LABEL = re.compile(r"[\[(]?(?P<label>\d{1,4}|[a-z]|[ivx]{1,6}|[*†‡]{1,3})[\])]?")
_NOTE_TAGS = ("li", "p", "div", "aside", "dd")
_MOST_WRAPPERS = 4
"""Word puts a note's anchor in a `sup` or a `span`, and other writers in both."""
_LONGEST_NOTE_CHARS = 5000
_LONGEST_LABEL_CHARS = 8


class Footnotes:
    def __init__(self, page: LexborHTMLParser) -> None:
        self._marks: dict[int, str] = {}
        self._notes: dict[int, str] = {}
        self._labels: set[str] = set()
        waiting: dict[str, list[tuple[LexborNode, str]]] = {}
        has_links = page.css_first("a[href^='#']") is not None
        for node in page.css(":is(a, [id])") if has_links else ():
            attributes = node.attributes
            for name in (attributes.get("id"), attributes.get("name")):
                if (links := waiting.pop(name or "", None)) and (note := _note_at(node)):
                    self._add(note, links)
            target = attributes.get("href") or ""
            if len(target) > 1 and target.startswith("#") and (label := _label_of(node)):
                waiting.setdefault(unquote(target[1:]), []).append((node, label))

    def _add(self, note: LexborNode, links: list[tuple[LexborNode, str]]) -> None:
        label = links[0][1]
        if label in self._labels:
            # A page may count its notes anew in each part, and list them all at its end.
            label = f"{label}-{len(self._labels) + 1}"
        label = self._notes.setdefault(note.mem_id, label)
        self._labels.add(label)
        for link, _ in links:
            self._marks[link.mem_id] = f"[^{label}]"

    def mark(self, link: LexborNode) -> str | None:
        return self._marks.get(link.mem_id)

    def has_mark(self, node: LexborNode) -> bool:
        return bool(self._marks) and any(map(self.mark, node.css("a")))

    def label(self, note: LexborNode) -> str | None:
        return self._notes.get(note.mem_id)


def written(label: str, blocks: list[Block]) -> list[Block]:
    """A note as one block, without the label that it shows itself."""
    text = markup.one_line(" ".join(block.text for block in blocks if block.kind != "picture"))
    shown = re.escape(label.partition("-")[0])
    text = re.sub(rf"^\^?(?:\[{shown}\]|\({shown}\)|{shown}[.):]?(?= ))\s*|^\^{shown}(?!\d)", "", text)
    return [Block("footnote", f"[^{label}]: {text}"), *(block for block in blocks if block.kind == "picture")]


def _label_of(link: LexborNode) -> str | None:
    """A plain number may lead to a page or to a clause, so a mark must look like one, or say that it is one."""
    text = link.text(strip=True)
    found = _LABEL.fullmatch(text) if len(text) <= _LONGEST_LABEL_CHARS else None
    if found is None:
        return None
    is_raised = (link.parent is not None and link.parent.tag == "sup") or link.css_first("sup") is not None
    names = " ".join(link.attributes.get(name) or "" for name in ("role", "epub:type", "class", "rel")).lower()
    is_named = "noteref" in names or "footnote" in names
    return found["label"] if is_raised or is_named or text.startswith("[") else None


def _note_at(target: LexborNode) -> LexborNode | None:
    """The target itself, or the paragraph that it begins."""
    node = target
    for _ in range(_MOST_WRAPPERS):
        if node.tag in _NOTE_TAGS:
            is_note = 0 < len(node.text(strip=True)) <= _LONGEST_NOTE_CHARS
            return node if is_note and node.css_first("h1, h2, h3, h4, h5, h6, table, pre, li li") is None else None
        if node.parent is None or _follows_text(node):
            return None
        node = node.parent
    return None


def _follows_text(node: LexborNode) -> bool:
    before = node.prev
    while before is not None and not (before.text(strip=True) or "").strip("[("):
        before = before.prev
    return before is not None
