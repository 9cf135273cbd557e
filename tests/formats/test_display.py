"""Stored files are decoded in child processes, and HEIC only with its extra."""

import io
import os
import signal
import subprocess
import sys
import threading

import PIL.Image
import psutil
import pytest

from postil.errors import LimitExceeded, Unreadable, UnsupportedFormat
from postil.formats import display
from postil.formats.images import files
from postil.settings import Settings
from postil.text.model import Original
from tests.support import formats, office
from tests.support.reading import read

SIGN = office.sign("Mind the shelf")


@pytest.fixture(autouse=True)
def _no_child_is_shared():
    display.end_idle_children()
    yield
    display.end_idle_children()


def children():
    running = (each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE)
    return [each for each in running if "postil.formats.display_process" in each.cmdline()]


def stalled_child():
    display.warm_up()
    [child] = children()
    child.send_signal(signal.SIGSTOP)
    return child


def is_drawn():
    return PIL.Image.open(io.BytesIO(display.picture(SIGN, 500_000).data)).size == PIL.Image.open(io.BytesIO(SIGN)).size


def test_one_child_without_the_keys_serves_request_after_request(monkeypatch):
    for name in ("AWS_SECRET_ACCESS_KEY", "POSTIL_KEY"):
        monkeypatch.setenv(name, "a-dummy-secret")
    assert is_drawn()
    [child] = children()
    with pytest.raises(Unreadable, match="damaged"):
        display.picture(b"no picture", 500_000)
    assert is_drawn() and children() == [child]
    assert "a-dummy-secret" not in child.environ().values()


def test_a_crash_costs_one_request():
    threading.Timer(0.2, stalled_child().kill).start()
    with pytest.raises(Unreadable, match="crashed"):
        display.picture(SIGN, 500_000)
    assert is_drawn()


def test_a_hang_costs_one_request(monkeypatch):
    child = stalled_child()
    with monkeypatch.context() as patch, pytest.raises(LimitExceeded, match="seconds to draw"):
        patch.setattr(display, "MAX_SECONDS", 0.2)
        display.picture(SIGN, 500_000)
    assert not child.is_running() and is_drawn()


def test_the_child_keeps_to_the_limit_on_pixels(tmp_path):
    (tmp_path / "a").write_bytes(SIGN)
    with pytest.raises(LimitExceeded, match="MAX_PIXELS"):
        display.page_image("png", Original(tmp_path / "a", "a", Settings(max_pixels=1000)), 1, 72, 500_000, False)


def test_without_its_extra_heic_is_refused_with_the_name_of_the_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    (tmp_path / "a.heic").write_bytes(formats.saved("sign.heic"))
    with pytest.raises(UnsupportedFormat, match=r"postil\[heic\]"):
        read(tmp_path / "a.heic")


def test_telemetry_is_off_by_the_time_that_onnx_runtime_is_imported(tmp_path):
    """A stand-in is imported, so that the real one never starts with its telemetry on."""
    (tmp_path / "onnxruntime.py").write_text("import os\nprint(os.environ.get('ORT_DISABLE_TELEMETRY'))\nos._exit(0)")
    variables = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    program = "from postil.embedding.minilm import MiniLm; MiniLm()._session"
    command = [sys.executable, "-u", "-c", program]
    done = subprocess.run(command, env=variables | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True)
    assert done.stdout == "1\n", done.stderr
