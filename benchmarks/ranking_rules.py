"""Takes each rule of the ranking out in turn, and measures every judged collection in its two halves.

It runs in one process against libraries that are kept in `--stores`, so only the first run has to embed.
"""

import argparse
import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

from benchmarks import contracts, judged
from benchmarks.relevance import OFF_TOPIC
from postil.application.index_rebuilding import hasten_rebuilding
from postil.application.store import Store
from postil.search.hits import Hit, Query, Scope
from postil.search.index.reader import TableReader
from postil.search.ranking import question
from postil.search.ranking.naming import Named
from postil.settings import Settings
from postil.wiring import Workspace
from tests.support.running import run

SETS = ["within", "across", "taught", "pasted", "filings", "cranfield", "languages"]
WITHOUT = {
    "nothing": {},
    "naming": {"searcher.named_in": lambda query, *_: Named([], query)},
    "openings on cards": {"ranking.card_words.FEW_CARDS": 0, "ranking.card_words.FEW_CARDS_SHARE": 0},
    "taking names out of the query": {"ranking.naming._without": lambda query, *_: query},
    "checking that a name is the document's own": {
        f"ranking.naming.ELSEWHERE{case}": 1000 for case in ("", "_IF_LABELLED", "_IF_COMMON")
    },
    "words": {"ranking.candidates.WORDS_WEIGHT": 0},
    "the least score of a good match of words": {"ranking.candidates.BM25_OF_A_WORD": 0},
    "the pull": {"ranking.candidates.PULL": 0},
    "keeping the pull out of single documents": {"ranking.ranking.follows_leaders": lambda *_: True},
    "headings": {"ranking.headings.GAIN": 0},
    "identifiers": {"ranking.identifiers.WEIGHT_ALONE": 0},
    "spreading over pages": {"ranking.places.SAME_PAGE": 1},
    "trusting few examples less": {"ranking.examples.QUESTION_AS_EXAMPLES": 0},
}
_EXAMPLES = 5
_PASTED_CHARS = 200
_OTHER_LANGUAGES = ("de", "ru", "zh")

Outcome = tuple[str, int, float]
"""A measure, the half that the question is in, and its score."""


class Asked(NamedTuple):
    clause: contracts.Clause
    document_id: str
    half: int

    @property
    def scope(self) -> Scope:
        return Scope(document_ids=[self.document_id])

    def outcome(self, measure: str, hits: list[Hit]) -> Outcome:
        """The contract is known by its id, since it may have been renamed."""
        own = [(self.clause.filename, hit.text) for hit in hits if hit.document_id == self.document_id]
        return measure, self.half, self.clause.is_among(own)


class Sets:
    def __init__(self, stores: Path) -> None:
        self._stores = stores

    @cache  # noqa: B019
    def _library(self, name: str, *files: Path) -> Workspace:
        store = self._stores / name
        if not store.exists():
            run("add", *files, "--store", store, timeout=None).check_returncode()
        workspace = Store(Settings(store=str(store))).workspace()
        hasten_rebuilding(workspace, seconds=3600)
        return workspace

    @cache  # noqa: B019
    def _numbered(self, name: str) -> Workspace:
        """A copy of a library, with filenames that say nothing."""
        store = self._stores / f"{name}-numbered"
        if store.exists():
            return self._library(store.name)
        shutil.copytree(self._stores / name, store)
        workspace = self._library(store.name)
        for number, entry in enumerate(workspace.catalog.entries()):
            workspace.catalog.commit(entry.id, lambda each, name: each.but(filename=name), f"scan{number:04}.pdf")
        workspace.catalog.state.change(lambda state: state.begun_anew())
        hasten_rebuilding(workspace, seconds=3600)
        return workspace

    def _clauses(self) -> tuple[Workspace, list[Asked]]:
        files, clauses = contracts.load()
        workspace = self._library("contracts", *files)
        ids = {entry.filename: entry.id for entry in workspace.catalog.entries()}
        return workspace, [Asked(each, ids[each.filename], sorted(ids).index(each.filename) % 2) for each in clauses]

    def within(self) -> Iterator[Outcome]:
        workspace, questions = self._clauses()
        for asked in questions:
            hits = workspace.searcher.search(asked.clause.question, asked.scope, contracts.HITS_WITHIN)
            yield asked.outcome("within", hits)

    def across(self) -> Iterator[Outcome]:
        workspace, questions = self._clauses()
        for name, library in (("across", workspace), ("renamed", self._numbered("contracts"))):
            for asked in questions:
                hits = library.searcher.search(asked.clause.question_with_name, Scope(), contracts.HITS_ACROSS)
                yield asked.outcome(name, hits)

    def taught(self) -> Iterator[Outcome]:
        workspace, questions = self._clauses()
        kinds = defaultdict(list)
        for asked in questions:
            kinds[asked.clause.category].append(asked)
        for kind, other_kind in pairwise([*kinds.values(), questions]):
            examples = [asked.clause.quotes[0] for asked in kind[:_EXAMPLES]]
            bad = other_kind[0].clause.quotes[0]
            lessons = {"taught": examples, "one bad of 5": [*examples[1:], bad], "only a bad one": [bad]}
            lessons["only a good one"] = examples[:1]
            for name, lesson in lessons.items():
                for asked in kind[_EXAMPLES:]:
                    query = Query(asked.clause.question, contracts.HITS_WITHIN, examples=lesson)
                    yield asked.outcome(name, workspace.searcher.answer(query, asked.scope).hits)

    def pasted(self) -> Iterator[Outcome]:
        """A clause's own words are the query. They have places and parties in them, and name no document."""
        workspace, questions = self._clauses()
        for asked in questions:
            hits = workspace.searcher.search(asked.clause.quotes[0][:_PASTED_CHARS], Scope(), contracts.HITS_WITHIN)
            yield asked.outcome("pasted", hits)

    def languages(self) -> Iterator[Outcome]:
        """With the multilingual model. Each language is a collection, and is asked in itself and in English."""
        paragraphs = json.loads((judged.folder_of("languages") / "paragraphs.json").read_text())
        store = self._stores / "languages"
        for language in [] if store.exists() else _OTHER_LANGUAGES:
            folder = self._stores / "paragraphs" / language
            folder.mkdir(parents=True, exist_ok=True)
            for number, row in enumerate(paragraphs[language]):
                (folder / f"{number}.md").write_text(row["text"])
            words = [folder, "--collection", language, "--store", store]
            run("add", *words, timeout=None, POSTIL_MODEL="multilingual").check_returncode()
        searcher = self._library(store.name).searcher
        for language in _OTHER_LANGUAGES:
            for name, asked_in in (("own language", language), ("asked in English", "en")):
                for number, row in enumerate(paragraphs[asked_in]):
                    hits = searcher.search(row["question"], Scope(language), 3)
                    yield name, number % 2, [hit.filename for hit in hits[:1]] == [f"{number}.md"]

    def filings(self) -> Iterator[Outcome]:
        collection = judged.load("filings", self._stores)
        workspace = self._library("filings", *collection.files)
        names = [path.name for path in collection.files]
        for text, pages in zip(collection.queries, collection.answers, strict=True):
            right = [(hit.filename, hit.page) in pages for hit in workspace.searcher.search(text, Scope(), 10)]
            half = names.index(min(pages)[0]) % 2
            yield "filings, top 10", half, any(right)
            yield "top 3", half, any(right[:3])

    @cache  # noqa: B019
    def _abstracts(self) -> tuple[Workspace, judged.Collection]:
        folder = self._stores / "abstracts"
        folder.mkdir(parents=True, exist_ok=True)
        collection = judged.load("cranfield", folder)
        return self._library("cranfield", folder), collection

    def cranfield(self) -> Iterator[Outcome]:
        """A long query is the text of one relevant abstract, and the other relevant ones are its answers."""
        workspace, collection = self._abstracts()
        texts = {path.name: path.read_text() for path in collection.files}
        for number, (text, answers) in enumerate(zip(collection.queries, collection.answers, strict=True)):
            yield "Cranfield", number % 2, _ndcg(workspace.searcher.search(text, Scope(), 30), answers)
            own = min(answers)[0]
            if len(answers) > 1 and own in texts:
                hits = workspace.searcher.search(texts[own].lstrip("# ")[:1000], Scope(), 30)
                others = [hit for hit in hits if hit.filename != own]
                yield "long queries", number % 2, _ndcg(others, answers - {(own, None)})
        for number, text in enumerate(OFF_TOPIC):
            yield "emptied", number % 2, not workspace.searcher.search(text.strip(), Scope(), 10)


def _ndcg(hits: list[Hit], answers: set[judged.Place]) -> float:
    return judged.Collection([Path()], [""], [answers]).ndcg([[(hit.filename, None) for hit in hits]])


def measure(sets: Sets, names: list[str], changes: dict[str, object]) -> str:
    scores = defaultdict(lambda: ([], []))
    with ExitStack() as patches:
        for target, value in changes.items():
            patches.enter_context(patch(f"postil.search.{target}", value))
        for name in names:
            for measured, half, score in getattr(sets, name)():
                scores[measured][half].append(score)
    figures = []
    for name, (even, odd) in scores.items():
        figures.append(f"{name} {mean(even + odd):.3f} ({mean(even):.3f}, {mean(odd):.3f})")
    return "; ".join(figures)


def remember_the_indexes() -> None:
    """Most queries reach the full-text index and the model in the same words under every rule."""
    TableReader.matching = lru_cache(None)(TableReader.matching)
    question._vector_of = lru_cache(None)(question._vector_of)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stores", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("rules", nargs="*", default=list(WITHOUT))
    options = parser.parse_args()
    remember_the_indexes()
    sets = Sets(options.stores)
    for rule in options.rules:
        print(f"Without {rule}: {measure(sets, options.sets, WITHOUT[rule])}", flush=True)


if __name__ == "__main__":
    main()
