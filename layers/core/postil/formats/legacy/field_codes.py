"""Word's fields that store no result, because Word draws them from their code. DOC and RTF share them."""

import re

GUIDED_WORD = re.compile(r"\s*EQ\s[^()]*\\o[^()]*\(\s*\\s[^()]*\([^()]*\)[,;]([^()]*)\)", re.IGNORECASE)
"""A word with a phonetic guide above it. The group is the word, which is all that a search would ask for."""
EQUATION = re.compile(r"\s*EQ\s", re.IGNORECASE)
CHECK_BOX = re.compile(r"\s*FORMCHECKBOX")
DROP_DOWN = re.compile(r"\s*FORMDROPDOWN")
EQUATION_LEFT_OUT = "A formula in an EQ field was left out. Print the file to a PDF, and add that."

_UNTOUCHED = 25


def chosen(result: int, default: int) -> int:
    """A box's state or the index of a list's entry. A field that nobody has changed shows its default."""
    return default if result == _UNTOUCHED else result
