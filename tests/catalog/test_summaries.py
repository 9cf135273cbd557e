"""Counts follow one document at a time, and must equal those of a count from scratch."""

import random

import pytest

from postil.catalog import transitions
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Failure, Work
from postil.catalog.transitions import Fingerprint, StepResult
from postil.storage.sqlite import SqliteRecords

SHARD = "ab"


class Watched(SqliteRecords):
    scans = 0
    before_a_summary = None

    def page(self, partition, *rest):
        self.scans += partition == "team/documents"
        return super().page(partition, *rest)

    def put(self, partition, *rest, **named):
        if partition == "team/summaries" and (event := self.before_a_summary):
            self.before_a_summary = None
            event()
        return super().put(partition, *rest, **named)


@pytest.fixture
def catalog(tmp_path):
    return Catalog(Watched(tmp_path / "records.sqlite"), "team", "model")


def add(catalog, number):
    document = DocumentRecord(id=f"{SHARD}{number:014x}", collection=f"c{number % 3}", filename=f"{number}.md")
    catalog.create(transitions.queue(transitions.identify(document, Fingerprint("markdown", "abc", number))))
    return document.id


def publish(document):
    started = transitions.start(document, document)
    result = StepResult(Work(step="index"), started.job.reading.but(chunk_count=document.size_bytes % 7))
    waiting = transitions.finish_step(started, started, result)
    return transitions.publish(waiting, waiting, [])


def fail(document):
    return transitions.fail(document, Failure(code="unreadable", message="It is damaged."))


def assert_as_from_scratch(catalog):
    followed = catalog.summaries.all(), catalog.summaries.shards()
    catalog.summaries.refresh(SHARD)
    assert followed == (catalog.summaries.all(), catalog.summaries.shards())


def test_a_change_reads_no_other_document(catalog):
    chance = random.Random(0)
    for number in chance.sample(range(1000), 40):
        document_id = add(catalog, number)
        catalog.commit(document_id, chance.choice([publish, publish, fail, transitions.remove]))
    # That was for the shard's first document, when it had no summary yet.
    assert catalog.records.scans == 1
    assert {tally.status for tally in catalog.tallies()} == {"ready", "failed"}
    assert_as_from_scratch(catalog)


def test_two_writers_at_once_both_count(catalog):
    add(catalog, 1)
    catalog.records.before_a_summary = lambda: add(catalog, 2)
    add(catalog, 3)
    assert sum(tally.size_bytes for tally in catalog.tallies()) == 6
    assert_as_from_scratch(catalog)


def test_a_crash_between_the_directory_and_the_summary_skews_nothing(catalog):
    def crash():
        raise SystemExit

    first = add(catalog, 5)
    catalog.records.before_a_summary = crash
    with pytest.raises(SystemExit):
        catalog.commit(first, publish)
    add(catalog, 6)
    assert [(tally.status, tally.chunks) for tally in catalog.tallies()] == [("ready", 5), ("queued", 0)]
    assert_as_from_scratch(catalog)
