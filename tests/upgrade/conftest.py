import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from infra.cloud.aws import environment
from postil.wiring import stack_backends
from tests.support.aws import loopback, new_stack
from tests.support.running import in_process

RELEASES = Path(__file__).parents[2] / ".tools/releases"


@pytest.fixture(params=["folder", "bucket", "stack"])
def written_by(request, tmp_path):
    """Has a release fill a store. Gives today's code on that, with no workers; and what the release printed."""
    if request.param == "stack":
        stack = new_stack()
        store = json.dumps({name: getattr(stack, name) for name in ("name", "bucket", "table", "dead_letter_url")})
        options = {"backends": stack_backends(stack)}
    else:
        store = request.getfixturevalue("moto_bucket") if request.param == "bucket" else str(tmp_path / "store")
        options = {"store": store}

    def write(release, files):
        for name, content in files.items():
            (tmp_path / "files" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "files" / name).write_bytes(content)
        script = Path(__file__).with_name(f"write_with_{release}.py")
        command = [RELEASES / release / "bin/python", "-P", script, tmp_path / "files", store]
        variables = os.environ | environment(loopback().endpoint_url) | {"PYTHONPATH": ""}
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return running.enter_context(in_process(tmp_path, workers=False, **options)), json.loads(done.stdout)

    with ExitStack() as running:
        yield write
