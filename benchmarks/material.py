"""Documents and questions to measure with. The prose is Python's own reference manual, which every Python carries."""

import random
import re
from functools import cache
from pydoc_data.topics import topics

from tests.support.samples import Scanned, pdf

WORDS_PER_PAGE = 400


@cache
def sentences() -> list[str]:
    paragraphs = (" ".join(each.split()) for text in topics.values() for each in text.split("\n\n"))
    found = (each for paragraph in paragraphs for each in re.split(r"(?<=\.) (?=[A-Z])", paragraph.replace('"', "")))
    return list(dict.fromkeys(each for each in found if re.fullmatch(r"[A-Z][A-Za-z0-9 ,;()'-]{40,260}\.", each)))


def page(number: int, words: int = WORDS_PER_PAGE) -> str:
    """A heading and paragraphs. Each paragraph runs on from a random sentence, so no two pages are alike."""
    chance, paragraphs = random.Random(number), [f"# Part {number}"]
    while len(" ".join(paragraphs).split()) < words:
        first = chance.randrange(len(sentences()) - 4)
        paragraphs.append(" ".join(sentences()[first : first + chance.randint(2, 4)]))
    return "\n\n".join(paragraphs)


def book(pages: int, first: int = 0, scanned: bool = False) -> bytes:
    return pdf(*((Scanned if scanned else str)(page(first + number)) for number in range(pages)))


def questions(count: int, seed: int = 0) -> list[str]:
    return [" ".join(each.split()[:9]) for each in random.Random(seed).choices(sentences(), k=count)]
