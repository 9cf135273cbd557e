from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.aws import new_backends
from tests.support.http import bearer, site

TEXT = "# Guide\n\n## Sails\n\nReef early.\n\n### Jib\n\nFurl it.\n\n## Anchors\n\nLet out chain.\n"


def shape(web, index, **options):
    return [(each["depth"], each["title"]) for each in web.get(index, **options).json()["entries"]]


def test_entries_are_added_edited_moved_and_deleted(tmp_path):
    with site(tmp_path) as web:
        index = f"/api/documents/{web.local.add(TEXT)['document_id']}/index"
        _, sails, jib, anchors = (each["section_id"] for each in web.get(index).json()["entries"])
        new = {"title": "Chain", "exact_string": "Let out", "parent_id": anchors, "long_description": "*a* <script>"}
        chain = web.post(index, json=new).json()
        assert chain["summary_html"].strip() == "<p><em>a</em> &lt;script&gt;</p>"
        assert web.patch(f"{index}/{sails}", json={"parent_id": jib}).status_code == 400
        assert web.patch(f"{index}/{anchors}", json={"parent_id": None, "title": "Tackle"}).status_code == 200
        assert shape(web, index) == [(1, "Guide"), (2, "Sails"), (3, "Jib"), (1, "Tackle"), (2, "Chain")]
        moved = web.patch(f"{index}/{chain['section_id']}", json={"exact_string": "chain"}).json()
        assert (moved["start"], moved["long_description"]) == (chain["start"] + 8, "*a* <script>")
        assert web.delete(f"{index}/{sails}").json() == {"removed": 2}
        assert web.delete(f"{index}/{jib}").status_code == 404

        reader, writer = bearer(web.key("read")), bearer(web.key("write"))
        assert web.post(index, json=new, headers=reader).status_code == 403
        assert web.patch(f"{index}/{anchors}", json={"title": "x"}, headers=reader).status_code == 403
        assert web.delete(f"{index}/{anchors}", headers=reader).status_code == 403
        assert shape(web, index, headers=reader) == [(1, "Guide"), (1, "Tackle"), (2, "Chain")]
        assert web.patch(f"{index}/{anchors}", json={"title": "x"}, headers=writer).json()["author"] == "write key"


@pytest.mark.parametrize("store", ["embedded", "aws"])
def test_concurrent_edits_lose_nothing(tmp_path, store):
    with site(tmp_path, backends=new_backends() if store == "aws" else None) as web:
        document = web.local.add("\n\n".join(f"# Part {number}\n\nText {number}." for number in range(6)))
        index = f"/api/documents/{document['document_id']}/index"

        def edit(entry):
            section_id, number = entry["section_id"], entry["title"][-1]
            web.patch(f"{index}/{section_id}", json={"long_description": f"About {number}"}).raise_for_status()
            web.post(
                index, json={"title": "Text", "exact_string": f"Text {number}", "parent_id": section_id}
            ).raise_for_status()

        with ThreadPoolExecutor(6) as pool:
            list(pool.map(edit, web.get(index).json()["entries"]))
        summaries = [each["long_description"] for each in web.get(index).json()["entries"]]
        assert summaries == [each for number in range(6) for each in (f"About {number}", None)]
