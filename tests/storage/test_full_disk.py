"""A store on a small disk of its own, which something else fills to the last byte before each command."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.samples import BEES, KILN

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="mounts a disk in a namespace")]

SCRIPT = """
set -e
mount -t tmpfs -o size=30m tmpfs disk
export POSTIL_STORE=disk/store
postil add kiln.md bees.md --json > added.json
id=$(python -c "import json; print(json.load(open('added.json'))['documents'][0]['document_id'])")
when_full() { cat /dev/zero >> disk/filler 2> /dev/null || postil "$@"; }
when_full show --json > before.json
when_full export corpus.zip
when_full add tides.md 2> refusal.txt || true
when_full remove "$id" --yes
when_full show --status ready --json > after.json
ls disk/store/blobs/default/documents > left.txt
rm disk/filler
postil add tides.md --json > later.json
"""


def test_on_a_full_disk_documents_are_listed_exported_and_removed(tmp_path):
    for name, text in {"kiln.md": KILN, "bees.md": BEES, "tides.md": "The tide turns at noon."}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "disk").mkdir()
    script = f'export PATH="$1:$PATH"{SCRIPT}'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", Path(sys.executable).parent]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    def ids(name):
        return [each["document_id"] for each in json.loads((tmp_path / name).read_text())["documents"]]

    removed, kept = ids("added.json")
    assert set(ids("before.json")) == {removed, kept}
    assert (tmp_path / "corpus.zip").stat().st_size > len(KILN) / 2
    assert "The disk is full" in (tmp_path / "refusal.txt").read_text()
    assert ids("after.json") == [kept]
    assert (tmp_path / "left.txt").read_text().split() == [kept]
    assert len(ids("later.json")) == 1
