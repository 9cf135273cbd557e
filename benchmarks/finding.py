"""knowledge-find among 10,000 documents of 30 chunks, through MCP: python -m benchmarks.finding"""

import argparse
import random
import string
import time
from functools import partial

from benchmarks import material, synthetic
from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from benchmarks.stored_texts import store_text
from postil.application.store import Store
from postil.catalog.summaries import shard_of
from postil.finding.sketches import Sketches
from postil.settings import Settings
from postil.text.model import Block
from tests.support.client import connect
from tests.support.running import serving

QUERIES = 60


def fill(store: Store, documents: int) -> dict[str, list[str]]:
    """Returns, by kind, what stands in only one document. A phrase is made of words that stand in most."""
    chance = random.Random(0)
    pages = [material.page(number, 130) for number in range(2000)]
    common = [word for word in " ".join(pages).split() if word.isalpha()]
    rare: dict[str, list[str]] = {"word of 4 letters": [], "word of 8 letters": [], "phrase of 4 common words": []}
    for number in range(documents):
        short, long = ("".join(chance.choices(string.ascii_lowercase, k=length)) for length in (4, 8))
        own = [short, long, " ".join(chance.choices(common, k=4))]
        for texts, text in zip(rare.values(), own, strict=True):
            texts.append(text)
        paragraphs = [*chance.sample(pages, synthetic.CHUNKS_PER_DOCUMENT), ", ".join(own)]
        store_text(store.workspace(), number, [Block("paragraph", text) for text in paragraphs])
    for shard in {shard_of(synthetic.document_id(number)) for number in range(documents)}:
        store.workspace().catalog.summaries.refresh(shard)
    return {kind: chance.choices(texts, k=QUERIES) for kind, texts in rare.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000)
    documents = parser.parse_args().documents
    with Verdicts() as verdicts, scratch() as folder:
        store = Store(Settings(store=str(folder / "store")))
        rare = fill(store, documents)
        began = time.process_time()
        while not Sketches(store.workspace().catalog, store.workspace().contents).gather(must_yield=lambda: False):
            pass
        took = time.process_time() - began
        blobs = store.backends.blobs
        texts = sum(blob.size for blob in blobs.list("default/documents") if blob.key.endswith("text.md"))
        sketches = sum(blob.size for blob in blobs.list("default/sketches"))
        visible = sum(blob.size for blob in blobs.list("default/documents") if "/visible-" in blob.key)
        verdicts.note(f"{documents:,} documents, {texts / 1e6:.0f} MB of text")
        verdicts.note(
            f"{sketches / 1e6:.0f} MB of sketches, {visible / 1e6:.0f} MB of visible text: {took:.0f} s of CPU"
        )

        with serving(folder) as server, connect(server.url) as client:

            def find(**arguments: str) -> None:
                found = client.call("knowledge-find", **arguments)
                assert found["total"] and found["complete"]

            verdicts.note(
                f"a new server's first find: {seconds(partial(find, text=rare['word of 8 letters'][0])):.1f} s"
            )
            for kind, queries in rare.items():
                times = [seconds(partial(find, text=query)) for query in queries]
                verdicts.judge(percentile(times, 0.95) < 0.5, f"a rare {kind}: {spread(times)}", "p95 500 ms")
            by_name = partial(client.call, "knowledge-show", path="7.md")
            assert by_name()["total"] == 1
            verdicts.note(f"knowledge-show by `path`: {spread([seconds(by_name) for _ in range(20)])}")

            def count(**arguments: str) -> str:
                began = time.perf_counter()
                pages = client.pages("knowledge-find", **arguments)
                calls, last = next((calls, page) for calls, page in enumerate(pages, start=1) if page["complete"])
                assert last["total"]
                return f"{last['total']:,} counted in {time.perf_counter() - began:.1f} s, calls: {calls}"

            verdicts.note(f"a word as a pattern, which reads every text: {count(pattern=rare['word of 8 letters'][0])}")
            common = max(material.page(0, 130).split(), key=len)
            verdicts.note(f"a word that most texts have: {count(text=common)}")


if __name__ == "__main__":
    main()
