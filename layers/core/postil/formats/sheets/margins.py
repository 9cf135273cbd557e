"""The headers and footers that a sheet is printed with."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from postil.text import markup
from postil.text.model import Block

_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-F+-]{6}|\d{1,3}|.)', re.IGNORECASE | re.DOTALL)
_FIELDS = {"P": "[page]", "N": "[pages]", "D": "[date]", "T": "[time]", "F": "[file]", "Z": "[path]", "A": "[sheet]"}
_BETWEEN_SECTIONS = "\0"
_MEANINGS = {**_FIELDS, "&": "&", **dict.fromkeys("LCR", _BETWEEN_SECTIONS)}
# New sheets come with "Page 1 of 3" in their language, which says nothing of its own.
_FIELD_OR_ITS_WORD = re.compile(
    r"\[[a-z]+\]|\b(?:page|seite|p[aáà]gina|sid[ae]|strona|страница|of|von|de|di|van|sur|из)\b|ページ|[第页共]",
    re.IGNORECASE,
)


@dataclass
class Margins:
    headers: list[str] = field(default_factory=list)
    footers: list[str] = field(default_factory=list)

    def add(self, is_header: bool, texts: Iterable[str]) -> None:
        own = self.headers if is_header else self.footers
        for text in map(markup.one_line, texts):
            if text not in own and any(map(str.isalnum, _FIELD_OR_ITS_WORD.sub("", text))):
                own.append(text)

    def add_coded(self, is_header: bool, coded: str) -> None:
        """As Excel writes one: `&L&"Arial,Bold"Draft&RPage &P`."""
        text = _CODE.sub(lambda code: _MEANINGS.get(code[0][1].upper(), ""), coded)
        self.add(is_header, text.split(_BETWEEN_SECTIONS))

    def around(self, blocks: Iterable[Block], page: int) -> Iterable[Block]:
        yield from (Block("paragraph", text, page) for text in self.headers)
        yield from blocks
        yield from (Block("paragraph", text, page) for text in self.footers)
