"""The rules of a document's life, with no store."""

import pytest

from postil.catalog import transitions
from postil.catalog.model import DocumentRecord, Failure, IndexPointer, ReadingRecord, Work
from postil.catalog.transitions import Fingerprint, StepResult

BROKEN = Failure(code="unreadable", message="It is damaged.")


def queued(force_ocr=False):
    document = DocumentRecord(history_id="h", collection="default", filename="a.md")
    return transitions.queue(transitions.identify(document, Fingerprint("markdown", "abc", 3)), force_ocr)


def read(document, chunk_count=2):
    """Takes the job as far as the index writer."""
    started = transitions.start(document, document)
    result = StepResult(Work(step="index"), started.job.reading.but(chunk_count=chunk_count))
    return transitions.finish_step(started, started, result)


def ready():
    waiting = read(queued())
    return transitions.publish(waiting, waiting, [])


def joined(document, force_ocr):
    return transitions.add_again(document, force_ocr, bulk=False)


def test_a_new_document_is_served_only_once_it_is_published():
    first = queued()
    waiting = read(first)
    published = transitions.publish(waiting, waiting, ["Page 2 is blank."])
    assert [each.status for each in (first, waiting, published)] == ["queued", "processing", "ready"]
    assert [each.is_searched for each in (first, waiting, published)] == [False, False, True]
    assert waiting.edition is None
    assert published.edition.reading == ReadingRecord(number=1, chunk_count=2, warnings=["Page 2 is blank."])


def test_a_second_reading_leaves_the_first_in_service_until_it_is_published():
    again = read(joined(ready(), force_ocr=True), chunk_count=5)
    assert (again.status, again.is_searched, again.edition.reading.chunk_count) == ("processing", True, 2)
    published = transitions.publish(again, again, [])
    assert published.edition.reading == ReadingRecord(number=2, force_ocr=True, chunk_count=5)


@pytest.mark.parametrize("progress", [lambda document: document, read])
def test_a_second_reading_that_fails_costs_only_a_warning_and_can_be_asked_for_again(progress):
    first = ready()
    failed = transitions.fail(progress(joined(first, force_ocr=True)), BROKEN)
    assert (failed.status, failed.error) == ("ready", None)
    assert failed.published.but(warnings=[]) == first.published
    assert "It is damaged." in failed.published.warnings[0]
    assert joined(failed, force_ocr=True).job.reading.number == 3


def test_a_first_reading_that_fails_can_be_retried_unless_there_are_no_bytes():
    failed = transitions.fail(queued(force_ocr=True), BROKEN)
    assert (failed.status, failed.error) == ("failed", BROKEN)
    again = transitions.retry(failed)
    assert (again.status, again.attempt, again.force_ocr) == ("queued", 2, True)
    assert transitions.retry(failed.but(sha256=None)) is None
    assert transitions.retry(ready()) is None


def test_a_worker_that_saw_an_earlier_step_or_job_changes_nothing():
    first = queued()
    result = StepResult(Work(step="extract"))
    for later in (read(first), transitions.queue(first), ready(), transitions.remove(first)):
        assert transitions.finish_step(later, first, result) is None
        assert transitions.finish_part(later, first, 0) is None
        assert transitions.publish(later, first, []) is None
    assert transitions.fail(ready(), BROKEN) is None


def test_a_part_that_is_finished_twice_counts_once():
    document = queued()
    for part in (3, 3, 70):
        document = transitions.finish_part(document, document, part)
    assert document.job.work.done_count == 2


def test_of_two_writers_of_an_index_the_second_has_to_look_again():
    one, other = (IndexPointer(version=name, origin="written") for name in "ab")
    swapped = transitions.point_index(ready(), 1, None, one)
    assert swapped.edition.index == one
    assert transitions.point_index(swapped, 1, None, other) is None
    assert transitions.point_index(swapped, 2, None, other) is None


def test_a_misspelt_or_unknown_field_is_an_error():
    with pytest.raises(TypeError, match="standnig"):
        ready().but(standnig="removed")
    with pytest.raises(ValueError, match="colour"):
        DocumentRecord.model_validate(ready().model_dump() | {"colour": "red"})
