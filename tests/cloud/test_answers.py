"""Versions and lists of annotations on `make cloud`, where consecutive calls reach different instances."""

import csv
import io

import httpx2
import pytest

from tests.cloud.test_hosted import cloud, new_key  # noqa: F401
from tests.support.http import connect_with
from tests.support.sessions import FEE, Session

pytestmark = pytest.mark.cloud

FEES = "| Service | Fee |\n|---|---|\n| Order entry port | $550 |\n| Drop copy port | $400 |\n"


def downloaded(url):
    reply = httpx2.get(url, follow_redirects=True, timeout=120).raise_for_status()
    return len(reply.history), list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def test_a_revision_is_compared_and_its_labels_are_listed(cloud):  # noqa: F811
    writer, reader = (new_key(cloud, "answers", role)["key"] for role in ("write", "read"))
    with connect_with(cloud.url, writer) as client, connect_with(cloud.url, reader) as reading:
        first = client.add(f"Draft.\n\n{FEES}")["document_id"]
        second = client.add(FEES, replaces=first)["document_id"]
        session = Session(client, document_id=second, unit="row")
        for chunk_id in ("row-0", "row-1"):
            session.annotate(chunk_id, **FEE, tags=["Grüße"])
        found = client.call("knowledge-search", query="port", tag="Grüße")
        assert found["results"] or "still being indexed" in found["message"]
        third = client.add(FEES.replace("$400", "$425"), replaces=second, keep_previous=True)["document_id"]

        (change,) = reading.every("changes", "knowledge-diff", document_id=third)
        assert change["before"]["annotations"][0]["tags"] == ["Grüße"] and "$425" in change["after"]["text"]
        assert reading.refusal("knowledge-read", document_id=first).superseded_by == third
        assert sorted(each["annotated_chunks"] for each in reading.every("sessions", "list_sessions")) == [1, 2]
        redirects, (row,) = downloaded(reading.call("list_annotations", category="fee_schedule")["download_url"])
        assert (redirects, row["document_id"], row["tags"]) == (0, third, "Grüße")

        chunks = [{"chunk_id": f"c{n}", "position": n, "text": "word " * 6000} for n in range(40)]
        long = Session(client, config={"chunks": chunks})
        long.call("annotate_chunks", annotations=[{"chunk_id": each["chunk_id"], **FEE} for each in chunks])
        redirects, rows = downloaded(reading.call("list_annotations", session_id=long.id)["download_url"])
        assert (redirects, len(rows)) == (1, 40)
    with connect_with(cloud.url, new_key(cloud, "strangers")["key"]) as stranger:
        assert stranger.call("list_annotations")["total"] == 0
        assert stranger.refusal("knowledge-diff", document_id=first).superseded_by is None
