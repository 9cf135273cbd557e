"""Labelling phrases, recording findings and following references; and forms whose document is revised."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PROJECT
from tests.support.samples import pdf
from tests.support.sessions import FEE, Session

pytestmark = pytest.mark.browser

LEASE = """# Lease

The tenant’s rent is **$1,200** a month.[^1]

Damages are capped at six months of fees.

| Item | Fee |
| --- | --- |
| Late payment | 2 * base |

[^1]: It rises each year."""
MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def lease(viewer, server, agent, collection):
    """The id of a document that is open in the viewer."""
    document_id = agent.add(LEASE, filename="lease.md", collection=collection)["document_id"]
    viewer.page.goto(f"{server.base_url}/?document={document_id}")
    expect(viewer.button("Add a section")).to_be_visible()
    expect(viewer.page.locator(".prose")).to_contain_text("Damages")
    return document_id


def select_words(viewer, words):
    """Drags over these words of the text."""
    script = """(words) => {
        const walker = document.createTreeWalker(document.querySelector(".prose"), NodeFilter.SHOW_TEXT);
        while (walker.nextNode() && !walker.currentNode.data.includes(words));
        const range = new Range(), at = walker.currentNode.data.indexOf(words);
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + words.length);
        return range.getBoundingClientRect().toJSON();
    }"""
    box = viewer.page.evaluate(script, words)
    middle = box["top"] + box["height"] / 2
    viewer.page.mouse.move(box["left"] + 1, middle)
    viewer.page.mouse.down()
    viewer.page.mouse.move(box["right"] - 1, middle, steps=4)
    viewer.page.mouse.up()
    expect(viewer.button("Copy link")).to_be_visible()


def underlined(viewer, name, words):
    script = "([name, words]) => [...(CSS.highlights.get(name) ?? [])].join() === words"
    viewer.page.wait_for_function(script, arg=[name, words])


def test_a_phrase_is_labelled_with_a_new_category_and_found_by_its_tag(viewer, server, agent, lease, collection):
    page = viewer.page
    select_words(viewer, "six months")
    page.keyboard.press("a")
    expect(page.locator("dialog .quote")).to_have_text("six months")
    viewer.button("New category").click()
    page.keyboard.type("Liability cap")
    page.keyboard.press("Tab")
    page.keyboard.type("Fixed sum, Share of fees")
    viewer.is_accessible()
    page.keyboard.press("Enter")
    page.get_by_label("Subtype of Liability cap").select_option(label="share of fees")
    page.locator("[name=tags]").fill("Risk")
    viewer.button("Save").click()
    expect(page.locator(".card .chip")).to_have_text(["Liability cap", "share of fees", "#Risk"])
    underlined(viewer, "phrase", "six months")
    (stored,) = agent.call("list_annotations", document_ids=[lease], category="liability_cap")["annotations"]
    assert LEASE[stored["start"] : stored["end"]] == "six months"

    # A category that was typed but not added is saved too, into the session that there now is.
    select_words(viewer, "$1,200")
    viewer.button("Annotate").click()
    viewer.button("New category").click()
    page.keyboard.type(MARKUP)
    viewer.button("Save").click()
    expect(page.locator(".card .chip")).to_have_text([MARKUP])

    page.keyboard.press("Escape")
    page.keyboard.press("Control+a")
    page.keyboard.press("Control+c")
    assert "Damages are capped" in viewer.clipboard() and "Liability cap" not in viewer.clipboard()

    page.goto(f"{server.base_url}/?collection={collection}&show=annotations")
    rows = page.locator(".annotations tbody tr")
    expect(rows).to_have_count(2)
    page.locator(".table-filters").get_by_label("Tag").fill("#rISK")
    with page.expect_download() as download:
        viewer.button("Download CSV").click(delay=100)
    assert len(download.value.path().read_text().splitlines()) == 2
    expect(rows).to_have_count(1)
    page.goto(f"{server.base_url}/?collection={collection}&q=damages&tag=%23rISK")
    page.locator("main .hit").click()

    page.locator(".note").last.click()
    viewer.button("Remove").click()
    viewer.button("Remove").click()
    underlined(viewer, "phrase", "$1,200")


def test_a_key_that_is_pressed_again_while_its_form_opens_opens_no_second_one(viewer, lease):
    page, held = viewer.page, []
    select_words(viewer, "$1,200")
    page.route("**/chunks?*", lambda route: held.append(route))
    page.keyboard.type("aaf")
    viewer.waits_for(held)
    held[0].continue_()
    expect(viewer.role("dialog", name="Annotate")).to_be_visible()
    assert (len(held), page.locator("dialog").count()) == (1, 1)


def test_selected_words_are_recorded_as_a_finding_and_the_findings_lead_back_to_them(viewer, agent, lease, collection):
    page, items = viewer.page, viewer.page.locator(".findings li")
    select_words(viewer, "$1,200")
    page.keyboard.press("f")
    expect(page.locator("dialog")).to_contain_text("No fields yet")
    viewer.button("Close").click()
    fields = [{"name": "rent", "type": "number", "description": MARKUP}, {"name": "cap", "type": "text"}]
    agent.call("define_fields", collection=collection, fields=fields)

    def record(field, value, quote):
        finding = {"document_id": lease, "field": field, "value": value, "evidence": [{"quote": quote}]}
        assert agent.call("record_findings", findings=[finding])["error_count"] == 0

    select_words(viewer, "$1,200")
    viewer.button("Finding").click()
    value = page.locator("dialog").get_by_label("Value")
    expect(value).to_have_value("$1,200")
    value.fill("dear")
    viewer.button("Save").click()
    expect(page.locator("dialog .fault")).to_contain_text("number")
    assert "`" not in page.locator("dialog .fault").inner_text()
    value.fill("$1,200")
    record("rent", 6, "six months")
    viewer.button("Save").click()
    expect(page.locator("dialog .theirs p")).to_have_text("6")
    viewer.is_accessible()
    viewer.button("Save").click()
    expect(items.filter(has_text="Rent")).to_contain_text("1200")
    underlined(viewer, "evidence", "$1,200")
    cell = agent.call("get_findings", document_ids=[lease], detail="full")["rows"][0]["cells"]["rent"]
    assert (cell["value"], cell["stated"], [each["text"] for each in cell["evidence"]]) == (1200, True, ["$1,200"])

    record("cap", MARKUP, "six months of fees")
    expect(items.filter(has_text="Cap").locator(".value")).to_have_text(MARKUP)
    viewer.role("link", name="six months of fees").click()
    expect(page.locator(".prose mark")).to_have_text("six months of fees")
    viewer.is_accessible()

    select_words(viewer, "Damages are capped")
    viewer.button("Finding").click()
    page.locator("dialog").get_by_label("Field").select_option("cap")
    revised = agent.add(f"# Parties\n\nAcme.\n\n{LEASE}", replaces=lease)["document_id"]
    viewer.button("Save").click()
    expect(page.locator(".prose mark")).to_have_text("Damages are capped")
    cell = agent.call("get_findings", document_ids=[revised], detail="full")["rows"][0]["cells"]["cap"]
    assert [each["text"] for each in cell["evidence"]] == ["Damages are capped"]


def test_find_reads_the_page_a_row_starts_a_section_and_a_footnote_is_followed(viewer, server, lease, add_file):
    page = viewer.page
    page.keyboard.press("Control+f")
    for words, marked in (("tenant's", "tenant’s"), ("*", "*")):
        viewer.role("searchbox", name="Find in the document").fill(words)
        underlined(viewer, "current-match", marked)
        expect(page.locator(".find-count")).to_have_text("1 of 1")
    page.keyboard.press("Escape")

    viewer.role("cell", name="Late payment").click()
    viewer.button("Section").click()
    viewer.button("Add").click()
    viewer.closes_dialog()
    expect(viewer.item("Late payment · 2 * base")).to_be_visible()

    viewer.role("link", name="Footnote 1").press("Enter")
    expect(page.locator(".prose .footnote mark").last).to_contain_text("It rises each year.")
    viewer.is_accessible()

    fees = add_file("fees.pdf", (PROJECT / "examples/fee-schedule.pdf").read_bytes(), "footnotes")
    page.goto(f"{server.base_url}/?document={fees}")
    mark = viewer.role("link", name="Footnote 1").first
    note = mark.get_attribute("title")
    mark.click()
    expect(page.locator(".highlight").first).to_be_in_viewport()
    viewer.button("Text").click()
    expect(page.locator(".prose .footnote mark").last).to_contain_text(note.removeprefix("[1] "))


CLAUSES = (
    "1. Fees\n1.1 Fees fall due monthly, subject to Section 2.2 and Section 2.1 below.\n1.2 Late fees bear interest.",
    "2. Liability\n2.1 Fraud is never excused.\n2.2 Damages are capped at six fees.",
)


@pytest.mark.parametrize("view", ["", "text"])
def test_a_cited_clause_is_followed_and_the_words_around_its_link_keep_their_places(viewer, agent, add_file, view):
    page = viewer.page
    document_id = add_file("clauses.pdf", pdf(*CLAUSES), "clauses")
    (cited,) = agent.call("knowledge-find", text="subject to Section", document_ids=[document_id])["matches"]
    page.goto(f"{cited['url']}&view={view}")
    expect(page.locator(".clause-mark[data-at]")).to_have_count(2)
    viewer.is_accessible()
    page.keyboard.press("Control+f")
    page.keyboard.type("2.1 below")
    page.wait_for_function("() => [...(CSS.highlights.get('current-match') ?? [])].join('').endsWith('below')")
    for key in ("Escape", "w"):
        page.keyboard.press(key)
    page.wait_for_function("() => getSelection().toString().trim() === '2.1 below'")
    for key in ("Escape", "r", "r"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_attribute("title", "2.1 Fraud is never excused.")
    page.keyboard.press("Shift+Tab")
    expect(page.locator(":focus")).to_have_attribute("title", "2.2 Damages are capped at six fees.")
    page.keyboard.press("Enter")
    expect(page.locator("[data-page='2'] :is(.highlight, mark)").first).to_be_in_viewport()
    expect(page.locator("[role=treeitem][aria-selected=true]")).to_contain_text("2.2")


@pytest.mark.parametrize("view", ["", "text"])
def test_words_are_selected_from_a_cited_clauses_link_and_up_to_it(viewer, server, add_file, view):
    page = viewer.page
    page.goto(f"{server.base_url}/?document={add_file('clauses.pdf', pdf(*CLAUSES), 'clauses')}&view={view}")
    expect(page.locator(".clause-mark[data-at]")).to_have_count(2)
    links = page.locator(".clause-mark")
    first, last = links.first.bounding_box(), links.last.bounding_box()
    page.mouse.move(first["x"] + first["width"] / 3, first["y"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] - 1, last["y"] + last["height"] / 2, steps=4)
    page.mouse.up()
    expect(viewer.button("Copy link")).to_be_visible()
    assert page.evaluate("getSelection().toString().trim()").endswith("2.2 and Section 2.1")
    assert "start=" not in page.url


def test_work_in_an_open_form_goes_to_the_new_version_and_a_changed_row_offers_what_it_had(viewer, agent, lease):
    page = viewer.page
    session = Session(agent, document_id=lease, unit="row")
    session.annotate("row-0", **FEE, summary="The rent")
    session.annotate("row-1", summary="The cap", relations={"references": ["row-2"]})
    expect(page.locator(".note")).to_have_count(2)

    def stored(document_id, words):
        return Session(agent, document_id=document_id, unit="row").chunk_with(words)["annotation"]

    page.get_by_text("Damages are capped").first.click()
    viewer.button("Edit").click()
    page.locator("[name=notes]").fill("Checked")
    text = "Between Acme and Borg.\n\n" + LEASE.replace("1,200", "1,500")
    second = agent.add(text, replaces=lease)["document_id"]
    viewer.button("Save").click()
    expect(page.locator(".card")).to_contain_text("Checked")
    kept = stored(second, "Damages")
    assert (kept["summary"], kept["notes"], kept["relations"]) == ("The cap", "Checked", {"references": ["row-3"]})
    expect(page.locator("details.notice")).to_contain_text("annotations (1) and relations (0) were not carried over")

    page.get_by_text("$1,500").click()
    viewer.button("Annotate").click()
    expect(page.locator(".previous")).to_contain_text("$1,200")
    viewer.is_accessible()
    viewer.button("Use that annotation").click()
    third = agent.add(text.replace("1,500", "1,700"), replaces=second, keep_previous=True)["document_id"]
    viewer.button("Save").click()
    expect(page.locator("dialog .fault")).to_contain_text("these words changed")
    expect(page.locator("dialog .quote")).to_contain_text("$1,700")
    viewer.button("Save").click()
    expect(page.locator(".card")).to_contain_text("The rent")
    assert stored(third, "1,700")["labels"] == FEE["labels"]

    viewer.item("Lease").last.press("F2")
    page.locator("[name=long_description]").fill("Rent and damages")
    fourth = agent.add(f"# Parties\n\n{text}", replaces=third, keep_previous=True)["document_id"]
    viewer.button("Save").click()
    expect(page.locator("dialog")).to_have_count(0)
    entries = agent.call("get_document_index", document_id=fourth)["entries"]
    assert {each["title"]: each["long_description"] for each in entries}["Lease"] == "Rent and damages"

    page.goto(f"{page.url.partition('?')[0]}?document={third}&revised=document")
    expect(page.locator(".reader-title")).to_contain_text("Version 3, superseded")
    expect(page.locator("#main")).not_to_contain_text(re.compile("current", re.IGNORECASE))
