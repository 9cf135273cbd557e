"""Search at 1,000 and 10,000 documents of 30 chunks, on disk and in a bucket. The vectors are real ones, perturbed."""

import argparse
import os
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
from moto.core.base_backend import BackendDict

from benchmarks import material, recall, synthetic
from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from benchmarks.scale_libraries import RELEASE, TABLE, Libraries
from infra.cloud.stack import Cloud
from postil.embedding.loading import embedder_for
from postil.models import DEFAULT_MODEL
from postil.search.index.filters import Filter
from postil.search.index.location import table_prefix
from postil.search.index.reader import TableReader
from tests.support.http import connect_with
from tests.support.running import serving

PARTS = ("recall", "disk", "bucket")
FILTERED = synthetic.COLLECTIONS[0]
_TURNS = 4


def questions(count: int, seed: int) -> list[str]:
    """Every third has a word from the long tail of the vocabulary."""
    asked = material.questions(count, seed)
    for at, word in zip(range(0, count, 3), synthetic.made_up_words(count, seed + 1), strict=False):
        asked[at] += f" {word}"
    return asked


def searches(url: str, key: str | None, count: int, seed: int) -> list[float]:
    with connect_with(url, key) as client:

        def search(question: str, collection: str | None) -> None:
            answered.append(bool(client.call("knowledge-search", query=question, collection=collection)["results"]))

        answered: list[bool] = []
        # Every other search has a filter, which leaves out three rows in four.
        asked = zip(questions(count, seed), cycle([None, FILTERED]), strict=False)
        times = [seconds(partial(search, *each)) for each in asked]
    assert sum(answered) > 0.8 * count, "the times would be those of finding nothing"
    return times


@contextmanager
def watching_memory(pid: int) -> Iterator[list[float]]:
    """Samples the resident megabytes of a process and its children."""
    samples, over = [0.0], threading.Event()

    def watch() -> None:
        while not over.wait(0.25):
            with suppress(psutil.Error):
                family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
                samples.append(sum(each.memory_info().rss for each in family) / 2**20)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield samples
    finally:
        over.set()
        thread.join()


def of_one_client(url: str) -> list[float]:
    searches(url, None, 40, 0)
    return searches(url, None, 100, 2)


def of_ten_clients(url: str, turn: int) -> list[float]:
    """No question is asked twice."""
    seeds = range(4 + 20 * turn, 24 + 20 * turn, 2)
    with ThreadPoolExecutor(10) as pool:
        return [each for times in pool.map(partial(searches, url, None, 30), seeds) for each in times]


def on_disk(libraries: Libraries, verdicts: Verdicts) -> float:
    """Returns the p95 of one client."""
    the_release = serving(libraries.the_releases, program=[RELEASE / "bin/postil"], PYTHONPATH="")
    with scratch() as folder:
        # The adds must not change the library that is kept.
        shutil.copytree(libraries.ours / "store", folder / "store")
        # Otherwise the copy would still be going to the disk during the searches.
        os.sync()
        with the_release as theirs, serving(folder) as server, watching_memory(server.process.pid) as memory:
            their_alone, alone = of_one_client(theirs.url), of_one_client(server.url)
            their_together, together = [], []
            # They take turns, so that a slow minute hits both alike.
            for turn in range(_TURNS):
                their_together += of_ten_clients(theirs.url, turn)
                together += of_ten_clients(server.url, turn)
            searching = max(memory)
            with connect_with(server.url) as client:
                for number in range(5):
                    client.add(material.page(number))
    verdicts.note(f"one client: {spread(alone)}; the release: {spread(their_alone)}")
    verdicts.judge(percentile(together, 0.95) < 0.5, f"ten clients: {spread(together)}", "p95 500 ms")
    ratio = percentile(together, 0.95) / percentile(their_together, 0.95)
    verdicts.judge(ratio <= 0.8, f"the release: {spread(their_together)}, so our p95 is {ratio:.2f} ×", "0.8 ×")
    verdicts.judge(searching < 1024, f"all processes: {searching:.0f} MB searching", "1 GB")
    verdicts.judge(max(memory) < 2048, f"all processes: {max(memory):.0f} MB with five adds after that", "2 GB")
    return percentile(alone, 0.95)


def measure_recall(libraries: Libraries, verdicts: Verdicts) -> None:
    workspace, (texts, vectors) = libraries.workspace, libraries.content()
    reader = TableReader(workspace.writer.location, workspace.catalog.state.get().generation)
    queries = embedder_for(DEFAULT_MODEL).embed_passages(questions(100, 0))
    owners = np.arange(len(texts)) // synthetic.CHUNKS_PER_DOCUMENT
    kept = np.flatnonzero([synthetic.collection_of(owner) == FILTERED for owner in owners])
    whole = recall.at_ten(reader, Filter(), queries, texts, vectors)
    where = Filter(f"collection = '{FILTERED}'")
    filtered = recall.at_ten(reader, where, queries, [texts[row] for row in kept], vectors[kept])
    verdicts.judge(min(whole, filtered) >= 0.95, f"recall@10 {whole:.3f}, and {filtered:.3f} with the filter", "0.95")


def in_a_bucket(libraries: Libraries, verdicts: Verdicts) -> None:
    with scratch() as logs, Cloud(logs) as cloud:
        blobs = libraries.ours / "store/blobs"
        for path in (blobs / table_prefix("default", TABLE)).rglob("*.*"):
            if path.is_file():
                cloud.store.backends.blobs.put(str(path.relative_to(blobs)), path)
        generation = libraries.workspace.catalog.state.get().generation
        synthetic.register(cloud.store.workspace(), libraries.documents, generation)
        searches(cloud.mcp_url, cloud.key, 100, 0)
        cloud.aws.latency = 0.025
        with cloud.aws.counting() as requests:
            times = searches(cloud.mcp_url, cloud.key, 100, 2)
    # moto's accounts outlive its server, and the next size needs an empty one.
    BackendDict.reset()
    figure = f"on `make cloud`, 25 ms added to each request: {spread(times)}"
    verdicts.judge(percentile(times, 0.95) < 0.5, figure, "p95 500 ms")
    verdicts.judge(requests.total() <= 1500, f"{requests.total() / 100:.1f} requests a search", "15")
    verdicts.note(", ".join(f"{kind.name} {count / 100:.1f}" for kind, count in requests.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000], help="numbers of documents")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="what to measure")
    parser.add_argument("--keep", type=Path, help="an existing folder that keeps the libraries for the next run")
    options = parser.parse_args()
    with Verdicts() as verdicts, scratch() as temporary:
        alone = []
        for documents in options.sizes:
            libraries = Libraries((options.keep or temporary).resolve(), documents)
            verdicts.note(f"{documents:,} documents, {libraries.chunks:,} chunks")
            libraries.build_ours()
            if "recall" in options.parts:
                measure_recall(libraries, verdicts)
            if "disk" in options.parts:
                libraries.build_the_releases()
                alone.append(on_disk(libraries, verdicts))
            if "bucket" in options.parts:
                in_a_bucket(libraries, verdicts)
        if len(alone) > 1:
            verdicts.judge(alone[-1] <= 2 * alone[0], f"one client's p95 grows {alone[-1] / alone[0]:.2f} ×", "2 ×")


if __name__ == "__main__":
    main()
