"""`make cloud`, from outside. The knowledge scenarios run against it too."""

import json
import os
import subprocess
import sys

import httpx2
import pytest

from infra.cloud.aws import account_at
from tests.support.buckets import TOOLS
from tests.support.client import eventually
from tests.support.http import bearer, connect_with, listening
from tests.support.running import run, run_json
from tests.support.samples import BEES, KILN, TIDES, pdf

pytestmark = pytest.mark.cloud

SCENARIOS = ["server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "dns-rebinding-protection"]


@pytest.fixture
def cloud(made_cloud, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", made_cloud.endpoint_url)
    return made_cloud


def new_key(cloud, workspace, role="write"):
    return run_json("keys", "create", "test", "--workspace", workspace, "--role", role, "--stack", cloud.stack)


def test_consecutive_calls_reach_different_instances(cloud):
    names = [httpx2.get(f"{cloud.base_url}/health", timeout=60).headers["x-instance"] for _ in range(4)]
    assert names[0] == names[2] != names[1] == names[3]


def test_only_a_standing_key_gets_in_and_never_to_the_functions_files(cloud):
    def status(headers):
        return httpx2.post(f"{cloud.base_url}/api/tools/knowledge-status", json={}, headers=headers, timeout=60)

    made = new_key(cloud, "keys")
    with connect_with(cloud.url, made["key"]) as client:
        assert client.refusal("knowledge-add", file_path="README.md").code == "forbidden"
    run_json("keys", "revoke", made["id"], "--stack", cloud.stack)
    for headers in ({}, bearer("postil_wrong"), bearer(made["key"])):
        assert (status(headers).status_code, status(headers).headers["www-authenticate"][:6]) == (401, "Bearer")


def test_a_file_past_the_gateways_limit_goes_by_a_signed_link(cloud, tmp_path):
    key, path = new_key(cloud, "uploads")["key"], tmp_path / "large.pdf"
    path.write_bytes(pdf(KILN) + b"\n" * 7_000_000 + pdf(KILN)[-60:])
    assert httpx2.post(cloud.url, content=path.read_bytes(), headers=bearer(key), timeout=60).status_code == 413
    (added,) = run_json("add", path, "--url", cloud.url, POSTIL_KEY=key)["documents"]
    assert (added["status"], added["size_bytes"]) == ("ready", path.stat().st_size)


def test_the_library_follows_the_inbox(cloud):
    s3, key = account_at(cloud.endpoint_url).s3, "inbox/team/notes/a b+c é%20.md"
    with connect_with(cloud.url, new_key(cloud, "team")["key"]) as client:

        def comes_to_hold(*expected):
            def listed():
                return sorted(
                    (each["status"], each["size_bytes"]) for each in client.call("knowledge-show")["documents"]
                )

            eventually(lambda: listed() == sorted(expected), 300)

        s3.put_object(Bucket=cloud.bucket, Key=key, Body=KILN)
        comes_to_hold(("ready", len(KILN)))
        s3.put_object(Bucket=cloud.bucket, Key=key, Body=BEES)
        comes_to_hold(("ready", len(BEES)))
        hit = client.search("queen")[0]
        assert (hit["filename"], hit["source"]) == ("a b+c é%20.md", f"s3://{cloud.bucket}/{key}")

        s3.delete_object(Bucket=cloud.bucket, Key=key)
        s3.put_object(Bucket=cloud.bucket, Key="inbox/team/notes/locked.pdf", Body=pdf(KILN, password="secret"))
        eventually(lambda: [each["status"] for each in client.call("knowledge-show")["documents"]] == ["failed"], 300)
        assert client.call("knowledge-show")["documents"][0]["error"]["code"] == "encrypted"

    logs = "".join(path.read_text() for path in cloud.logs.glob("*.log"))
    assert {"workspace": "team", "step": "open"}.items() <= next(
        json.loads(line) for line in logs.splitlines() if '"team"' in line and '"open"' in line
    ).items()
    assert not any(secret in logs for secret in ("stoneware", "queen", "postil_"))


def test_commands_copy_a_prefix_in_retry_and_reindex(cloud):
    s3, stack = account_at(cloud.endpoint_url).s3, ["--stack", cloud.stack, "--workspace", "copied"]
    s3.create_bucket(Bucket="archive")
    for name, body in {
        "docs/tides.md": TIDES,
        "docs/cut.pdf": pdf(KILN)[:99],
        "docs/code.py": "pass",
        "other.md": BEES,
    }.items():
        s3.put_object(Bucket="archive", Key=name, Body=body)
    report = run_json("add", "s3://archive/docs/", *stack, status=1)
    assert ([each["filename"] for each in report["documents"]], report["skipped"]) == (["tides.md"], 1)
    assert [each["source"] for each in report["errors"]] == ["s3://archive/docs/cut.pdf"]
    assert len(run_json("retry", *stack, status=1)["errors"]) == 1
    (tides,) = report["documents"]
    assert run_json("reread", *stack)["skipped"] == 1
    assert run_json("reread", tides["document_id"], *stack)["documents"][0]["document_id"] == tides["document_id"]
    assert "image holds only" in run_json("reindex", "--model", "other", *stack, status=2)["error"]["message"]
    assert run_json("reindex", "--model", "multilingual", *stack)["model"] == "multilingual"
    assert run_json("reindex", *stack) == {"document_count": 1, "model": "multilingual"}
    assert run_json("search", "boats", *stack)["results"][0]["url"].startswith(cloud.base_url)
    assert "--stack" in run("status", "--store", f"s3://{cloud.bucket}").stderr


def test_a_corpus_goes_from_one_workspace_of_a_stack_to_another(cloud, tmp_path):
    (tmp_path / "kiln.pdf").write_bytes(pdf(KILN))
    one, other = (["--stack", cloud.stack, "--workspace", name] for name in ("exporter", "importer"))
    run_json("add", tmp_path / "kiln.pdf", *one)
    run_json("export", tmp_path / "corpus.zip", *one)
    run_json("import", tmp_path / "corpus.zip", *other)
    (document,) = run_json("show", *other)["documents"]
    index = run_json("outline", document["document_id"], *other)
    assert (index["origin"], [entry["title"] for entry in index["entries"]]) == ("imported", ["Kiln"])


def test_the_doctor_proves_the_deployment_and_leaves_nothing_behind(cloud):
    def keys():
        return run_json("keys", "list", "--stack", cloud.stack)["keys"]

    before = keys()
    checks = run_json("doctor", "--stack", cloud.stack, "--workspace", "healthy")["checks"]
    assert [check["name"] for check in checks if check["ok"]][-3:] == ["stranger", "sign-in", "scan"]
    assert run_json("status", "--stack", cloud.stack, "--workspace", "postil-doctor")["document_count"] == 0
    assert keys() == before


def test_deploying_ends_with_the_addresses(cloud):
    done = subprocess.run(
        [sys.executable, "-m", "infra.deployment", "report", cloud.stack], capture_output=True, text=True
    )
    assert cloud.url in done.stdout and f"s3://{cloud.bucket}/inbox/" in done.stdout


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_conformance(cloud, tmp_path, scenario):
    """The suite cannot send a key, so a relay adds one. It passes on a foreign Host or Origin as it is."""

    async def relay(scope, receive, send):
        if scope["type"] != "http":
            return
        headers = {name.decode(): value.decode().replace(address, cloud.base_url) for name, value in scope["headers"]}
        if f"http://{headers['host']}" == address:
            del headers["host"]
        body = (await receive()).get("body", b"")
        reply = httpx2.request(
            scope["method"], cloud.url, content=body, headers=headers | bearer(cloud.key), timeout=60
        )
        await send({"type": "http.response.start", "status": reply.status_code, "headers": reply.headers.raw})
        await send({"type": "http.response.body", "body": reply.content})

    with listening(relay) as address:
        command = [TOOLS / "conformance", "server", "--url", f"{address}/mcp", "--scenario", scenario]
        variables = os.environ | {"PATH": f"{TOOLS}:{os.environ['PATH']}"}
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=300)
    assert (done.returncode, "0 failed" in done.stdout, "Passed: 0" in done.stdout) == (0, True, False), done.stdout


def test_a_revoked_keys_links_give_and_take_nothing(cloud):
    guest, owner = (new_key(cloud, "links") for _ in range(2))
    with connect_with(cloud.url, guest["key"]) as client:
        session = client.call("start_session", config={"chunks": [{"chunk_id": "a", "position": 0, "text": "One."}]})
        exported = client.call("export_annotations", session_id=session["session_id"])
        links = [exported["download_url"], client.call("list_annotations")["download_url"]]
        ticket = client.call("knowledge-upload", filename="late.md", size_bytes=4)
    assert [httpx2.get(link, timeout=60).status_code for link in links] == [200, 200]
    run_json("keys", "revoke", guest["id"], "--stack", cloud.stack)
    assert [httpx2.get(link, timeout=60).status_code for link in links] == [403, 403]
    assert httpx2.put(ticket["url"], content=b"late").is_success
    with connect_with(cloud.url, owner["key"]) as client:
        assert client.refusal("knowledge-add", upload_id=ticket["upload_id"]).code == "expired"
