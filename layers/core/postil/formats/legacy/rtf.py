"""Rich Text Format."""

import re

from postil.formats.decoding import decode
from postil.formats.legacy import field_codes, parsing
from postil.formats.legacy.blocks import OBJECT_LEFT_OUT, read_text
from postil.formats.legacy.rtf_fields import with_fields_shown
from postil.formats.legacy.rtf_symbols import escaped, with_signs
from postil.formats.legacy.rtf_unseen import without_unseen
from postil.formats.mail.charsets import is_utf8_beyond_ascii
from postil.formats.reader import Reader
from postil.text.model import Notice, Original, Part

# anydoc does not tell what is raised, so the mark of `markup.raised` goes into its input.
_RAISED_FIGURE = re.compile(rb"(\\super(?![a-z])(?:\s*+\\[a-z]++-?\d*+){0,30}+\s*+\{?\s*+)(?=[\d+-])")
_HEADER_OR_FOOTER = re.compile(rb"\{\\(?:header|footer)[lrf]?(?![a-z])")
_COMMENT = re.compile(rb"\{\\\*\\annotation(?![a-z])")
# anydoc writes the entries of an index into the text, unless a star marks them as something to pass over.
_INDEX_ENTRY = re.compile(rb"\{(\\(?:xe|tc))(?![a-z])")
_ESCAPED = re.compile(rb"\\[\\{}]")
_BINARY = re.compile(rb"\\\\|\\bin(\d{1,10}) ?")
_OBJECT = re.compile(rb"\{\\object(?![a-z])")


class RtfReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        data = _as_rtf(_without_raw_bytes(original.path.read_bytes()))
        mended, has_unread_fields = with_fields_shown(data)
        mended, warnings = without_unseen(mended)
        mended = _RAISED_FIGURE.sub(rb"\1^", with_signs(mended))
        mended = _HEADER_OR_FOOTER.sub(b"{", mended)
        mended = _INDEX_ENTRY.sub(rb"{\\*\1", mended)
        mended = _COMMENT.sub(rb"{\\footnote Comment: ", mended)
        part = read_text(parsing.parse(mended, "rtf"), original.settings)
        part.notices += map(Notice, warnings)
        if has_unread_fields:
            part.notices.append(Notice(field_codes.LEFT_OUT))
        if _OBJECT.search(data):
            part.notices.append(Notice(OBJECT_LEFT_OUT))
        if _is_cut_short(data):
            part.notices.append(Notice("The file is cut short, so its end is missing. Save or download it again."))
        return part


def _without_raw_bytes(data: bytes) -> bytes:
    """A picture's raw bytes can look like any markup, so they are written in hexadecimal, as RTF also allows."""
    pieces = []
    done = 0
    while found := _BINARY.search(data, done):
        end = found.end() + int(found[1] or 0)
        pieces += [data[done : found.start()], b" " + data[found.end() : end].hex().encode() if found[1] else found[0]]
        done = end
    return b"".join([*pieces, data[done:]])


def _as_rtf(data: bytes) -> bytes:
    """RTF is ASCII. A text editor that saves it as Unicode may add a mark, and leaves what was typed unescaped."""
    if data.startswith(b"{\\rtf") and not is_utf8_beyond_ascii(data):
        return data
    text = decode(data).text.lstrip("\ufeff \t\n")
    return re.sub(r"[^\0-\x7f]", lambda found: escaped(found[0]).decode(), text).encode()


def _is_cut_short(data: bytes) -> bool:
    bare = _ESCAPED.sub(b"", data)
    return bare.count(b"{") > bare.count(b"}")
