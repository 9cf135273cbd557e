"""Word's fields that store no result, because Word draws them from their code. DOC and RTF share them."""

import re

GUIDED_WORD = re.compile(r"\s*EQ\s[^()]*\\o[^()]*\(\s*\\s[^()]*\([^()]*\)[,;]([^()]*)\)", re.IGNORECASE)
"""A word with a phonetic guide above it. The group is the word, which is all that a search would ask for."""
DRAWN = re.compile(r"\s*(EQ|SYMBOL|FORMCHECKBOX|FORMDROPDOWN)\b", re.IGNORECASE)
SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,3})\s+\\f\s*"([^"]*)"')
"""A sign, by its code and its font."""
CHECK_BOX = re.compile(r"\s*FORMCHECKBOX")
DROP_DOWN = re.compile(r"\s*FORMDROPDOWN")
LEFT_OUT = "What some fields show, such as a tick, a choice or a formula, was not read. Add the file as .docx or PDF."

_UNTOUCHED = 25


def chosen(result: int, default: int) -> int:
    """A box's state or the index of a list's entry. A field that nobody has changed shows its default."""
    return default if result == _UNTOUCHED else result
