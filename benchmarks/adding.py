"""How near adding comes to the cost of embedding alone, how much room it takes, and how soon a new process answers.

python -m benchmarks.adding [long_pdf] [short_documents] [searching_short_documents] [store_size] [scans]
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from itertools import product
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


def add_folder(files: Path, store: Path) -> tuple[float, float, float]:
    """The seconds until every file can be searched by its words, until all are ready, and until the command ends."""
    count, catalog = len(list(files.iterdir())), Store(Settings(store=str(store))).workspace().catalog

    def count_ready() -> int:
        return sum(tally.documents for tally in catalog.tallies() if tally.status == "ready")

    def are_searchable() -> bool:
        # In this order, a document that becomes ready meanwhile is not counted twice.
        return count_ready() + sum(entry.has_words_only for entry in catalog.pending_entries(None)) == count

    began = time.monotonic()
    with subprocess.Popen([*COMMAND, "add", files, "--store", store], stdout=subprocess.DEVNULL) as adding:
        eventually(are_searchable, seconds=900, pause=1)
        words = time.monotonic() - began
        eventually(lambda: count_ready() == count, seconds=900, pause=0.25)
        ready = time.monotonic() - began
    assert adding.returncode == 0
    return words, ready, time.monotonic() - began


def folder_of(folder: Path, names: Iterable[str], content: Callable[[int], bytes]) -> Path:
    if not folder.exists():
        folder.mkdir()
        for number, name in enumerate(names):
            (folder / name).write_bytes(content(number))
    return folder


def one_page_pdfs(folder: Path) -> Path:
    return folder_of(folder / "pages", (f"{number}.pdf" for number in range(1000)), partial(material.book, 1))


@cache
def passages_in(files: Path) -> dict[str, list[tuple[str, int | None, list[str]]]]:
    return {path.name: judged.passages(path) for path in files.iterdir()}


def short_documents(folder: Path, verdicts: Verdicts) -> None:
    files = one_page_pdfs(folder)
    texts = [text for each in passages_in(files).values() for text, *_ in each]
    alone = embedding_alone(texts)
    words, took, ended = add_folder(files, folder / "pages-store")
    figure = f"1,000 one-page PDFs, {len(texts)} chunks: {took:.0f} s, {1000 / took:.0f} documents/s"
    verdicts.judge(took <= 1.4 * alone, f"{figure}, {took / alone:.2f} × embedding alone ({alone:.0f} s)", "1.4 ×")
    verdicts.note(f"the command ends after {ended:.0f} s, {ended / alone:.2f} ×")
    verdicts.judge(words <= 0.35 * took, f"all searchable by words: {words:.0f} s, {words / took:.2f} ×", "0.35 ×")


def searching_short_documents(folder: Path, verdicts: Verdicts) -> None:
    files, store = one_page_pdfs(folder), folder / "pages-store"
    timed(*COMMAND, "add", files, "--store", store)
    passages = passages_in(files)
    queries, search = material.questions(200), Store(Settings(store=str(store))).workspace().searcher.search
    assert search("warm up", Scope(), 10, 0)
    ours = [seconds(partial(search, query, Scope(), 10)) for query in queries]
    peer = peers.run("haiku_rag", {"passages": passages, "queries": queries, "limit": 10})
    figure = f"search through Python there: {spread(ours)}; {peer['name']}: {spread(peer['seconds'])}"
    verdicts.judge(percentile(ours, 0.5) <= percentile(peer["seconds"], 0.5), figure, "no slower")


def megabytes_in(folder: Path) -> float:
    size = 0
    for inner, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                size += Path(inner, name).stat().st_size
    return size / 1e6


def add_by_command(files: Path, folder: Path) -> None:
    timed(*COMMAND, "add", files, "--store", folder / "store")


def add_through_a_server(files: Path, folder: Path) -> None:
    """Each in turn, as an agent does. That makes a commit of each, and so the most versions."""
    with serving(folder, "--allow", files) as server, connect(server.url) as client:
        for path in files.iterdir():
            added = client.call("knowledge-add", file_path=str(path))
            eventually(lambda added=added: client.show(added["document_id"])["status"] == "ready", seconds=900)


def megabytes_at_rest(folder: Path) -> float:
    store = Store(Settings(store=str(folder)))
    workspace = store.workspace()
    store.finish_work()
    while workspace.catalog.state.get().generation.tidied_at:
        time.sleep(workspace.backends.index.keep_seconds)
        store.finish_work()
    return megabytes_in(folder)


def store_size(folder: Path, verdicts: Verdicts) -> None:
    reports = (f"{number}.pdf" for number in range(8))
    notes = (f"{number}.md" for number in range(500))
    loads = {
        "8 PDFs of 200 pages": folder_of(folder / "reports", reports, lambda number: material.book(200, 200 * number)),
        "500 short notes": folder_of(folder / "notes", notes, lambda number: material.page(number, 200).encode()),
    }
    for (name, files), add in product(loads.items(), (add_by_command, add_through_a_server)):
        with scratch() as place, ThreadPoolExecutor(1) as pool:
            adding, peak = pool.submit(add, files, place), 0.0
            while not wait([adding], timeout=0.1).done:
                peak = max(peak, megabytes_in(place / "store"))
            adding.result()
            left, rest = megabytes_in(place / "store"), megabytes_at_rest(place / "store")
        way = add.__name__.removeprefix("add_").replace("_", " ")
        figure = f"{name}, {way}: {peak:.0f} MB at the peak, {left:.0f} left, {rest:.0f} at rest, {peak / rest:.2f} ×"
        verdicts.judge(peak <= 2 * rest + 20, figure, "2 ×, plus 20 MB")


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
    in_order = (long_pdf, short_documents, searching_short_documents, store_size, scans)
    parts = {each.__name__: each for each in in_order}
    with Verdicts() as verdicts, scratch() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](folder, verdicts)


if __name__ == "__main__":
    main()
