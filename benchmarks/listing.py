"""Pages of list_annotations and list_sessions among 100,000 annotations, over MCP, on the embedded store."""

import argparse
from functools import partial

import httpx2

from benchmarks import material
from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from tests.support.client import Client, connect, eventually
from tests.support.running import serving
from tests.support.sessions import FEE, NOTE, Session

ROUNDS = 30
BATCH = 500


def annotate_library(client: Client, documents: int, rows: int) -> Session:
    """Each document is a table. One row in ten is labelled as a footnote, and one of them all has a tag."""
    words = [sentence[:40].replace("|", "") for sentence in material.sentences()[:rows]]
    ids = []
    for number in range(documents):
        table = "".join(f"| {number}.{row} | {words[row % len(words)]} |\n" for row in range(rows))
        text = f"| Code | Service |\n|---|---|\n{table}"
        ids.append(client.call("knowledge-add", text=text, filename=f"fees-{number}.md", wait_seconds=0)["document_id"])
    eventually(lambda: client.call("knowledge-status")["document_count"] == documents, 3600, pause=1)
    labels = [{"chunk_id": f"row-{row}", **(FEE if row % 10 else NOTE)} for row in range(rows)]
    for document_id in ids:
        session = Session(client, document_id=document_id, unit="row")
        for first in range(0, rows, BATCH):
            assert session.call("annotate_chunks", annotations=labels[first : first + BATCH])["error_count"] == 0
    session.annotate("row-0", tags=["rare"])
    # A search waits for its caller's writes, so the index writer is at rest afterwards.
    eventually(lambda: client.call("knowledge-search", query="code", min_relevance=0)["message"] is None, 3600)
    return session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=100, help="Annotated rows in each")
    given = parser.parse_args()
    total = given.documents * given.rows
    with Verdicts() as verdicts, scratch() as folder, serving(folder) as server, connect(server.url) as client:
        session = annotate_library(client, given.documents, given.rows)
        verdicts.note(f"{total:,} annotations on {given.documents:,} documents")
        footnotes = given.documents * len(range(0, given.rows, 10))
        for filters, expected in [({}, total), ({"category": "footnotes"}, footnotes), ({"tag": "rare"}, 1)]:
            first_page = partial(client.call, "list_annotations", **filters)
            assert first_page()["total"] == expected
            times = [seconds(first_page) for _ in range(ROUNDS)]
            verdicts.judge(percentile(times, 0.95) < 0.5, f"first page of {filters}: {spread(times)}", "p95 500 ms")
        times = []
        for turn in range(ROUNDS):
            session.annotate("row-0", notes=f"Turn {turn}")
            times.append(seconds(partial(client.call, "list_annotations")))
        verdicts.judge(percentile(times, 0.95) < 0.5, f"first page after a write: {spread(times)}", "p95 500 ms")
        times = [seconds(partial(client.call, "list_sessions")) for _ in range(ROUNDS)]
        verdicts.note(f"first page of sessions: {spread(times)}")
        reply = httpx2.get(client.call("list_annotations")["download_url"], timeout=600, trust_env=False)
        assert reply.text.count("\r\n") == total + 1
        verdicts.note(f"the CSV: {len(reply.content) / 2**20:.0f} MB in {reply.elapsed.total_seconds():.1f} s")


if __name__ == "__main__":
    main()
