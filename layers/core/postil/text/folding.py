"""Text reduced to what stays the same when it is typeset, copied or written as Markdown."""

import re
import unicodedata
from itertools import accumulate

_IGNORED = "*_#`|\\[]>^~•-‐‑‒–—―−\xad\u200b\u200c\u200d\u2060"
_TABLE = str.maketrans(
    dict.fromkeys(_IGNORED, "") | dict.fromkeys("‘’‚‛′‹›", "'") | dict.fromkeys("“”„‟«»", '"') | {"ς": "σ"}
)
_REFERENCE = re.compile(r"\[\^[^\]\s]{1,40}\]:?|!(?=\[)|(?<=\])\([^()\s]{1,2000}\)")


def without_references(text: str) -> str:
    """Footnote marks and link targets become spaces, so that offsets hold."""
    return _REFERENCE.sub(lambda found: " " * len(found[0]), text)


def fold(text: str) -> str:
    """Without case, spaces, hyphens, ligatures, curly quotes and Markdown's marks."""
    return "".join(unicodedata.normalize("NFKD", text).casefold().translate(_TABLE).split())


def folded_ends(text: str) -> list[int]:
    """For each character, the length of the folded text up to and including it."""
    return list(accumulate(len(fold(char)) for char in text))
