"""The labels that a browser gives the items of a list. A contract cites its clauses by them."""

import re
from collections.abc import Mapping

from postil.formats.office import counting
from postil.formats.web import style_sheets

_BY_TYPE = {"1": "decimal", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_BY_STYLE = {
    "decimal": "decimal",
    "lower-alpha": "lowerLetter",
    "lower-latin": "lowerLetter",
    "upper-alpha": "upperLetter",
    "upper-latin": "upperLetter",
    "lower-roman": "lowerRoman",
    "upper-roman": "upperRoman",
}
_LETTERS = 26
_TYPED = re.compile(r"\d{1,3}(?:\.\d{1,3})+\.?\s|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,6}|[IVX]{1,6})[.)]\s")


def number_format(attributes: Mapping[str, str | None]) -> str | None:
    """The one that a list or an item names for itself, in Word's terms."""
    styled = (_BY_STYLE[word] for word in style_sheets.list_style(attributes).split() if word in _BY_STYLE)
    return next(styled, None) or _BY_TYPE.get(attributes.get("type") or "")


def is_switched_off(attributes: Mapping[str, str | None]) -> bool:
    return style_sheets.list_style(attributes).startswith("none")


def is_typed(text: str) -> bool:
    """Whether an item's text begins with a label of its own."""
    return _TYPED.match(text) is not None


def label(number: int, style: str) -> str:
    if style.endswith("Letter") and number > _LETTERS:
        # After z and aa, a browser goes on with ab, where Word has bb.
        before, last = divmod(number - 1, _LETTERS)
        return label(before, style).removesuffix(".") + label(last + 1, style)
    return f"{counting.spell(number, style)}."
