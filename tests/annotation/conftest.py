import pytest

from tests.support.aws import new_backends
from tests.support.running import in_process


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sessions")


@pytest.fixture(scope="module", params=["sqlite", "dynamodb"])
def client(request, folder):
    """For sessions from configs, which need no workers and do not see each other."""
    with in_process(folder, False, new_backends() if request.param == "dynamodb" else None) as running:
        yield running
