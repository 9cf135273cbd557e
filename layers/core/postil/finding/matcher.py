"""What to look for, as a program of RE2, whose time is linear in the text whatever the pattern."""

import re
from collections.abc import Iterator
from typing import Any

import re2  # type: ignore[import-untyped]

from postil.errors import InvalidArgument

# What `str.isspace` takes, as the sketches do. RE2's own `\s` is ASCII.
SPACE = r"[\t-\r\x{1c}- \x{85}\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]+"
# RE2's own `\b` is ASCII too.
_NO_LETTER = r"[^\pL\pM\pN_]"

ONLY_EMPTY = "The pattern matches nothing but emptiness. Make it need at least one character, as `x+` and `^.+` do."


class Matcher:
    """Works on UTF-8, so its offsets count bytes."""

    def __init__(self, pattern: str, case_sensitive: bool, whole_word: bool) -> None:
        self._options = re2.Options()
        self._options.log_errors = False
        self._options.case_sensitive = case_sensitive
        # Compiled alone first, so that an error quotes only what the user wrote.
        alone = self._compile(pattern)
        if _matches_only_emptiness(alone):
            raise InvalidArgument(ONLY_EMPTY)
        self._regex = self._compile(f"(?m){pattern}")
        self._as_word = None
        if whole_word:
            self._as_word = self._compile(rf"(?m)(?:\A|{_NO_LETTER})({pattern})(?:\z|{_NO_LETTER})")

    @classmethod
    def of_text(cls, text: str, case_sensitive: bool, whole_word: bool) -> "Matcher":
        if not text.strip():
            raise InvalidArgument("`text` is only white space. Give the words to look for, or use `pattern`.")
        return cls(SPACE.join(map(re2.escape, re.split(r"\s+", text))), case_sensitive, whole_word)

    def matches(self, data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Those between these offsets, in order and without overlap. Empty ones come too."""
        if self._as_word is None:
            yield from (found.span() for found in self._regex.finditer(data, start, end))
            return
        # The plain pattern is much the faster, so it finds where to look.
        while start <= end and (plain := self._regex.search(data, start, end)):
            # RE2 cannot look behind or ahead, so the characters around a word are a part of the match.
            before, after = _character_before(data, plain.start()), _character_after(data, end)
            found = self._as_word.search(data, before, after)
            if found and found.start(1) < start:
                found = self._as_word.search(data, _character_after(data, before), after)
            if found is None or found.end(1) > end:
                return
            yield found.span(1)
            start = found.end(1) if found.end(1) > found.start(1) else found.end(1) + 1

    def _compile(self, pattern: str) -> Any:
        try:
            return re2.compile(pattern.encode(), self._options)
        except re2.error as error:
            reason = error.args[0].decode(errors="replace")[:300]
            raise InvalidArgument(
                f"The pattern is not valid RE2 ({reason}). RE2 has no look-around and no back-references. "
                "To find these very characters, pass them as `text`."
            ) from None


def _matches_only_emptiness(regex: Any) -> bool:
    try:
        has_no_first_byte = regex.possiblematchrange(1) == (b"", b"")
    except re2.error:
        return False
    # The range is also empty for a pattern that cannot match at the start of a text, such as `\Bx`.
    return bool(has_no_first_byte and any(regex.search(sample) for sample in (b"", b"a")))


def _is_continuation(data: bytes, offset: int) -> bool:
    return 0 < offset < len(data) and data[offset] & 0xC0 == 0x80


def _character_before(data: bytes, offset: int) -> int:
    offset = max(offset - 1, 0)
    while _is_continuation(data, offset):
        offset -= 1
    return offset


def _character_after(data: bytes, offset: int) -> int:
    offset = min(offset + 1, len(data))
    while _is_continuation(data, offset):
        offset += 1
    return offset
