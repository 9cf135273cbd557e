"""What goes wrong on one machine: crashes, hangs, a full disk, missing programs."""

import base64
import errno
import os
import time
from pathlib import Path

import pytest

from postil.storage.queue import MAX_DELIVERIES, STAGES
from tests.support.client import connect, eventually
from tests.support.running import run, run_json, serving
from tests.support.samples import BEES, KILN, TIDES, Scanned, pdf

BOOK = "\n".join(f"# Kiln {number}\n\nKiln {number} fires stoneware for {number} hours." for number in range(70))


def indexed_positions(client, document_id):
    """From the table itself, since a search would hide a doubled row."""
    import lancedb

    workspace = client.workspace
    database = lancedb.connect(workspace.backends.index.of(workspace.name).uri)
    rows = database.open_table(workspace.catalog.state.get().generation.id).to_arrow().to_pylist()
    return sorted(row["position"] for row in rows if row["document_id"] == document_id)


def test_every_message_may_come_twice_and_late(idle):
    added = idle.call("knowledge-add", text=BOOK, wait_seconds=0)
    seen = []
    while delivery := idle.queue.receive(STAGES, 600):
        seen.append(delivery.body)
        for body in (delivery.body, *reversed(seen)):
            idle.store.handle(body, 1)
        idle.queue.ack(delivery)
    assert idle.show(added["document_id"])["status"] == "ready"
    assert indexed_positions(idle, added["document_id"]) == list(range(70))


def test_the_sweep_queues_again_whatever_message_is_lost(idle):
    added = idle.call("knowledge-add", text=BOOK, wait_seconds=0)
    rounds = 0
    while idle.show(added["document_id"])["status"] != "ready":
        while lost := idle.queue.receive(STAGES, 600):
            idle.queue.ack(lost)
        idle.store.sweep(now=time.time() + 60)
        assert idle.step()
        rounds += 1
    assert rounds >= 5
    assert indexed_positions(idle, added["document_id"]) == list(range(70))


def test_a_backlog_is_not_taken_for_a_loss(idle):
    idle.call("knowledge-add", text=KILN, wait_seconds=0)
    idle.store.sweep(now=time.time() + 3000)
    assert idle.queue.receive(STAGES, 600)
    assert idle.queue.receive(STAGES, 600) is None


def test_progress_shows_and_a_document_removed_at_any_step_never_returns(idle):
    stages = []
    for steps in range(6):
        added = idle.call("knowledge-add", text=BOOK, wait_seconds=0)
        for _ in range(steps):
            idle.step("extract", "embed")
        stages.append(tuple(idle.show(added["document_id"])["progress"].values()))
        assert idle.search("stoneware") == []
        idle.call("knowledge-remove", document_id=added["document_id"], confirm=True)
        idle.drain()
        assert idle.call("knowledge-show")["total"] == 0
        assert idle.search("stoneware") == []
    assert stages[:5] == [("queued", 0, 1), ("embed", 0, 3), ("embed", 1, 3), ("embed", 2, 3), ("index", 0, 1)]


def test_a_file_that_kills_every_worker_fails_alone(idle):
    poison = idle.call("knowledge-add", text=KILN, wait_seconds=0)
    for _ in range(MAX_DELIVERIES):
        idle.queue.receive(STAGES, 0)
    sound = idle.call("knowledge-add", text=BEES, wait_seconds=0)
    idle.drain()
    failed = idle.show(poison["document_id"])
    assert (failed["status"], "crashed" in failed["error"]["message"]) == ("failed", True)
    assert idle.show(sound["document_id"])["status"] == "ready"

    again = idle.call("knowledge-add", text=KILN, wait_seconds=0)
    idle.drain()
    assert (again["document_id"], idle.show(again["document_id"])["status"]) == (poison["document_id"], "ready")


@pytest.mark.parametrize("writes_left", range(5))
def test_a_full_disk_says_so_and_the_file_can_be_added_afterwards(idle, monkeypatch, writes_left):
    idle.call("knowledge-add", text=BEES, wait_seconds=0)
    idle.drain()
    blobs, room = idle.store.backends.blobs, iter(range(writes_left))

    def put(key, content, real=blobs.put):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(key, content)

    with monkeypatch.context() as full:
        full.setattr(blobs, "put", put)
        if writes_left:
            added = idle.call("knowledge-add", text=KILN, wait_seconds=0)
            idle.drain()
            error = idle.show(added["document_id"])["error"]
        else:
            error = vars(idle.refusal("knowledge-add", text=KILN))
        assert (error["code"], "Free some space" in error["message"]) == ("storage_full", True)
        assert idle.search("queen bee")
    idle.call("knowledge-add", text=KILN, wait_seconds=0)
    idle.drain()
    assert len(idle.search("stoneware")) == 1


@pytest.mark.parametrize(("missing", "remedy"), [("ocr", "install"), ("model", "HF_ENDPOINT")])
@pytest.mark.slow
def test_a_missing_program_or_model_is_named_and_retry_finishes_the_work(tmp_path, missing, remedy):
    (tmp_path / "scan.pdf").write_bytes(pdf(Scanned(TIDES)))
    without = {
        "ocr": {"PATH": str(tmp_path), "POSTIL_OCR_ENGINE": "tesseract"},
        "model": {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"},
    }[missing]
    store = {"POSTIL_STORE": str(tmp_path / "store")}
    (error,) = run_json("add", tmp_path / "scan.pdf", status=1, **store, **without)["errors"]
    assert remedy.lower() in error["message"].lower() and "postil retry" in error["message"]
    assert f"FAULT  {missing}" in run("doctor", **store, **without).stdout

    (tmp_path / "scan.pdf").unlink()
    (document,) = run_json("retry", **store)["documents"]
    assert (document["status"], document["processing_method"]) == ("ready", "ocr")


def children_of(pid):
    return [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(not Path(f"/proc/self/task/{os.getpid()}/children").exists(), reason="finds workers in /proc")
@pytest.mark.slow
def test_after_kill_9_no_worker_lives_on_and_a_restart_finishes_the_work(tmp_path):
    pages = [f"# Kiln {number}\nKiln {number} fires stoneware. " + TIDES.splitlines()[-1] * 8 for number in range(150)]
    content = base64.b64encode(pdf(*pages)).decode()
    with serving(tmp_path) as served, connect(served.url) as client:
        document_id = client.call("knowledge-add", content_base64=content, wait_seconds=0)["document_id"]
        eventually(lambda: client.show(document_id)["status"] == "processing")
        workers = children_of(served.process.pid)
        served.process.kill()
    assert workers
    eventually(lambda: not any(map(is_alive, workers)))

    with serving(tmp_path) as served, connect(served.url) as client:
        recovered = client.settled(document_id)
        clean = client.add(content_base64=content, collection="clean")
        assert (recovered["status"], recovered["chunk_count"]) == ("ready", clean["chunk_count"])
        found = [
            [(hit["page"], hit["start"]) for hit in client.search("kiln 77", top_k=50, document_ids=[key])]
            for key in (document_id, clean["document_id"])
        ]
        assert found[0] == found[1] and len(set(found[0])) == 50
