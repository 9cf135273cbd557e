"""The ZIP of an Office file: its parts, their relationships, and XML parsed within bounds."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from lxml import etree

from postil.errors import LimitExceeded, Unreadable
from postil.formats import limits
from postil.formats.containers import OFFICE_METHODS, ZIP_ERRORS
from postil.formats.office.xml import Element
from postil.text.model import Notice, Original, Part

_PIECE_BYTES = 256 * 1024
_MAX_HELD_BYTES = 256 * 1024 * 1024
_PARSING: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
    "collect_ids": False,
}
_DOCTYPE = re.compile(rb"[^<]*(?:<\?[^>]*>\s*)?<!DOCTYPE")


class Damaged(Unreadable):
    """One part is missing or broken. The rest of the file may be sound."""

    def __init__(self, path: str) -> None:
        super().__init__(f"The file is damaged: its part {path[:100]} cannot be read. Save or download it again.")


@dataclass(frozen=True, slots=True)
class Link:
    kind: str
    """The last word of the relationship's type, such as `image`."""
    path: str | None
    """None where the target lies outside the file."""
    target: str


class Package:
    def __init__(self, archive: zipfile.ZipFile, original: Original) -> None:
        self.settings = original.settings
        self.part = Part()
        """What has been read so far."""
        self._archive = archive
        self._entries = {_normal(entry.filename): entry for entry in archive.infolist()}
        self._links: dict[str, dict[str, Link]] = {}
        size, limit = sum(map(_size, archive.infolist())), self.settings.max_unpacked_bytes
        if size > limit:
            raise LimitExceeded.of(f"The file unpacks to {size:,} bytes", "max_unpacked_bytes", limit, "Split it.")

    def main(self, usual: str) -> str:
        return next((path for path in self.related("", "officeDocument") if path in self._entries), usual)

    def size(self, path: str) -> int:
        return _size(self._entries[path]) if path in self._entries else 0

    def links(self, source: str) -> dict[str, Link]:
        if source not in self._links:
            folder, file = posixpath.split(source)
            path = posixpath.join(folder, "_rels", f"{file}.rels")
            self._links[source] = {
                link.get("Id", ""): Link(
                    link.get("Type", "").rpartition("/")[2],
                    None if link.get("TargetMode") == "External" else _resolve(folder, link.get("Target", "")),
                    link.get("Target", ""),
                )
                for link in (self.tree(path) if path in self._entries else ())
            }
        return self._links[source]

    def addresses(self, source: str) -> dict[str, str]:
        """Where a part's hyperlinks lead, by their ids."""
        return {key: link.target for key, link in self.links(source).items() if link.kind == "hyperlink"}

    def related(self, source: str, *kinds: str) -> list[str]:
        return [link.path for link in self.links(source).values() if link.kind in kinds and link.path]

    def target(self, source: str, link_id: str | None) -> str:
        link = self.links(source).get(link_id or "")
        if link is None or link.path is None:
            raise Damaged(source)
        return link.path

    def pieces(self, path: str) -> Iterator[bytes]:
        if path not in self._entries or self._entries[path].compress_type not in OFFICE_METHODS:
            raise Damaged(path)
        try:
            with self._archive.open(self._entries[path]) as file:
                while piece := file.read(_PIECE_BYTES):
                    yield piece
        # A damaged offset or method gives an OSError, and a damaged flag asks for a password.
        except (*ZIP_ERRORS, OSError, RuntimeError):
            raise Damaged(path) from None

    def tree(self, path: str) -> Element:
        (root,) = self._parse(path, ())
        return root

    def stream(self, path: str, *names: str, parent: str | None = None) -> Iterator[Element]:
        """Each such element, complete. It is freed when the next is asked for."""
        for element in self._parse(path, names, parent):
            yield element
            element.clear()
            while element.getprevious() is not None and (above := element.getparent()) is not None:
                del above[0]

    def _parse(self, path: str, names: tuple[str, ...], parent: str | None = None) -> Iterator[Element]:
        """Without names, yields the root alone."""
        tags = [f"{{*}}{each}" for each in names]
        parser: Any = etree.XMLPullParser(("end",) if names else (), tag=tags or None, **_PARSING)
        nodes = held = 0
        try:
            for number, piece in enumerate(self.pieces(path)):
                if number == 0 and _DOCTYPE.match(piece[:1000].replace(b"\0", b"")):
                    raise _has_doctype()
                nodes += piece.count(b"<") - piece.count(b"</") + piece.count(b'="') + piece.count(b"='")
                held += len(piece)
                limits.check_nodes(max(nodes, held * limits.MAX_NODES // _MAX_HELD_BYTES))
                parser.feed(piece if number else piece.lstrip(b" \t\r\n"))
                for _, element in parser.read_events():
                    if parent is None or element.getparent().tag.endswith(f"}}{parent}"):
                        if held and element.getroottree().docinfo.doctype:
                            raise _has_doctype()
                        nodes = held = 0
                        yield element
            root = parser.close()
        except etree.XMLSyntaxError:
            raise Damaged(path) from None
        if root.getroottree().docinfo.doctype:
            raise _has_doctype()
        if not names:
            yield root

    def warn(self, message: str, page: int | None = None) -> None:
        if (notice := Notice(message, page)) not in self.part.notices[-20:]:
            self.part.notices.append(notice)

    @contextmanager
    def sparing(self, what: str, page: int | None = None) -> Iterator[None]:
        """A fault in this piece costs only the piece."""
        try:
            yield
        except (Damaged, ValueError, LookupError, ArithmeticError, RecursionError):
            self.warn(f"{what} is damaged, and could not be read in full. Save or download the file again.", page)


@contextmanager
def opened(original: Original) -> Iterator[Package]:
    with zipfile.ZipFile(original.path) as archive:
        yield Package(archive, original)


def _size(entry: zipfile.ZipInfo) -> int:
    """`zipfile` never unpacks more than is declared. A claim past the best that deflate can do is only damage."""
    return min(entry.file_size, entry.compress_size * 1032)


def _normal(path: str) -> str:
    return unquote(path).replace("\\", "/").lower().lstrip("/")


def _resolve(folder: str, target: str) -> str:
    return _normal(posixpath.normpath(posixpath.join("/", folder, target.replace("\\", "/"))))


def _has_doctype() -> Unreadable:
    return Unreadable(
        "The file's XML has a DOCTYPE, which can declare entities and which Office never writes. "
        "Open the file in Office, and save it again."
    )
