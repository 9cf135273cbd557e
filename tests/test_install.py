"""Postil as users install it, away from the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parent.parent


def test_a_wheel_and_a_git_url_each_give_a_working_command(tmp_path):
    def call(*words):
        done = subprocess.run(list(map(str, words)), cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    call(sys.executable, "-m", "venv", "env")
    pip, postil = tmp_path / "env/bin/pip", tmp_path / "env/bin/postil"
    call(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, PROJECT)
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")

    for number, package in enumerate([*tmp_path.glob("postil-*.whl"), f"git+{PROJECT.as_uri()}"]):
        call(pip, "install", "--no-compile", "--constraint", PROJECT / "constraints.txt", package)
        store = ["--store", f"store{number}", "--json"]
        assert len(json.loads(call(postil, "add", "examples", *store))["documents"]) == 3
        hit = json.loads(call(postil, "search", "where can boats buy fuel?", *store))["results"][0]
        assert (hit["filename"], hit["page"]) == ("harbour-notice-scan.pdf", 1)
        call(pip, "uninstall", "--yes", "postil")
    assert number == 1
    assert "torch" not in call(pip, "list")
