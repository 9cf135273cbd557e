"""`make cloud`, as a developer runs it."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from tests.support.client import eventually

PROJECT = Path(__file__).parents[2]


@dataclass
class MadeCloud:
    mcp_url: str
    key: str
    bucket: str
    endpoint_url: str
    stack: str
    logs: Path

    @property
    def url(self):
        return self.mcp_url

    @property
    def base_url(self):
        return self.mcp_url.removesuffix("/mcp")


@pytest.fixture(scope="session")
def made_cloud(tmp_path_factory):
    """Also checks that SIGTERM leaves no process behind, and that no role lacked a permission."""
    folder = tmp_path_factory.mktemp("cloud")
    with (folder / "log").open("w") as log:
        # Ten instances start at once in some tests, and a slow machine must not decide their outcome.
        command = ["make", "cloud", f"CLOUD={folder}", "API_SLACK=80"]
        variables = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
        make = psutil.Popen(command, cwd=PROJECT, env=variables, stdout=log, stderr=subprocess.STDOUT)

    def is_up():
        assert make.poll() is None, (folder / "log").read_text()
        return (folder / "stack.json").exists()

    try:
        eventually(is_up, 600)
        yield MadeCloud(**json.loads((folder / "stack.json").read_text()), logs=folder / "logs")
    finally:
        family = make.children(recursive=True)
        make.terminate()
        make.wait()
    eventually(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))
    assert "does not allow" not in (folder / "log").read_text()
