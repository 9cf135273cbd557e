"""Contracts whose clauses lawyers have marked: how often a search has the clause, beside haiku.rag."""

import argparse
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks import judged, peers
from benchmarks.measuring import Verdicts, scratch, seconds
from tests.support.client import connect
from tests.support.running import run, serving

HITS_WITHIN, HITS_ACROSS = 3, 10
# So many letters and digits in a row tell that a hit holds part of a clause.
_RUN, _STEP, _SHORTEST_QUOTE = 60, 20, 30


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


@dataclass(frozen=True)
class Clause:
    filename: str
    contract: str
    """Its title and its parties."""
    category: str
    question: str
    quotes: list[str]

    @property
    def question_with_name(self) -> str:
        return f"In the {self.contract}: {self.question}"

    def is_among(self, hits: Iterable[tuple[str, str]]) -> bool:
        """Each hit is a filename and a text."""
        texts = [letters(text) for filename, text in hits if filename == self.filename]
        for quote in map(letters, self.quotes):
            for start in range(0, max(len(quote) - _RUN, 0) + 1, _STEP):
                if any(quote[start : start + _RUN] in text for text in texts):
                    return True
        return False


def load() -> tuple[list[Path], list[Clause]]:
    folder = judged.folder_of("contracts")
    clauses = []
    for row in map(json.loads, (folder / "clauses.jsonl").read_text().splitlines()):
        pieces = "<omitted>".join(row["quotes"]).split("<omitted>")
        if quotes := [piece.strip() for piece in pieces if len(letters(piece)) >= _SHORTEST_QUOTE]:
            clauses.append(Clause(row["file"], row["contract"], row["category"], row["question"], quotes))
    return sorted(folder.glob("*.pdf")), clauses


def measure_postil(folder: Path, clauses: list[Clause], verdicts: Verdicts) -> None:
    with serving(folder) as server, connect(server.url) as client:

        def has_clause(clause: Clause, query: str, **arguments: object) -> bool:
            return clause.is_among((hit["filename"], hit["text"]) for hit in client.search(query, **arguments))

        def ask_each(question: str) -> None:
            client.every("results", "knowledge-search", query=question, each_document=True)

        def ask_one_by_one(question: str) -> None:
            for document_id in ids.values():
                client.search(question, document_ids=[document_id], top_k=2)

        ids = {each["filename"]: each["document_id"] for each in client.every("documents", "knowledge-show")}
        within = mean(
            has_clause(each, each.question, document_ids=[ids[each.filename]], top_k=HITS_WITHIN) for each in clauses
        )
        across = mean(has_clause(each, each.question_with_name, top_k=HITS_ACROSS) for each in clauses)
        together = apart = 0.0
        for question in sorted({clause.question for clause in clauses})[:5]:
            together += seconds(partial(ask_each, question))
            apart += seconds(partial(ask_one_by_one, question))
    verdicts.judge(within >= 0.76, f"within {within:.3f}", "0.76")
    verdicts.judge(across >= 0.83, f"across {across:.3f}", "0.83")
    verdicts.judge(together <= 0.2 * apart, f"each_document: {together / apart:.2f} × {len(ids)} searches", "0.2 ×")


def measure_haiku_rag(files: list[Path], clauses: list[Clause], verdicts: Verdicts) -> None:
    job = {
        "passages": {path.name: judged.passages(path) for path in files},
        "queries": [clause.question for clause in clauses] + [clause.question_with_name for clause in clauses],
        "only_in": [clause.filename for clause in clauses] + [None] * len(clauses),
        "limit": HITS_ACROSS,
    }
    answer = peers.run("haiku_rag", job)
    of_one, of_all = answer["texts"][: len(clauses)], answer["texts"][len(clauses) :]
    within = mean(clause.is_among(hits[:HITS_WITHIN]) for clause, hits in zip(clauses, of_one, strict=True))
    across = mean(clause.is_among(hits) for clause, hits in zip(clauses, of_all, strict=True))
    verdicts.note(f"{answer['name']}: within {within:.3f}, across {across:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="an existing folder that keeps the library for the next run")
    parser.add_argument("--alone", action="store_true", help="without haiku.rag")
    options = parser.parse_args()
    files, clauses = load()
    with Verdicts() as verdicts, scratch() as temporary:
        folder = options.keep or temporary
        run("add", *files, "--store", folder / "store", timeout=None).check_returncode()
        verdicts.note(f"{len(files)} contracts, {len(clauses)} clauses")
        measure_postil(folder, clauses, verdicts)
        if not options.alone:
            measure_haiku_rag(files, clauses, verdicts)


if __name__ == "__main__":
    main()
