"""Plain text: paragraphs between blank lines, and the headings that it marks by underlining."""

import re

from postil.documents import markup
from postil.documents.decoding import decode
from postil.documents.model import Block, Original, Part
from postil.documents.reader import Reader

_UNDERLINED = re.compile(r"(?:[=~-]{3,}\n)? *(?P<title>\w[^\n]{0,99})\n *(?P<rule>={3,}|-{3,}|~{3,}) *(?:\n|\Z)")
_TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")


class TextReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        decoded = decode(original.path.read_bytes())
        part = Part(notices=decoded.notices)
        rules: list[str] = []
        for paragraph in re.split(r"\n(?:[ \t]*+\n)++", _TERMINAL_COLOURS.sub("", decoded.text).lstrip("\n")):
            found = _UNDERLINED.match(paragraph)
            if found and abs(len(found["rule"]) - len(found["title"].strip())) <= 3:
                # As in reStructuredText, the order in which the rules first appear gives their levels.
                if found["rule"][0] not in rules:
                    rules.append(found["rule"][0])
                part.blocks.append(markup.heading(found["title"], rules.index(found["rule"][0]) + 1))
                paragraph = paragraph[found.end() :]
            part.blocks.append(Block("paragraph", paragraph))
        return part
