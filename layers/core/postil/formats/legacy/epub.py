"""EPUB books."""

import posixpath
import re
from urllib.parse import unquote

from lxml import etree

from postil.errors import Encrypted
from postil.formats.legacy import parsing
from postil.formats.legacy.blocks import HIDDEN_LEFT_OUT, read_text
from postil.formats.legacy.epub_unseen import Unseen
from postil.formats.office.package import Damaged, opened
from postil.formats.office.xml import Element
from postil.formats.reader import Reader
from postil.text.model import Notice, Original, Part

# anydoc does not tell what is raised, so the mark of `markup.raised` goes into its input.
_RAISED_FIGURE = re.compile(
    rb"((?:<sup(?:\s[^<>]{0,200})?|<a\s(?=[^<>]{0,500}noteref)[^<>]{0,500})>(?:<[a-z][^<>]{0,500}>){0,3})"
    rb"(?=[\d+-]|\xe2\x88\x92)"
)
# anydoc runs the texts of these together, without so much as a space, unless a paragraph stands between them.
_BLOCK_TAG = re.compile(rb"</?(?:div|d[td]|section|article|aside|header|footer|address|center|summary)[\s/>]")
_PAGE_END = re.compile(rb"</(?:html|body|svg)\s*>", re.IGNORECASE)
_FONT_SCRAMBLING = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")


class EpubReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        chapters: list[str] = []
        whole: set[str] = set()
        with_hidden: set[str] = set()

        def mend(name: str, content: bytes) -> bytes:
            if name == "META-INF/encryption.xml":
                _refuse_if_locked(_tree(content))
            elif name.lower().endswith(".opf"):
                chapters.extend(_chapters(name, _tree(content)))
            elif _PAGE_END.search(content[-4096:].replace(b"\0", b"")):
                whole.add(name)
                if unseen.drop(name, tree := _tree(content)):
                    with_hidden.add(name)
                    content = etree.tostring(tree.getroottree(), encoding="utf-8")
                return _BLOCK_TAG.sub(rb"<p></p>\g<0>", _RAISED_FIGURE.sub(rb"\1^", content))
            return content

        with opened(original) as package:
            unseen = Unseen(package)
            mended = parsing.repack(original, mend)
        part = read_text(parsing.parse(mended, "epub"), original.settings)
        if with_hidden.intersection(chapters):
            part.notices.append(Notice(HIDDEN_LEFT_OUT))
        if not chapters:
            raise Damaged("that lists the chapters")
        if missing := set(chapters) - whole:
            part.notices.append(Notice(f"Chapters ({len(missing):,}) are missing or cut short. Download it again."))
        return part


def _tree(content: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(content.strip() or b"<empty/>", parser)
    return etree.Element("empty") if root is None else root


def _refuse_if_locked(encryption: Element) -> None:
    """Books that anyone may read scramble their fonts, and list them in the same place."""
    if any(method.get("Algorithm") not in _FONT_SCRAMBLING for method in encryption.iter("{*}EncryptionMethod")):
        raise Encrypted("The book is encrypted against copying (DRM). Add a copy that has no such protection.")


def _chapters(name: str, listing: Element) -> list[str]:
    paths = {item.get("id"): unquote(item.get("href", "")) for item in listing.iter("{*}item")}
    in_order = (paths.get(entry.get("idref"), "") for entry in listing.iter("{*}itemref"))
    return [posixpath.normpath(posixpath.join(posixpath.dirname(name), path)).lstrip("/") for path in in_order]
