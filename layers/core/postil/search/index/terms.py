"""The words of a text as the full-text index takes them."""

import re
from itertools import pairwise

from postil.search.index.spellings import plain_spellings

# With the ICU tokenizer, Lance's own list is every language's at once. It drops "mining", "care", "tons" and "Dallas".
STOP_WORDS = frozenset(
    """
    a about all also am an and are as at be been between both but by can did do each for from had has have he her
    here him his how i if in into is it me my of on or other our she should so some such than that the their them
    then there these they this those through to too was we were what when where which while who whom with you your
    """.split()  # noqa: SIM905
)
# Korean has spaces, but not before its particles.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
JOINT = "[-‐‑–_./:]"
UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_LETTER = f"[^\\W_{_UNSPACED}]"
PIECE = re.compile(f"{_LETTER}+")
TOKEN = re.compile(f"{_LETTER}+(?:{JOINT}{_LETTER}+)*")
_CODED = re.compile(r"\d|_|[a-z][A-Z]|[A-Z]{2}-[A-Z]{2}")
_DOTTED = re.compile(r"_|[^\d][.:]")
SHORT_NUMBER = re.compile(r"\d{1,4}(\.\d+)?")


def is_code(token: str) -> bool:
    return 4 <= len(token) <= 80 and _CODED.search(token) is not None


def with_other_forms(text: str) -> str:
    """For the full-text index and its queries alike.

    The tokenizer cuts `AB-12-34` into pieces that `AB-34-12` has too, keeps `os.path` whole, and cuts Chinese and
    Japanese differently in a query and in a sentence. So they get forms that do not depend on it.
    """
    joined = [token for token in TOKEN.findall(text) if not token.isalnum()]
    compounds = [PIECE.findall(token) for token in joined if is_code(token) and not SHORT_NUMBER.fullmatch(token)]
    dotted = (token for token in joined if _DOTTED.search(token))
    parts = [piece for token in dotted for piece in PIECE.findall(token)]
    pairs = ["".join(pair) for run in UNSPACED_RUN.findall(text) for pair in pairwise(run)]
    return " ".join([text, *map("".join, compounds), *parts, *pairs, *plain_spellings(text)])
