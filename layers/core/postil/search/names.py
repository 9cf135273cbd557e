"""Words of a query that only say which document is meant, as "PepsiCo" does in "PepsiCo capex".

Such a word says nothing of which passage answers. Left in the query, it would favour those that merely repeat it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

from postil.search.terms import STOP_WORDS

_PIECE = re.compile(r"[^\W_]+")
# A piece of an identifier, such as the `INV` of `INV-0077`, names nothing.
_WORD = re.compile(r"(?<![\w.-])(?P<name>[^\W_]+(?:-[^\W\d_]+)*)(?:['’]s?)?(?!\w|[.-]\w)")
# A word that more filenames have is an ordinary word of the library.
_MAX_DOCUMENTS = 200
_MAX_GROUPS = 5
_SAMPLE_CHARS = 200_000


def names_of(stem: str, text: str) -> list[str]:
    """The words of a filename, and pairs of them, that the document does not use as common words.

    So `kiln.md` has no name if it speaks of "the kiln": there the word is the subject, and tells passages apart.
    """
    text = text[:_SAMPLE_CHARS]
    lowered = text.lower()
    words = _PIECE.findall(stem.lower())
    names = []
    for phrase in [*zip(words), *pairwise(words)]:
        if any(word.isdigit() or word in STOP_WORDS for word in phrase) or len("".join(phrase)) < 2:
            continue
        forms = [f" {' '.join(phrase)}{after}" for after in (" ", ", ", ". ", ".\n", "s ")]
        if 4 * sum(map(text.count, forms)) <= sum(map(lowered.count, forms)):
            names.append("".join(phrase))
    return names


@dataclass(frozen=True)
class Named:
    """The documents that one query names."""

    groups: list[frozenset[str]]
    """Their ids. A query that compares two firms has a group for each."""
    words: str
    """The names, as the query has them."""
    rest: str
    """The query without them; or all of it, if it asks nothing else."""

    @classmethod
    def by(cls, query: str, documents: Callable[[str], Collection[str]], is_rare: Callable[[str], bool]) -> "Named":
        """`documents` gives those that have a name."""
        words = list(_WORD.finditer(query))
        phrases = [*pairwise(words), *((word,) for word in words if _may_be_a_name(word["name"], is_rare))]
        names: dict[str, set[str]] = defaultdict(set)
        naming: dict[int, re.Match[str]] = {}
        for phrase in phrases:
            name = "".join(word["name"] for word in phrase).replace("-", "").lower()
            if 0 < len(ids := documents(name)) <= _MAX_DOCUMENTS:
                naming |= {word.start(): word for word in phrase}
                for document_id in ids:
                    names[document_id].add(name)
        groups = _groups(names)
        if not groups or len(groups) > _MAX_GROUPS:
            return cls([], "", query)
        rest = " ".join(_WORD.sub(lambda word: "" if word.start() in naming else word[0], query).split())
        if STOP_WORDS.issuperset(_PIECE.findall(rest.lower())):
            rest = query
        return cls(groups, " ".join(word["name"] for word in naming.values()), rest)


def _may_be_a_name(word: str, is_rare: Callable[[str], bool]) -> bool:
    """The "final" of "the final date" does not mean `plan-final.docx`."""
    return not (word.isalpha() and word.islower()) or is_rare(word)


def _groups(names: Mapping[str, set[str]]) -> list[frozenset[str]]:
    """ "Acme's 10K" names neither Acme's other filings nor the 10Ks of others."""
    by_names = defaultdict(set)
    for document_id, own in names.items():
        by_names[frozenset(own)].add(document_id)
    fullest = [own for own in by_names if not any(own < other for other in by_names)]
    return [frozenset(by_names[own]) for own in sorted(fullest, key=sorted)]
