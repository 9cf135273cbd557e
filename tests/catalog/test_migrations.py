"""Records of earlier formats. `tests/upgrade` has whole stores that the releases themselves write."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from postil.catalog import transitions
from postil.catalog.documents import Catalog
from postil.catalog.migrations import FORMAT_VERSION, dump_document, load_document, stamp_format
from postil.errors import Conflict
from postil.storage.records import SYSTEM
from postil.storage.sqlite import SqliteRecords

READY_IN_FORMAT_1 = {
    "id": "0123456789abcdef",
    "collection": "default",
    "epoch": 0,
    "filename": "a.pdf",
    "metadata": {"room": 1},
    "added": 1.0,
    "updated": 2.0,
    "sources": {"/docs/a.pdf": 1},
    "pinned": False,
    "replaces": None,
    "replaces_outright": False,
    "superseded_by": None,
    "duplicate_of": None,
    "origin": None,
    "format": "pdf",
    "sha256": "abc",
    "size_bytes": 10,
    "stored_bytes": 20,
    "status": "ready",
    "work": {"step": "index", "total": 1, "done": "0", "opened_by": ["embed", 0]},
    "attempt": 1,
    "force_ocr": False,
    "bulk": False,
    "error": None,
    "reading": 1,
    "published": 1,
    "processing_method": "text",
    "page_count": 3,
    "pages_per_part": 8,
    "chunk_count": 4,
    "warnings": ["Page 2 is blank."],
    "has_sessions": False,
    "indexes": {"1": {"version": "v", "origin": "written"}},
}
AGAIN = {"status": "processing", "attempt": 2, "force_ocr": True}


@pytest.mark.parametrize(
    ("changes", "status", "published", "job_reading"),
    [
        ({}, "ready", 1, None),
        ({"status": "superseded"}, "superseded", 1, None),
        ({"status": "removed"}, "removed", 1, None),
        ({"status": "duplicate", "reading": None, "published": None}, "duplicate", None, None),
        ({"status": "queued", "reading": None, "published": None, "work": {"step": "open"}}, "queued", None, 1),
        ({"status": "failed", "published": None, "error": {"code": "x", "message": "y"}}, "failed", None, 1),
        (AGAIN | {"work": {"step": "ocr"}}, "processing", 1, 2),
        (AGAIN | {"work": {"step": "embed"}, "reading": 2}, "processing", 1, 2),
        ({"status": "processing"}, "processing", 1, 1),
    ],
)
def test_each_state_of_format_1_has_its_counterpart(changes, status, published, job_reading):
    document = load_document(READY_IN_FORMAT_1 | changes)
    assert document.status == status
    assert (document.published and document.published.number) == published
    assert (document.job and document.job.reading.number) == job_reading
    assert load_document(dump_document(document)) == document


def test_many_processes_may_open_and_change_an_old_store_at_once(tmp_path):
    records = SqliteRecords(tmp_path / "records.sqlite")
    records.put(f"{SYSTEM}/meta", "format", {"version": 1})
    records.put("w/documents", READY_IN_FORMAT_1["id"], READY_IN_FORMAT_1)

    def open_and_change(number):
        own = SqliteRecords(tmp_path / "records.sqlite")
        stamp_format(own)
        Catalog(own, "w", "model").commit(READY_IN_FORMAT_1["id"], transitions.warn, [f"Warning {number}"])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(open_and_change, range(8)))
    document = Catalog(records, "w", "model").require_readable(READY_IN_FORMAT_1["id"])
    assert (len(document.reading.warnings), document.reading.chunk_count, document.index.origin) == (9, 4, "written")
    assert records.get(f"{SYSTEM}/meta", "format").value == {"version": FORMAT_VERSION, "earliest": 1}


def test_a_record_that_a_later_release_wrote_meanwhile_is_refused():
    later = dump_document(load_document(READY_IN_FORMAT_1)) | {"format_version": FORMAT_VERSION + 1}
    with pytest.raises(Conflict, match="Upgrade Postil"):
        load_document(later)
