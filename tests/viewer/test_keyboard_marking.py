"""A document's way through the viewer, with its words picked by keyboard: locally, on the hosted stack, in Firefox."""

import pytest
from playwright.sync_api import expect

from tests.support.firefox import ENTER, ESCAPE, RIGHT, SHIFT, firefox
from tests.support.http import connect_with
from tests.support.samples import pdf
from tests.support.sessions import Session

pytestmark = pytest.mark.browser

PAGES = ("# Towing\nThe law of Maine governs.\nDisputes go to Portland.", "# Damages\nThey never exceed six fees.")
LAW = {"name": "law", "type": "text"}


def press(viewer, keys):
    for key in keys.split():
        viewer.page.keyboard.press(key)


def selects(viewer, words):
    viewer.page.wait_for_function("(words) => getSelection().toString().trim() === words", arg=words)


def labelled(agent, collection):
    annotations = agent.call("list_annotations", collection=collection)["annotations"]
    return [(each["text"], each["labels"]) for each in annotations if each["session_id"]]


def evidence(agent, collection):
    (row,) = agent.call("get_findings", collection=collection, detail="full")["rows"]
    return [" ".join(each["text"].split()) for each in row["cells"]["law"]["evidence"]]


def label_record_and_organise(viewer, agent, collection):
    page = viewer.page
    agent.call("define_fields", collection=collection, fields=[LAW])
    expect(page.locator("#main")).to_contain_text("This collection is empty")
    viewer.drop({"towing.pdf": pdf(*PAGES)})
    page.locator(".uploads").get_by_role("link", name="towing.pdf").click(timeout=240_000)
    expect(viewer.word("Maine")).to_be_attached()
    viewer.button("Hide uploads").press("Enter")

    press(viewer, "w")
    selects(viewer, "Towing")
    press(viewer, "ArrowDown ArrowRight Shift+ArrowRight Shift+ArrowRight")
    selects(viewer, "law of Maine")
    press(viewer, "a")
    viewer.button("New category").press("Enter")
    page.keyboard.type("Forum\n")
    viewer.button("Save").press("Enter")
    expect(page.locator(".card .chip")).to_have_text(["Forum"])
    assert labelled(agent, collection) == [("law of Maine", ["Forum"])]

    press(viewer, "Control+f")
    page.keyboard.type("of maine")
    expect(page.locator(".find-count")).to_have_text("1 of 1")
    press(viewer, "Escape w")
    selects(viewer, "of Maine")
    press(viewer, "Shift+ArrowRight f")
    page.locator("dialog").get_by_label("Value").fill("Maine")
    press(viewer, "Enter")
    expect(page.locator(".findings .value")).to_have_text("Maine")
    assert evidence(agent, collection) == ["of Maine governs"]

    viewer.drop({"towing.pdf": pdf(*PAGES, "# Notice\nIt takes a week.")})
    viewer.button("Replace it").press("Enter")
    expect(page.locator(".uploads li")).to_contain_text("Ready, as version 2", timeout=240_000)
    viewer.role("link", name="Open the newer version").press("Enter")
    viewer.button("Rename, move or tag").press("Enter")
    page.locator("dialog").get_by_label("File name").fill("tow.pdf")
    page.locator("dialog [name=collection]").fill(f"{collection}2")
    press(viewer, "Enter")
    expect(viewer.role("heading", level=1)).to_have_text("tow.pdf")
    assert labelled(agent, f"{collection}2") == [("law of Maine", ["Forum"])]


def test_words_are_picked_labelled_and_recorded_and_their_document_is_revised(viewer, server, agent, collection):
    viewer.page.goto(f"{server.base_url}/?collection={collection}")
    label_record_and_organise(viewer, agent, collection)


@pytest.mark.cloud
def test_the_same_on_the_hosted_stack(viewer, made_cloud):
    viewer.page.goto(f"{made_cloud.base_url}/?collection=marked")
    viewer.sign_in(made_cloud.key)
    with connect_with(made_cloud.url, made_cloud.key) as agent:
        label_record_and_organise(viewer, agent, "marked")


def test_in_firefox_a_file_is_added_found_labelled_recorded_renamed_and_removed(server, agent, collection, tmp_path):
    agent.call("define_fields", collection=collection, fields=[LAW])
    (tmp_path / "towing.pdf").write_bytes(pdf(*PAGES))
    with firefox(tmp_path) as browser:
        browser.send("Navigate", url=f"{server.base_url}/?collection={collection}")
        browser.click("button", "Choose files")
        browser.fill("[type=file]", str(tmp_path / "towing.pdf"))
        browser.click("dialog button", "Add")
        browser.closes_dialog()
        browser.find(".uploads p", "Ready")
        browser.click("[aria-label='Hide uploads']")
        browser.type(f"/whose law governs?{ENTER}")
        browser.click("main .hit")
        browser.find(".leaf:has(.highlight) .words span", "Maine")

        browser.type("w")
        browser.find(".selection-bar:not([hidden])")
        browser.type(RIGHT * 2)
        browser.type(RIGHT * 2, holding=SHIFT)
        browser.type("a")
        browser.click("button", "New category")
        browser.type(f"Seat{ENTER}")
        browser.click("button", "Save")
        browser.closes_dialog()
        browser.find(".card .chip", "Seat")
        assert labelled(agent, collection) == [("law of Maine", ["Seat"])]

        # The name of a page cannot be selected, and Firefox cuts a selection in two there.
        browser.type(ESCAPE)
        browser.click("button", "Text")
        browser.drag(browser.find(".prose h2", "Towing"), browser.find(".prose h2", "Damages"))
        browser.type("f")
        browser.click("dialog button", "Save")
        browser.closes_dialog()
        browser.find(".findings .finding-quote")
        assert evidence(agent, collection) == ["Towing The law of Maine governs. Disputes go to Portland. Damages"]

        browser.click("[aria-label='Rename, move or tag']")
        browser.fill("[name=filename]", f"tow.pdf{ENTER}")
        browser.find("#toasts p", "Saved")
        browser.closes_dialog()
        browser.find("h1", "tow.pdf")
        browser.click("[aria-label='Remove the document']")
        browser.click("dialog button", "Remove")
        browser.find("#toasts p", "Removed tow.pdf")
    assert agent.call("knowledge-show", collection=collection)["total"] == 0


def test_a_category_of_ones_own_is_renamed_and_removed_and_the_open_form_goes_on(viewer, server, agent, collection):
    page = viewer.page
    document_id = agent.add("Rent is due.\n\nFines are capped.", collection=collection)["document_id"]
    categories = {"lien": {"label": "Lein"}, "toll": {"label": "Toll"}, "footnotes": {"label": "Footnotes"}}
    session = Session(agent, document_id=document_id, unit="row", taxonomy={"categories": categories})
    for row in ("row-0", "row-1"):
        session.annotate(row, categories=["lien", "toll"], labels=["Lein", "Toll"])
    page.goto(f"{server.base_url}/?document={document_id}")
    expect(page.locator(".note")).to_have_count(2)
    press(viewer, "j w ArrowRight")
    selects(viewer, "is")
    press(viewer, "Escape j a")
    page.locator("[name=notes]").fill("Checked")
    expect(viewer.role("button", name="Rename or remove")).to_have_count(2)

    viewer.button("Rename or remove Lein").press("Enter")
    viewer.is_accessible()
    page.keyboard.type("Lien\n")
    expect(viewer.role("checkbox", name="Lien")).to_be_focused()
    viewer.button("Rename or remove Toll").press("Enter")
    viewer.button("Remove").press("Enter")
    expect(viewer.role("alertdialog")).to_contain_text("It is taken off 2 annotations")
    viewer.button("Remove").press("Enter")
    expect(page.locator("dialog .category")).to_have_text(["Lien", "Footnotes"], use_inner_text=True)
    viewer.button("Save").press("Enter")
    expect(page.locator(".card")).to_contain_text("Checked")
    assert labelled(agent, collection) == [("Rent is due.", ["Lien"]), ("Fines are capped.", ["Lien"])]
