"""The real command, on a store."""

import socket

from tests.support.running import run, run_json
from tests.support.samples import BEES, KILN, pdf


def test_a_library_is_filled_searched_read_and_emptied(tmp_path):
    docs, store = tmp_path / "docs", {"POSTIL_STORE": str(tmp_path / "store")}
    docs.mkdir()
    (docs / "[red]kiln.pdf").write_bytes(pdf(BEES, KILN))
    (docs / "bees.md").write_text(BEES + "Crème\x1b]0;title\x07")
    (docs / "locked.pdf").write_bytes(pdf(KILN, password="secret"))
    (docs / "code.py").write_text("print()")

    report = run_json("add", docs, tmp_path / "absent.md", status=1, **store)
    assert sorted((error["source"], error["code"]) for error in report["errors"]) == [
        (str(tmp_path / "absent.md"), "not_found"),
        (str(docs / "locked.pdf"), "encrypted"),
    ]
    assert ([each["status"] for each in report["documents"]], report["skipped"]) == (["ready", "ready"], 1)
    assert run_json("add", docs, "--exclude", "locked.*", **store)["documents"] == report["documents"]
    kiln, bees = (each["document_id"] for each in report["documents"])

    found = run("search", "how hot is pottery fired?", **store).stdout
    assert found.startswith("1. [red]kiln.pdf, page 2, Kiln") and "1260 degrees" in found
    assert "hive" not in run_json("read", kiln, "--page", 2, **store)["text"]
    shown = run("read", bees, PYTHONIOENCODING="ascii", **store).stdout
    assert "Crème" in shown and "\x1b" not in shown
    assert run_json("reindex", **store)["document_count"] == 2
    assert all(check["ok"] for check in run_json("doctor", **store)["checks"])

    declined = run("remove", kiln, stdin="n\n", **store)
    assert (declined.returncode, "[red]kiln.pdf" in declined.stderr) == (1, True)
    assert run("remove", kiln, stdin="y\n", **store).returncode == 0
    assert run("clear", **store).returncode == 1
    assert [each["document_id"] for each in run_json("show", **store)["documents"]] == [bees]
    assert run_json("clear", "--yes", **store) == {"removed": 1}
    assert run_json("status", **store)["document_count"] == 0


def test_wrong_usage_exits_with_2_and_a_failure_with_1(tmp_path):
    store = {"POSTIL_STORE": str(tmp_path / "store")}
    assert run("search", **store).returncode == 2
    assert "POSTIL_MAX_PAGES" in run_json("status", status=2, POSTIL_MAX_PAGES="many", **store)["error"]["message"]
    assert run_json("read", "none", status=1, **store)["error"]["code"] == "not_found"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", "--port", taken.getsockname()[1], **store)
    assert (done.returncode, "another `--port`" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
