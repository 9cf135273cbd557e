"""The words and signs of a text, without Markdown's marks. Two readings are matched by these."""

import re
from typing import Final

_UNSPACED = r"\u2e80-\u9fff\uac00-\ud7af"
WORD: Final = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+(?:[.,]\d+)*|[^\s\w#*|`\\]")
"""A figure is one word, so 250 is no part of 250,000. In scripts that need no spaces, each character is one."""

_SENTENCE_END = re.compile(r"(?<=[.!?])\s++(?![a-z])|(?<=[。！？])")
_LINE_END = re.compile(r"\n")
_MARKS = frozenset("#*|`\\_")


def first_word(text: str, start: int, end: int) -> re.Match[str] | None:
    return WORD.search(text, start, end)


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """A range without the marks and the white space at its ends."""
    while start < end and (text[start] in _MARKS or text[start].isspace()):
        start += 1
    while start < end and (text[end - 1] in _MARKS or text[end - 1].isspace()):
        end -= 1
    return start, end


def sentences(text: str, start: int, end: int, kind: str) -> list[tuple[int, int]]:
    """Those of one block. A table's row is one, and so is each line of code."""
    if kind == "table_row":
        return [(start, end)]
    bounds = [start]
    for found in (_LINE_END if kind == "code" else _SENTENCE_END).finditer(text, start, end):
        bounds += found.span()
    bounds.append(end)
    return [(first, last) for first, last in zip(bounds[::2], bounds[1::2], strict=True) if first < last]
