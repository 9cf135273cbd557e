"""The back ends of each port. Every one listed here must pass that port's tests."""

import pytest

from postil.storage.blobs import Blobs
from postil.storage.bucket.address import Bucket
from postil.storage.bucket.records import BucketRecords
from postil.storage.sqlite import SqliteQueue, SqliteRecords
from tests.support.aws import new_backends
from tests.support.buckets import SERVERS


@pytest.fixture(params=["folder", "stack", *SERVERS])
def blobs(request):
    if request.param in ("seaweedfs", "azurite"):
        return Blobs(Bucket.at(request.getfixturevalue(request.param)).store)
    return request.getfixturevalue(f"{request.param}_blobs")


@pytest.fixture(params=["sqlite", "dynamodb", "moto_bucket", *SERVERS])
def records(request):
    if request.param in ("moto_bucket", "seaweedfs", "azurite"):
        return BucketRecords(Bucket.at(request.getfixturevalue(request.param)))
    return request.getfixturevalue(f"{request.param}_records")


@pytest.fixture(params=["sqlite", "sqs"])
def queue(request):
    return request.getfixturevalue(f"{request.param}_queue")


@pytest.fixture
def folder_blobs(tmp_path):
    return Blobs.in_folder(tmp_path / "blobs")


@pytest.fixture
def sqlite_records(tmp_path):
    return SqliteRecords(tmp_path / "records.sqlite")


@pytest.fixture
def sqlite_queue(tmp_path):
    return SqliteQueue(tmp_path / "queue.sqlite")


@pytest.fixture
def stack_blobs():
    return new_backends().blobs


@pytest.fixture
def dynamodb_records():
    return new_backends().records


@pytest.fixture
def sqs_queue():
    return new_backends().queue
