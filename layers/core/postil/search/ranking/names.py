"""Words of a query that only say which document is meant, as "PepsiCo" does in "PepsiCo capex".

Such a word says nothing of which passage answers. Left in the query, it would favour those that merely repeat it.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from postil.search.index.spellings import spelt_out
from postil.search.index.terms import STOP_WORDS
from postil.search.ranking.namesakes import Namesakes

_PIECE = re.compile(r"[^\W_]+")
# A piece of an identifier, such as the `INV` of `INV-0077`, names nothing.
_WORD = re.compile(r"(?<![\w.-])(?P<name>[^\W_]+(?:-[^\W\d_]+)*)(?:['’]s?)?(?!\w|[.-]\w)")
_MAX_GROUPS = 5
_SAMPLE_CHARS = 200_000


def names_of(stem: str, text: str) -> list[str]:
    """The words of a filename, and pairs of them, that the document does not use as common words.

    So `kiln.md` has no name if it speaks of "the kiln": there the word is the subject, and tells passages apart.
    """
    text = text[:_SAMPLE_CHARS]
    lowered = text.lower()
    words = _PIECE.findall(unicodedata.normalize("NFC", stem).lower())
    names = []
    for phrase in [*zip(words), *pairwise(words)]:
        if any(word.isdigit() or word in STOP_WORDS for word in phrase) or len("".join(phrase)) < 2:
            continue
        forms = [f" {' '.join(phrase)}{after}" for after in (" ", ", ", ". ", ".\n", "s ")]
        if 4 * sum(map(text.count, forms)) <= sum(map(lowered.count, forms)):
            names.append(spelt_out("".join(phrase)))
    return names


@dataclass(frozen=True)
class Named:
    """The documents that one query names."""

    groups: list[frozenset[str]]
    """Their ids. A query that compares two firms has a group for each."""
    words: str
    """The names, as the query has them."""
    rest: str
    """The query without them."""

    @classmethod
    def by(cls, query: str, namesakes: Namesakes, is_rare: Callable[[str], bool]) -> "Named":
        names: dict[str, set[str]] = defaultdict(set)
        naming: dict[int, re.Match[str]] = {}
        for phrase, ids in _meanings(query, namesakes, is_rare):
            if ids:
                naming |= {word.start(): word for word in phrase}
                for document_id in ids:
                    names[document_id].add(_name_in(phrase))
        groups = _groups(names)
        if not groups or len(groups) > _MAX_GROUPS:
            return cls([], "", query)
        rest = " ".join(_WORD.sub(lambda word: "" if word.start() in naming else word[0], query).split())
        return cls(groups, " ".join(word["name"] for word in naming.values()), rest)

    @property
    def asks_more(self) -> bool:
        return not STOP_WORDS.issuperset(_PIECE.findall(self.rest.lower()))


def _meanings(
    query: str, namesakes: Namesakes, is_rare: Callable[[str], bool]
) -> Iterator[tuple[Sequence[re.Match[str]], frozenset[str]]]:
    """Pairs of words and single words, each with the documents that it names."""
    words = list(_WORD.finditer(query))
    paired: set[re.Match[str]] = set()
    for pair in pairwise(words):
        if documents := namesakes.called(_name_in(pair)):
            paired.update(pair)
            yield pair, documents
    is_in_title_case = not any(word["name"].islower() and word["name"] not in STOP_WORDS for word in words)
    for word in words:
        text, name = word["name"], _name_in([word])
        if not _may_be_a_name(text, is_rare):
            continue
        documents = namesakes.called(name)
        # "Operating cash flow" does not mean `operating.md`, though "Target revenue" may mean `Target.pdf`.
        owes_its_capital = is_in_title_case or query[: word.start()].rstrip()[-1:] in ".?!:"
        is_doubtful = owes_its_capital and word[0].isalpha() and not is_rare(text)
        if documents and not (is_doubtful and namesakes.is_common(text, documents)):
            yield [word], documents
        elif not documents and text.isalpha() and word not in paired and name not in STOP_WORDS:
            yield [word], namesakes.called_for_short(text, name)


def _name_in(phrase: Sequence[re.Match[str]]) -> str:
    return spelt_out("".join(word["name"] for word in phrase).replace("-", ""))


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
