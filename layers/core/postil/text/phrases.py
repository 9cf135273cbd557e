"""A phrase as someone typed or copied it, as an RE2 expression that finds it in a visible text.

A copy differs from its page in white space, so that is judged for each pair of neighbouring characters. The rules
forgive what typesetting does, and nothing that makes other words or another number.
"""

import re
from typing import NamedTuple

from postil.text.characters import HANGUL, is_of_a_word, is_unspaced
from postil.text.visible import (
    ASIDE,
    ASIDE_END,
    CELL_EDGE,
    HIDDEN,
    MARKUP,
    STAND_INS,
    plain_characters,
    shown_markup,
    without_hidden,
)

_BLANK = f" \t\n{CELL_EDGE}{ASIDE}{ASIDE_END}"
_NO_SPACE = f"[{HIDDEN}]*"
_ANY_SPACE = f"(?:[{_BLANK}{HIDDEN}]|{ASIDE}[^{ASIDE_END}]*{ASIDE_END})*"
_SOME_SPACE = f"[{HIDDEN}{ASIDE_END}]*[ \t\n{CELL_EDGE}]{_ANY_SPACE}"
_MAYBE_HYPHENATED = f"{_NO_SPACE}(?:- *\n{_ANY_SPACE})?"
_MAYBE_WRAPPED = f"{_NO_SPACE}(?:\n{_ANY_SPACE})?"

# A stray space may stand before the first of these, and after the second. After a full stop it would be a new sentence.
_CLOSING, _OPENING = ",.;:!?)]%\"'/-(", '([$€£§"/-'
_BULLETS = f"[•{STAND_INS['-']}{STAND_INS['*']}{STAND_INS['+']}]"
_HANGUL = re.compile(f"[{HANGUL}]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
# Letters that are also written as two: STRASSE is Straße in capitals.
_AS_TWO = {"ß": "SS", "œ": "oe", "Œ": "OE"}
_AS_ONE = {two: one for one, two in _AS_TWO.items()}
_CHARACTER = re.compile(rf"(\s*)({'|'.join(_AS_ONE)}|\S)")
_TYPEWRITERS_DASH = re.compile(r"(?<=\w)--(?=\w)|(?<=\S )--(?= \S)")


class _Sign(NamedTuple):
    """A character of the phrase, or a piece of markup such as a link's target."""

    text: str
    is_spaced: bool
    """Whether white space comes before it."""
    shown: str | None = None
    """What a piece of markup is in a visible text, unless it stands in code."""


_NOTHING = _Sign("", is_spaced=True)


class Phrase:
    def __init__(self, typed: str) -> None:
        self.text = without_hidden(plain_characters(_CONTROL.sub(" ", typed)))
        self._signs = _signs_of(" " + _TYPEWRITERS_DASH.sub("-", self.text))

    def stretches(self) -> list[str]:
        """The parts whose letters and digits every match has, in this order and with no others but an aside's."""
        return MARKUP.sub("\0", self.text).split("\0")

    def expression(self) -> str:
        # Whoever looks for nothing but marks means those that show.
        has_words = any(sign.text.isalnum() for sign in self._signs)
        signs = [_NOTHING, _NOTHING, *self._signs, _NOTHING]
        parts = []
        for at in range(2, len(signs) - 1):
            earlier, previous, sign, following = signs[at - 2 : at + 2]
            if previous is not _NOTHING:
                parts.append(_between(earlier, previous, sign, following))
            parts.append(_forms(previous, sign, following) if has_words else re.escape(sign.text))
        lead = "[ \t\n]" + _NO_SPACE if self.text[:1].isspace() else ""
        trail = _NO_SPACE + "[ \t\n]" if self.text[-1:].isspace() else ""
        return lead + "".join(parts) + trail


def _signs_of(typed: str) -> list[_Sign]:
    signs = []
    passed = 0
    for found in [*MARKUP.finditer(typed), None]:
        before = typed[passed : found.start() if found else None]
        signs += [_Sign(char, bool(space)) for space, char in _CHARACTER.findall(before.rstrip())]
        if found:
            signs.append(_Sign(found[0], before[-1:].isspace(), shown_markup(found)))
            passed = found.end()
    return signs


def _forms(previous: _Sign, sign: _Sign, following: _Sign) -> str:
    """What may stand in the text for this sign."""
    literal = re.escape(sign.text)
    if sign.shown is not None:
        return f"(?:{literal}|{re.escape(sign.shown)})"
    if sign.text == "•":
        return _BULLETS
    if sign.text == "|" and (sign.is_spaced or following.is_spaced):
        return f"[|{CELL_EDGE}]"
    if sign.text == "-" and _was_line_end(previous, sign, following):
        return "-?"
    if sign.text == "-" and _may_be_a_dash(previous, sign, following):
        return f"[-{STAND_INS['-']}]-?"
    if sign.text in _AS_ONE:
        return f"(?:{_MAYBE_HYPHENATED.join(sign.text)}|{_AS_ONE[sign.text]})"
    if sign.text in _AS_TWO:
        # Maße are not Masse.
        return "(?:ß|(?-i:SS))" if sign.text == "ß" else f"(?:{literal}|{_AS_TWO[sign.text]})"
    if sign.text in STAND_INS:
        return f"[{literal}{STAND_INS[sign.text]}]"
    return literal


def _may_be_a_dash(previous: _Sign, hyphen: _Sign, following: _Sign) -> bool:
    """Plain text writes one as two hyphens. Those of `--force` have a space on one side only."""
    return bool(previous.text and following.text) and hyphen.is_spaced == following.is_spaced


def _was_line_end(previous: _Sign, hyphen: _Sign, following: _Sign) -> bool:
    """As in "inter- national", copied from a page that hyphenates."""
    return previous.text.isalpha() and not hyphen.is_spaced and following.is_spaced and following.text.isalpha()


def _between(earlier: _Sign, left: _Sign, right: _Sign, following: _Sign) -> str:
    """What may stand in the text between two neighbouring signs."""
    if is_unspaced(left.text[0]) or is_unspaced(right.text[0]):
        return _ANY_SPACE
    is_in_word = is_of_a_word(left.text[-1]) and is_of_a_word(right.text[0])
    if is_in_word or _is_in_number(earlier, left, right, following):
        if right.is_spaced:
            return _SOME_SPACE
        if _HANGUL.match(left.text):
            return _MAYBE_WRAPPED
        return _MAYBE_HYPHENATED if left.text.isalpha() and right.text.isalpha() else _NO_SPACE
    is_leading_dash = left.text == "-" and left.is_spaced
    if right.is_spaced or right.text in _CLOSING or (left.text in _OPENING and not is_leading_dash):
        return _ANY_SPACE
    return _NO_SPACE


def _is_in_number(earlier: _Sign, left: _Sign, right: _Sign, following: _Sign) -> bool:
    """Whether a space more or less here would make other numbers, as in "1.5" and "1. 5"."""
    if left.text in ".," and right.text.isdigit():
        return earlier.text.isdigit() and not left.is_spaced
    return left.text.isdigit() and right.text in ".," and following.text.isdigit() and not following.is_spaced
