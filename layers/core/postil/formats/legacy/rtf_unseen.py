"""Takes hidden text and tracked deletions out of RTF. anydoc would read both as if they stood."""

import re
from typing import NamedTuple

_MAY_HAVE_ANY = re.compile(rb"\\(?:v|deleted)(?![a-z])")
TOKEN = re.compile(rb"\\(?P<word>[a-zA-Z]++)(?P<number>-?\d++)? ?|\\'..|\\.|[{}]|[^\\{}]++", re.DOTALL)
_CHARACTER_WORDS = frozenset(b"u tab line emdash endash bullet lquote rquote ldblquote rdblquote".split())
# These groups define styles, or instruct the word processor. They are often hidden, and hold no text of the page.
NO_TEXT_WORDS = frozenset(
    b"stylesheet listtable listoverridetable fldinst xe tc pict objdata bkmkstart bkmkend".split()
)


class _Group(NamedTuple):
    is_hidden: bool = False
    is_deleted: bool = False
    holds_text: bool = True


def without_unseen(data: bytes) -> tuple[bytes, bool]:
    """The file without them, and whether any words were hidden."""
    if not _MAY_HAVE_ANY.search(data):
        return data, False
    kept = bytearray()
    hid_words = False
    groups = [_Group()]
    for found in TOKEN.finditer(data):
        token, word, group = found[0], found["word"], groups[-1]
        if token == b"{":
            groups.append(group)
        elif token == b"}":
            if len(groups) > 1:
                groups.pop()
        elif word and word not in _CHARACTER_WORDS:
            groups[-1] = _after(group, word, is_on=found["number"] != b"0")
        elif token != b"\\*" and group.holds_text and (group.is_hidden or group.is_deleted):
            hid_words |= group.is_hidden and bool(token.strip())
            # An empty group keeps the control word before it from running into what follows.
            token = b"{}"
        kept += token
    return bytes(kept), hid_words


def _after(group: _Group, word: bytes, is_on: bool) -> _Group:
    if word == b"v":
        return group._replace(is_hidden=is_on)
    if word == b"deleted":
        return group._replace(is_deleted=is_on)
    if word == b"plain":
        return _Group(holds_text=group.holds_text)
    if word in NO_TEXT_WORDS:
        return group._replace(holds_text=False)
    return group
