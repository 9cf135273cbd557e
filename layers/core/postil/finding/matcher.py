"""What to look for, as a program of RE2, whose time is linear in the text whatever the pattern."""

import re
from collections.abc import Iterator
from typing import Any

import re2  # type: ignore[import-untyped]

from postil.errors import InvalidArgument
from postil.text.characters import UNSPACED, is_of_a_word
from postil.text.phrases import Phrase
from postil.text.visible import without_hidden

# RE2's own `\b` is ASCII. In a script without spaces, a word may end at any character.
_NO_LETTER = rf"(?:[^\pL\pM\pN_]|[{UNSPACED}])"
# The longest phrase that a query may have does not fit RE2's own limit.
_PHRASE_PROGRAM_BYTES = 64 * 2**20
# How far a phrase's neighbours are looked for, past marks that do not show.
_NEIGHBOUR_BYTES = 24
_ENDS_IN_NUMBER = re.compile(r"\d[.,]\Z")
_GOES_ON_AS_NUMBER = re.compile(r"[.,]\d")

ONLY_EMPTY = "The pattern matches nothing but emptiness. Make it need at least one character, as `x+` and `^.+` do."


class PatternMatcher:
    """For a reading's Markdown. It works on UTF-8, so its offsets count bytes."""

    def __init__(self, pattern: str, case_sensitive: bool, whole_word: bool) -> None:
        self._options = _options(case_sensitive)
        # Compiled alone first, so that an error quotes only what the user wrote.
        alone = self._compile(pattern)
        if _matches_only_emptiness(alone):
            raise InvalidArgument(ONLY_EMPTY)
        self._regex = self._compile(f"(?m){pattern}")
        self._as_word = None
        if whole_word:
            self._as_word = self._compile(rf"(?m)(?:\A|{_NO_LETTER})({pattern})(?:\z|{_NO_LETTER})")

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


class PhraseMatcher:
    """For a visible text. It works on UTF-8, so its offsets count bytes."""

    def __init__(self, text: str, case_sensitive: bool, whole_word: bool) -> None:
        self.phrase = Phrase(text)
        words = self.phrase.text
        if not words.strip():
            raise InvalidArgument("`text` is only white space. Give the words to look for, or use `pattern`.")
        self._first, self._last = words[0], words[-1]
        self._whole_word = whole_word
        expression = self.phrase.expression()
        if whole_word:
            # RE2 can rule out most parts of words itself, though it knows only ASCII's.
            expression = _ascii_boundary(self._first) + expression + _ascii_boundary(self._last)
        options = _options(case_sensitive)
        options.max_mem = _PHRASE_PROGRAM_BYTES
        try:
            self._regex = re2.compile(expression.encode(), options)
        except re2.error:
            raise InvalidArgument(f"{len(text):,} characters are too many to look for. Give fewer words.") from None

    def matches(self, data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Those between these offsets, in order and without overlap."""
        if not self._whole_word:
            yield from (found.span() for found in self._regex.finditer(data, start, end))
            return
        while start < end and (found := self._regex.search(data, start, end)):
            first, beyond = found.span()
            if self._begins_whole(data, first) and self._ends_whole(data, beyond):
                yield first, beyond
                start = beyond
            else:
                start = _character_after(data, first)

    def _begins_whole(self, data: bytes, first: int) -> bool:
        before = without_hidden(data[max(first - _NEIGHBOUR_BYTES, 0) : first].decode(errors="ignore"))
        if self._first.isdigit() and _ENDS_IN_NUMBER.search(before):
            return False
        return not (is_of_a_word(self._first) and is_of_a_word(before[-1:]))

    def _ends_whole(self, data: bytes, beyond: int) -> bool:
        after = without_hidden(data[beyond : beyond + _NEIGHBOUR_BYTES].decode(errors="ignore"))
        if self._last.isdigit() and _GOES_ON_AS_NUMBER.match(after):
            return False
        return not (is_of_a_word(self._last) and is_of_a_word(after[:1]))


Matcher = PatternMatcher | PhraseMatcher


def _options(case_sensitive: bool) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = case_sensitive
    return options


def _ascii_boundary(edge: str) -> str:
    return r"\b" if edge.isascii() and edge.isalnum() else ""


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
