"""What a sheet says outside its rows: merged cells, links and hidden columns. Most of it follows them in the file."""

import html
import re
from collections import defaultdict
from functools import lru_cache

from postil.formats.office.package import Package
from postil.formats.office.xml import integer, is_true

_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})["']""")
_LINK = re.compile(rb"[<:]hyperlink\s([^<>]*)")
_COLUMNS = re.compile(rb"[<:]col\s([^<>]*)")
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w+)\s*=\s*(["'])(.*?)\2""")
_RANGE = re.compile(r"([A-Z]{1,3})(\d{1,7})(?::([A-Z]{1,3})(\d{1,7}))?")
_MAX_MERGES = 2_000_000
_MAX_LINKED_CELLS = 500_000
_LAST_COLUMN = 16_384


class Layout:
    def __init__(self, package: Package, path: str) -> None:
        self.merges: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        """By first row: first column, last column, last row."""
        self.links: dict[int, dict[int, str]] = defaultdict(dict)
        """By row and column."""
        self.hidden_columns: set[int] = set()
        self._addresses = package.addresses(path)
        self._merge_count = self._link_count = self._last_column = 0
        rest = b""
        for piece in package.pieces(path):
            whole, _, rest = (rest[-5000:] + piece).rpartition(b">")
            self._read_merges(whole)
            for tag in _COLUMNS.findall(whole) if b"col " in whole else ():
                self._read_columns(_attributes(tag))
            for tag in _LINK.findall(whole) if self._addresses and b"hyperlink" in whole else ():
                self._read_link(_attributes(tag))

    def _read_merges(self, xml: bytes) -> None:
        for first, top, last, bottom in _MERGE.findall(xml) if self._merge_count < _MAX_MERGES else ():
            self.merges[int(top)].append((column_number(first.decode()), column_number(last.decode()), int(bottom)))
            self._merge_count += 1

    def _read_columns(self, attributes: dict[str, str]) -> None:
        if is_true(attributes.get("hidden")) or attributes.get("width") == "0":
            first, last = integer(attributes.get("min")), min(integer(attributes.get("max")), _LAST_COLUMN)
            # Ranges ascend and never overlap. A file in which they do must not cost a step for each column of each.
            self.hidden_columns.update(range(max(first, self._last_column + 1), last + 1))
            self._last_column = max(last, self._last_column)

    def _read_link(self, attributes: dict[str, str]) -> None:
        address, place = self._addresses.get(attributes.get("id", "")), _RANGE.fullmatch(attributes.get("ref", ""))
        if not address or not place:
            return
        if fragment := attributes.get("location"):
            address += f"#{fragment}"
        rows = range(int(place[2]), int(place[4] or place[2]) + 1)
        columns = range(column_number(place[1]), column_number(place[3] or place[1]) + 1)
        if columns and self._link_count + len(rows) * len(columns) <= _MAX_LINKED_CELLS:
            self._link_count += len(rows) * len(columns)
            for row in rows:
                self.links[row].update(dict.fromkeys(columns, address))


@lru_cache(maxsize=20_000)
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.strip("$").upper()[:3]:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _attributes(tag: bytes) -> dict[str, str]:
    return {name: html.unescape(text) for name, _, text in _ATTRIBUTE.findall(tag[:5000].decode(errors="replace"))}
