"""The built image, zip and layer, run as a whole stack with no network but loopback."""

import json
import os
import shlex
import socket
import subprocess
from pathlib import Path

import pytest

from infra.cloud.stack import Cloud
from postil.models import BUILT_IN_MODELS
from tests.support.client import eventually
from tests.support.http import connect_with

pytestmark = pytest.mark.image

PROJECT = Path(__file__).parents[2]
TOOLS = PROJECT / ".tools"
LAYER, ZIP = TOOLS / "zip/CoreLayer", TOOLS / "zip/IntakeFunction"


def in_image(*command):
    """As Lambda runs it: read-only but for /tmp, with no /dev/shm, as a user that the image has never heard of."""
    root = shlex.quote(str((TOOLS / "image/root").resolve()))
    script = f"""set -e; cd {root}; touch dev/null dev/urandom; mount --bind . .; cd {root}
        mount -o remount,bind,ro .; mount -t tmpfs tmpfs tmp; mount --rbind /proc proc
        mount --bind /dev/null dev/null; mount --bind /dev/urandom dev/urandom
        exec chroot --userspec 993:990 . env --chdir /var/task "$@" """
    return ["/usr/bin/unshare", "--mount", "sh", "-c", script, "sh", *command]


def built(function):
    if function.name == "intake":
        variables = {"PYTHONPATH": f"{ZIP}:{LAYER / 'python'}", "PYTHONDONTWRITEBYTECODE": "1"}
        return [str(TOOLS / "servers/bin/python3.12"), "-P", "-m", "awslambdaric", "handler.handler"], variables
    config = json.loads((TOOLS / "image/image.json").read_text())["OCIv1"]["config"]
    return in_image(*config["Entrypoint"], function.handler), dict(each.split("=", 1) for each in config["Env"])


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en"))] == [], "use `make test-image`"
    with Cloud(tmp_path_factory.mktemp("logs"), runtime=built) as running:
        yield running
    assert running.permissions.denied == []


def test_the_artifacts_fit_lambdas_limits():
    def size(folder):
        return sum(os.lstat(Path(parent, name)).st_size for parent, _, names in os.walk(folder) for name in names)

    assert 10 * 2**20 < size(LAYER) + size(ZIP) < 250 * 2**20
    assert 500 * 2**20 < size((TOOLS / "image/root").resolve()) < 10 * 2**30


def test_the_root_is_read_only_and_the_user_is_not_root():
    done = subprocess.run(in_image("sh", "-c", "id -u; touch /tmp/a /var/tmp/a"), capture_output=True, text=True)
    assert done.stdout == "993\n"
    assert done.stderr == "touch: cannot touch '/var/tmp/a': Read-only file system\n"


@pytest.mark.parametrize("path", sorted((PROJECT / "infra/events").iterdir()), ids=lambda path: path.stem)
def test_each_sample_event_is_handled_twice_in_a_row(cloud, path):
    with cloud.fleets[{"sweep": "intake"}.get(path.stem, path.stem)].instance() as instance:
        answers = [instance.invoke(json.loads(path.read_text())) for _ in range(2)]
    expected = {"api": {"statusCode": 200}, "sweep": {}}.get(path.stem, {"batchItemFailures": []})
    assert [{key: answer[key] for key in expected} for answer in answers] == [expected] * 2


def test_the_daily_call_that_keeps_a_function_active_succeeds(cloud):
    for name, resource in cloud.template.of_type("AWS::Serverless::Function").items():
        if event := resource["Properties"]["Events"].get("KeepActive"):
            with cloud.fleets[name.removesuffix("Function").lower()].instance() as instance:
                answer = instance.invoke(json.loads(event["Properties"]["Input"]))
            assert answer.get("statusCode") == 200 or answer == {"batchItemFailures": []}


def test_the_examples_go_from_the_inbox_to_search(cloud):
    s3, bucket = cloud.aws.account.s3, cloud.stack.bucket
    with connect_with(cloud.mcp_url, cloud.key) as client:
        for path in (PROJECT / "examples").glob("*.*"):
            s3.put_object(Bucket=bucket, Key=f"inbox/default/examples/{path.name}", Body=path.read_bytes())
        eventually(lambda: client.call("knowledge-status")["document_count"] == 3, 300)
        for _ in range(4):
            hit = client.search("where can boats buy fuel?")[0]
            assert hit["filename"] == "harbour-notice-scan.pdf"
        assert client.call("knowledge-view", document_id=hit["document_id"]).type == "image"
        s3.delete_object(Bucket=bucket, Key="inbox/default/examples/harbour-notice-scan.pdf")
        eventually(lambda: client.call("knowledge-status")["document_count"] == 2, 300)


@pytest.mark.parametrize("model", BUILT_IN_MODELS)
def test_each_built_in_model_runs_in_the_image(model):
    config = json.loads((TOOLS / "image/image.json").read_text())["OCIv1"]["config"]
    code = f"from postil.embedding.loading import *; print(len(embedder_for({model!r}).embed_query('Hafen')))"
    done = subprocess.run(in_image(*config["Env"], "python", "-c", code), capture_output=True, text=True)
    assert done.stdout == "384\n", done.stderr
