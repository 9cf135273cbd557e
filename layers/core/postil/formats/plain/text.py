"""Plain text: paragraphs between blank lines, and the headings that it marks by underlining. Also source code."""

import re
from collections.abc import Iterator

from postil.formats.decoding import decode
from postil.formats.plain import source_code
from postil.formats.plain.line_numbers import TERMINAL_COLOURS, number_lines
from postil.formats.reader import Reader
from postil.text import markup
from postil.text.model import Block, Notice, Original, Part

_UNDERLINED = re.compile(r"(?:[=~-]{3,}\n)? *(?P<title>\w[^\n]{0,99})\n *(?P<rule>={3,}|-{3,}|~{3,}) *(?:\n|\Z)")


class TextReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        decoded = decode(original.path.read_bytes())
        part = Part(notices=decoded.notices)
        if language := source_code.language_of(original.filename):
            part.blocks += source_code.blocks_of(decoded.text, language)
            if len(decoded.text) > source_code.MAX_PARSED_CHARS:
                part.notices.append(Notice("The code is too long to be parsed, so it has no sections."))
        else:
            part.blocks += _prose_blocks(decoded.text)
        number_lines(part.blocks, original.path)
        return part


def _prose_blocks(text: str) -> Iterator[Block]:
    rules: list[str] = []
    for paragraph in re.split(r"\n(?:[ \t]*+\n)++", TERMINAL_COLOURS.sub("", text).lstrip("\n")):
        found = _UNDERLINED.match(paragraph)
        if found and abs(len(found["rule"]) - len(found["title"].strip())) <= 3:
            # As in reStructuredText, the order in which the rules first appear gives their levels.
            if found["rule"][0] not in rules:
                rules.append(found["rule"][0])
            yield markup.heading(found["title"], rules.index(found["rule"][0]) + 1)
            paragraph = paragraph[found.end() :]
        yield Block("paragraph", paragraph)
