"""Fixtures that give a new store's URL in a bucket on loopback, and set the variables that lead to it."""

import base64
import json
import os
import secrets
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import boto3
import psutil
import pytest
from botocore.exceptions import BotoCoreError, ClientError

from infra.cloud.lambdas import reserved_ports
from tests.support.aws import loopback
from tests.support.client import eventually

TOOLS = Path(__file__).parents[2] / ".tools/servers/bin"
SERVERS = [pytest.param(name, marks=pytest.mark.cloud) for name in ("seaweedfs", "azurite")]
AZURE_KEY = base64.b64encode(b"testing" * 8).decode()


@contextmanager
def _running(folder, port, command, **variables):
    variables = os.environ | variables | {"PATH": f"{TOOLS}:{os.environ['PATH']}"}
    with (folder / "log").open("w") as log:
        process = psutil.Popen(list(map(str, command)), cwd=folder, env=variables, stdout=log, stderr=subprocess.STDOUT)

    def is_up():
        assert process.poll() is None, (folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    try:
        eventually(is_up)
        assert {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def _free_ports():
    with ExitStack() as held:
        yield lambda count: held.enter_context(reserved_ports(count))


@pytest.fixture(scope="session")
def _seaweedfs(tmp_path_factory, _free_ports):
    folder = tmp_path_factory.mktemp("weed")
    identity = {"name": "test", "credentials": [{"accessKey": "testing", "secretKey": "testing"}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    command = [TOOLS / "weed", "server", "-dir=.", "-s3", "-s3.config=s3.json", "-master.telemetry=false"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-volume.minFreeSpace=0"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=40", *(f"-{name}={port}" for name, port in ports.items())]
    with _running(folder, ports["s3.port"], command) as endpoint:
        s3 = boto3.client("s3", endpoint_url=endpoint)

        def takes_objects():
            with suppress(ClientError):
                s3.create_bucket(Bucket="library")
            with suppress(ClientError, BotoCoreError):
                return s3.put_object(Bucket="library", Key="probe", Body=b"x" * 5000)

        eventually(takes_objects)
        yield endpoint


@pytest.fixture(scope="session")
def _azurite(tmp_path_factory, _free_ports):
    (port,) = _free_ports(1)
    command = [TOOLS / "azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence"]
    command += ["--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    with _running(tmp_path_factory.mktemp("azurite"), port, command, AZURITE_ACCOUNTS=f"test:{AZURE_KEY}") as endpoint:
        from azure.storage.blob import BlobServiceClient

        with BlobServiceClient(f"{endpoint}/test", {"account_name": "test", "account_key": AZURE_KEY}) as account:
            account.create_container("library")
        yield f"{endpoint}/test"


@pytest.fixture
def _own_queues(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # The model's cache would move along.
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")))


@pytest.fixture
def seaweedfs(_seaweedfs, _own_queues, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", _seaweedfs)
    return f"s3://library/{secrets.token_hex(4)}"


@pytest.fixture
def azurite(_azurite, _own_queues, monkeypatch):
    variables = {"STORAGE_ENDPOINT": _azurite, "STORAGE_ACCOUNT_NAME": "test", "STORAGE_ACCOUNT_KEY": AZURE_KEY}
    for name, value in (variables | {"ALLOW_HTTP": "true"}).items():
        monkeypatch.setenv(f"AZURE_{name}", value)
    return f"az://library/{secrets.token_hex(4)}"


@pytest.fixture
def moto_bucket(_own_queues, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", loopback().endpoint_url)
    loopback().account.s3.create_bucket(Bucket=(name := f"own-{secrets.token_hex(4)}"))
    return f"s3://{name}"
