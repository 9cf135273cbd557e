"""The labels and numbers that headings begin with."""

import re

LABELLED = re.compile(
    r"(?i:(?P<part>part|teil|partie|часть|book|title)"
    r"|chapter|kapitel|chapitre|capítulo|глава|article|artikel|статья|item|appendix|annex|anhang|schedule|exhibit"
    r"|(?P<section>section|раздел|note|§))"
    r" ?(?:\d+[A-C]?|[IVXLC]+|[A-Z])\b"
    r"|第[一二三四五六七八九十百\d]+[章节節条部编篇]"
)
"""As "Part II", "Item 1A" and "§ 4" are."""
NUMBERED = re.compile(
    r"(?P<decimal>\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+)\.? +(?=\w)"
    r"|(?:[IVX]{1,5}|[A-Z])\. "
    r"|[IVX]{1,5} [-–—] "
    r"|[一二三四五六七八九十\d]+、|（[一二三四五六七八九十]+）"
)
"""As "3 Results", "B.1 Methods" and "IV. Costs" are."""

_PART, _CHAPTER, _SECTION, _NUMBER = range(4)
DEEPEST_RANK = 7


def lead_of(text: str) -> re.Match[str] | None:
    return LABELLED.match(text) or NUMBERED.match(text)


def rank_of(text: str) -> int | None:
    """Parts rank first, at 0. Then come chapters, sections, "1", "1.1", and so on."""
    if label := LABELLED.match(text):
        if label["part"]:
            return _PART
        return _SECTION if label["section"] else _CHAPTER
    if number := NUMBERED.match(text):
        return min(_NUMBER + (number["decimal"] or "").count("."), DEEPEST_RANK)
    return None
