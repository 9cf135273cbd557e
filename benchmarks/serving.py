"""A local server as its clients meet it: a first short PDF, then ten searchers beside a long one."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle

from benchmarks import material
from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from tests.support.client import connect
from tests.support.running import serving

CLIENTS = 10


def search_until(over: threading.Event, url: str, seed: int) -> list[float]:
    """Without a pause between searches. Any error ends the benchmark."""
    times = []
    with connect(url) as client:
        for question in cycle(material.questions(200, seed)):
            if over.is_set():
                break
            times.append(seconds(partial(client.call, "knowledge-search", query=question)))
    return times


def main() -> None:
    with Verdicts() as verdicts, scratch() as folder, serving(folder) as server, connect(server.url) as client:

        def add_and_find(first: int) -> None:
            added = client.add(file_path=str(folder / f"{first}.pdf"))
            assert client.search(material.page(first)[:200], document_ids=[added["document_id"]])

        for first, pages in ((0, 10), (10, 10), (20, 300)):
            (folder / f"{first}.pdf").write_bytes(material.book(pages, first))
        for first, state in ((0, "a new server and store"), (10, "a warm server")):
            took = seconds(partial(add_and_find, first))
            verdicts.judge(took < 5, f"10-page PDF added and found on {state}: {took:.1f} s", "5 s")

        over = threading.Event()
        with ThreadPoolExecutor(CLIENTS) as pool:
            searchers = [pool.submit(search_until, over, server.url, seed) for seed in range(CLIENTS)]
            try:
                took = seconds(partial(client.add, file_path=str(folder / "20.pdf")))
            finally:
                over.set()
            times = [each for searcher in searchers for each in searcher.result()]
        figure = f"{CLIENTS} clients searching while 300 pages were added in {took:.0f} s: {spread(times)}, no errors"
        verdicts.judge(percentile(times, 0.95) < 0.5, figure, "p95 500 ms")


if __name__ == "__main__":
    main()
