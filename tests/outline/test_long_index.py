"""An extracted index may be far longer than a written one."""

from postil.outline.folding import folded, unfolded
from postil.outline.model import Entry
from tests.exchange.test_corpus import data_of
from tests.outline.test_index import entries, entry, shape
from tests.support.http import site
from tests.support.running import in_process, run_json

BOOK = "".join(f"# Part {part}\n" + "".join(f"## Rule {part}.{rule}\n" for rule in range(200)) for part in range(3))


def test_it_is_paged_edited_carried_over_and_folded_only_in_an_export(tmp_path):
    one, two, corpus = tmp_path / "one", tmp_path / "two", tmp_path / "corpus.zip"
    one.mkdir()
    with site(one) as web:
        postil = web.local
        added = postil.add(BOOK, filename="rules.md")
        first = added["document_id"]
        assert added["warnings"] == []
        assert postil.call("get_document_index", document_id=first)["next_cursor"]
        listed = entries(postil, first)
        assert len(listed) == 603
        postil.call("update_index_entry", document_id=first, section_id=listed[-1]["section_id"], title="Last")
        assert web.post(f"/api/documents/{first}/index", json=entry("Extra", "2.77")).status_code < 300
        second = postil.add(f"Preface.\n\n{BOOK}", filename="rules.md", replaces=first)["document_id"]
        whole = shape(postil, second)
        assert (len(whole), whole[-1]) == (604, (2, "Last"))
        postil.call("knowledge-remove", document_id=first, confirm=True)

    assert "599 deepest" in run_json("export", corpus, "--store", one / "store")["warnings"][0]
    exported = [each["rawText"] for each in data_of(corpus)["annotated_docs"]["rules.md"]["labelled_text"]]
    assert exported == ["Part 0", "Part 1", "Part 2", "Extra", "Last"]
    assert run_json("import", corpus, "--store", two / "store")["warnings"] == []
    with in_process(two, workers=False) as postil:
        (imported,) = postil.every("documents", "knowledge-show")
        assert shape(postil, imported["document_id"]) == whole


def test_unfolding_leaves_out_what_stood_under_a_deleted_section():
    parents = {"a": None, "a1": "a", "b": None, "b1": "b"}
    headings = [
        Entry(key=key, title=key, parent=up, start=at, anchor_end=at) for at, (key, up) in enumerate(parents.items())
    ]
    assert [each.key for each in folded(headings, 3)] == ["a", "b"]
    assert [each.key for each in unfolded(headings[:1], headings, 3)] == ["a", "a1"]
    assert unfolded(headings[:1], headings, 4) == headings[:1]
