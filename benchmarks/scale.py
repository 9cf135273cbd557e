"""Search at 1,000 and 10,000 documents of 30 chunks, on disk and in a bucket. The vectors are real ones, perturbed."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle
from pathlib import Path

import psutil
from moto.core.base_backend import BackendDict

from benchmarks import material, synthetic
from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from infra.cloud.stack import Cloud
from postil.application.store import Store
from postil.catalog.state import INDEX_SCHEMA, Generation
from postil.search.location import table_prefix
from postil.search.model_loading import embedder_for
from postil.search.table import TableWriter
from postil.settings import DEFAULT_MODEL, Settings
from tests.support.http import connect_with
from tests.support.running import serving

TABLE = "synthetic"


def searches(url: str, key: str | None, count: int, seed: int) -> list[float]:
    with connect_with(url, key) as client:

        def search(question: str, collection: str | None) -> None:
            answered.append(bool(client.call("knowledge-search", query=question, collection=collection)["results"]))

        # Every other search has a filter.
        answered, questions = list[bool](), zip(material.questions(count, seed), cycle([None, "default"]), strict=False)
        times = [seconds(partial(search, *each)) for each in questions]
    assert sum(answered) > 0.8 * count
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


def on_disk(folder: Path, verdicts: Verdicts) -> float:
    """Returns one client's p95."""
    with serving(folder) as server, watching_memory(server.process.pid) as memory, ThreadPoolExecutor(10) as pool:
        searches(server.url, None, 50, 0)
        alone = searches(server.url, None, 200, 1)
        together = [each for times in pool.map(partial(searches, server.url, None, 60), range(2, 12)) for each in times]
        searching = max(memory)
        with connect_with(server.url) as client:
            for number in range(5):
                client.add(material.page(number))
    verdicts.note(f"one client: {spread(alone)}")
    verdicts.judge(percentile(together, 0.95) < 0.5, f"ten clients: {spread(together)}", "p95 500 ms")
    figure = f"all processes: {searching:.0f} MB searching, {max(memory):.0f} MB with five adds after that"
    verdicts.judge(max(memory) < 2048, figure, "2 GB")
    return percentile(alone, 0.95)


def in_a_bucket(folder: Path, documents: int, generation: Generation, verdicts: Verdicts) -> None:
    with Cloud(folder / "logs") as cloud:
        blobs = folder / "store/blobs"
        for path in (blobs / table_prefix("default", TABLE)).rglob("*.*"):
            if path.is_file():
                cloud.store.backends.blobs.put(str(path.relative_to(blobs)), path)
        synthetic.register(cloud.store.workspace(), documents, generation)
        searches(cloud.mcp_url, cloud.key, 100, 0)
        cloud.aws.latency = 0.025
        with cloud.aws.counting() as requests:
            times = searches(cloud.mcp_url, cloud.key, 100, 1)
    # moto's accounts outlive its server, and the next size needs an empty one.
    BackendDict.reset()
    figure = (
        f"on `make cloud`, 25 ms added to each request: {spread(times)}, {requests.total() / 100:.0f} requests each"
    )
    verdicts.judge(percentile(times, 0.95) < 0.5, figure, "p95 500 ms")


def main() -> None:
    texts = [material.page(number, 130) for number in range(1000)]
    vectors = embedder_for(DEFAULT_MODEL).embed_passages(texts)
    with Verdicts() as verdicts:
        alone = []
        for documents in (1000, 10_000):
            with scratch() as folder:
                workspace = Store(Settings(store=str(folder / "store"))).workspace()
                table = TableWriter(workspace.writer.location, TABLE)
                chunks = synthetic.perturbed(texts, vectors, documents * synthetic.CHUNKS_PER_DOCUMENT)
                began = time.monotonic()
                empty = Generation(id=TABLE, model=DEFAULT_MODEL, schema_version=INDEX_SCHEMA)
                generation = synthetic.in_use(table, empty, *chunks)
                took = time.monotonic() - began
                synthetic.register(workspace, documents, generation)
                verdicts.note(f"{documents:,} documents, {len(chunks[0]):,} chunks, indexed in {took:.0f} s")
                in_a_bucket(folder, documents, generation, verdicts)
                alone.append(on_disk(folder, verdicts))
        verdicts.judge(alone[1] <= 2 * alone[0], f"one client's p95 grows {alone[1] / alone[0]:.2f} ×", "2 ×")


if __name__ == "__main__":
    main()
