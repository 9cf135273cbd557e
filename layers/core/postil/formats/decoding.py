"""Bytes to text, whatever the encoding and the line ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import chardet

from postil.text.model import Notice

# In each of these, plain ASCII stands for other text, so a text in UTF-8 could be taken for it.
_ESCAPED = ("utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr")
# Hardly any file is in one of these, and they would win where a Western one has few letters beyond ASCII.
_RARE = ("iso8859-3", "iso8859-4", "iso8859-10", "iso8859-14", "iso8859-16", "cp720", "cp1006", "hp-roman8")
_WESTERN = "cp1252"
# A few sentences in any language score above this. A table with some signs or accented names does not.
_SURE = 0.2
_ASCII = bytes(range(128))
_LINE_END = re.compile("\r\r\n|\r\n?|[\x0b\x85\u2028]")
_PARAGRAPH_END = re.compile("[\f\u2029]")
_PIECE_CHARS = 1 << 16


@dataclass(frozen=True)
class Decoded:
    text: str
    notices: list[Notice]


@dataclass(frozen=True)
class Encoding:
    name: str
    is_doubtful: bool
    """Whether it is a weak guess, which reads the bytes otherwise than the commonest legacy encoding does."""

    def notices(self, undecoded: int) -> list[Notice]:
        """`undecoded` counts the characters that could not be decoded."""
        messages = []
        if self.is_doubtful:
            messages.append(
                f"The file's encoding is unclear, and was taken to be {self.name}, so accents and signs such as £ "
                "may be wrong. Save the file as UTF-8."
            )
        if undecoded:
            messages.append(
                f"{undecoded:,} of the characters could not be decoded, and show as \ufffd. Save the file as UTF-8."
            )
        return [Notice(message) for message in messages]


def encoding_of(data: bytes) -> Encoding:
    found = chardet.detect(
        data,
        max_bytes=max(len(data), 1),
        encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,
        exclude_encodings=_ESCAPED + _RARE,
        prefer_superset=True,
        compat_names=False,
    )
    # chardet names no encoding for what looks binary to it, such as a log with terminal colours.
    name = found["encoding"] or "utf-8"
    return Encoding(name, is_doubtful=found["confidence"] < _SURE and not _reads_as_western(data, name))


def decode(data: bytes) -> Decoded:
    encoding = encoding_of(data)
    text = _with_newlines(data.decode(encoding.name, "replace"))
    return Decoded(text, encoding.notices(text.count("\ufffd")))


def pieces_of(path: Path, encoding: Encoding) -> Iterator[str]:
    """The text that `decode` gives, a few whole lines at a time."""
    with path.open(encoding=encoding.name, errors="replace", newline="\n") as file:
        while lines := file.readlines(_PIECE_CHARS):
            yield _with_newlines("".join(lines))


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of the text that `decode` gives, each with its number in the file. A form feed begins no line there."""
    with path.open(encoding=encoding_of(path.read_bytes()).name, errors="replace", newline="\n") as file:
        lines = (line for piece in file for line in piece.rstrip("\r\n").split("\r"))
        for number, line in enumerate(lines, 1):
            for part in _with_newlines(line).split("\n"):
                yield number, part


def _reads_as_western(data: bytes, encoding: str) -> bool:
    beyond_ascii = data.translate(None, _ASCII)
    return beyond_ascii.decode(encoding, "replace") == beyond_ascii.decode(_WESTERN, "replace")


def _with_newlines(text: str) -> str:
    return _PARAGRAPH_END.sub("\n\n", _LINE_END.sub("\n", text.replace("\0", "")))
