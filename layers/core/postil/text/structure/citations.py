"""Finds the words that cite a clause, such as "Sections 8.2(b) and 9" or "Item 1 of Part II"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from postil.text.structure import labels

_SUBDIVISION = r"\((?:\d{1,3}|[a-zA-Z]{1,2}|[ivxIVX]{1,6})\)"
_NUMBER = rf"(?:(?:{labels.NUMERAL})(?:\.[A-Za-z]\b)?(?!\w|\.\d)|{_SUBDIVISION})(?: ?{_SUBDIVISION})*"
# The bracket of "clause(s)" is a plural, and no number.
_WORD = rf"(?i:(?:sub-?)?(?P<word>{labels.ANY_WORD})(?:e?s|§)?(?:\(s\))?+)"
_CITATION = re.compile(rf"(?<![^\W\u3400-\u9fff]){_WORD}\s*(?P<number>{_NUMBER})|{labels.CHINESE}")
# A list of citations goes on with numbers of the same shape, so "Section 8 and 30 days" has one.
_FURTHER = re.compile(rf"(?:,? +(?:and/or|and|or|through|to|und|et|и)|,|\s?[-–])\s*(?P<number>{_NUMBER})")
_OF = re.compile(r"(?i)(?: \([^()]{1,60}\))?,?\s+(?:of|to|in|under)\s+")
_THEN = re.compile(r"\s*[,.:—–-]?\s*")
_THIS_DOCUMENT = re.compile(r"(?i)this|these|our|(?:the )?(?:accompanying |notes|consolidated|condensed|financial)")
_OTHER_DOCUMENT = re.compile(r"(?:the |that certain |said )?[A-Z\d]")
_LAW_BEFORE = re.compile(r"(?:Code|Act|U\.?S\.?C\.?|C\.?F\.?R\.?|Regulations?|Rules?|Statutes?|Law),? +\Z")
_INITIALS = r"\b(?![IVX]+\b)[A-Z][a-z]{0,2}[A-Z]{1,5}\b"
_INITIALS_BEFORE = re.compile(rf"{_INITIALS} \Z")
_INITIALS_AFTER = re.compile(rf"(?: (?:Abs|Satz|Nr)\.? \d+)* {_INITIALS}(?! [A-Z]{{2}})")
# In running text these could be anything, as the "s." of "U.S. 3" is. In lone citations they stand for "section".
_SHORT_WORD = re.compile(r"^(?:(?:S|SECT|CL|PARA)\. ?|(?:S|SEC|SECT|CL|PARA) )(?=\d)")
_LOOK_BACK_CHARS = 16
_PART = re.compile(r"[^\W_]+(?:-\d+)?")


@dataclass(frozen=True, slots=True)
class Citation:
    start: int
    end: int
    word: str
    """Such as `section` or `article`; empty for a bare number."""
    number: str
    within: "Citation | None" = None
    """The "Exhibit A" of "Section 2 of Exhibit A"."""
    is_of_another_document: bool = False

    @property
    def keys(self) -> list[tuple[str, ...]]:
        """The `I` of "Exhibit I" is a letter or a numeral."""
        first, *rest = (_without_zeros(part) for part in _PART.findall(self.number.lower()))
        if rest[:1] == ["0"]:
            del rest[0]
        count = None if self.is_relative else labels.spelt_count(first)
        return [(first, *rest), (str(count), *rest)] if count else [(first, *rest)]

    @property
    def is_relative(self) -> bool:
        """As in "paragraph (b) above"."""
        return self.number.startswith("(")


def citations_in(text: str, start: int = 0, end: int | None = None) -> Iterator[Citation]:
    end = len(text) if end is None else end
    while found := _CITATION.search(text, start, end):
        listed = _listed(text, found)
        start = listed[-1].end
        if (then := _THEN.match(text, start)) and (inner := _CITATION.match(text, then.end(), end)):
            inner_listed = _listed(text, inner)
            if len(listed) == 1 and labels.rank_of(listed[0].word) < labels.rank_of(inner_listed[0].word):
                listed = [replace(each, within=listed[0]) for each in inner_listed]
                listed[0] = replace(listed[0], start=found.start())
                start = listed[-1].end
        is_elsewhere = bool(_LAW_BEFORE.search(text, max(found.start() - _LOOK_BACK_CHARS, 0), found.start()))
        is_elsewhere |= _names_a_law_by_initials(text, found, start)
        if (of := _OF.match(text, start)) and (outer := _CITATION.match(text, of.end())):
            within = _listed(text, outer)[0]
            if labels.rank_of(within.word) < labels.rank_of(listed[0].word) or listed[0].is_relative:
                listed = [replace(each, within=within) for each in listed]
                start = within.end
                of = _OF.match(text, start)
        is_elsewhere |= text.startswith(" thereof", start)
        if of and of[0].split()[-1].lower() == "of" and not _THIS_DOCUMENT.match(text, of.end()):
            is_elsewhere |= bool(_OTHER_DOCUMENT.match(text, of.end()))
        for citation in listed:
            yield replace(citation, is_of_another_document=is_elsewhere)


def citation_as_typed(typed: str) -> Citation | None:
    """All of what someone gives for a clause. It may lack its word, and be in any case."""
    typed = " ".join(typed.split()).rstrip(".:").upper()
    typed = _SHORT_WORD.sub("SECTION ", typed)
    for prefix in ("", "SECTION "):
        found = next(citations_in(prefix + typed), None)
        if found and found.start == 0 and max(found.end, (found.within or found).end) == len(prefix + typed):
            return replace(found, word="") if prefix else found
    return None


def _names_a_law_by_initials(text: str, found: re.Match[str], end: int) -> bool:
    """As "Article 28 GDPR" and "ERISA Section 3" do. Beside an 8.2 or among capitals, they are a party or a title."""
    word = found["word"] or ""
    if word.isupper() or "." in (found["number"] or "") or labels.WORDS.get(word.lower()) not in ("article", "section"):
        return False
    before = text[max(found.start() - _LOOK_BACK_CHARS, 0) : found.start()]
    if before.lower().endswith("this "):
        return False
    return bool(_INITIALS_BEFORE.search(before) or _INITIALS_AFTER.match(text, end))


def _listed(text: str, found: re.Match[str]) -> list[Citation]:
    if found["unit"]:
        return [Citation(*found.span(), labels.chinese_word(found["unit"]), str(labels.chinese_count(found["count"])))]
    word = labels.WORDS.get(found["word"].lower(), "section")
    listed = [Citation(*found.span(), word, found["number"])]
    is_plural = found.end("word") < len(text) and text[found.end("word")] in "sSeE§"
    while further := _FURTHER.match(text, listed[-1].end):
        number, last = further["number"], listed[-1].number
        if number.startswith("(") and last.endswith(")"):
            number = last[: last.rindex("(")] + number
        elif _shape(number) != _shape(last) or not (is_plural or "." in number):
            break
        listed.append(Citation(*further.span("number"), word, number))
    return listed


def _shape(number: str) -> str:
    return "digits" if number[0].isdigit() else "bracket" if number[0] == "(" else "letters"


def _without_zeros(part: str) -> str:
    return re.sub(r"^0+(?=\d)", "", part)
