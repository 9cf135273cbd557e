"""Pages of list_annotations and list_sessions among 100,000 annotations, over MCP, on the embedded store."""

import argparse
from functools import partial

import httpx2

from benchmarks import material
from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from benchmarks.stored_texts import one_commit, store_text
from postil.annotation.model import Annotation
from postil.application.store import Store
from postil.settings import Settings
from postil.text import markup
from postil.wiring import Workspace
from tests.support.client import Client, connect, eventually
from tests.support.running import serving
from tests.support.sessions import FEE, NOTE, Session

ROUNDS = 30
BATCH = 500


def table(number: int, rows: int) -> list[list[str]]:
    words = [sentence[:40] for sentence in material.sentences()[:rows]]
    return [["Code", "Service"], *([f"{number}.{row}", words[row % len(words)]] for row in range(rows))]


def label(row: int) -> dict[str, list[str]]:
    return FEE if row % 10 else NOTE


def store_annotated(workspace: Workspace, documents: int, rows: int) -> None:
    """Straight into the records, since a list reads nothing from the search index and embedding would take minutes."""
    for number in range(documents):
        document_id = store_text(workspace, number, markup.table(table(number, rows), 1))
        opened = workspace.sessions.start_on_document(document_id, "row", None)
        notes = [opened.note(piece, Annotation(**label(piece.position))) for piece in opened.layout.pieces]
        with one_commit(workspace):
            for note in notes:
                workspace.notes.change(opened.shelf, [note.key], lambda *_, note=note: note, "benchmark", 1)
        workspace.notes.recount(opened.shelf)


def add_annotated(client: Client, number: int, rows: int) -> Session:
    """One document goes the whole way, so that it can be written to. One of its rows has a tag."""
    text = "".join(f"{code},{service.replace(',', '')}\n" for code, service in table(number, rows))
    session = Session(client, document_id=client.add(text, filename="fees.csv")["document_id"], unit="row")
    for first in range(0, rows, BATCH):
        labels = [{"chunk_id": f"row-{row}", **label(row)} for row in range(first, min(first + BATCH, rows))]
        assert session.call("annotate_chunks", annotations=labels)["error_count"] == 0
    session.annotate("row-0", tags=["rare"])
    # A search waits for its caller's writes, so the index writer is at rest afterwards.
    eventually(lambda: client.call("knowledge-search", query="code", min_relevance=0)["message"] is None, 600)
    return session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=100, help="Annotated rows in each")
    given = parser.parse_args()
    total = given.documents * given.rows
    with Verdicts() as verdicts, scratch() as folder, serving(folder) as server, connect(server.url) as client:
        session = add_annotated(client, given.documents, given.rows)
        store_annotated(Store(Settings(store=str(folder / "store"))).workspace(), given.documents - 1, given.rows)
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
