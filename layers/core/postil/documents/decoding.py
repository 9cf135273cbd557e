"""Bytes to text, whatever the encoding and the line ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import chardet

from postil.documents.model import Notice

# In each of these, plain ASCII stands for other text, so a text in UTF-8 could be taken for it.
_ESCAPED = ("utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr")
_LINE_END = re.compile("\r\r\n|\r\n?|[\x0b\x85\u2028]")
_PARAGRAPH_END = re.compile("[\f\u2029]")
_PIECE_CHARS = 1 << 16


@dataclass(frozen=True)
class Decoded:
    text: str
    notices: list[Notice]


def encoding_of(data: bytes) -> str:
    found = chardet.detect(
        data,
        max_bytes=max(len(data), 1),
        encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,
        exclude_encodings=_ESCAPED,
        prefer_superset=True,
        compat_names=False,
    )
    # chardet names no encoding for what looks binary to it, such as a log with terminal colours.
    return found["encoding"] or "utf-8"


def decode(data: bytes) -> Decoded:
    text = _with_newlines(data.decode(encoding_of(data), "replace"))
    return Decoded(text, damage(text.count("\ufffd")))


def pieces_of(path: Path) -> Iterator[str]:
    """The text that `decode` gives, a few whole lines at a time."""
    with path.open(encoding=encoding_of(path.read_bytes()), errors="replace", newline="\n") as file:
        while lines := file.readlines(_PIECE_CHARS):
            yield _with_newlines("".join(lines))


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of the text that `decode` gives, each with its number in the file. A form feed begins no line there."""
    with path.open(encoding=encoding_of(path.read_bytes()), errors="replace", newline="\n") as file:
        lines = (line for piece in file for line in piece.rstrip("\r\n").split("\r"))
        for number, line in enumerate(lines, 1):
            for part in _with_newlines(line).split("\n"):
                yield number, part


def damage(characters: int) -> list[Notice]:
    message = f"{characters:,} of the characters could not be decoded, and show as \ufffd. Save the file as UTF-8."
    return [Notice(message)] if characters else []


def _with_newlines(text: str) -> str:
    return _PARAGRAPH_END.sub("\n\n", _LINE_END.sub("\n", text.replace("\0", "")))
