"""knowledge-find, through a client."""

import random
import re
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.finding.texts import Texts
from tests.support.running import in_process, run, run_json
from tests.support.samples import BEES, KILN, pdf

PIECES = ["ab", "AB", "a", "b", "É", "é", "σ", "ς", "K", "𐐀", " ", "\n", "\u00a0", "  "]
MANY = "\n\n".join(f"Lot {n}: é😀 the PFAS\nlimit" + " " * 300 + "holds." for n in range(150))


def plain_scan(text, wanted, case_sensitive=False, whole_word=False):
    pattern = r"\s+".join(map(re.escape, wanted.split()))
    if whole_word:
        pattern = rf"(?<!\w){pattern}(?!\w)"
    return [found.span() for found in re.finditer(pattern, text, 0 if case_sensitive else re.IGNORECASE)]


@st.composite
def parts_of(draw, text):
    start = draw(st.integers(0, len(text) - 1))
    part = draw(st.sampled_from([str, str.upper, str.lower]))(text[start : start + draw(st.integers(1, 12))])
    return part.strip().replace(" ", draw(st.sampled_from([" ", "\n\t"]))) if part.strip() else "ab"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("find")


@pytest.fixture(scope="module")
def client(folder):
    with in_process(folder) as running:
        running.add(MANY, filename="many.md", collection="lots", metadata={"open": True})
        running.add("# Old\n\npfas\n\n\n\n# New\n\nPFASs and PFAS", filename="few.md", collection="lots")
        yield running


@pytest.fixture(scope="module")
def mixed(client):
    chance = random.Random(1)
    mixtures = ["x" + "".join(chance.choices(PIECES, k=length)) for length in (8, 40, 200, 900)]
    ids = [client.add(text, filename="mixed.txt", collection="mixed")["document_id"] for text in mixtures]
    client.drain()
    return {document_id: client.read(document_id) for document_id in ids}


@given(st.data(), st.booleans(), st.booleans())
def test_find_agrees_with_a_plain_scan(client, mixed, data, case_sensitive, whole_word):
    wanted = data.draw(parts_of(data.draw(st.sampled_from(list(mixed.values())))))
    options = {"case_sensitive": case_sensitive, "whole_word": whole_word}
    pages = list(client.pages("knowledge-find", text=wanted, collection="mixed", context=0, **options))
    spans = [(key, *span) for key, text in mixed.items() for span in plain_scan(text, wanted, **options)]
    matches = [match for page in pages for match in page["matches"]]
    assert [(each["document_id"], each["start"], each["end"]) for each in matches] == spans
    assert all(each["text"] == mixed[each["document_id"]][each["start"] : each["end"]] for each in matches)
    assert {(page["total"], page["complete"]) for page in pages} == {(len(spans), True)}


def test_pages_join_up_and_the_first_counts_them_all(client):
    first, *rest = client.pages("knowledge-find", text="pfas", collection="lots")
    assert rest and (first["total"], first["complete"]) == (153, True)
    assert [(each["filename"], each["count"]) for each in first["documents"]] == [("many.md", 150), ("few.md", 3)]
    last = rest[-1]["matches"][-1]
    assert (last["line"], last["section"], last["page"]) == (9, ["New"], None)
    assert f"start={last['start']}&end={last['end']}" in last["url"]


@pytest.mark.parametrize("step", [0.4, 20])
def test_when_time_runs_out_the_total_is_a_lower_bound_and_the_cursor_goes_on(client, monkeypatch, step):
    wanted = client.every("matches", "knowledge-find", pattern="lot 1?5|pfass", collection="lots")

    class Hurried:
        monotonic = count(0, step * 5).__next__

    for module in ("application.operations.finding", "finding.scan"):
        monkeypatch.setattr(f"postil.{module}.time", Hurried)
    pages = list(client.pages("knowledge-find", pattern="lot 1?5|pfass", collection="lots"))
    assert not pages[0]["complete"] and "POSTIL_MAX_FIND_SECONDS" in pages[0]["message"]
    assert pages[0]["total"] < len(wanted) == pages[-1]["total"] and pages[-1]["complete"]
    assert [match for page in pages for match in page["matches"]] == wanted
    assert sum(each["count"] for page in pages for each in page["documents"]) == len(wanted)


def test_the_scope_and_the_options_narrow_it(client):
    def total(**arguments):
        return client.call("knowledge-find", **{"text": "pfas", "collection": "lots", **arguments})["total"]

    few = client.call("knowledge-show", name="few")["documents"][0]["document_id"]
    new = client.call("get_document_index", document_id=few)["entries"][1]["section_id"]
    assert [total(path="few.*"), total(document_ids=[few]), total(section_id=new)] == [3, 3, 2]
    assert [total(metadata={"open": True}), total(metadata={"open": 1})] == [150, 0]
    assert [total(case_sensitive=True), total(whole_word=True), total(text="pfas limit")] == [1, 152, 150]
    assert total(text=None, pattern="pfa|pfass", whole_word=True) == 1
    assert [total(text=None, pattern="^pfas$"), total(text=None, pattern="(pfass)*")] == [1, 1]
    assert "No document is in scope" in client.call("knowledge-find", text="pfas", collection="typo")["message"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "exactly one"),
        ({"text": "a", "pattern": "a"}, "exactly one"),
        ({"text": " \n"}, "white space"),
        ({"pattern": "(a"}, "missing )"),
        ({"pattern": "a(?=b)"}, "look-around"),
        ({"pattern": "^"}, "emptiness"),
        ({"pattern": "(zq)*", "path": "few.md"}, "emptiness"),
        ({"text": "a", "cursor": "Intc"}, "cursor"),
        ({"text": "a" * 4001}, "POSTIL_MAX_QUERY_CHARS"),
    ],
    ids=range(9),
)
def test_bad_input_names_its_cause(client, arguments, words):
    assert words in client.refusal("knowledge-find", **arguments).message


def test_a_cursor_goes_on_only_with_its_own_question(client):
    asked = {"text": "pfas", "collection": "lots"}
    cursor = client.call("knowledge-find", **asked)["next_cursor"]
    assert client.call("knowledge-find", **asked, cursor=cursor, context=0)["total"] == 153
    assert "another question" in client.refusal("knowledge-find", **asked, cursor=cursor, whole_word=True).message


def test_what_the_page_shows_is_found_at_the_offsets_of_the_markdown(client):
    written = "**Supplier**’s ﬁrst [fee](https://example.org/levy) is"
    added = client.add(f"# Oﬃce\n\n[^1]: Net.\n\n# Fees\n\nThe {written} due.", filename="seen.md", collection="seen")
    section = client.call("get_document_index", document_id=added["document_id"])["entries"][1]["section_id"]
    found = client.call("knowledge-find", text="supplier's first fee is", section_id=section, context=0)
    assert ([match["text"] for match in found["matches"]], found["message"]) == ([written[2:]], None)


def test_a_match_in_a_table_has_its_header_and_its_scale(client):
    client.add(
        "Sales, in millions:\n\n| Item | 2025 |\n| --- | --- |\n| Sales | 12 |", filename="t.md", collection="table"
    )
    matches = client.call("knowledge-find", text="sales", collection="table")["matches"]
    assert [each["table_header"] for each in matches] == [None, "(Sales, in millions)\n| Item | 2025 |\n| --- | --- |"]


def test_a_links_address_is_found_by_a_pattern_and_not_by_a_text(client):
    client.add("The [dues](https://example.org/levy) and the levy (a levy).", collection="addresses")
    totals = [
        client.call("knowledge-find", **{way: "levy"}, collection="addresses")["total"] for way in ("text", "pattern")
    ]
    assert totals == [2, 3]


@pytest.mark.parametrize("way", ["text", "pattern"])
def test_a_whole_word_is_found_in_a_script_without_spaces(client, way):
    client.add("本公司的收入增加", collection="unspaced")
    assert client.call("knowledge-find", **{way: "收入"}, whole_word=True, collection="unspaced")["total"] == 1


def test_a_readers_warnings_are_told_before_its_document_is_embedded(idle, tmp_path):
    (tmp_path / "cut.rtf").write_text(r"{\rtf1 " + r"The costs are high. \par " * 3000)
    idle.call("knowledge-add", file_path=str(tmp_path / "cut.rtf"), wait_seconds=0)
    while idle.step("extract", "index"):
        pass
    assert idle.call("knowledge-show")["documents"][0]["searchable"] == "words"
    assert "1 document with warnings (cut.rtf)" in idle.call("knowledge-find", text="costs and")["message"]


def test_pages_add_up_to_the_total_or_say_that_they_would_not(client):
    asked = {"text": "pfas", "collection": "changing"}
    client.add(MANY, filename="first.md", collection="changing")
    second = client.add("More PFAS.", collection="changing")["document_id"]
    first = client.call("knowledge-find", **asked)
    client.add("Yet more PFAS.", collection="changing")
    rest = client.call("knowledge-find", **asked, cursor=first["next_cursor"], context=0)
    assert len(first["matches"] + rest["matches"]) == first["total"] == rest["total"]

    client.call("knowledge-remove", document_id=second, confirm=True)
    assert (
        "would not add up" in client.refusal("knowledge-find", **asked, cursor=first["next_cursor"], context=0).message
    )


def test_the_command_prints_every_match(client, folder):
    words = ["find", "pfas", "--collection", "lots", "--store", folder / "store"]
    found = run_json(*words)
    assert (len(found["matches"]), [each["count"] for each in found["documents"]]) == (153, [150, 3])
    assert "few.md:3: " in run(*words).stdout


def test_only_texts_that_may_match_are_read_and_a_removal_takes_its_sketch(on_each_store, tmp_path, monkeypatch):
    client, blobs = on_each_store, on_each_store.store.backends.blobs
    (tmp_path / "kiln.pdf").write_bytes(pdf(BEES, KILN))
    kiln = client.add(file_path=str(tmp_path / "kiln.pdf"))["document_id"]
    bees = client.add(BEES)["document_id"]
    client.drain()
    fetched, read = [], Texts._visible
    monkeypatch.setattr(Texts, "_visible", lambda texts, document: fetched.append(document.id) or read(texts, document))
    (match,) = client.call("knowledge-find", text="TONEWAR")["matches"]
    assert (match["document_id"], match["page"], match["line"]) == (kiln, 2, None)
    assert kiln in fetched and bees not in fetched

    client.call("knowledge-clear", confirm=True)
    assert client.call("knowledge-find", text="stoneware")["total"] == 0
    client.store.sweep()
    client.drain()
    assert list(blobs.list("default/sketches")) == []


def test_a_document_without_a_sketch_is_read_and_one_without_a_text_is_named(idle):
    idle.call("knowledge-add", text=KILN, wait_seconds=0)
    assert "1 document" in idle.call("knowledge-find", text="stoneware")["message"]
    idle.drain()
    idle.store.backends.blobs.delete_under("default/sketches")
    idle.store.backends.records.delete("default/meta", "sketches")
    assert idle.call("knowledge-find", text="stoneware")["total"] == 1
    idle.store.sweep()
    idle.drain()
    assert len(list(idle.store.backends.blobs.list("default/sketches"))) == 1


def test_a_sketch_of_another_version_hides_nothing_and_is_made_again(idle, monkeypatch):
    blobs = idle.store.backends.blobs
    with monkeypatch.context() as earlier:
        earlier.setattr("postil.finding.sketches.VERSION", 1)
        earlier.setattr("postil.finding.sketches.sketch_of", lambda text: bytes(36))
        idle.call("knowledge-add", text=KILN, wait_seconds=0)
        idle.drain()
        assert idle.call("knowledge-find", text="stoneware")["total"] == 0
    (stored,) = blobs.list("default/sketches")
    assert idle.call("knowledge-find", text="stoneware")["total"] == 1
    idle.store.sweep()
    idle.drain()
    assert not blobs.get(stored.key).endswith(bytes(36))


def test_a_stored_visible_text_that_is_cut_short_hides_nothing(idle):
    blobs = idle.store.backends.blobs
    idle.call("knowledge-add", text=KILN, wait_seconds=0)
    idle.drain()
    (stored,) = [blob.key for blob in blobs.list("default/documents") if "visible" in blob.key]
    blobs.put(stored, blobs.get(stored)[:5])
    assert idle.call("knowledge-find", text="stoneware")["total"] == 1
