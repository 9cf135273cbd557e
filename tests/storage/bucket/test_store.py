"""A whole library in one bucket."""

import shutil

import httpx2
import pytest

from postil.application.store import Store
from postil.errors import InvalidArgument
from postil.settings import Settings
from postil.storage.aws.account import Account
from postil.storage.aws.s3 import S3Links
from postil.storage.bucket import records as bucket_records
from postil.storage.bucket.address import Bucket
from postil.storage.bucket.records import BucketRecords
from postil.storage.links import Requester
from tests.support.aws import loopback, new_stack
from tests.support.buckets import SERVERS
from tests.support.client import connect
from tests.support.running import run, run_json, serving
from tests.support.samples import BEES, KILN, TIDES, Scanned, pdf
from tests.support.sessions import Session


@pytest.mark.parametrize("server", SERVERS)
def test_the_bucket_alone_holds_the_library(request, tmp_path, server):
    store = request.getfixturevalue(server)
    (tmp_path / "manual.pdf").write_bytes(pdf(KILN, Scanned(TIDES)))
    with serving(tmp_path, "--store", store) as served, connect(served.url) as client:
        manual = client.add(upload_id=client.upload(tmp_path / "manual.pdf"))["document_id"]
        hit = client.search("when must boats leave?")[0]
        assert (hit["document_id"], hit["page"]) == (manual, 2)
        Session(client, document_id=manual).annotate(hit["chunk_id"], notes="Checked")
        client.call("knowledge-remove", document_id=client.add(BEES)["document_id"], confirm=True)
    shutil.rmtree(tmp_path / "cache")
    assert not (tmp_path / "store").exists()

    assert [each["document_id"] for each in run_json("show", "--store", store)["documents"]] == [manual]
    assert run_json("reindex", "--store", store)["document_count"] == 1
    assert run_json("search", "boats", "--store", store)["results"][0]["annotations"][0]["notes"] == "Checked"


@pytest.mark.cloud
def test_a_second_machine_runs_no_workers_and_the_first_reads_what_it_adds(seaweedfs, tmp_path):
    (tmp_path / "kiln.md").write_text(KILN)
    with serving(tmp_path, "--store", seaweedfs) as served, connect(served.url) as client:
        done = run("add", tmp_path / "kiln.md", "--store", seaweedfs, XDG_CACHE_HOME=str(tmp_path / "elsewhere"))
        assert (done.returncode, "Another machine runs" in done.stderr) == (0, True)
        assert client.search("stoneware")[0]["filename"] == "kiln.md"


@pytest.mark.cloud
def test_a_server_that_checks_signatures_takes_a_link_only_as_it_was_signed(seaweedfs):
    links = S3Links(Account(), "library", "links")
    url = links.upload("file", 4, Requester("")).url
    assert httpx2.put(url, content=b"longer").status_code == 403
    assert httpx2.put(url.replace("/file?", "/other?"), content=b"four").status_code == 403
    assert httpx2.put(url, content=b"four").is_success
    reply = httpx2.get(links.download("file", 'a "b"\n.html', Requester("")).url)
    assert (reply.content, reply.headers["content-disposition"][:11]) == (b"four", "attachment;")


def test_a_store_that_cannot_be_used_says_why(moto_bucket):
    stack = new_stack()
    stack.mark_bucket()
    for store, words in {
        f"s3://{stack.bucket}/store": f"--stack {stack.name}",
        "s3://absent": "bucket exists",
        "ftp://host": "is not a store",
        "az://container": "AZURE_STORAGE_ACCOUNT_NAME",
    }.items():
        with pytest.raises(InvalidArgument, match=words):
            Store(Settings(store=store))


def test_a_server_that_ignores_preconditions_is_refused(moto_bucket, monkeypatch):
    moto = loopback()._moto

    def careless(environ, start_response):
        return moto({name: value for name, value in environ.items() if "HTTP_IF_" not in name}, start_response)

    monkeypatch.setattr(loopback(), "_moto", careless)
    with pytest.raises(InvalidArgument, match="ignores conditional writes"):
        Store(Settings(store=moto_bucket))


def test_a_tombstone_that_was_left_hides_its_record_and_gives_way(moto_bucket, monkeypatch):
    records = BucketRecords(Bucket.at(moto_bucket))
    version = records.put("w/p", "../ké/", {"n": 1})
    with monkeypatch.context() as failing:
        failing.setattr(loopback(), "throttles", lambda operation: operation.name in ("DELETE", "POST"))
        records.delete("w/p", "../ké/", version)
    assert loopback().account.s3.list_objects_v2(Bucket=moto_bucket.removeprefix("s3://"))["KeyCount"] == 1
    assert (records.get("w/p", "../ké/"), records.page("w/p")) == (None, [])

    monkeypatch.setattr(bucket_records, "_ABANDONED_SECONDS", 0)
    records.put("w/p", "../ké/", {"n": 2}, expected=None)
    assert [(each.key, each.value) for each in records.page("w/p")] == [("../ké/", {"n": 2})]


def test_a_record_can_be_made_again_where_a_deletion_right_after_a_write_is_throttled(moto_bucket, monkeypatch):
    """Google Cloud Storage answers so."""
    moto, methods = loopback()._moto, []

    def throttling(environ, start_response):
        method = environ["REQUEST_METHOD"]
        follows_write = methods[-1:] == ["PUT"]
        methods.append(method)
        if method in ("DELETE", "POST") and follows_write:
            start_response("429 Too Many Requests", [])
            return []
        return moto(environ, start_response)

    records = BucketRecords(Bucket.at(moto_bucket))
    monkeypatch.setattr(loopback(), "_moto", throttling)
    monkeypatch.setattr(bucket_records, "_THROTTLED_SECONDS", 0)
    monkeypatch.setattr(bucket_records, "_ABANDONED_SECONDS", 0)
    records.delete("w/p", "key", records.put("w/p", "key", {"n": 1}))
    records.put("w/p", "key", {"n": 2}, expected=None)
    assert records.get("w/p", "key").value == {"n": 2}
