"""Every annotation tool on a session of 100 chunks, over MCP, on the embedded store."""

from functools import partial

from benchmarks import material
from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from tests.support.client import connect
from tests.support.running import serving
from tests.support.sessions import FEE, Session

CHUNKS, ROUNDS = 100, 30


def main() -> None:
    texts = material.sentences()[:CHUNKS]
    config = {"chunks": [{"chunk_id": f"row-{n}", "position": n, "text": text} for n, text in enumerate(texts)]}
    with Verdicts() as verdicts, scratch() as folder, serving(folder) as server, connect(server.url) as client:
        document_id = client.add("\n\n".join(texts))["document_id"]
        for kind, source in {
            "config": {"config": config},
            "document": {"document_id": document_id, "unit": "row"},
        }.items():
            session, times = Session(client, **source), {}
            assert session.started["chunk_count"] == CHUNKS
            for turn in range(ROUNDS):
                relation = {
                    "source_chunk_id": "row-0",
                    "target_chunk_id": f"row-{turn + 1}",
                    "relation_type": "footnotes",
                }
                batch = [{"chunk_id": f"row-{n}", **FEE, "summary": f"Turn {turn}"} for n in range(CHUNKS)]
                calls = {
                    "annotate_chunk": {"chunk_id": f"row-{turn}", "tags": [f"tag {turn}"]},
                    "annotate_chunks": {"annotations": batch},
                    "add_relation": relation,
                    "remove_relation": relation,
                    "get_chunks": {"limit": CHUNKS},
                    "get_progress": {},
                    "export_annotations": {},
                }
                times.setdefault("start_session", []).append(seconds(partial(Session, client, **source)))
                for tool, arguments in calls.items():
                    times.setdefault(tool, []).append(seconds(partial(session.call, tool, **arguments)))
            for tool, each in times.items():
                verdicts.judge(percentile(each, 0.95) < 0.2, f"{tool} on a {kind}: {spread(each)}", "p95 200 ms")


if __name__ == "__main__":
    main()
