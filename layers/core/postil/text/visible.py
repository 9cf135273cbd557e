"""The visible text: what a reader sees of a reading's Markdown, and where each character of it stands there.

It keeps step with the Markdown, character for character, so it is its own map back to the offsets. What does not show
is overwritten by control characters, which no reading contains:

- Each of Markdown's marks has a stand-in of its own. A search passes over those, yet finds them if it is given the
  mark. So nothing is lost where an asterisk was wrongly taken for emphasis.
- `UNSHOWN` covers a link's target, a footnote's sign or a soft hyphen, and `REST` the rest of a character that takes
  several in the Markdown, as `&amp;` does.

Three are inserted, and take no offset. `EXTRA` comes before each further letter of a ligature. `ASIDE` and `ASIDE_END`
enclose what a sentence may run past: a running header, a page's number, a footnote or a picture.
"""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from postil.text.characters import is_accent, plain_form
from postil.text.model import Reading, Span

ASIDE, ASIDE_END = "\x01", "\x02"
EXTRA, REST, UNSHOWN = "\x0e", "\x0f", "\x10"
STAND_INS = {mark: chr(0x11 + place) for place, mark in enumerate("*_`~#>-+[]\\")}
CELL_EDGE = "\x03"
"""Stands in for a table's bar. Unlike the other stand-ins, it parts words."""
HIDDEN = "\x0e-\x1b"
"""The range of the characters that take no room at all."""

_TARGET = r"\((?=[^()\s]{0,2000}[:/#.])(?:[^()\s]|\([^()\s]{0,200}\)){1,2000}+(?: \"[^\"\n]{0,200}\")?\)"
MARKUP = re.compile(
    rf"(?P<target>(?<=\]){_TARGET})"
    r"|(?P<sign>\[\^[\w*†‡§-]{1,40}\])"
    r"|(?P<fence>(?<!\S)`{3,}+[\w+#.-]*+(?=\n|\Z))"
    r"|(?P<break><br ?/?>)"
    r"|(?P<entity>&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});)"
)
"""Markup that has letters or digits of its own."""

_HIDE = str.maketrans(STAND_INS)
_CODE_OR_ESCAPE = re.compile(r"\\[!-/:-@\[-`{-~]|(?<!`)(`{1,3})(?!`)([^`]{1,2000}+)\1(?!`)")
_LINK = re.compile(rf"(!?)\[((?:[^\[\]]|\[[^\[\]]{{0,200}}+\]){{0,2000}}+)\](?={_TARGET})")
# Stars also stand for what is withheld, for footnotes and for products: `[***]`, `(5%)*,`, `(a)*(b)`, `2**3`. So none
# opens before the signs that end something, and none closes after those that begin something.
_OPENS = r"(?![\s*,;:)\]”%]|\.(?!\w)|(?<=\d\*\*)\d|(?<=\"\*)\")"
_CLOSES = r"(?<![\s(\[“])"
_EMPHASES = (
    re.compile(r"(~~)(?![\s~])((?:(?!\1).){1,2000}+)(?<![\s~])\1", re.DOTALL),
    re.compile(rf"(\*\*\*?){_OPENS}((?:(?!\1).){{1,2000}}+){_CLOSES}\1", re.DOTALL),
    re.compile(rf"([*_])(?<![\w*)\]%].)(?!_){_OPENS}((?:(?!\1).){{1,500}}+)(?<![*_]){_CLOSES}\1(?![\w*])", re.DOTALL),
    re.compile(r"(___?)(?<!\w__)(?![\s_])((?:(?!\1).){1,500}+)(?<![\s_])\1(?!\w)", re.DOTALL),
)
_LINE_MARKS = re.compile(r"^(?:[ \t]*+(?:>|[-*+](?= )|#{1,6}(?= )))++", re.MULTILINE)
_FOOTNOTE_LABEL = re.compile(r"\A\[\^[^\]\s]+\]:")
_FENCE = re.compile(r"\A *(?:```|~~~).*|^ *(?:```+|~~~+)\Z", re.MULTILINE)
_TABLE_RULE = re.compile(r"(?<=\n)[ |:-]+$", re.MULTILINE)
_BAR = re.compile(r"(?<!\\)\|")
_MAY_BE_MARKED = re.compile(r"[*_`~\[\\<&]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f]")
_SOFT_HYPHEN_AT_LINE_END = re.compile("\xad(?= *\n)")
_PAGE_NUMBER = re.compile(r"[-–— ]*(?:page )?(?:[a-z]-)?(?:\d{1,4}|[ivx]{1,6})(?: of \d{1,4})?[-–— ]*", re.IGNORECASE)
_INSERTED = re.compile(f"[{ASIDE}{ASIDE_END}{EXTRA}]")
_UNSEEN = re.compile(f"[{HIDDEN}{ASIDE}{ASIDE_END}]+")
_WHOLE_ASIDE = re.compile(f"{ASIDE}[^{ASIDE_END}]*{ASIDE_END}")
# Neighbouring asides can each be passed over or not. More than these, as in a site's menu, count as one.
_MAX_SEPARATE_ASIDES = 6
# While the marks around code are looked for, its own are put out of reach as surrogates, which no reading contains.
_LITERALS = "*_`~[]<&"
_SHIELD = str.maketrans({mark: chr(0xD800 + place) for place, mark in enumerate(_LITERALS)})
_UNSHIELD = {ord(shield): mark for mark, shield in _SHIELD.items()}


class Visible:
    """A visible text, with the way from its places to the reading's offsets and back."""

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def of(cls, reading: Reading) -> "Visible":
        source = _CONTROL.sub(" ", reading.text)
        pieces: list[str] = []
        passed = 0
        for span, opening, closing in _enclosed(reading):
            pieces += [
                source[passed : span.start],
                opening,
                _unmarked(source[span.start : span.end], span.kind),
                closing,
            ]
            passed = span.end
        pieces.append(source[passed:])
        return cls(plain_characters("".join(pieces)))

    @classmethod
    def of_markdown(cls, markdown: str, kind: str = "paragraph") -> "Visible":
        """For one block, or a part of one."""
        return cls(plain_characters(_unmarked(_CONTROL.sub(" ", markdown), kind)))

    def range_of(self, first: int, beyond: int) -> tuple[int, int]:
        """The reading's offsets for these places. A ligature or an accented letter is taken whole."""
        while self.text.startswith(REST, beyond):
            beyond += 1
        start = first - bisect_left(self._inserted, first)
        if self.text[first - 1 : first] == EXTRA:
            start -= 1
        return start, beyond - bisect_left(self._inserted, beyond)

    def place_of(self, offset: int) -> int:
        """Where the character at this offset of the reading stands here."""
        inserted = self._inserted
        return offset + bisect_left(range(len(inserted)), offset + 1, key=lambda count: inserted[count] - count)

    def words_in(self, start: int, end: int) -> str:
        """This range of the reading as a reader would type it: with single spaces, and no aside that it runs past."""
        text = self.text[self.place_of(start) : self.place_of(end)].removesuffix(ASIDE_END)
        return " ".join(without_hidden(_WHOLE_ASIDE.sub("", text)).split())

    @cached_property
    def _inserted(self) -> list[int]:
        if ASIDE not in self.text and EXTRA not in self.text:
            return []
        places: list[int] = []
        for found in _INSERTED.finditer(self.text):
            places += found.span() if found[0] == EXTRA else [found.start()]
        return places


def without_hidden(visible: str) -> str:
    return _UNSEEN.sub("", visible).replace(CELL_EDGE, " ")


def without_marks(markdown: str) -> str:
    """The words of a title or a cell. Their characters stay as they were written."""
    markdown = _CONTROL.sub(" ", markdown)
    return without_hidden(_without_inline_marks(markdown)) if _MAY_BE_MARKED.search(markdown) else markdown


def asides_of(reading: Reading) -> list[bool]:
    """For each block, whether the text around it may run past it."""
    return [span.kind in ("footnote", "picture") or is_furniture(reading, at) for at, span in enumerate(reading.spans)]


def is_furniture(reading: Reading, index: int) -> bool:
    """Also true of a page's number that the reader took for text."""
    spans = reading.spans
    span = spans[index]
    if span.kind == "furniture":
        return True
    if span.page is None or span.kind in ("table_header", "table_row") or not is_page_number(reading.of(span)):
        return False
    neighbours = (*spans[max(index - 1, 0) : index], *spans[index + 1 : index + 2])
    return any(other.page != span.page or other.kind == "furniture" for other in neighbours)


def is_page_number(text: str) -> bool:
    return _PAGE_NUMBER.fullmatch(text) is not None


def plain_characters(text: str) -> str:
    """Each character in its plain form, keeping step with the text."""
    if text.isascii():
        return text
    text = _SOFT_HYPHEN_AT_LINE_END.sub("-", text)
    foreign = sorted(char for char in set(text) if not char.isascii())
    accents = "".join(filter(is_accent, foreign))
    changing = "".join(char for char in foreign if plain_form(char) != char)
    clusters = []
    if accents:
        clusters.append(f"[^\x00- ]?[{accents}]+")
    if changing:
        clusters.append(f"[{changing}]")
    if not clusters:
        return text
    return re.sub("|".join(clusters), lambda found: _in_step(plain_form(found[0]), len(found[0])), text)


def shown_markup(found: re.Match[str]) -> str:
    """What takes the place of a match of `MARKUP`."""
    if found.lastgroup == "break":
        return "\n".ljust(len(found[0]), UNSHOWN)
    if found.lastgroup != "entity":
        return UNSHOWN * len(found[0])
    character = html.unescape(found[0])
    if len(character) != 1:
        return found[0]
    return _in_step(plain_form(character), len(found[0]))


def _in_step(plain: str, length: int) -> str:
    """These characters, made to take this many offsets."""
    if not plain:
        return UNSHOWN * length
    return plain[:length].ljust(length, REST) + "".join(EXTRA + char for char in plain[length:])


def _enclosed(reading: Reading) -> Iterator[tuple[Span, str, str]]:
    """Each block, with what is inserted before and after it."""
    for is_aside, group in groupby(zip(asides_of(reading), reading.spans, strict=True), key=lambda pair: pair[0]):
        spans = [span for _, span in group]
        if not is_aside:
            yield from ((span, "", "") for span in spans)
        elif len(spans) <= _MAX_SEPARATE_ASIDES:
            yield from ((span, ASIDE, ASIDE_END) for span in spans)
        else:
            yield spans[0], ASIDE, ""
            yield from ((span, "", "") for span in spans[1:-1])
            yield spans[-1], "", ASIDE_END


def _unmarked(markdown: str, kind: str) -> str:
    """One block with its marks overwritten."""
    if kind == "code":
        return _FENCE.sub(_unshown, markdown)
    if kind == "table_header":
        markdown = _TABLE_RULE.sub(_hidden_rule, markdown, count=1)
    if kind in ("table_header", "table_row"):
        markdown = _BAR.sub(CELL_EDGE, markdown) if "\\" in markdown else markdown.replace("|", CELL_EDGE)
    else:
        markdown = _LINE_MARKS.sub(lambda found: found[0].translate(_HIDE), markdown)
    if kind == "footnote":
        markdown = _FOOTNOTE_LABEL.sub(_unshown, markdown)
    return _without_inline_marks(markdown) if _MAY_BE_MARKED.search(markdown) else markdown


def _without_inline_marks(markdown: str) -> str:
    markdown, shielded = _CODE_OR_ESCAPE.subn(_shielded, markdown)
    markdown = _without_links(markdown)
    for emphasis in _EMPHASES:
        markdown = emphasis.sub(_hidden_emphasis, markdown)
    return markdown.translate(_UNSHIELD) if shielded else markdown


def _without_links(markdown: str) -> str:
    """Also without footnotes' signs, breaks and entities."""
    if "](" not in markdown:
        return MARKUP.sub(shown_markup, markdown)
    characters = list(markdown)
    for link in _LINK.finditer(markdown):
        characters[link.start() : link.start(2)] = UNSHOWN * len(link[1]) + STAND_INS["["]
    markdown = MARKUP.sub(shown_markup, "".join(characters))
    return markdown.replace(f"]{UNSHOWN}", STAND_INS["]"] + UNSHOWN)


def _shielded(found: re.Match[str]) -> str:
    if found[1]:
        ticks = found[1].translate(_HIDE)
        return ticks + found[2].translate(_SHIELD) + ticks
    return STAND_INS["\\"] + found[0][1].translate(_SHIELD)


def _hidden_emphasis(found: re.Match[str]) -> str:
    marks = found[1].translate(_HIDE)
    return marks + found[2] + marks


def _hidden_rule(found: re.Match[str]) -> str:
    return found[0].translate(_HIDE).replace(":", UNSHOWN)


def _unshown(found: re.Match[str]) -> str:
    return UNSHOWN * len(found[0])
