"""Kept versions, what changed between them, and citations that outlive them."""

import sqlite3
import time
from contextlib import closing

import pytest

import postil as package
from postil.formats import steps
from tests.support.following import Followed
from tests.support.http import site
from tests.support.running import in_process, run, run_json
from tests.support.sessions import FEE, Session

FEES = """# Ports

| Service | Fee |
|---|---|
| Order entry port | $550 |
| Drop copy port | $400[^1] |
| Fax line | $10 |

# Notes

Invoices are sent monthly.

[^1]: Waived for new members.
"""
REVISED = (
    FEES.replace("$400", "$425").replace("| Fax line | $10 |\n", "").replace("monthly.", "monthly.\n\nPay by wire.")
)


def add(client, text, **arguments):
    added = client.call("knowledge-add", text=text, filename="fees.md", wait_seconds=0, **arguments)
    client.drain()
    return added["document_id"]


def let_a_day_pass(client):
    for hours in (2, 24):
        client.store.sweep(time.time() + hours * 3600)
        client.drain()


def successor(client, document_id):
    failure = client.refusal("knowledge-read", document_id=document_id)
    assert failure.code == "not_found"
    return failure.superseded_by


def test_a_diff_gives_each_change_with_its_place_and_its_annotations(on_each_store):
    client = on_each_store
    old = add(client, FEES)
    session = Session(client, document_id=old, unit="row")
    session.annotate(session.chunk_with("Drop copy")["chunk_id"], **FEE)
    new = add(client, REVISED, replaces=old)
    result = client.call("knowledge-diff", document_id=new)
    changed, removed, added = result["changes"]
    assert (result["total"], result["against"]) == (3, old)
    assert [each["kind"] for each in result["changes"]] == ["changed", "removed", "added"]
    assert (changed["before"]["text"], changed["after"]["text"]) == (
        "| Drop copy port | $400[^1] |",
        "| Drop copy port | $425[^1] |",
    )
    assert (changed["after"]["section"], changed["after"]["header"]) == (["Ports"], "| Service | Fee |")
    assert (changed["before"]["annotations"][0]["labels"], changed["after"]["annotations"]) == (FEE["labels"], [])
    assert (removed["after"], added["before"], added["after"]["text"]) == (None, None, "Pay by wire.")
    for document_id, side in ((old, removed["before"]), (new, added["after"])):
        assert client.read(document_id, start=side["start"], end=side["end"]) == side["text"]
        assert f"document={document_id}&start={side['start']}" in side["url"]
    backwards = client.every("changes", "knowledge-diff", document_id=old, against=new)
    assert [each["kind"] for each in backwards] == ["changed", "added", "removed"]

    chunks = Session(client, document_id=new, unit="row").every("chunks", "get_chunks")
    (chunk,) = [each for each in chunks if "previous" in each]
    assert "$425" in chunk["text"] and chunk["annotation"] is None
    assert "$400" in chunk["previous"]["text"] and chunk["previous"]["annotation"]["labels"] == FEE["labels"]


def test_a_row_that_moved_and_changed_has_its_old_label_and_a_list_says_that_it_lacks_it(idle):
    def text(*rows):
        return "\n".join(["| Service | Fee |", "|---|---|", *(f"| {row} |" for row in rows)])

    old = add(idle, text("Fax | $10", "Port | $400", "Data | $500", "Rack | $600", "Cage | $700"))
    session = Session(idle, document_id=old, unit="row")
    for name in ("Fax", "Port"):
        session.annotate(session.chunk_with(name)["chunk_id"], **FEE)
    assert "message" not in idle.call("list_annotations")
    new = add(idle, text("Fax | $10", "Data | $500", "Rack | $600", "Cage | $700", "Port | $900"), replaces=old)
    previous = Session(idle, document_id=new, unit="row").every("chunks", "get_chunks")[-1]["previous"]
    assert "$400" in previous["text"] and previous["annotation"]["labels"] == FEE["labels"]
    listed = idle.call("list_annotations")
    assert listed["total"] == 1 and "left 1 annotation behind" in listed["message"]


def test_a_line_of_code_that_is_indented_further_has_changed(idle):
    code = "```python\nif is_hot:\n    vent()\nunload()\n```"
    new = add(idle, code.replace("unload", "    unload"), replaces=add(idle, code), keep_previous=True)
    assert [each["kind"] for each in idle.call("knowledge-diff", document_id=new)["changes"]] == ["changed"]


def test_a_long_diff_comes_in_pages_and_a_long_paragraph_says_that_it_was_cut(idle):
    def text(fee):
        return "\n\n".join([*(f"Service {n} costs {fee} a month." for n in range(90)), f"{fee} " + "é" * 9000])

    new = add(idle, text("$4"), replaces=add(idle, text("$3")), keep_previous=True)
    pages = list(idle.pages("knowledge-diff", document_id=new))
    *short, long = [change for page in pages for change in page["changes"]]
    assert len(pages) > 1 and {page["total"] for page in pages} == {91}
    assert [each["after"]["text"] for each in short] == text("$4").split("\n\n")[:-1]
    assert long["before"]["shortened"] == long["after"]["shortened"] == ["text"]
    chunks = Session(idle, document_id=new, unit="row").every("chunks", "get_chunks")
    assert (chunks[7]["previous"]["text"], chunks[7]["previous"]["annotation"]) == ("Service 7 costs $3 a month.", None)


def test_a_diff_without_an_earlier_version_names_the_remedy(idle):
    first = add(idle, FEES)
    assert "no earlier version" in idle.refusal("knowledge-diff", document_id=first).message
    second = add(idle, REVISED, replaces=first)
    assert "`keep_previous: true`" in idle.refusal("knowledge-diff", document_id=second).message
    assert idle.refusal("knowledge-diff", document_id=second, against=first).superseded_by == second
    assert idle.refusal("knowledge-diff", document_id=second, against=second).code == "invalid_argument"


def test_the_setting_keeps_that_many_versions_of_a_followed_file_and_spares_what_is_written_on(tmp_path):
    with in_process(tmp_path, workers=False, keep_versions=2) as client:
        folder, ids = Followed(client, tmp_path / "docs"), []
        for number in range(6):
            folder.write("fees.md", FEES.replace("$400", "$4" + "0" * number))
            ids.append(folder.sync()["fees.md"]["document_id"])
            if number == 1:
                folder.annotate({"document_id": ids[1]}, "Keep this")
        let_a_day_pass(client)
        kept = {each["document_id"] for each in client.every("documents", "knowledge-show", status="superseded")}
        assert kept == {ids[1], ids[3], ids[4]}
        assert successor(client, ids[0]) == successor(client, ids[2]) == ids[5]
        assert client.call("knowledge-diff", document_id=ids[5], against=ids[3])["total"] == 1
        assert {hit["document_id"] for hit in client.search("drop copy port")} == {ids[5]}


def test_a_version_that_was_asked_for_outlasts_the_setting(tmp_path):
    with in_process(tmp_path, workers=False, keep_versions=1) as client:
        ids = [add(client, FEES)]
        for number in range(3):
            ids.append(add(client, f"{FEES}\nEdition {number}.", replaces=ids[-1], keep_previous=number == 0))
        kept = {each["document_id"] for each in client.every("documents", "knowledge-show", status="superseded")}
        assert kept == {ids[0], ids[2]}


def test_every_tool_names_the_current_version_of_a_replaced_id(idle):
    client = idle
    first = add(client, FEES)
    session = Session(client, document_id=first).id
    section = client.call("get_document_index", document_id=first)["entries"][0]["section_id"]
    third = add(client, f"{REVISED}\nThird.", replaces=add(client, REVISED, replaces=first))
    calls = [
        *((tool, {"document_id": first}) for tool in ("knowledge-read", "knowledge-show", "knowledge-view")),
        *((tool, {"document_id": first}) for tool in ("get_document_index", "start_session", "list_sessions")),
        ("knowledge-remove", {"document_id": first, "confirm": True}),
        ("knowledge-search", {"query": "port", "document_ids": [first]}),
        ("knowledge-search", {"query": "port", "section_id": section}),
        ("get_chunks", {"session_id": session}),
    ]
    for _ in ("at once", "after the purge"):
        for tool, arguments in calls:
            failure = client.refusal(tool, **arguments)
            assert (failure.code, failure.superseded_by) == ("not_found", third), tool
        let_a_day_pass(client)


def test_an_undone_revision_leads_back_and_never_in_a_circle(followed):
    ids = []
    for text in (FEES, REVISED, FEES):
        followed.write("fees.md", text)
        ids.append(followed.sync()["fees.md"]["document_id"])
    assert ids[0] == ids[2] == successor(followed.client, ids[1])
    (followed.root / "fees.md").unlink()
    followed.sync()
    assert successor(followed.client, ids[0]) is successor(followed.client, ids[1]) is None
    let_a_day_pass(followed.client)
    assert not list(followed.client.store.backends.records.scan("default/successions"))


@pytest.fixture
def server(tmp_path):
    with site(tmp_path, workers=False) as running:
        yield running


def followed_link(server, document_id, text, words):
    start = text.index(words)
    place = server.get(f"/api/documents/{document_id}/current?start={start}&end={start + len(words)}").json()
    if place["passage"] == "changed":
        return place["document_id"], None
    return place["document_id"], server.local.read(place["document_id"], start=place["start"], end=place["end"])


def traces(folder, words):
    with closing(sqlite3.connect(folder / "store/records.sqlite")) as database:
        records = [row for row in database.execute("SELECT * FROM records") if words in str(row)]
    files = [path for path in (folder / "store/blobs").rglob("*") if path.is_file() and "index" not in path.parts]
    return records + [path for path in files if words in str(path) or words.encode() in path.read_bytes()]


@pytest.mark.parametrize("way", ["remove", "clear"])
def test_a_citation_outlives_revisions_without_their_text_until_the_document_is_removed(server, tmp_path, way):
    client = server.local
    ids = [add(client, FEES)]
    text = client.read(ids[0])
    for number in range(1, 4):
        ids.append(add(client, "A preface.\n\n" * number + REVISED, replaces=ids[-1]))
    let_a_day_pass(client)
    assert traces(tmp_path, "Fax line") == [] and traces(tmp_path, ids[0])
    for words in ("| Order entry port | $550 |", "Waived for new members."):
        assert followed_link(server, ids[0], text, words) == (ids[-1], words)
    for words in ("| Drop copy port | $400[^1] |", "| Fax line | $10 |"):
        assert followed_link(server, ids[0], text, words) == (ids[-1], None)

    if way == "remove":
        client.call("knowledge-remove", document_id=ids[-1], confirm=True)
    else:
        client.call("knowledge-clear", confirm=True)
    assert successor(client, ids[0]) is None
    let_a_day_pass(client)
    let_a_day_pass(client)
    assert [traces(tmp_path, each) for each in ids] == [[]] * 4


def test_earlier_citations_lead_on_through_a_version_that_was_removed_or_read_again(server, monkeypatch):
    client, words = server.local, "Invoices are sent monthly."
    first = add(client, FEES)
    text = client.read(first)
    second = add(client, REVISED, replaces=first)

    def extract(*arguments, real=steps.extract):
        part = real(*arguments)
        part.blocks[0].text += " and more"
        return part

    with monkeypatch.context() as patch:
        patch.setattr(steps, "extract", extract)
        assert add(client, REVISED, force_ocr=True) == second
    assert "Ports and more" in client.read(second)
    assert followed_link(server, first, text, words) == (second, words)

    third = add(client, f"A preface.\n\n{REVISED}", replaces=second, keep_previous=True)
    client.call("knowledge-remove", document_id=second, confirm=True)
    for _ in ("at once", "after the purge"):
        assert successor(client, second) is None
        assert followed_link(server, first, text, words) == (third, words)
        let_a_day_pass(client)


def test_python_and_the_command_see_versions_on_a_server(server):
    first = add(server.local, FEES)
    second = add(server.local, f"{FEES}\nSecond.", replaces=first)
    third = add(server.local, f"{FEES}\nThird.", replaces=second, keep_previous=True)
    with package.connect(server.address) as library:
        assert library.diff(third).changes[0].after.text == "Third."
        with pytest.raises(package.NotFound) as raised:
            library.read(first)
    assert raised.value.superseded_by == third
    assert "Changed, Notes\n- Second.\n+ Third.\n" in run("diff", third, "--url", server.address).stdout
    assert run_json("diff", first, "--url", server.address, status=1)["error"]["superseded_by"] == third
