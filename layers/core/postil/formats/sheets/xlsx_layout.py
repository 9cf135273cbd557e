"""Reads what an XLSX sheet says outside its rows. Most of it follows them in the file, so it is looked for first."""

import html
import re
from functools import lru_cache

from postil.formats.office.package import Package
from postil.formats.office.xml import integer, is_true
from postil.formats.sheets.sheet_layout import Layout

_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})["']""")
_LINK = re.compile(rb"[<:]hyperlink\s([^<>]*)")
_COLUMNS = re.compile(rb"[<:]col\s([^<>]*)")
_MARGINS_START = re.compile(rb"[<:]headerFooter")
_MARGIN = re.compile(
    rb"<(?:\w+:)?(?:odd|even|first)(Header|Footer)\b[^<>]*>(?:<!\[CDATA\[(.*?)\]\]>|([^<]*)<)", re.DOTALL
)
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w+)\s*=\s*(["'])(.*?)\2""")
_RANGE = re.compile(r"([A-Z]{1,3})(\d{1,7})(?::([A-Z]{1,3})(\d{1,7}))?")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MAX_MARGINS_BYTES = 20_000


def layout_of(package: Package, path: str) -> Layout:
    layout = Layout()
    addresses = package.addresses(path)
    rest = margins = b""
    for piece in package.pieces(path):
        xml = rest[-5000:] + piece
        whole, _, rest = xml.rpartition(b">")
        for first, top, last, bottom in _MERGE.findall(whole):
            layout.merge(int(top), column_number(first.decode()), int(bottom), column_number(last.decode()))
        for tag in _COLUMNS.findall(whole) if b"col " in whole else ():
            _read_columns(layout, _attributes(tag))
        for tag in _LINK.findall(whole) if addresses and b"hyperlink" in whole else ():
            _read_link(layout, _attributes(tag), addresses)
        if margins:
            margins = (margins + piece)[:_MAX_MARGINS_BYTES]
        elif (start := _MARGINS_START.search(xml) if b"headerFooter" in xml else None) is not None:
            margins = xml[start.start() :][:_MAX_MARGINS_BYTES]
    for kind, literal, escaped in _MARGIN.findall(margins):
        text = literal.decode(errors="replace") or html.unescape(escaped.decode(errors="replace"))
        layout.margins.add_coded(kind == b"Header", unescape(text))
    return layout


def _read_columns(layout: Layout, attributes: dict[str, str]) -> None:
    if is_true(attributes.get("hidden")) or attributes.get("width") == "0":
        layout.hide_columns(integer(attributes.get("min")), integer(attributes.get("max")))


def _read_link(layout: Layout, attributes: dict[str, str], addresses: dict[str, str]) -> None:
    if place := _RANGE.fullmatch(attributes.get("ref", "")):
        rows = range(int(place[2]), int(place[4] or place[2]) + 1)
        columns = range(column_number(place[1]), column_number(place[3] or place[1]) + 1)
        layout.link(rows, columns, addresses.get(attributes.get("id", "")), attributes.get("location"))


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


@lru_cache(maxsize=20_000)
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.strip("$").upper()[:3]:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _attributes(tag: bytes) -> dict[str, str]:
    return {name: html.unescape(text) for name, _, text in _ATTRIBUTE.findall(tag[:5000].decode(errors="replace"))}
