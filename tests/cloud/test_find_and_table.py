"""knowledge-find, knowledge-table and the tool sets, on `make cloud`."""

import pytest

from tests.support.http import connect_with
from tests.support.running import run_json

pytestmark = pytest.mark.cloud

FEES = "# Fees\n\n| Port | Fee |\n|---|---|\n| Order entry | $1,550.25 |\n| Drop copy | $400 |\n"


def test_a_read_key_finds_and_sums_in_its_own_workspace_only(made_cloud, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", made_cloud.endpoint_url)

    def client(workspace, role, tool_set=""):
        made = run_json("keys", "create", "test", "--workspace", workspace, "--role", role, "--stack", made_cloud.stack)
        return connect_with(made_cloud.url + tool_set, made["key"])

    with client("finding", "write") as writer:
        fees = {"document_id": writer.add(FEES, filename="fees.md")["document_id"]}
    with client("finding", "read", "/read") as reader:
        (match,) = reader.call("knowledge-find", text="drop  copy", path="*.md")["matches"]
        assert (match["document_id"], match["line"]) == (fees["document_id"], 6)
        assert reader.call("knowledge-table", **fees, sql="SELECT sum(Fee) FROM t1")["rows"] == [[1950.25]]
        assert reader.refusal("knowledge-table", **fees, sql="FROM read_text('*')").code == "invalid_argument"
        (hit,) = reader.search("drop copy fee", detail="brief", per_document=1)
        assert "$400" in hit["text"] and "url" not in hit
    with client("finding", "read", "/research") as researcher:
        first = researcher.call("search", query="order entry fee")["results"][0]
        assert "$400" in researcher.call("fetch", id=first["id"])["text"]
    with client("strangers", "admin") as stranger:
        assert stranger.call("knowledge-find", text="drop copy")["total"] == 0
        assert stranger.refusal("knowledge-table", **fees).code == "not_found"
