"""`make sam-api` on `make cloud`, as far as that goes with no container engine."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.cloud import PROJECT

pytestmark = pytest.mark.cloud

LAUNCHER = """
import sys
from pathlib import Path
from infra.deployment.local import serve_api
from infra.deployment.sam import Sam
serve_api(Sam(["OAuthScopes=a b"], program=Path(sys.argv[1])), "unused", Path(sys.argv[2]))
"""
HANDLER = """
import json, sys
from functions.intake.handler import handler
print(json.dumps(handler(json.load(sys.stdin), None)))
"""


def program(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


def test_sam_gives_each_function_variables_that_reach_make_cloud_and_no_real_credentials(made_cloud, tmp_path):
    # The stand-in's bridge is at 127.0.0.1, so the relay listens nowhere else.
    program(tmp_path / "docker", "echo 127.0.0.1")
    program(tmp_path / "sam", f'exec {PROJECT}/.tools/sam/bin/python {PROJECT}/tests/cloud/sam_resolves.py "$@"')
    own = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "AWS_ACCESS_KEY_ID": "real", "AWS_SESSION_TOKEN": "real"}
    command = [sys.executable, "-c", LAUNCHER, tmp_path / "sam", made_cloud.logs.parent]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=PROJECT, env=os.environ | own, **pipes) as serving:
        functions = json.loads(serving.stdout.readline())
        assert len(functions) == 6
        assert functions["ApiFunction"]["POSTIL_OAUTH_SCOPES"] == "a b"
        for variables in functions.values():
            assert "real" not in variables.values()
            assert (variables["STACK_BUCKET"], variables["STACK_TABLE"]) == (made_cloud.bucket, made_cloud.stack)
            assert variables["AWS_ENDPOINT_URL"].startswith("http://127.0.0.1:")
            assert variables["AWS_ENDPOINT_URL"] != made_cloud.endpoint_url

        # The sweep uses the bucket, the table and the queues.
        swept = subprocess.run(
            [sys.executable, "-c", HANDLER],
            input=(PROJECT / "infra/events/sweep.json").read_text(),
            env=functions["IntakeFunction"] | {"AWS_EC2_METADATA_DISABLED": "true"},
            cwd=PROJECT,
            capture_output=True,
            text=True,
        )
        assert (swept.returncode, swept.stdout.splitlines()[-1:]) == (0, ["{}"]), swept.stderr
    assert serving.returncode == 0
