"""Tells what a short text is: a figure, or the bullet or number that leads a paragraph."""

import re
from functools import lru_cache

from postil.layout.lines import Row
from postil.values import figures

BULLETS = "•◦▪▫■□●○◆◇►▸➢➤✓✔‣⁃·∙"
NUMBERING = r"\(?(?:\d{1,3}|[a-zA-Zа-я]|[ivx]{1,5}|[IVX]{1,5})[.)]"
_MARKER = re.compile(
    rf"[{BULLETS}*†‡o–—-]|\*+|{NUMBERING}|\d{{1,2}}(?:\.\d{{1,2}})+\.?"
    r"|(?i:item|section|article|note|table|figure|§) ?[\d.]+[A-C]?[.:]?"
)
_NOTE = re.compile(r"\[\^[^\]]+\]")


def is_marker(text: str) -> bool:
    """Whether this is a bullet or a number that leads a paragraph."""
    return bool(_MARKER.fullmatch(text))


@lru_cache(maxsize=4096)
def is_amount(text: str) -> bool:
    """Whether this is a figure. A year is none, nor is the end of a date ("31, 2022"): they head columns."""
    bare = _NOTE.sub("", text) if "[" in text else text
    return figures.is_amount(bare.replace("~~", ""))


def has_figures(row: Row) -> bool:
    """Whether there are figures beside the row's label."""
    return any(is_amount(run.text) for run in row.runs[1:])
