"""Decides whether a hyphen at a line's end belongs to the word."""

import re
from collections.abc import Sequence
from itertools import pairwise

from postil.layout.lines import SOFT_HYPHEN
from postil.text import english, markup
from postil.text.model import Block

_BROKEN = re.compile(rf"(?<!\w)(\w++){SOFT_HYPHEN}(\w+)")
_PREFIXES = frozenset(
    [
        "anti",
        "auto",
        "bio",
        "con",
        "counter",
        "dis",
        "hyper",
        "inter",
        "macro",
        "micro",
        "mis",
        "mono",
        "out",
        "over",
        "per",
        "pro",
        "pre",
        "sub",
        "super",
        "tran",
        "trans",
        "under",
    ]
)
_SUFFIXES = frozenset(["able", "ally", "ate", "ion", "ions", "ism", "less", "ness", "ship", "ting", "ted", "wise"])
_SAMPLE_BLOCKS = 200


def mend_hyphens(blocks: Sequence[Block]) -> None:
    """The hyphen goes, unless the document spells the word with one, or its halves are words and the whole is none."""
    broken = [block for block in blocks if SOFT_HYPHEN in block.text]
    if not broken:
        return
    words: set[str] = set()
    for block in blocks:
        for token in set(re.findall(rf"[\w{SOFT_HYPHEN}-]+", block.text.lower())):
            halves = token.split("-")
            words.update(halves, map("-".join, pairwise(halves)))
    sample = [word for block in broken[:_SAMPLE_BLOCKS] for word in block.text.split()]
    # A few words do not show their language.
    is_english = len(sample) < 30 or english.is_language_of(sample)

    def is_compound(head: str, tail: str, is_chain: bool) -> bool:
        if head + tail in words:
            return False
        if f"{head}-{tail}" in words or (is_chain and tail in words):
            return True
        if len(head) == 1 and head.isascii() and is_english:
            # No typesetter breaks a word after its first letter, so this is "e-mail" or "x-ray".
            return True
        if not is_english:
            return head in words and tail in words and len(head) > 4 and len(tail) > 3
        # Within "up-to-date", even the shortest halves are words.
        if min(len(head), len(tail)) < (2 if is_chain else 3) or head in _PREFIXES or tail in _SUFFIXES:
            return False
        known = english.dictionary()
        return head + tail not in known and all(half in known or half in words for half in (head, tail))

    def mended(found: re.Match[str]) -> str:
        token = re.search(r"\S*$", found.string[max(found.start() - 200, 0) : found.start()])
        is_address = bool(token and re.search(r"://|^www\.|@", token[0]))
        is_chain = found.string[found.start() - 1 : found.start()] == "-" or found.string.startswith("-", found.end())
        stays = is_address or is_compound(found[1].lower(), found[2].lower(), is_chain)
        return f"{found[1]}{'-' * stays}{found[2]}"

    for block in broken:
        markup.rewrite(block, lambda text: _BROKEN.sub(mended, text).replace(SOFT_HYPHEN, ""))
