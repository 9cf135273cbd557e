"""Where Markdown's marks make a find's count differ from what a reader of the page would count."""

import re

import re2  # type: ignore[import-untyped]

from postil.finding.matcher import SPACE, Matcher
from postil.plurals import counted
from postil.text.links import INLINE_MARK, without_marks

_TOKEN = re.compile(r"\w+|\s+|.")
# Each gap between tokens adds to RE2's program.
_MAX_TOKENS = 80
_MAX_ADDRESS_BYTES = 2000
_OPEN_ADDRESS = re.compile(rb"\]\((?i:https?://|mailto:)[^()\s]*")
_NAMES_SHOWN, _NAME_CHARS = 3, 60


class MarkEffects:
    """Those that one call meets."""

    def __init__(self, text: str | None, case_sensitive: bool, whole_word: bool) -> None:
        self._across = _across_marks(text or "", case_sensitive, whole_word)
        self._interrupted: dict[str, str] = {}
        self._in_addresses = 0

    def look_through(self, document_id: str, filename: str, data: bytes, start: int, end: int) -> None:
        """Notes whether this range has the text with a mark inside, which is no match."""
        if self._across is None or document_id in self._interrupted:
            return
        found = (data[first:last].decode() for first, last in self._across.matches(data, start, end))
        if any(without_marks(words) != words for words in found):
            self._interrupted[document_id] = filename

    def count(self, data: bytes, begin: int) -> None:
        """For each match that is counted."""
        opening = data.rfind(b"](", max(begin - _MAX_ADDRESS_BYTES, 0), begin)
        if opening >= 0 and _OPEN_ADDRESS.fullmatch(data, opening, begin):
            self._in_addresses += 1

    def notes(self) -> list[str]:
        notes = []
        if names := list(self._interrupted.values()):
            listed = ", ".join(name[:_NAME_CHARS] for name in names[:_NAMES_SHOWN])
            listed += ", …" * (len(names) > _NAMES_SHOWN)
            notes.append(
                f"Not counted: {counted(len(names), 'document')} ({listed}) also had these words with a link, "
                "emphasis or a footnote's sign among them. Find fewer words to see those."
            )
        if self._in_addresses:
            notes.append(f"Matches in the addresses of links, which a page does not show: {self._in_addresses:,}.")
        return notes


def _across_marks(text: str, case_sensitive: bool, whole_word: bool) -> Matcher | None:
    """None for a single word, and for a text that asks for marks itself."""
    tokens = _TOKEN.findall(text.strip())
    if not 1 < len(tokens) <= _MAX_TOKENS or without_marks(text) != text:
        return None
    parts = [SPACE if token.isspace() else re2.escape(token) for token in tokens]
    return Matcher(f"(?:{INLINE_MARK})*".join(parts), case_sensitive, whole_word)
