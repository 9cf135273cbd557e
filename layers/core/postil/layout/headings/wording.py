"""What a line's words say for and against its being a heading."""

import re

from postil.layout import numbering
from postil.layout.headings.titles import is_title_case
from postil.layout.lines import UNSPACED
from postil.layout.signs import Signs
from postil.values.dates import date_in
from postil.values.figures import has_figure_shape

CAPTION = re.compile(
    r"(?i)(?:fig(?:ure|\.)?|table|tab\.|abbildung|tabelle|chart|graph|diagram|photo|map|sources?|рис\.?|таблица|[图表])"
    r" ?(?:[\d:]|[A-Z]{1,2}[-.]?\d|[IVX]+\b)"
)
_STOCK_TITLE = re.compile(
    r"(?i)(?:table of )?contents|abstract|preface|foreword|introduction|(?:executive )?summary|conclusions?|references"
    r"|bibliography|glossary|acknowledge?ments?|recitals|inhalt(?:sverzeichnis)?|sommaire|índice|содержание|目录|目次"
)
_NO_TITLE = re.compile(
    r"^[©¢*]|^/s/"  # A copyright, a note or a signature.
    r"|^\(.*\)$|^\[.*\]$"  # A remark.
    r"|[=@]|://|\bwww\.|___"  # A formula, an address on the net or a form's blank.
    r"|(?i:\(?continued\)?$|^page\b.*\d)"
    r"|(?i:^\(?(?:dollars |\$ )?in [mbt]\w+s\b)"  # A table's scale.
)
_POSTAL_ADDRESS = re.compile(
    r"^\d+ .*\b(?i:street|avenue|road|lane|boulevard|drive|parkway|plaza|suite)\b|, [A-Z][A-Za-z. ]+ \d{5}(?:-\d{4})?$"
)
_LEADER = re.compile(" … |……")
_FIELD = re.compile(r"[^:]{1,30}: +\S")
_NOTE_MARKS = re.compile(r"(?:\[\^[^\]]+\])+$")
_LETTERED = re.compile(r"\(?(?:[a-z]|[ivx]{1,4})[.)] ")
_SHORT_WORDS, _LONG_WORDS, _VERY_LONG_WORDS = 7, 10, 24
_CHARS_PER_UNSPACED_WORD = 2
_MIN_LETTER_SHARE = 0.45
_MIN_CAPITALS = 4
"""Fewer are an abbreviation."""


def signs_of(text: str) -> Signs:
    text = _NOTE_MARKS.sub("", text) or text
    lead = numbering.lead_of(text) or _LETTERED.match(text)
    title = text[lead.end() :].lstrip(" .:–—-") if lead else text
    words = title.split()
    length = len(words) + len(UNSPACED.findall(title)) / _CHARS_PER_UNSPACED_WORD
    letters = sum(map(str.isalpha, text))
    is_labelled = bool(numbering.LABELLED.match(text))
    return {
        "labelled": is_labelled,
        "numbered": bool(numbering.NUMBERED.match(text)),
        "stock_title": bool(_STOCK_TITLE.fullmatch(title)),
        "capitals": is_capitals(text),
        "title_case": not is_capitals(text) and title[:1].isupper() and is_title_case(title),
        "short": length <= _SHORT_WORDS,
        "long": min(max(length - _LONG_WORDS, 0) / (_VERY_LONG_WORDS - _LONG_WORDS), 1),
        "begins_in_lower_case": title[:1].islower(),
        "ends_in_full_stop": title.rstrip("\"'”’)").endswith((".", "。")),
        "ends_in_colon": text.endswith((":", "：")),
        "ends_in_comma": text.endswith((",", ";", "，", "；")),
        "ends_in_amount": _ends_in_amount(words),
        "few_letters": letters < _MIN_LETTER_SHARE * len(text) or (letters <= 2 and text.isascii()),
        "name_and_value": not is_labelled and bool(_FIELD.match(title)),
        "caption": bool(CAPTION.match(text)),
        "contents_entry": bool(_LEADER.search(text)),
        "date_or_address": _is_date(text) or bool(_POSTAL_ADDRESS.search(text)),
        "remark_or_formula": bool(_NO_TITLE.search(text)),
    }


def is_capitals(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) >= _MIN_CAPITALS


def _ends_in_amount(words: list[str]) -> bool:
    """A plain number may be a year, or the day of a date."""
    return len(words) > 1 and not words[-1].isdigit() and has_figure_shape(words[-1])


def _is_date(text: str) -> bool:
    """A month of a year is one too."""
    return text[-1].isdigit() and bool(date_in(text) or date_in(f"1 {text}"))
