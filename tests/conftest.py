import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.aws import new_backends
from tests.support.following import Followed
from tests.support.running import in_process

pytest_plugins = ["tests.support.buckets", "tests.support.cloud", "tests.support.shared_work"]

# No test may reach a real cloud, or be swayed by the developer's own settings.
for name in [name for name in os.environ if name.startswith(("POSTIL_", "AWS_", "AZURE_", "GOOGLE_"))]:
    if name != "AWS_CA_BUNDLE":
        del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    SAM_CLI_TELEMETRY="0",
    HF_HUB_DISABLE_TELEMETRY="1",
    OPENBLAS_NUM_THREADS="1",
)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def postil(tmp_path):
    """A real MCP client on a new library, with real workers, all in this process. `file_path` may read tmp_path."""
    with in_process(tmp_path) as running:
        yield running


@pytest.fixture
def idle(tmp_path):
    """The same without workers: the test moves the queue itself, with `step` and `drain`."""
    with in_process(tmp_path, workers=False) as running:
        yield running


@pytest.fixture(params=["embedded", "aws"])
def on_each_store(request, tmp_path):
    """`postil`, once on SQLite and files, and once on DynamoDB, S3 and SQS."""
    with in_process(tmp_path, backends=new_backends() if request.param == "aws" else None) as running:
        yield running


@pytest.fixture
def followed(idle, tmp_path):
    """A folder that `idle` follows."""
    return Followed(idle, tmp_path / "docs")
