"""Plain text: paragraphs between blank lines."""

import re

from postil.documents.decoding import decode
from postil.documents.model import Block, Original, Part
from postil.documents.reader import Reader


class TextReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        text = decode(original.path.read_bytes())
        return Part([Block("paragraph", paragraph) for paragraph in re.split(r"\n[ \t]*\n", text)])
