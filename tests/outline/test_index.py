"""The index tools, through a real client."""

import pytest

from tests.support.running import in_process
from tests.support.samples import pdf

PAGES = [
    "# Boatyard Manual\nRead this before you start work in the yard.",
    "# Hulls\nScrape the barnacles off each autumn.\nOsmosis shows as blisters below the waterline.",
    "# Engines\nChange the impeller every spring.\nDrain the raw water circuit before the first frost.",
]
NOTES = """Minutes of the yard meeting

The crane was inspected and passed.

Money matters came next. Berth fees rise by four percent.

Arrears are chased after sixty days.

Finally the summer party was planned for June.
"""
BOOK = "# Guide\n\nWelcome.\n\n## Sails\n\nReef early.\n\n### Jib\n\nFurl it.\n\n## Anchors\n\nLet out chain.\n"


def entry(title, exact_string=None, **more):
    return {"title": title, "exact_string": exact_string or title, **more}


def entries(postil, document_id, **arguments):
    return postil.every("entries", "get_document_index", document_id=document_id, **arguments)


def shape(postil, document_id, **arguments):
    return [(each["depth"], each["title"]) for each in entries(postil, document_id, **arguments)]


def write(postil, document_id, *listed, **more):
    return postil.call("create_document_index", document_id=document_id, index_entries=listed, **more)["section_ids"]


@pytest.mark.parametrize("kind", ["pdf", "text"])
def test_an_agent_writes_an_index_and_a_faulty_one_changes_nothing(on_each_store, tmp_path, kind):
    postil = on_each_store
    path = tmp_path / f"manual.{kind}"
    path.write_bytes(pdf(*PAGES) if kind == "pdf" else "\n\n".join(PAGES).replace("# ", "").encode())
    document_id = postil.add(file_path=str(path))["document_id"]
    frost, hulls, engines = write(
        postil,
        document_id,
        entry("Winter", "Drain the raw water", parent_index=2),
        entry("Hulls", long_description="**Care** of hulls", parent_index=-1),
        entry("Engines"),
    )
    written = entries(postil, document_id)
    assert [(each["section_id"], each["parent_id"], each["depth"], each["author"]) for each in written] == [
        (hulls, None, 1, "local"),
        (engines, None, 1, "local"),
        (frost, engines, 2, "local"),
    ]
    assert [each["page"] for each in written] == ([2, 3, 3] if kind == "pdf" else [None] * 3)
    assert written[0]["long_description"] == "**Care** of hulls"
    assert postil.call("get_document_index", document_id=document_id)["origin"] == "written"
    text = postil.read(document_id, section_id=hulls)
    assert "Hulls" in text and "waterline" in text and "Engines" not in text and "#" not in text[3:]
    assert postil.read(document_id, section_id=engines).endswith("first frost.")

    fine = entry("Hulls")
    for listed, named in [
        ([fine, entry("Engines", parent_index=1)], ["[1]", "own parent"]),
        ([fine, entry("Engines", parent_index=2)], ["[1]", "out of range"]),
        ([fine, entry("Engines", parent_index=-2)], ["[1]", "out of range"]),
        ([entry("Engines", parent_index=2), fine, entry("Hulls", parent_index=0)], ["[0]", "[2]", "cycle"]),
        ([fine, {"title": "Engines", "exact_string": " "}], ["[1]", "empty"]),
        ([{"title": "", "exact_string": "Hulls"}], ["[0]", "`title` is empty"]),
        ([entry("Rigging"), entry("Keels", parent_index=0)], ["[0]", "[1]", "not in the document"]),
        ([entry("Hulls", page=9)], ["[0]", "no page 9"]),
        ([entry("Hulls", long_description="x" * 10_001)], ["[0]", "10,000"]),
        ([fine] * 501, ["[500]", "POSTIL_MAX_INDEX_ENTRIES"]),
    ]:
        message = postil.refusal(
            "create_document_index", document_id=document_id, index_entries=listed, replace=True
        ).message
        assert all(part in message for part in named), message
    assert postil.refusal("create_document_index", document_id=document_id, index_entries=[fine]).code == "conflict"
    assert entries(postil, document_id) == written
    write(postil, document_id, fine, replace=True)
    assert shape(postil, document_id) == [(1, "Hulls")]


def test_headings_are_the_index_until_someone_writes_one(postil):
    document_id = postil.add(BOOK)["document_id"]
    assert shape(postil, document_id) == [(1, "Guide"), (2, "Sails"), (3, "Jib"), (2, "Anchors")]
    shallow = postil.call("get_document_index", document_id=document_id, max_depth=1)
    assert (shallow["origin"], len(shallow["entries"])) == ("extracted", 1) and "3 deeper" in shallow["message"]
    sails = entries(postil, document_id)[1]["section_id"]
    assert shape(postil, document_id, section_id=sails, max_depth=2) == [(2, "Sails"), (3, "Jib")]
    assert postil.read(document_id, section_id=sails).strip() == "## Sails\n\nReef early.\n\n### Jib\n\nFurl it."
    session = postil.call("start_session", document_id=document_id)["session_id"]
    assert len(postil.call("get_chunks", session_id=session, section_id=sails)["chunks"]) == 2

    bare = postil.call("get_document_index", document_id=postil.add(NOTES)["document_id"])
    assert bare["entries"] == [] and "create_document_index" in bare["message"]
    other = postil.add(f"{BOOK}\nMore.")["document_id"]
    assert postil.refusal("knowledge-read", document_id=other, section_id=sails).code == "not_found"
    assert postil.refusal("knowledge-search", query="reef", section_id="nonsense").code == "not_found"


def test_deeper_levels_fold_past_the_limit_and_hits_follow(tmp_path):
    with in_process(tmp_path, max_extracted_entries=3) as postil:
        document = postil.add(BOOK)
        assert "folded" in document["warnings"][0]
        assert shape(postil, document["document_id"]) == [(1, "Guide"), (2, "Sails"), (2, "Anchors")]
        assert postil.search("furl the jib")[0]["section"] == ["Guide", "Sails"]
        write(postil, document["document_id"], entry("Guide"))


def test_search_follows_the_current_index_and_finds_summaries(postil):
    document_id = postil.add(BOOK)["document_id"]
    _, sails, jib, anchors = (each["section_id"] for each in entries(postil, document_id))
    within = postil.search("boats", section_id=sails, min_relevance=0)
    assert sorted(hit["section"][-1] for hit in within) == ["Jib", "Sails"]
    assert postil.search("zeppelin mooring tariffs") == []

    changed = postil.call(
        "update_index_entry",
        document_id=document_id,
        section_id=anchors,
        title="Ground tackle",
        long_description="Zeppelin mooring tariffs.",
    )
    assert (changed["author"], changed["title"]) == ("local", "Ground tackle")
    assert postil.search("let out chain")[0]["section"] == ["Guide", "Ground tackle"]
    postil.drain()
    assert "Let out chain" in postil.search("zeppelin mooring tariffs")[0]["text"]
    assert (
        postil.refusal("create_document_index", document_id=document_id, index_entries=[entry("Jib")]).code
        == "conflict"
    )

    write(postil, document_id, entry("Headsails", "Jib"), replace=True)
    postil.drain()
    assert postil.search("zeppelin mooring tariffs") == []
    assert postil.search("furl it")[0]["section"] == ["Headsails"]
    assert postil.search("reef early")[0]["section"] == []
    assert postil.refusal("knowledge-search", query="jib", section_id=jib).code == "not_found"


def test_a_section_takes_in_a_descendant_that_is_anchored_elsewhere(postil):
    document_id = postil.add(BOOK)["document_id"]
    sails, *_ = write(postil, document_id, entry("Sails"), entry("Jib"), entry("Anchors", parent_index=0))
    text = postil.read(document_id, section_id=sails)
    assert "Reef" in text and "chain" in text and "Furl" not in text


def test_a_written_index_carries_over_to_the_anchors_that_remain(postil):
    old = postil.add(NOTES, filename="minutes.txt")["document_id"]
    write(
        postil,
        old,
        entry("Money", "Money matters came next"),
        entry("Arrears", "Arrears are chased", parent_index=0, long_description="Late payers"),
        entry("Party", "Finally the summer party"),
    )
    new = postil.add(f"Apologies: none.\n\n{NOTES.replace('Money matters came next.', '')}", replaces=old)
    assert shape(postil, new["document_id"]) == [(1, "Arrears"), (1, "Party")]
    assert "'Money'" in new["warnings"][0]
    assert postil.search("late payers")[0]["document_id"] == new["document_id"]
    assert postil.show(old)["status"] == "superseded"
    assert len(entries(postil, old)) == 3


def test_summaries_on_headings_carry_over_and_new_headings_join_them(postil):
    old = postil.add(BOOK)["document_id"]
    for each in entries(postil, old)[1:3]:
        postil.call("update_index_entry", document_id=old, section_id=each["section_id"], long_description="Kept")
    new = postil.add(BOOK.replace("### Jib\n\nFurl it.", "### Main\n\nThe jib went."), replaces=old)
    carried = entries(postil, new["document_id"])
    assert [(each["depth"], each["title"], each["long_description"]) for each in carried] == [
        (1, "Guide", None),
        (2, "Sails", "Kept"),
        (3, "Main", None),
        (2, "Anchors", None),
    ]
    assert "'Jib'" in new["warnings"][0]


def test_a_full_index_with_long_summaries_pages(postil):
    document_id = postil.add("\n\n".join(f"Clause {number} applies." for number in range(500)))["document_id"]
    listed = [entry(f"Clause {n}", f"Clause {n} applies", long_description="é" * 9000 * (n == 7)) for n in range(500)]
    assert len(set(write(postil, document_id, *listed))) == 500
    found = entries(postil, document_id)
    assert [each["title"] for each in found] == [each["title"] for each in listed]
    assert found[7]["shortened"] == ["long_description"]
