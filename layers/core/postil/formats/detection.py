"""Tells a file's format from its content. It runs no parser, so it is cheap and safe enough for a request."""

import csv
import re
from collections import Counter
from pathlib import Path, PurePath

from postil.errors import UnsupportedFormat
from postil.formats import containers
from postil.formats.containers import Foreign
from postil.formats.decoding import encoding_of
from postil.formats.registry import FORMATS

_HEAD_BYTES = 64 * 1024
# Formats that people do try, and those that would pass for text.
_FOREIGN = {
    rb"%!PS|\xc5\xd0\xd3\xc6": Foreign("a PostScript file", ".pdf"),
    rb".{4}ftyp(mif1|avi[fs])": Foreign("an AVIF picture", ".jpg"),
    rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": containers.ARCHIVE,
    rb"SQLite format 3\0": Foreign("a database", ".csv"),
    rb"\xdb\xa5\x2d\0|\x31\xbe\0\0": Foreign("a document of Word 2 or of Write", ".docx"),
}
_CONTROLS = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1f]")
_PROLOG = re.compile(
    r"(?:\s+|<\?.*?>|<!--.*?-->|<!DOCTYPE\s+(?!html)[^>\[]*(?:\[.*?\]\s*)?>)*+", re.DOTALL | re.IGNORECASE
)
_PAGE = re.compile(r"<(!doctype\s+html|html|head|body|meta|title)[\s>/]", re.IGNORECASE)
_TAG = re.compile(
    r"<(html|body|div|p|h[1-6]|table|[uod]l|span|font|center|a|b|br|img|pre|section|article|main|script|style|link)"
    r"(\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_MARKDOWN_HEADING = re.compile(r"(?:\A|\n\n)#{1,6} +\S[^\n]*\n\n")
_BY_SUFFIX = {suffix: name for name, known in FORMATS.items() if known.told_by_extension for suffix in known.extensions}
# Names that say nothing true about a file of text. Under any other, such as `.py`, a `#` or a comma is no sign.
_VAGUE_SUFFIX = re.compile(r"|\.(te?xt|dat|bin|tmp|tab|download|pdf|docx?|xlsx?|pptx?|png|jpe?g|tiff?|svg|msg|mbx|\d+)")
SEPARATORS = ",;\t|"


def detect(path: Path, filename: str, is_text: bool = False, takes_archive: bool = False) -> str:
    """A key of FORMATS. The name only settles what the content leaves open.

    With `is_text`, the file is known to hold text in UTF-8, whatever signature that text may begin with. With
    `takes_archive`, a ZIP that is no document is `zip`, which has no reader.
    """
    suffix = PurePath(filename).suffix.lower()
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        file.seek(max(0, path.stat().st_size - _HEAD_BYTES - 1024))
        tail = file.read()
    if is_text:
        found = _identify_text(_plain(head.decode(errors="replace")), suffix, whole=len(head) < _HEAD_BYTES)
        return found if isinstance(found, str) and not FORMATS[found].signature else "text"
    found = _identify(path, suffix, head, tail)
    if isinstance(found, str):
        return found
    if takes_archive and found is containers.ZIP:
        return "zip"
    remedy = f"Save it as {found.save_as}, and add that." if found.save_as else found.remedy
    raise UnsupportedFormat(
        f"This is {found.description} that Postil does not read. {remedy} The formats are: {', '.join(FORMATS)}.",
        FORMATS,
    )


def _identify(path: Path, suffix: str, head: bytes, tail: bytes) -> str | Foreign:
    """The format's name, or what the file is instead."""
    text = _as_text(head)
    for name, known in FORMATS.items():
        if known.signature and re.match(known.signature, head, re.DOTALL) and not _only_quotes(text, suffix, tail):
            return name
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return containers.identify_zip(path)
    if head.startswith(containers.COMPOUND_SIGNATURE):
        return containers.identify_compound(path, suffix)
    for pattern, foreign in _FOREIGN.items():
        if re.match(pattern, head, re.DOTALL):
            return foreign
    # Servers put stray bytes before a PDF's signature.
    if b"%PDF-" in head[:1024] and _ends_as_pdf(tail):
        return "pdf"
    if text is None:
        return containers.UNKNOWN
    return _identify_text(text, suffix, whole=len(head) < _HEAD_BYTES)


def _only_quotes(text: str | None, suffix: str, tail: bytes) -> bool:
    """Whether a file that begins with a PDF's signature is a note about PDFs."""
    if text is None or not text.lstrip().startswith("%PDF-") or _ends_as_pdf(tail):
        return False
    is_named_as_text = suffix in _BY_SUFFIX or suffix in FORMATS["text"].extensions
    return is_named_as_text and not re.search(r"\d \d obj\b", text)


def _ends_as_pdf(tail: bytes) -> bool:
    return tail.rstrip(b"\0 \t\r\n").endswith(b"%%EOF")


def _as_text(head: bytes) -> str | None:
    """Enough of a decoding to see the markup, or None for binary data. A few stray control codes are forgiven."""
    text = head.decode(encoding_of(head).name, "replace").rstrip("\0")
    controls = len(_CONTROLS.findall(text))
    if (head and not head.strip(b"\0")) or text.count("\0") > 0.3 * len(text):
        return None
    if controls > min(len(text) / 5, 3 + len(text) / 40):
        return None
    return _plain(text)


def _plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.replace("\0", "")).lstrip("\ufeff")


def _identify_text(text: str, suffix: str, whole: bool) -> str | Foreign:
    prolog = _PROLOG.match(text)
    body = text[prolog.end() :] if prolog else text
    named = _BY_SUFFIX.get(suffix)
    if re.match(r"<(\w+:)?svg[\s>/]", body) and (named not in ("markdown", "html") or _ends_as_svg(body)):
        return "svg"
    if suffix == ".svg" and body.startswith("<!"):
        return "svg"  # its comments or declarations run past the head
    if named in ("eml", "mbox"):
        return named
    if opened := _by_opening(text, suffix):
        return opened
    if foreign := _foreign_markup(body):
        return foreign
    if _PAGE.match(body) and (named != "markdown" or body[:5].lower() in ("<!doc", "<html")):
        return "html"
    if named:
        return named if named != "html" or "<" in text or "&" in text else "text"
    if not _VAGUE_SUFFIX.fullmatch(suffix):
        return "text"
    if _MARKDOWN_HEADING.search(text):
        return "markdown"
    if _TAG.match(body) and "</" in body:
        return "html"
    lines = text.split("\n")
    return "csv" if _is_table(lines[:200] if whole else lines[:-1][:200]) else "text"


def _by_opening(text: str, suffix: str) -> str | None:
    is_vague = _VAGUE_SUFFIX.fullmatch(suffix)
    for name, known in FORMATS.items():
        if known.opening and (is_vague or suffix in known.extensions) and re.match(known.opening, text):
            return name
    return None


def _ends_as_svg(body: str) -> bool:
    return body.rstrip().endswith("svg>")


def _foreign_markup(body: str) -> Foreign | None:
    start = body[:2000]
    if re.match(r"<(w:wordDocument|pkg:package)\s", start):
        return Foreign("an Office document saved as XML", ".docx")
    if re.match(r"<(\w+:)?Workbook\s", start) and "office:spreadsheet" in start:
        return Foreign("an Excel 2003 XML workbook", ".xlsx")
    if re.match(r"(From|MIME-Version|Date|Message-ID):", start) and re.search(
        r"^Content-Type: multipart/related", start, re.MULTILINE | re.IGNORECASE
    ):
        return Foreign("a web archive (MHTML)", ".html or .docx")
    return None


def _is_table(lines: list[str]) -> bool:
    """Whether nearly all lines have the same several fields. In prose, a space follows each comma."""
    for separator in SEPARATORS:
        try:
            rows = [row for row in csv.reader(lines, delimiter=separator) if row]
        except csv.Error:
            continue
        if len(rows) < 3:
            continue
        width, count = Counter(map(len, rows)).most_common(1)[0]
        fields = [field for row in rows if len(row) == width for field in row[1:]]
        tight = sum(field[:1].strip() != "" for field in fields) > len(fields) / 2
        if count >= max(3, 0.8 * len(rows)) and tight and any(row[0] for row in rows[1:]):
            return True
    return False
