"""Reading, writing and listing annotations."""

import csv
import io

import pytest
from playwright.sync_api import expect

from tests.support.browser import PROJECT, viewing
from tests.support.sessions import FEE, NOTE, Session

pytestmark = pytest.mark.browser

LEASE = "# Lease\n\nRent is due monthly.\n\nDamages are capped.\n\nThe cap does not cover fraud."
TAXONOMY = {
    "categories": {"clause": {"label": "Clause", "subtypes": ["payment", "liability"]}, "aside": {"label": "Aside"}},
    "relation_types": ["amends", "limits"],
}


@pytest.fixture(scope="module")
def every_row(agent, add_file):
    """The example fee schedule, with a note on each row."""
    document_id = add_file("fees.pdf", (PROJECT / "examples/fee-schedule.pdf").read_bytes(), "every-row")
    session = Session(agent, document_id=document_id, unit="row")
    chunks = session.every("chunks", "get_chunks")
    labels = [
        {"chunk_id": each["chunk_id"], "summary": f"About {each['chunk_id']}."}
        | (NOTE if each["text"].startswith("[^") else FEE)
        for each in chunks
    ]
    session.call("annotate_chunks", annotations=labels)
    session.annotate("row-2", tags=["taker"], relations={"footnotes": ["row-12"]})
    return document_id, chunks


@pytest.fixture
def lease(viewer, server, agent, collection):
    document_id = agent.add(LEASE, filename="lease.md", collection=collection)["document_id"]
    session = Session(agent, document_id=document_id, unit="row", taxonomy=TAXONOMY)
    session.annotate("row-1", categories=["aside"], labels=["Aside"], notes="Unsure", relations={"amends": ["row-0"]})
    viewer.page.goto(f"{server.base_url}/?document={document_id}")
    expect(viewer.page.locator(".note")).to_have_count(1)
    return session


@pytest.mark.parametrize("view", ["", "text"])
def test_with_every_row_annotated_each_note_stands_beside_its_own(viewer, server, every_row, view):
    document_id, chunks = every_row
    viewer.page.set_viewport_size({"width": 1280, "height": 800})
    viewer.page.goto(f"{server.base_url}/?document={document_id}&view={view}")
    first = viewer.page.locator("[data-page='1']")
    on_page = sum(each["page"] == 1 for each in chunks)
    expect(first.locator(".noted")).to_have_count(on_page)
    rows = 0
    for note in first.locator(".note").all():
        note.focus()
        own = note.bounding_box()
        for row in first.locator(".pointed").all():
            box, rows = row.bounding_box(), rows + 1
            assert box["y"] < own["y"] + own["height"] + 12 and own["y"] < box["y"] + box["height"]
    assert rows == on_page
    viewer.role("button", name="About row-2.").click()
    viewer.is_accessible()
    viewer.role("link", name="Footnotes · page 1").click()
    expect(viewer.page.locator(".card")).to_contain_text("About row-12.")


def test_on_a_phone_notes_show_and_every_control_fits_a_finger(browser, server, every_row):
    def fits_a_finger():
        script = """(all) => all.filter((each) => each.checkVisibility({visibilityProperty: true}))
            .filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 44).map((each) => each.outerHTML)"""
        controls = "button, select, input:not([type=checkbox]), .check, [role=treeitem], .card a, .bar .brand"
        assert viewer.page.locator(controls).evaluate_all(script) == []
        assert viewer.page.evaluate("document.documentElement.scrollWidth") == 390

    with viewing(browser, viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True) as viewer:
        viewer.page.goto(f"{server.base_url}/?document={every_row[0]}")
        viewer.page.locator(".note").first.tap()
        assert viewer.role("searchbox", name="Search the library").bounding_box()["width"] > 250
        expect(viewer.page.locator(".card").get_by_text("About row-0.")).to_be_in_viewport()
        fits_a_finger()
        viewer.is_accessible()
        viewer.button("Edit").first.tap()
        expect(viewer.button("Save")).to_be_in_viewport()
        fits_a_finger()
        viewer.button("Cancel").tap()
        for name in ("More actions", "Find in the document", "Library and contents"):
            viewer.button(name).tap()
            fits_a_finger()


def test_an_annotation_is_corrected_added_and_removed_by_keyboard(viewer, lease):
    page, keyboard = viewer.page, viewer.page.keyboard

    def stored(words):
        return lease.chunk_with(words)["annotation"]

    for key in "jjja":
        keyboard.press(key)
    expect(page.locator("dialog .quote")).to_have_text("Damages are capped.")
    for label in ("Aside", "Clause"):
        viewer.role("checkbox", name=label).press("Space")
    page.get_by_label("Subtype of Clause").select_option("liability")
    page.locator("[name=tags]").fill("cap, money")
    viewer.role("button", name="Remove the relation to Rent").press("Enter")
    page.get_by_label("Kind of relation").select_option("limits")
    keyboard.type("FRAUD")
    expect(page.locator(".offers button")).to_have_count(1)
    viewer.is_accessible()
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    viewer.button("Save").press("Enter")
    viewer.closes_dialog()
    expect(page.locator(".card .relation")).to_contain_text("does not cover fraud")
    assert stored("Damages") == {
        "categories": ["clause"],
        "labels": ["Clause"],
        "subtypes": {"clause": "liability"},
        "keywords": [],
        "tags": ["cap", "money"],
        "notes": "Unsure",
        "summary": "",
        "relations": {"limits": ["row-2"]},
    }

    for key in "jja":
        keyboard.press(key)
    page.locator("[name=summary]").fill("When to pay")
    viewer.button("Save").press("Enter")
    viewer.closes_dialog()
    expect(page.locator(".card")).to_contain_text("When to pay")
    assert stored("Rent")["summary"] == "When to pay"
    viewer.button("Remove").press("Enter")
    viewer.button("Remove").press("Enter")
    expect(page.locator(".note")).to_have_count(1)
    expect(viewer.role("region", name="The document")).to_be_focused()
    assert stored("Rent") is None


def test_what_an_agent_wrote_meanwhile_is_shown_before_it_is_overwritten_or_removed(viewer, lease):
    page = viewer.page
    page.locator(".note").click()
    viewer.button("Edit").click()
    page.locator("[name=notes]").fill("Checked")
    lease.annotate("row-1", notes="Ask a lawyer", summary="The cap")
    viewer.button("Save").click()
    expect(page.locator(".theirs p")).to_have_text("Ask a lawyer")
    expect(page.locator("[name=notes]")).to_have_value("Checked")
    viewer.button("Save").click()
    expect(viewer.button("Edit")).to_be_focused()
    stored = lease.chunk_with("Damages")["annotation"]
    assert (stored["notes"], stored["summary"]) == ("Checked", "The cap")

    viewer.button("Remove").click()
    lease.annotate("row-1", summary="An hour's work")
    viewer.button("Remove").click()
    expect(viewer.role("alertdialog")).to_contain_text("An hour's work")
    assert lease.chunk_with("Damages")["annotation"]


def test_the_table_lists_filters_and_downloads_annotations_across_documents(viewer, server, agent, every_row):
    page, rows = viewer.page, viewer.page.locator(".annotations tbody tr")
    other = agent.add(LEASE, filename="lease.md", collection="every-row")["document_id"]
    Session(agent, document_id=other, unit="row").annotate("row-2", **NOTE, tags=["fraud"])
    footnotes = 1 + sum(each["text"].startswith("[^") for each in every_row[1])
    page.goto(f"{server.base_url}/?collection=every-row")
    viewer.role("link", name="Annotations").click()
    expect(rows).to_have_count(len(every_row[1]) + 1)
    filters = page.locator(".table-filters")
    filters.get_by_label("Category").select_option(label="Footnotes")
    expect(rows).to_have_count(footnotes)
    with page.expect_download() as download:
        viewer.button("Download CSV").click()
    listed = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [each["categories"] for each in listed] == ["footnotes"] * footnotes
    filters.get_by_label("File name").fill("LEAS")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)
    viewer.role("button", name="Edit the annotation of").click()
    page.locator("dialog").get_by_label("Summary").fill("Fraud is uncapped")
    viewer.button("Save").click()
    expect(rows).to_contain_text("Fraud is uncapped")
    rows.get_by_role("link").click()
    expect(page.locator(".card")).to_contain_text("Fraud is uncapped")
