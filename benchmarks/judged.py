"""Judged collections, which are not part of the project. BENCH_DATA names the folder that holds them."""

import json
import math
import os
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from postil.embedding.loading import embedder_for
from postil.models import DEFAULT_MODEL
from postil.search.index.vectors import chunk_window, titles_before
from postil.text.chunking import split
from tests.support.reading import read

Place = tuple[str, int | None]
"""A filename and a page."""


@dataclass(frozen=True)
class Collection:
    files: list[Path]
    queries: list[str]
    answers: list[set[Place]]

    @property
    def is_paged(self) -> bool:
        return self.files[0].suffix == ".pdf"

    def first_tens(self, hits: list[list[Place]]) -> list[list[Place]]:
        """Of pages, the first ten hits; of whole documents, the first ten distinct ones."""
        places = [[(name, page) for name, page in each] for each in hits]
        return [(each if self.is_paged else list(dict.fromkeys(each)))[:10] for each in places]

    def successes(self, hits: list[list[Place]]) -> int:
        return sum(bool(set(top) & wanted) for top, wanted in zip(self.first_tens(hits), self.answers, strict=True))

    def ndcg(self, hits: list[list[Place]]) -> float:
        gains = [1 / math.log2(rank + 2) for rank in range(10)]
        return mean(
            sum(gain for gain, place in zip(gains, top, strict=False) if place in wanted) / sum(gains[: len(wanted)])
            for top, wanted in zip(self.first_tens(hits), self.answers, strict=True)
        )


def folder_of(name: str) -> Path:
    folder = Path(os.environ.get("BENCH_DATA", ""), name)
    if not os.environ.get("BENCH_DATA") or not folder.is_dir():
        sys.exit(f"Not run: this needs `make bench DATA=FOLDER`, with {name}/ in it. See docs/benchmarks.md.")
    return folder.resolve()


def load(name: str, work: Path) -> Collection:
    """Abstracts in BEIR's layout are written to `work` as Markdown."""
    folder = folder_of(name)

    def rows(file: str) -> list[dict]:
        return [json.loads(line) for line in (folder / file).read_text().splitlines()]

    if (folder / "questions.jsonl").exists():
        questions = rows("questions.jsonl")
        answers = [{(each["file"], page) for page in each["pages"]} for each in questions]
        return Collection(sorted(folder.glob("*.pdf")), [each["text"] for each in questions], answers)
    texts = {
        work / f"{row['_id']}.md": f"# {row['title']}\n\n{row['text']}" for row in rows("corpus.jsonl") if row["text"]
    }
    for path, text in texts.items():
        path.write_text(text)
    judged: dict[str, set[Place]] = defaultdict(set)
    for query, document, _ in map(str.split, (folder / "qrels.tsv").read_text().splitlines()[1:]):
        judged[query].add((f"{document}.md", None))
    queries = rows("queries.jsonl")
    return Collection(list(texts), [each["text"] for each in queries], [judged[each["_id"]] for each in queries])


def passages(path: Path) -> list[tuple[str, int | None, list[str]]]:
    """Postil's chunks of a file, with their pages and the headings above them."""
    reading, embedder = read(path).reading, embedder_for(DEFAULT_MODEL)
    chunks = split(reading, embedder.count_tokens, chunk_window(embedder))
    return [(each.text(reading), each.page, titles_before(each, each.text(reading))) for each in chunks]
