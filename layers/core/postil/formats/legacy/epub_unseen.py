"""Takes out of a book's chapter what its styles or the `hidden` attribute keep from the reader."""

import posixpath
from contextlib import suppress
from urllib.parse import unquote

from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from postil.formats.decoding import decode
from postil.formats.office.package import Damaged, Package
from postil.formats.office.xml import Element, attribute, name
from postil.formats.web import invisible, style_sheets

_NUMBER = "data-postil-number"


class Unseen:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._sheets: dict[str, str] = {}

    def drop(self, path: str, chapter: Element) -> bool:
        """Returns whether any words were hidden."""
        links = (link for link in chapter.iter("{*}link") if link.get("rel", "").lower() == "stylesheet")
        sheets = [(self._sheet(path, link.get("href", "")), link.get("media")) for link in links]
        # The selectors are matched in a copy that a browser's parser has read. Numbers lead back from it.
        elements = list(chapter.iter("{*}*"))
        for number, element in enumerate(elements):
            element.set(_NUMBER, str(number))
        page = LexborHTMLParser(etree.tostring(chapter, method="html", encoding="unicode"))
        etree.strip_attributes(chapter, _NUMBER)
        style_sheets.apply(page, sheets)
        hid_words = False
        for node in page.css(f"body [{_NUMBER}]:is([hidden], [style])"):
            element = elements[int(node.attributes[_NUMBER] or 0)]
            if style_sheets.is_hidden(node.attributes) and not _opens(element):
                hid_words |= any(str(text).strip() for text in element.itertext())
                element.text = None
                del element[:]
        for node, stand_in in invisible.holders(page, sheets):
            if number_given := node.attributes.get(_NUMBER):
                hid_words |= _drop_own_text(elements[int(number_given)], stand_in)
        return hid_words

    def _sheet(self, chapter: str, link: str) -> str:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(chapter), unquote(link))).lower().lstrip("/")
        if path not in self._sheets:
            self._sheets[path] = ""
            with suppress(Damaged):
                self._sheets[path] = decode(b"".join(self._package.pieces(path))).text
        return self._sheets[path]


def _drop_own_text(element: Element, stand_in: str) -> bool:
    """Returns whether it had any. Its children may well show."""
    had_any = invisible.has_ink(element.text)
    if had_any:
        element.text = stand_in
    for child in element:
        if invisible.has_ink(child.tail):
            child.tail = stand_in
            had_any = True
    return had_any


def _opens(element: Element) -> bool:
    """Reading programs show notes and lists of contents in windows of their own."""
    return name(element) == "nav" or "note" in f"{attribute(element, 'type')} {element.get('role')}"
