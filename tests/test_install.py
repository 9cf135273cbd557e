"""Postil as users install it, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PROJECT = Path(__file__).parent.parent
UV = Path(sys.executable).with_name("uv")
PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"]


@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_pin_has_a_wheel_on_the_platforms_that_the_manual_names(platform, python):
    command = [UV, "pip", "compile", "pyproject.toml", "--constraint", "constraints.txt", "--only-binary", ":all:"]
    command += ["--python-platform", platform, "--python-version", python]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    done = subprocess.run(command, cwd=PROJECT, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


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
        assert len(json.loads(call(postil, "add", "examples", *store))["documents"]) == 6
        hit = json.loads(call(postil, "search", "where can boats buy fuel?", *store))["results"][0]
        assert (hit["filename"], hit["page"]) == ("harbour-notice-scan.pdf", 1)
        call(pip, "uninstall", "--yes", "postil")
    assert number == 1
    assert "torch" not in call(pip, "list")
