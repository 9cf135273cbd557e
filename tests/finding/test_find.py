"""knowledge-find, through a client."""

import random
import re
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.application.finding import texts
from postil.finding.matcher import Matcher
from postil.finding.sketches import may_hold, probes_of, sketch_of
from tests.support.running import in_process, run, run_json
from tests.support.samples import BEES, KILN, pdf

PIECES = ["ab", "AB", "a", "b", "É", "é", "σ", "ς", "K", "\u212a", "鍵", "😀", "_", "$", ".", " ", "\n", "\u00a0", "  "]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=60).map("".join)
MANY = "\n\n".join(f"Lot {n}: é😀 the PFAS\nlimit" + " " * 300 + "holds." for n in range(150))


def plain_scan(text, wanted, case_sensitive=False, whole_word=False):
    pattern = r"\s+".join(map(re.escape, re.split(r"\s+", wanted)))
    if whole_word:
        pattern = rf"(?<!\w){pattern}(?!\w)"
    return [found.span() for found in re.finditer(pattern, text, 0 if case_sensitive else re.IGNORECASE)]


@st.composite
def parts_of(draw, text):
    start = draw(st.integers(0, len(text) - 1))
    part = draw(st.sampled_from([str, str.upper, str.lower]))(text[start : start + draw(st.integers(1, 12))])
    return part.replace(" ", draw(st.sampled_from([" ", "\n\t"]))) if part.strip() else "ab"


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


@given(st.data(), TEXTS, st.booleans())
def test_the_matcher_agrees_with_a_plain_scan_and_a_sketch_hides_no_match(data, text, whole_word):
    wanted, encoded = data.draw(parts_of(text)), text.encode()
    spans = Matcher.of_text(wanted, False, whole_word).matches(encoded, 0, len(encoded))
    found = [tuple(len(encoded[:offset].decode()) for offset in span) for span in spans]
    assert found == plain_scan(text, wanted, whole_word=whole_word)
    assert not found or may_hold(sketch_of(text), probes_of(wanted))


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

    for module in ("operations.finding", "finding.scan"):
        monkeypatch.setattr(f"postil.application.{module}.time", Hurried)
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


def test_a_typed_quotation_that_is_not_found_gets_the_marks_that_a_page_may_have(client):
    client.add("The potter’s wheel", collection="marks")
    missed = client.call("knowledge-find", text="potter's", collection="marks")
    marks = re.search(r"\[.+\]", missed["message"])[0]
    assert (missed["total"], client.call("knowledge-find", pattern=f"potter{marks}s")["total"]) == (0, 1)


def test_a_count_that_may_be_short_of_what_the_page_shows_says_why(client, folder):
    client.add("The **Supplier** pays the Company’s costs and the Company's fees. 本公司的收入增加", collection="short")

    def message(**arguments):
        return client.call("knowledge-find", **arguments, collection="short")["message"]

    assert "match only themselves" in message(text="Company's")
    assert "between the words" in message(text="Supplier pays")
    assert "Leave it out" in message(text="收入", whole_word=True)
    assert message(text="costs and") is None
    (folder / "cut.rtf").write_text(r"{\rtf1 The costs are")
    client.add(file_path=str(folder / "cut.rtf"), collection="short")
    client.drain()
    assert "1 document with warnings (cut.rtf)" in message(text="costs and")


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
    fetched, read = [], texts.text_bytes
    monkeypatch.setattr(texts, "text_bytes", lambda *place: fetched.append(place[1]) or read(*place))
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


@pytest.mark.parametrize(
    "marked", ["[kestrel](https://example.org/a) tariff", "kestrel **tariff**", "kestrel[^1] `tariff`"]
)
def test_words_that_marks_interrupt_are_told_of_though_a_sketch_narrows_the_find(client, marked):
    collection = f"marks-{len(marked)}"
    client.add(f"See the {marked} now.\n\n[^1]: Net.", filename="marked.md", collection=collection)
    client.add("The kestrel tariff applies to **all**.", filename="plain.md", collection=collection)
    client.drain()
    found = client.call("knowledge-find", text="kestrel tariff", collection=collection)
    assert found["total"] == 1
    assert "Not counted: 1 document (marked.md)" in found["message"]
    assert may_hold(sketch_of(marked), probes_of("kestrel tariff"))


def test_matches_in_a_links_address_are_told_apart(client):
    client.add("The [dues](https://example.org/levy) and the levy (a levy).", collection="addresses")
    found = client.call("knowledge-find", text="levy", collection="addresses")
    assert found["total"] == 3
    assert found["message"].endswith("which a page does not show: 1.")


def test_a_call_in_code_is_no_link_and_a_tilde_is_no_emphasis(client):
    client.add("handlers[i](payload) takes about ~40 ms.", filename="note.txt", collection="no-marks")
    assert not client.call("knowledge-find", text="payload", collection="no-marks").get("message")
    assert "Not counted" not in client.call("knowledge-find", text="about 40", collection="no-marks")["message"]
