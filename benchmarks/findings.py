"""A grid of 10,000 documents and 30 fields: a page, a query and a batch, on a folder and on `make cloud`."""

import argparse
import random
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import psutil

from benchmarks.measuring import Verdicts, percentile, scratch, seconds, spread
from benchmarks.stored_texts import one_commit, store_text
from infra.cloud.stack import Cloud
from postil.application.store import Store
from postil.catalog import transitions
from postil.catalog.migrations import stamped
from postil.catalog.summaries import shard_of
from postil.review.fields import FieldDefinition, Value, as_text
from postil.review.findings import Finding, Quotation, Status
from postil.settings import Settings
from postil.text.model import Block
from postil.wiring import Workspace
from tests.support.client import Client, connect
from tests.support.http import connect_with
from tests.support.running import serving

ROUNDS = 20
STATES = ["Delaware", "New York", "Ohio", "Texas"]
KINDS = [
    FieldDefinition(name="cap", type="number", unit="USD"),
    FieldDefinition(name="expires", type="date"),
    FieldDefinition(name="party", type="text"),
    FieldDefinition(name="law", type="choice", options=STATES),
    FieldDefinition(name="assignable", type="boolean"),
]
FIELDS = [kind.but(name=f"{kind.name}_{number}") for number in range(6) for kind in KINDS]
QUERY = "SELECT filename, cap_0 FROM findings WHERE expires_0 < DATE '2027-01-01' AND law_0 = 'Ohio' ORDER BY 2 DESC"
_STATUSES: list[Status] = ["recorded"] * 6 + ["approved"] * 3 + ["rejected"]
_BATCH_DOCUMENTS, _BATCH_FIELDS = 20, 10


def values_of(number: int) -> list[Value]:
    chance = random.Random(number)
    values: list[Value] = []
    for _ in range(len(FIELDS) // len(KINDS)):
        day = date(2026, 1, 1) + timedelta(chance.randrange(3000))
        party = f"Holding {chance.randrange(10**6)} Limited"
        values += [chance.randrange(10**6), day.isoformat(), party, chance.choice(STATES), chance.random() < 0.5]
    return values


def clauses_of(values: list[Value]) -> list[str]:
    return [
        f"For the purposes of clause {clause}, the parties have agreed on {as_text(value)}, and on nothing besides."
        for clause, value in enumerate(values, 1)
    ]


def fill(workspace: Workspace, documents: int) -> None:
    """Every cell of a folder's grid, with its text and its note. Nothing is embedded, so no search finds them."""
    workspace.catalog.state.establish()
    workspace.fields.adopt("default", FIELDS)
    by_shard: dict[str, list[str]] = {}
    for number in range(documents):
        with one_commit(workspace):
            document_id = _store_reviewed(workspace, number)
        by_shard.setdefault(shard_of(document_id), []).append(f"{document_id}.1")
    summaries = workspace.findings.summaries
    for shard, text_keys in by_shard.items():
        workspace.catalog.summaries.refresh(shard)
        summaries.save({key: summaries.follow(key) for key in text_keys})


def _store_reviewed(workspace: Workspace, number: int) -> str:
    values = values_of(number)
    clauses = clauses_of(values)
    document_id = store_text(workspace, number, [Block("paragraph", clause) for clause in clauses])
    workspace.catalog.commit(document_id, transitions.expect_notes)
    chance, start = random.Random(number), 0
    for field, value, clause in zip(FIELDS, values, clauses, strict=True):
        evidence = (Quotation(clause, None, start, start + len(clause)),)
        stated = None if field.type in ("choice", "boolean") else True
        finding = Finding("recorded", value, stated, field.unit, evidence, author="agent")
        note = replace(finding, status=chance.choice(_STATUSES)).as_note(field.name)
        stored = note.but(id=field.key, version=1, stamp=1).model_dump(mode="json", exclude_defaults=True)
        workspace.catalog.records.put(f"{workspace.name}/notes/{document_id}", f"finding/1/{note.key}", stamped(stored))
        start += len(clause) + 2
    return document_id


def copy_summaries(source: Workspace, folder: Path, target: Workspace) -> None:
    """moto would take an hour over the notes. Without them, a request that read one for each document would fail."""
    target.catalog.state.establish()
    for partition in ["fields", "grid", "summaries", *(f"directory/{digit:x}" for digit in range(16))]:
        for record in source.catalog.records.scan(f"{source.name}/{partition}"):
            target.catalog.records.put(f"{target.name}/{partition}", record.key, record.value)
    for path in (folder / "store/blobs" / source.name / "grid").iterdir():
        target.backends.blobs.put(f"{target.name}/grid/{path.name}", path)


def read(client: Client, documents: int, limit: float, verdicts: Verdicts) -> float:
    """Returns the median time of a page."""
    page, query = partial(client.call, "get_findings"), partial(client.call, "knowledge-table", sql=QUERY)
    verdicts.note(f"the first page of a new process: {seconds(page):.1f} s; its first query: {seconds(query):.1f} s")
    counts = page()["counts"]
    assert (sum(counts.values()), counts["pending"]) == (documents * len(FIELDS), 0) and query()["rows"]
    pages, queries = ([seconds(action) for _ in range(ROUNDS)] for action in (page, query))
    for name, times in (("a page of get_findings", pages), ("a filtered query", queries)):
        verdicts.judge(percentile(times, 0.95) < limit, f"{name}: {spread(times)}", f"p95 {limit} s")
    return percentile(pages, 0.5)


def record(client: Client, limit: float, verdicts: Verdicts) -> None:
    items = []
    for number in range(-_BATCH_DOCUMENTS, 0):
        values = values_of(number)
        clauses = clauses_of(values)
        document_id = client.add("\n\n".join(clauses), filename=f"new{number}.md")["document_id"]
        for field, value, clause in [*zip(FIELDS, values, clauses, strict=True)][:_BATCH_FIELDS]:
            evidence = [{"quote": clause}]
            items.append({"document_id": document_id, "field": field.name, "value": value, "evidence": evidence})
    results = []
    took = seconds(lambda: results.append(client.call("record_findings", findings=items)))
    assert results[0]["success_count"] == len(items)
    verdicts.judge(took < 5, f"recording {len(items)} findings in {_BATCH_DOCUMENTS} documents: {took:.1f} s", "5 s")
    times = []
    for turn, item in enumerate(items[:ROUNDS]):
        client.call("record_findings", findings=[item | {"note": f"Turn {turn}"}])
        times.append(seconds(partial(client.call, "get_findings")))
    verdicts.judge(percentile(times, 0.95) < limit, f"a page after a write: {spread(times)}", f"p95 {limit} s")


def measure(documents: int, in_cloud: bool, verdicts: Verdicts) -> float:
    with scratch() as folder:
        workspace = Store(Settings(store=str(folder / "store"))).workspace()
        fill(workspace, documents)
        verdicts.note(f"{documents:,} documents and {len(FIELDS)} fields, on a folder")
        with serving(folder) as server, connect(server.url) as client:
            median = read(client, documents, 1, verdicts)
            process = psutil.Process(server.process.pid)
            megabytes = sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 2**20
            verdicts.judge(megabytes < 1000, f"the server and its children hold {megabytes:.0f} MB", "1 GB")
            if in_cloud:
                with Cloud(folder / "logs") as cloud, connect_with(cloud.mcp_url, cloud.key) as hosted:
                    copy_summaries(workspace, folder, cloud.store.workspace())
                    verdicts.note("on `make cloud`")
                    read(hosted, documents, 3, verdicts)
                    record(hosted, 3, verdicts)
                verdicts.note("on the folder again")
            record(client, 1, verdicts)
    return median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000, help="It is also run with a tenth of them")
    parser.add_argument("--no-cloud", action="store_true")
    given = parser.parse_args()
    with Verdicts() as verdicts:
        small = measure(given.documents // 10, False, verdicts)
        large = measure(given.documents, not given.no_cloud, verdicts)
        verdicts.judge(large <= 10 * small, f"ten times the grid takes {large / small:.1f} times as long", "10")


if __name__ == "__main__":
    main()
