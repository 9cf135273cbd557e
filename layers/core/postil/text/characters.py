"""Characters as a reader takes them: one spelling for those that look alike, and none for those that do not show."""

import re
import unicodedata
from functools import lru_cache

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
"""The ranges of the scripts that put no spaces between words: Thai, Lao, Burmese, Khmer, Japanese and Chinese."""
HANGUL = "\uac00-\ud7af"
"""Korean has spaces, but its lines may end inside a word."""

_LOOKALIKES = {
    "'": "‘’‚‛′‹›ʼ´׳",
    '"': "“”„‟«»″״",
    "-": "‐‑‒–—―−־",
    "•": "●▪■◦○‣∙\uf0b7\uf0a7",
    "\n": "\x85\u2028\u2029",
}
_PLAIN = {char: plain for plain, chars in _LOOKALIKES.items() for char in chars}
# Hebrew's points and accents, Arabic's vowel marks and tatweel, and the selectors of a glyph's variant.
_OPTIONAL = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670\u06d6-\u06dc"
    "\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
# Russian marks a stressed vowel as Hebrew marks its vowels: in dictionaries, and where a word could be mistaken.
_STRESS = re.compile("(?<=[\u0400-\u04ff])\u0301")
# These forms carry meaning: 10² is not 102, and 1½ is not 11/2.
_MEANINGFUL_FORMS = ("<super>", "<sub>", "<fraction>", "<circle>")
# Hangul's vowels and final consonants, and the half-width marks of voiced kana, join the letter before them.
_JOINING_LETTERS = re.compile("[\u1160-\u11ff\uff9e\uff9f]")
_UNSPACED = re.compile(f"[{UNSPACED}]")


@lru_cache(maxsize=20_000)
def plain_form(cluster: str) -> str:
    """For a character with its accents. Case and accents stay, since they tell words apart."""
    plain = "".join(map(_plain_character, cluster))
    return _STRESS.sub("", unicodedata.normalize("NFC", _OPTIONAL.sub("", plain)))


def is_accent(char: str) -> bool:
    """Whether it belongs to the character before it."""
    return unicodedata.category(char).startswith("M") or _JOINING_LETTERS.match(char) is not None


def is_unspaced(char: str) -> bool:
    return _UNSPACED.match(char) is not None


def is_of_a_word(char: str) -> bool:
    """Whether it is a letter, an accent or a digit of a script that puts spaces between words."""
    return bool(char) and unicodedata.category(char)[0] in "LMN" and not is_unspaced(char)


def without_spaces_beside(scripts: str, text: str) -> str:
    """A line's end may have left one inside a word of these scripts, which are ranges such as `UNSPACED`."""
    return text if text.isascii() else re.sub(f" (?:(?=[{scripts}])|(?<=[{scripts}] ))", "", text)


def _plain_character(char: str) -> str:
    if char in _PLAIN:
        return _PLAIN[char]
    if char in "\t\n":
        return char
    if char.isspace():
        return " "
    if unicodedata.category(char) in ("Cf", "Cc"):
        return ""
    if unicodedata.decomposition(char).startswith(_MEANINGFUL_FORMS):
        return char
    return "".join(_PLAIN.get(part, part) for part in unicodedata.normalize("NFKC", char))
