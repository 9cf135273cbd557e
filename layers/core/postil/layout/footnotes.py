"""Finds a page's footnotes, and tells the marks that cite them from exponents."""

import re
from collections.abc import Sequence

from postil.layout.hints import is_bold, size_of
from postil.text import markup
from postil.text.model import Block
from postil.values.figures import has_figure_shape

_MARK = re.compile(r"\[\^([^\]]+)\]")
_LABEL = re.compile(r"\[\^(?P<raised>[^\]]+)\] ?|\(?(?P<plain>\d{1,3}|[a-z](?=[.)]))[.)]? |(?P<sign>[*∗†‡§]+) ?")
_POWER = re.compile(
    r"(?<![\w.,$])(?P<base>10|[b-zB-HJ-Z]|[cmkd]m|ft|yd|\d+ ?(?:[cmk]?m|ft|[a-z])"  # Ten, a variable or a unit.
    r"|(?<=[=+×] )\w{1,2}|\(\w{1,2} ?[+−] ?\w{1,2}\))"  # A term of a formula.
    r"\[\^(?P<exponent>\d+|[a-z])\]"
)
_SMALLER = 0.95
"""A note's type is below this share of the size of the text that cites it."""
_MAX_AXIS_TITLE_CHARS = 60


def mark(blocks: Sequence[Block]) -> None:
    """A footnote starts with a raised label, or with a plain one that the text above has raised."""
    cited: set[str] = set()
    noted: set[str] = set()
    citing_size = 0.0
    for block in blocks:
        label, text = _as_note(block, cited, citing_size)
        if label:
            block.kind, block.text = "footnote", f"[^{label}]: {text}"
            noted.add(label)
        elif "[^" in block.text:
            cited.update(_MARK.findall(block.text))
            citing_size = max(citing_size, _citing_size(block))
    if cited:
        _write_exponents(blocks, noted)


def _as_note(block: Block, cited: set[str], citing_size: float) -> tuple[str, str]:
    """Its label and its text, which are empty if it is no footnote."""
    found = _LABEL.match(block.text) if block.kind == "paragraph" else None
    if not found:
        return "", ""
    label = found["raised"] or found["plain"] or found["sign"]
    text = block.text[found.end() :]
    is_set_as_note = size_of(block) < _SMALLER * citing_size or block.text.startswith("(")
    is_cited = label in cited and is_set_as_note and not is_bold(block)
    if text and (found["raised"] or is_cited) and not _is_axis(text):
        return label, text
    return "", ""


def _citing_size(block: Block) -> float:
    """A table has no one size, so its notes may have any."""
    if block.kind == "paragraph":
        return size_of(block)
    return size_of(block) or float("inf")


def _is_axis(text: str) -> bool:
    """The numbers along a chart's axis may begin with the digit of an exponent above. Its title may follow them."""
    words = text.split()
    count = next((index for index, word in enumerate(words) if not has_figure_shape(word)), len(words))
    title = " ".join(words[count:])
    if not title:
        return True
    return count > 1 and len(title) <= _MAX_AXIS_TITLE_CHARS and not any(map(str.isdigit, title))


def _write_exponents(blocks: Sequence[Block], noted: set[str]) -> None:
    """What looks like a power is one, unless it is the only mark for one of the page's notes."""
    text = " ".join(block.text for block in blocks if block.kind != "footnote")
    plainly_cited = set(_MARK.findall(_POWER.sub("", text)))
    uncited = noted - plainly_cited

    def written(power: re.Match[str]) -> str:
        return power[0] if power["exponent"] in uncited else f"{power['base']}^{power['exponent']}"

    for block in blocks:
        markup.rewrite(block, lambda text: _POWER.sub(written, text))
