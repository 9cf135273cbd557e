"""JSON and JSON Lines, laid out as they were written, with the escapes in their strings decoded."""

import json
import re
from collections.abc import Iterator

from postil.formats.decoding import decode
from postil.formats.reader import Reader
from postil.text.model import Block, Notice, Original, Part

_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})++|\\["\\/bfnrt]')
_BREAKS = re.compile("[\0-\x1f\x85\u2028\u2029]")
_BLANK_LINES = re.compile(r"(\A\n++|\n(?:[ \t]*+\n)++)")
_SPACE = re.compile(r"\s*")


class JsonReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        decoded = decode(original.path.read_bytes())
        blocks = list(_paragraphs(_ESCAPE.sub(_unescape, decoded.text)))
        return Part(blocks, decoded.notices + _faults(decoded.text))


def _paragraphs(text: str) -> Iterator[Block]:
    line = 1
    for piece in _BLANK_LINES.split(text):
        if piece.strip():
            yield Block("paragraph", piece, line=line)
        line += piece.count("\n")


def _unescape(found: re.Match[str]) -> str:
    """A line break becomes a space, so that each line of the text stays a line of the file."""
    return _BREAKS.sub(" ", json.loads(f'"{found[0]}"'))


def _faults(text: str) -> list[Notice]:
    """Any number of values may follow each other, as they do in JSON Lines."""
    # The values are not wanted, so none is kept.
    parser = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len, strict=False)
    at = 0
    try:
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            at = parser.raw_decode(text, space.end())[1]
    except json.JSONDecodeError as error:
        fault = f"The file is not valid JSON from line {error.lineno:,} on, and was read as it stands."
        return [Notice(f"{fault} If it is cut short, save or download it again.")]
    except RecursionError:
        pass  # Its depth keeps it from being checked, but not from being read.
    return []
