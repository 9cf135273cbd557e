"""The hosted stack on loopback: each tool's speed, a search's requests after many adds, and what work costs."""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean

import psutil

from benchmarks import material
from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from infra.cloud.aws import Operation
from infra.cloud.stack import Cloud
from postil.application.operations import OPERATIONS
from tests.support.client import Client, eventually
from tests.support.http import connect_with
from tests.support.sessions import FEE, Session

WARM_UPS = 2
"""One for each of the instances that take turns."""
# US dollars, at the list prices of us-east-1. A DynamoDB request is taken for two units, since records exceed 1 KB.
GB_SECOND, INVOCATION, API_CALL, SQS_CALL = 0.0000166667, 0.2e-6, 1e-6, 0.4e-6
S3_READ, S3_WRITE, TABLE_READ, TABLE_WRITE = 0.4e-6, 5e-6, 2 * 0.125e-6, 2 * 0.625e-6


def price(operation: Operation) -> float:
    if operation.service == "s3":
        return {"GET": S3_READ, "HEAD": S3_READ, "DELETE": 0}.get(operation.name, S3_WRITE)
    if operation.service == "dynamodb":
        return TABLE_WRITE if operation.name in ("PutItem", "DeleteItem") else TABLE_READ
    # A message is received, deleted and invokes a function once; the emulator's own polling is left out.
    return {"ReceiveMessage": 0, "DeleteMessage": 2 * SQS_CALL + INVOCATION}.get(operation.name, SQS_CALL)


@contextmanager
def costing(cloud: Cloud, what: str, times: float, verdicts: Verdicts, calls: int = 0) -> Iterator[None]:
    def used() -> float:
        fleets = cloud.fleets.values()
        return sum(each.busy_seconds * fleet.function.megabytes / 1024 for fleet in fleets for each in fleet.instances)

    before = used()
    with cloud.aws.counting("s3", "dynamodb", "sqs") as requests:
        yield
    gb_seconds, services = (used() - before) * times, Counter[str]()
    for operation, count in requests.items():
        services[operation.service] += round(count * times) * (operation.name != "ReceiveMessage")
    dollars = gb_seconds * GB_SECOND + times * (sum(price(each) * n for each, n in requests.items()))
    dollars += times * calls * (API_CALL + INVOCATION)
    verdicts.note(f"{what}: ${dollars:.3f}; {gb_seconds:,.0f} GB-s, requests {dict(services)}")


def is_idle(cloud: Cloud) -> bool:
    """Twice, since the queues are asked one by one while messages move between them."""
    return cloud.store.backends.queue.is_idle() and cloud.store.backends.queue.is_idle()


def cold_listing(cloud: Cloud, client: Client, verdicts: Verdicts) -> None:
    client.ask("list_tools")
    started = [psutil.Process(each.process.pid) for each in cloud.fleets["api"].instances if each.process]
    mapped = {area.path for each in started for child in each.children() for area in child.memory_maps()}
    assert any("pydantic_core" in path for path in mapped)
    heavy = [
        name for name in ("lancedb", "pyarrow", "onnxruntime", "tokenizers") if any(name in path for path in mapped)
    ]
    verdicts.judge(
        not heavy, f"a cold tools/list loaded {', '.join(heavy) or 'neither LanceDB nor the model'}", "neither"
    )


def costs(cloud: Cloud, client: Client, verdicts: Verdicts) -> None:
    def ready() -> int:
        return sum(each.documents for each in cloud.store.workspace().catalog.tallies() if each.status == "ready")

    def load(*files: bytes) -> None:
        wanted = ready() + len(files)
        for content in files:
            key = f"inbox/default/costs/{hash(content)}.pdf"
            cloud.aws.account.s3.put_object(Bucket=cloud.stack.bucket, Key=key, Body=content)
        eventually(lambda: is_idle(cloud) and ready() == wanted, 600, pause=2)

    load(material.book(40, 5000), material.book(4, 6000, scanned=True))
    for what, pages, files in (
        ("1,000 pages in long PDFs", 100, [material.book(100, 7000)]),
        ("1,000 one-page PDFs", 20, [material.book(1, 8000 + number) for number in range(20)]),
        ("1,000 scanned pages", 10, [material.book(10, 9000, scanned=True)]),
    ):
        with costing(cloud, what, 1000 / pages, verdicts):
            load(*files)
    for question in material.questions(4):
        client.search(question)
    with costing(cloud, "1,000 searches", 20, verdicts, calls=50):
        for question in material.questions(50, 1):
            client.search(question)
    with costing(cloud, "a month of idle sweeps", 30 * 24 * 12, verdicts):
        cloud.sweep()


def each_tool(cloud: Cloud, client: Client, folder: Path, verdicts: Verdicts) -> None:
    """A series of calls for each, begun on an idle stack. The index writer works on beside the later calls."""
    (folder / "ten.pdf").write_bytes(material.book(10))
    document = {"document_id": client.add(upload_id=client.upload(folder / "ten.pdf"))["document_id"]}
    session = {"session_id": Session(client, **document, unit="row").id}
    relation = session | {"source_chunk_id": "row-0", "target_chunk_id": "row-1", "relation_type": "references"}
    entries = [{"title": f"Part {number}", "exact_string": f"Part {number}"} for number in range(10)]
    fees = "item,fee\n" + "".join(f"port {number},{number}\n" for number in range(100))
    sheet = {"document_id": client.add(fees, filename="fees.csv")["document_id"]}
    older = client.add(material.page(100))["document_id"]
    newer = client.add(f"{material.page(100)}\n\nOne more sentence.")["document_id"]
    series: dict[str, list[dict]] = {}
    for turn, question in enumerate(material.questions(WARM_UPS + 40)):
        added = [client.add(material.page(turn, 20), collection=name)["document_id"] for name in ("one", f"c{turn}")]
        section = client.call("get_document_index", document_id=added[0])["entries"][0]["section_id"]
        calls = {
            "knowledge-search": {"query": question},
            "knowledge-find": {"text": f"Part {turn}"},
            "knowledge-table": sheet | {"sql": f"SELECT sum(fee) FROM t1 WHERE fee > {turn}"},
            "knowledge-diff": {"document_id": newer, "against": older},
            "list_annotations": {},
            "list_sessions": {},
            "knowledge-read": document | {"page": turn % 10 + 1},
            "knowledge-view": document | {"page": turn % 10 + 1},
            "knowledge-show": {},
            "knowledge-status": {},
            "knowledge-upload": {"filename": "a.pdf", "size_bytes": 1},
            "get_document_index": document,
            "start_session": document | {"unit": "row"},
            "get_chunks": session,
            "get_progress": session,
            "export_annotations": session,
            "add_relation": relation,
            "remove_relation": relation,
            "annotate_chunk": session | {"chunk_id": "row-0", "summary": question},
            "annotate_chunks": session
            | {"annotations": [{"chunk_id": f"row-{n}", **FEE, "notes": question} for n in range(10)]},
            "create_document_index": document | {"index_entries": entries, "replace": True},
            "update_index_entry": {"document_id": added[0], "section_id": section, "long_description": question},
            "define_fields": {"fields": [{"name": "part", "type": "number", "description": question}]},
            "record_findings": {"findings": [document | {"field": "part", "value": None, "note": question}]},
            "get_findings": {},
            "knowledge-update": {"document_id": added[0], "metadata": {"turn": turn}},
            "knowledge-remove": {"document_id": added[0], "confirm": True},
            "knowledge-clear": {"collection": f"c{turn}", "confirm": True},
        }
        assert set(calls) == set(OPERATIONS) - {"knowledge-add"}
        for tool, arguments in calls.items():
            series.setdefault(tool, []).append(arguments)
    for tool, calls_of_tool in series.items():
        eventually(partial(is_idle, cloud), pause=0.5)
        times = [seconds(partial(client.call, tool, **arguments)) for arguments in calls_of_tool][WARM_UPS:]
        verdicts.judge(percentile(times, 0.95) < 0.5, f"{tool}: {spread(times)}", "p95 500 ms")


def after_many_adds(cloud: Cloud, count: int, verdicts: Verdicts) -> None:
    """Each add is its own commit. Searches follow each of the last eight, so every state between compactions counts."""
    per_search, per_add = [], []
    with connect_with(cloud.mcp_url, cloud.keys.create("many", "many")[1]) as client:
        for number in range(count):
            with cloud.aws.counting("s3") as requests:
                client.add(material.page(number, 130), filename=f"{number}.md")
            per_add.append(requests.total())
            if number < count - 8:
                continue
            eventually(partial(is_idle, cloud), pause=1)
            for turn, question in enumerate(material.questions(12, number)):
                with cloud.aws.counting() as requests:
                    assert client.search(question, min_relevance=0)
                per_search += [requests.total()] if turn >= 2 else []
    early, late = mean(per_add[count * 4 // 10 : count // 2]), mean(per_add[count * 9 // 10 :])
    verdicts.note(f"an add makes {early:.0f} S3 requests halfway, and {late:.0f} at the end")
    figure = (
        f"after {count:,} single adds, a warm search makes {mean(per_search):.1f} requests, at most {max(per_search)}"
    )
    verdicts.judge(mean(per_search) <= 30, figure, "30 on average")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "requests"], help="speed, requests, or both")
    parts = parser.parse_args().parts
    with Verdicts() as verdicts, scratch() as folder, Cloud(folder / "logs") as cloud:
        if "speed" in parts:
            with connect_with(cloud.mcp_url, cloud.key) as client:
                cold_listing(cloud, client, verdicts)
                costs(cloud, client, verdicts)
                each_tool(cloud, client, folder, verdicts)
        if "requests" in parts:
            after_many_adds(cloud, 1000, verdicts)


if __name__ == "__main__":
    main()
