"""Writes links as Markdown, and takes their targets out where only the words count."""

import re
from urllib.parse import quote

_MAX_TARGET_CHARS = 2000
_ABSOLUTE = re.compile(r"(?:https?://|mailto:)(?:www\.)?(\S+)", re.IGNORECASE)
_TARGET = r'\]\((?i:https?://|mailto:)(?:[^()\s]|\([^()\s]*\)){1,2000}(?: "[^"\n]{0,200}")?\)'
# A chunk may begin in the middle of a link's words, so the opening bracket is optional.
_LINK = re.compile(rf"(?:\[([^\[\]]*))?{_TARGET}")
# A caret stays outside, since `[^1]` is a footnote's mark.
_WORDS = re.compile(r"[^\s^](?:.*\S)?")


def linked(text: str, target: str | None) -> str:
    """Only absolute addresses lead anywhere once the text has left its file. None is written twice."""
    if not target:
        return text
    # Spaces, brackets and bars would end the link, or the cell that holds it.
    target = quote(target.strip(), safe="%/:?#@!$&'*+,;=", errors="replace")
    address = _ABSOLUTE.fullmatch(target)
    if not address or len(target) > _MAX_TARGET_CHARS or address[1].rstrip("/") in text:
        return text
    if text.count("[") != text.count("]"):
        text = text.replace("[", "\\[").replace("]", "\\]")
    return _WORDS.sub(lambda words: f"[{words[0]}]({target})", text)


def without_targets(text: str) -> str:
    """Each absolute link becomes its words."""
    return _LINK.sub(r"\1", text) if "](" in text else text
