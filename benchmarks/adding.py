"""How near adding comes to the cost of embedding alone, and how soon a new process answers.

python -m benchmarks.adding [long_pdf] [short_documents] [scans]
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks import judged, material, peers
from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from postil.application.store import Store
from postil.embedding.loading import embedder_for
from postil.search.hits import Scope
from postil.settings import DEFAULT_MODEL, Settings
from tests.support.client import connect, eventually
from tests.support.running import COMMAND, serving


def embed(texts: list[str]) -> None:
    embedder_for(DEFAULT_MODEL).embed_passages(texts)


def embedding_alone(texts: list[str]) -> float:
    """On every core, in processes that have their model loaded."""
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=embed, initargs=[["warm up"]]) as pool:
        list(pool.map(embed, [texts[:8]] * 16))
        return seconds(lambda: list(pool.map(embed, [texts[at : at + 16] for at in range(0, len(texts), 16)])))


def timed(*words: object) -> float:
    return seconds(partial(subprocess.run, list(map(str, words)), check=True, capture_output=True))


def long_pdf(folder: Path, verdicts: Verdicts) -> None:
    """Three books, each timed in turn alone, added and by the baseline, so that a slow minute hits all alike."""
    store, vectors = folder / "store", folder / "baseline.npy"
    rounds = []
    with serving(folder) as server, connect(server.url) as client:

        def add(path: Path) -> None:
            added = client.call("knowledge-add", file_path=str(path), wait_seconds=0)["document_id"]
            eventually(lambda: client.show(added)["status"] == "ready", pause=0.2)

        (folder / "first.pdf").write_bytes(material.book(20, 1000))
        add(folder / "first.pdf")
        for number in range(3):
            (path := folder / f"book-{number}.pdf").write_bytes(material.book(300, 300 * number))
            texts = [text for text, *_ in judged.passages(path)]
            alone, took = embedding_alone(texts), seconds(partial(add, path))
            baseline = peers.command("baseline", "add", path, vectors)
            plain = float(subprocess.check_output(baseline, stderr=subprocess.DEVNULL))
            verdicts.note(f"{len(texts)} chunks: alone {alone:.1f} s, added {took:.1f} s, the baseline {plain:.1f} s")
            rounds.append((alone, took, plain))
    alone, took, plain = map(median, zip(*rounds, strict=True))
    figure = f"300 pages on a running server: {took:.1f} s, {300 / took:.0f} pages/s"
    verdicts.judge(took <= 1.3 * alone, f"{figure}, {took / alone:.2f} × embedding alone ({alone:.1f} s)", "1.3 ×")
    verdicts.judge(
        plain >= 2 * took, f"{plain / took:.2f} × as fast as the baseline, once loaded ({plain:.1f} s)", "2 ×"
    )
    ours, theirs = (
        timed(*COMMAND, "add", path, "--store", folder / "new"),
        timed(*peers.command("baseline", "add", path, vectors)),
    )
    verdicts.note(f"from the process's start: `postil add` {ours:.1f} s, the baseline {theirs:.1f} s")

    query = material.questions(1)[0]
    ours = median(timed(*COMMAND, "search", query, "--store", store) for _ in range(3))
    theirs = median(timed(*peers.command("baseline", "search", vectors, query)) for _ in range(3))
    verdicts.judge(ours <= theirs / 3, f"start to first answer: {ours:.1f} s, the baseline {theirs:.1f} s", "a third")


def add_folder(files: Path, store: Path) -> tuple[float, float]:
    """The seconds until every file can be searched by its words, and until all are ready."""
    count, catalog = len(list(files.iterdir())), Store(Settings(store=str(store))).workspace().catalog

    def are_searchable() -> bool:
        # In this order, a document that becomes ready meanwhile is not counted twice.
        ready = sum(tally.documents for tally in catalog.tallies() if tally.status == "ready")
        return ready + sum(entry.has_words_only for entry in catalog.pending_entries(None)) == count

    began = time.monotonic()
    with subprocess.Popen([*COMMAND, "add", files, "--store", store], stdout=subprocess.DEVNULL) as adding:
        eventually(are_searchable, seconds=900, pause=0.5)
        words = time.monotonic() - began
    assert adding.returncode == 0
    return words, time.monotonic() - began


def short_documents(folder: Path, verdicts: Verdicts) -> None:
    files, store = folder / "pages", folder / "pages-store"
    files.mkdir()
    for number in range(1000):
        (files / f"{number}.pdf").write_bytes(material.book(1, number))
    passages = {path.name: judged.passages(path) for path in files.iterdir()}
    alone = embedding_alone([text for each in passages.values() for text, *_ in each])
    words, took = add_folder(files, store)
    figure = (
        f"1,000 one-page PDFs, {sum(map(len, passages.values()))} chunks: {took:.0f} s, {1000 / took:.0f} documents/s"
    )
    verdicts.judge(took <= 1.5 * alone, f"{figure}, {took / alone:.2f} × embedding alone ({alone:.0f} s)", "1.5 ×")
    verdicts.judge(words <= 0.35 * took, f"all searchable by words: {words:.0f} s, {words / took:.2f} ×", "0.35 ×")

    queries, search = material.questions(200), Store(Settings(store=str(store))).workspace().searcher.search
    assert search("warm up", Scope(), 10, 0)
    ours = [seconds(partial(search, query, Scope(), 10)) for query in queries]
    peer = peers.run("haiku_rag", {"passages": passages, "queries": queries, "limit": 10})
    figure = f"search through Python there: {spread(ours)}; {peer['name']}: {spread(peer['seconds'])}"
    verdicts.judge(percentile(ours, 0.5) <= percentile(peer["seconds"], 0.5), figure, "no slower")


def scans(folder: Path, verdicts: Verdicts) -> None:
    (folder / "scan.pdf").write_bytes(material.book(30, scanned=True))
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    one, two = (
        timed(
            "taskset",
            "-c",
            ",".join(cores[:count]),
            *COMMAND,
            "add",
            folder / "scan.pdf",
            "--store",
            folder / str(count),
        )
        for count in (1, 2)
    )
    verdicts.judge(
        one >= 1.7 * two, f"30 scanned pages: {one:.0f} s on one core, {two:.0f} s on two, {one / two:.2f} ×", "1.7 ×"
    )


def main() -> None:
    parts = {each.__name__: each for each in (long_pdf, short_documents, scans)}
    with Verdicts() as verdicts, scratch() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](folder, verdicts)


if __name__ == "__main__":
    main()
