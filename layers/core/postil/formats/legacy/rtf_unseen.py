"""Takes tracked deletions, and text that a reader cannot see, out of RTF. anydoc would read them as if they stood."""

import re
from typing import NamedTuple

from postil.formats.legacy import rtf_looks
from postil.formats.legacy.blocks import HIDDEN_LEFT_OUT

_MAY_HAVE_ANY = re.compile(rb"\\(?:v|deleted|cf|fs0*[12](?!\d))(?![a-z])")
TOKEN = re.compile(rb"\\(?P<word>[a-zA-Z]++)(?P<number>-?\d++)? ?|\\'..|\\.|[{}]|[^\\{}]++", re.DOTALL)
_CHARACTER_WORDS = frozenset(b"u tab line emdash endash bullet lquote rquote ldblquote rdblquote".split())
# These groups define styles, or instruct the word processor. They are often hidden, and hold no text of the page.
NO_TEXT_WORDS = frozenset(
    b"stylesheet listtable listoverridetable fldinst xe tc pict objdata bkmkstart bkmkend".split()
)
# What these groups hold is no text, or is not shown with the formatting around it. The same goes for starred groups.
_NOT_JUDGED = frozenset(b"fonttbl colortbl info listtext pntext shp object".split())
_BLANKS = frozenset((b"", b"\\", b"\\tab", b"\\line", b"\\~", b"\\-"))
_GAP = b"{ }"


class _Group(NamedTuple):
    settings: rtf_looks.Settings
    is_hidden: bool = False
    is_deleted: bool = False
    holds_text: bool = True
    is_judged: bool = True


def without_unseen(data: bytes) -> tuple[bytes, list[str]]:
    """The file without them, and the warnings for that."""
    if not _MAY_HAVE_ANY.search(data):
        return data, []
    looks = rtf_looks.Looks(data)
    kept = bytearray()
    warnings: dict[str, None] = {}
    groups = [_Group({})]
    is_in_row = False
    for found in TOKEN.finditer(data):
        token, word, group = found[0], found["word"], groups[-1]
        if token == b"{":
            groups.append(group)
        elif token == b"}":
            if len(groups) > 1:
                groups.pop()
        elif token == b"\\*" or word in _NOT_JUDGED:
            groups[-1] = group._replace(is_judged=False)
        elif word in (b"trowd", b"row"):
            is_in_row = word == b"trowd"
        elif word and word not in _CHARACTER_WORDS:
            groups[-1] = _after(group, word, found["number"])
        elif group.holds_text and (group.is_hidden or group.is_deleted):
            if group.is_hidden and token.strip():
                warnings[HIDDEN_LEFT_OUT] = None
            # An empty group keeps the control word before it from running into what follows.
            token = b"{}"
        elif group.holds_text and group.is_judged and token.strip() not in _BLANKS:
            warning = looks.of(group.settings, is_in_row).why_unseen()
            if warning:
                warnings[warning] = None
                token = b"" if kept.endswith(_GAP) else _GAP
        kept += token
    return bytes(kept), list(warnings)


def _after(group: _Group, word: bytes, number: bytes | None) -> _Group:
    is_on = number != b"0"
    if word == b"v":
        return group._replace(is_hidden=is_on)
    if word == b"deleted":
        return group._replace(is_deleted=is_on)
    if word == b"plain":
        group = group._replace(is_hidden=False, is_deleted=False)
    if word in NO_TEXT_WORDS:
        return group._replace(holds_text=False)
    settings = rtf_looks.after(group.settings, word, number)
    return group if settings is group.settings else group._replace(settings=settings)
