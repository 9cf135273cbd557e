"""A passage under a heading that the question repeats is likelier to answer it than one that only mentions the words.

Neither index can tell: to both, a heading is a few words among a passage's two hundred.
"""

import re
from functools import lru_cache

from postil.search.index.terms import STOP_WORDS

_WORD = re.compile(r"[^\W\d_]{2,}")
# Words count as the same if they begin alike. The index's stemmer would cost a call into LanceDB for each heading.
_STEM_CHARS = 6
# A heading of one word says too little to count in full.
_FEWEST_WORDS = 2
GAIN = 1


def raised_by_heading(score: float, section: list[str], question: str) -> float:
    """A low score doubles if the question has every word of the nearest heading. None passes 1."""
    if not section:
        return score
    heading = _stems(section[-1])
    share = len(heading & _stems(question)) / max(len(heading), _FEWEST_WORDS)
    return float(1 - max(1 - score, 0) ** (1 + GAIN * share))


@lru_cache(4096)
def _stems(text: str) -> frozenset[str]:
    words = (word for word in _WORD.findall(text.lower()) if word not in STOP_WORDS)
    return frozenset(word.removesuffix("s")[:_STEM_CHARS] for word in words)
