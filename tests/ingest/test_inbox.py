"""An event is only a hint: the library comes to agree with the object as it is now."""

import pytest

from tests.support.aws import new_backends
from tests.support.running import in_process
from tests.support.samples import BEES, KILN, TIDES

KEY = "inbox/default/notes/a.md"


class Bucket:
    def __init__(self, client):
        self.client, stack = client, client.store.backends.stack
        self._s3, self._name = stack.account.s3, stack.bucket

    def put(self, key, body):
        self._s3.put_object(Bucket=self._name, Key=key, Body=body)

    def delete(self, key):
        self._s3.delete_object(Bucket=self._name, Key=key)

    def after_events(self, *keys, afresh=False):
        for key in keys:
            self.client.workspace.inbox.notice(key, afresh)
        self.client.drain()
        return self.client.call("knowledge-show")["documents"]


@pytest.fixture
def bucket(tmp_path):
    with in_process(tmp_path, False, new_backends()) as client:
        yield Bucket(client)


def test_events_that_come_late_or_twice_leave_the_last_version(bucket):
    bucket.put(KEY, KILN)
    bucket.client.workspace.inbox.notice(KEY)
    bucket.delete(KEY)
    bucket.put(KEY, BEES)
    bucket.put(KEY, TIDES)
    (document,) = bucket.after_events(KEY, KEY, KEY)
    assert bucket.client.read(document["document_id"]) == TIDES.strip()
    bucket.put(KEY, TIDES)
    assert bucket.after_events(KEY) == [document]
    bucket.delete(KEY)
    assert bucket.after_events(KEY, KEY) == []


def test_a_late_event_does_not_bring_back_what_was_removed_but_a_new_upload_does(bucket):
    bucket.put(KEY, KILN)
    (document,) = bucket.after_events(KEY)
    bucket.client.call("knowledge-remove", document_id=document["document_id"], confirm=True)
    assert bucket.after_events(KEY) == []
    bucket.put(KEY, KILN)
    assert [each["status"] for each in bucket.after_events(KEY)] == ["ready"]


def test_a_renamed_object_keeps_its_document(bucket):
    moved = "inbox/default/notes/x//../é +.md"
    bucket.put(KEY, KILN)
    (before,) = bucket.after_events(KEY)
    bucket.put(moved, KILN)
    bucket.after_events(moved)
    bucket.delete(KEY)
    (after,) = bucket.after_events(KEY)
    assert (after["document_id"], after["filename"]) == (before["document_id"], "é +.md")


@pytest.mark.parametrize(
    ("key", "body", "words"),
    [(KEY, "", "empty"), (KEY, b"\0\1\2" * 99, "The formats are"), ("inbox/a.md", KILN, "WORKSPACE/COLLECTION")],
)
def test_a_bad_object_shows_as_one_failed_document_until_it_is_deleted(bucket, key, body, words):
    bucket.put(key, body)
    bucket.after_events(key)
    (document,) = bucket.after_events(key, afresh=True)
    assert words in document["error"]["message"]
    assert bucket.client.call("knowledge-show", status="failed")["documents"] == [document]
    bucket.delete(key)
    assert bucket.after_events(key) == []


def test_hidden_files_and_folders_are_passed_over(bucket):
    keys = ["inbox/default/notes/", "inbox/default/notes/.git/config", "inbox/default/notes/.DS_Store"]
    for key in keys:
        bucket.put(key, KILN)
    assert bucket.after_events(*keys) == []
