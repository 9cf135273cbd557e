"""Reviewing a collection's findings in the grid."""

import csv
import io
import re
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.findings import fill
from tests.support.browser import viewing
from tests.support.client import Client, eventually
from tests.support.firefox import ENTER, firefox
from tests.support.http import connect_with, site
from tests.support.samples import pdf

pytestmark = pytest.mark.browser

FIELDS = [
    {"name": "law", "type": "text", "description": "Whose law governs it"},
    {"name": "cap", "type": "number", "unit": "USD"},
]
ANVILS = "# Anvils\n\nThe law of Ohio governs.\n\nLiability is capped at USD 90,000.\n\nFines stop at USD 500.\n"
BARGES = ("# Barges\nThe law of Maine governs.", "# Damages\nDamages never exceed twice the fee of 60,000 dollars.")
CRANES = "# Cranes\n\nThe law of Texas governs.\n\nCranes are let by the week.\n"


@dataclass
class Review:
    """Three contracts. Of their six cells one is derived, one says that none was found, and one is pending."""

    agent: Client
    collection: str
    url: str
    ids: dict
    pdf: Path

    @classmethod
    def made(cls, agent, collection, folder):
        (folder / "barges.pdf").write_bytes(pdf(*BARGES))
        # One after another, each would wait for the index writer's next commit.
        add = partial(agent.call, "knowledge-add", collection=collection, wait_seconds=0)
        added = {
            "barges": add(upload_id=agent.upload(folder / "barges.pdf")),
            "anvils": add(text=ANVILS, filename="anvils.md"),
            "cranes": add(text=CRANES, filename="cranes.md"),
        }
        assert {agent.settled(each["document_id"])["status"] for each in added.values()} == {"ready"}
        agent.call("define_fields", collection=collection, fields=FIELDS)
        url = agent.call("get_findings", collection=collection)["url"]
        ids = {name: each["document_id"] for name, each in added.items()}
        review = cls(agent, collection, url, ids, folder / "barges.pdf")
        review.record("anvils", "law", "Ohio", "The law of Ohio governs.")
        review.record("anvils", "cap", 90_000, "Liability is capped at USD 90,000.")
        review.record("barges", "law", "Maine", "law of Maine")
        review.record("barges", "cap", 120_000, "twice the fee of 60,000 dollars")
        review.record("cranes", "cap", None)
        return review

    def record(self, name, field, value, *quotes):
        evidence = [{"quote": quote} for quote in quotes]
        finding = {"document_id": self.ids[name], "field": field, "value": value, "evidence": evidence}
        (result,) = self.agent.call("record_findings", findings=[finding])["results"]
        assert result["success"], result

    def cell(self, name, field):
        (row,) = self.agent.call("get_findings", document_ids=[self.ids[name]], detail="full")["rows"]
        return row["cells"][field]

    def revise(self, name, text):
        self.ids[name] = self.agent.add(text, replaces=self.ids[name])["document_id"]


@pytest.fixture
def review(agent, collection, tmp_path):
    return Review.made(agent, collection, tmp_path)


def is_on(viewer, value):
    """Waits until the pane has shown this value for long enough to be judged."""
    expect(viewer.page.locator(".finding-value")).to_have_text(value)
    expect(viewer.page.locator(".verdicts .primary")).to_have_attribute("aria-disabled", "false")


def opened(viewer, review):
    viewer.page.goto(review.url)
    is_on(viewer, "Ohio")
    return viewer.page


def cell(viewer, filename, field):
    return viewer.role("row").filter(has_text=filename).locator(f"[data-field={field}]")


def lists(viewer, *filenames):
    expect(viewer.role("rowheader")).to_have_text(list(filenames))


def downloaded(viewer, label):
    with viewer.page.expect_download() as download:
        viewer.button(f"Download {label}").click()
    return download.value.path().read_bytes()


def review_by_keyboard(viewer, review):
    page, keys = viewer.page, viewer.page.keyboard
    is_on(viewer, "Ohio")
    expect(viewer.role("grid")).to_be_focused()
    expect(page.locator(".evidence-page mark")).to_have_text("The law of Ohio governs.")
    viewer.is_accessible()
    keys.press("a")
    is_on(viewer, "90,000 USD")
    keys.press("a")
    is_on(viewer, "Maine")
    keys.press("u")
    is_on(viewer, "90,000 USD")
    expect(cell(viewer, "anvils.md", "cap")).to_have_text("90,000 (To review)")
    keys.press("r")
    keys.type("A fine is no cap")
    viewer.is_accessible()
    keys.press("Enter")
    is_on(viewer, "Maine")
    keys.press("n")
    is_on(viewer, "120,000 USD")
    expect(page.locator("[data-page='2'] .highlight").first).to_be_in_viewport()
    keys.press("c")
    keys.type("60,000")
    viewer.select(viewer.word("fee"), viewer.word("dollars."))
    expect(page.get_by_label("Other words")).to_have_value("fee of 60,000 dollars.")
    viewer.is_accessible()
    viewer.button("Save and approve").click()
    is_on(viewer, "None found")
    keys.press("a")
    is_on(viewer, "Maine")
    keys.press("a")
    expect(page.get_by_text("Nothing else here awaits review.")).to_be_visible()
    expect(page.locator(".grid-progress")).to_have_text("5 of 6 cells reviewed")
    is_reviewed(review)


def is_reviewed(review):
    rejected, corrected = review.cell("anvils", "cap"), review.cell("barges", "cap")
    assert (rejected["status"], rejected["reason"]) == ("rejected", "A fine is no cap")
    assert (corrected["status"], corrected["value"], corrected["stated"]) == ("approved", 60_000, True)
    assert [each["text"] for each in corrected["evidence"]] == ["fee of 60,000 dollars."]
    assert review.agent.call("get_findings", collection=review.collection)["counts"]["approved"] == 4


def download_both(viewer):
    rows = csv.DictReader(io.StringIO(downloaded(viewer, "CSV").decode("utf-8-sig")))
    assert {row["filename"]: row["law"] for row in rows} == {
        "anvils.md": "Ohio",
        "barges.pdf": "Maine",
        "cranes.md": "",
    }
    with zipfile.ZipFile(io.BytesIO(downloaded(viewer, "Workbook"))) as workbook:
        assert b"<v>60000</v>" in workbook.read("xl/worksheets/sheet1.xml")


def test_findings_are_approved_rejected_corrected_undone_and_downloaded(viewer, review):
    viewer.page.goto(review.url)
    review_by_keyboard(viewer, review)
    download_both(viewer)


def test_the_same_in_firefox(review, tmp_path):
    def judge(value, keys):
        browser.find(".cell-pane:has(.primary[aria-disabled=false]) .finding-value", value)
        browser.type(keys)

    with firefox(tmp_path) as browser:
        browser.send("Navigate", url=review.url)
        browser.find(".evidence-page mark", "The law of Ohio governs.")
        judge("Ohio", "a")
        judge("90,000 USD", "a")
        judge("Maine", "u")
        judge("90,000 USD", f"rA fine is no cap{ENTER}")
        judge("Maine", "n")
        judge("120,000 USD", "c60,000")
        browser.find("[data-page='2'] .highlight")
        browser.drag(browser.find(".words span", "fee"), browser.find(".words span", "dollars."))
        browser.click("button", "Save and approve")
        judge("None found", "a")
        judge("Maine", "a")
        browser.find(".grid-progress", "5 of 6 cells reviewed")
        is_reviewed(review)
        browser.click("button", "CSV")
        (saved,) = eventually(lambda: [path for path in browser.downloads.glob("*.csv") if path.stat().st_size])
        assert "Maine" in saved.read_text()
        browser.type("o")
        browser.find(".reader [data-page='1'] .highlight")


@pytest.mark.cloud
def test_the_same_on_the_hosted_stack(viewer, made_cloud, tmp_path):
    with connect_with(made_cloud.url, made_cloud.key) as agent:
        review = Review.made(agent, "reviewed", tmp_path)
        viewer.page.goto(review.url)
        viewer.sign_in(made_cloud.key)
        review_by_keyboard(viewer, review)
        download_both(viewer)


def test_the_grid_is_sorted_and_filtered_and_its_url_keeps_that(viewer, review, server):
    page = viewer.page
    page.goto(f"{server.base_url}/?collection={review.collection}")
    viewer.role("link", name="Findings").click()
    is_on(viewer, "Ohio")
    states = ["Ohio (To review)", "90,000 (To review)", "Maine (To review)", "120,000ƒ (To review · derived)"]
    expect(viewer.role("gridcell")).to_have_text([*states, "(Pending)", "None found (To review)"])
    for key in ("ArrowUp", "End", "Enter"):
        page.keyboard.press(key)
    expect(viewer.role("columnheader", name="Cap")).to_have_attribute("aria-sort", "ascending")
    page.keyboard.press("Enter")
    lists(viewer, "barges.pdf", "anvils.md", "cranes.md")

    viewer.button("Pending 1").click()
    lists(viewer, "cranes.md")
    viewer.button("Pending 1").click()
    page.get_by_label("Filter by name or value").fill("MAINE")
    lists(viewer, "barges.pdf")
    page.get_by_label("Filter by name or value").fill("")
    lists(viewer, "barges.pdf", "anvils.md", "cranes.md")

    viewer.button("Add a filter").click()
    page.locator("dialog [name=field]").select_option("cap")
    page.locator("dialog [name=sign]").select_option(label="is less than")
    page.locator("dialog [name=value]").fill("a lot")
    viewer.button("Filter").click()
    expect(page.locator("dialog .fault")).to_contain_text("takes a number")
    viewer.is_accessible()
    page.locator("dialog [name=value]").fill("100,000")
    viewer.button("Filter").click()
    lists(viewer, "anvils.md")
    page.get_by_label("Fields shown").select_option("cap")
    is_on(viewer, "90,000 USD")
    page.keyboard.press("Tab")
    page.keyboard.press("o")
    expect(page.locator(".reader mark")).to_have_text("Liability is capped at USD 90,000.")
    page.go_back()
    expect(viewer.role("gridcell")).to_have_text(["90,000 (To review)"])
    viewer.button("Remove the filter: Cap is less than 100,000").click()
    lists(viewer, "barges.pdf", "anvils.md", "cranes.md")


def test_each_state_has_a_shape_of_its_own(viewer, review):
    page = opened(viewer, review)
    page.keyboard.press("a")
    is_on(viewer, "90,000 USD")
    page.keyboard.press("ArrowDown")
    is_on(viewer, "120,000 USD")
    page.keyboard.type("rToo high\n")
    review.revise("anvils", ANVILS.replace("90,000", "75,000"))
    states = ["approved", "stale", "recorded", "rejected", "pending"]
    shapes = {page.locator(f".grid [data-status={state}] path").first.get_attribute("d") for state in states}
    assert len(shapes) == len(states)


def test_keys_turn_to_more_evidence_show_the_text_and_find_in_it(viewer, review):
    review.record("barges", "cap", 120_000, "twice the fee", "law of Maine")
    page, keys = viewer.page, viewer.page.keyboard
    page.goto(f"{review.url}&row={review.ids['barges']}&field=cap")
    is_on(viewer, "120,000 USD")
    keys.press("t")
    expect(page.locator(".evidence-page mark")).to_have_text("twice the fee")
    expect(viewer.button("Evidence 1 of 2")).to_be_in_viewport()
    keys.press("e")
    expect(page.locator(".evidence-page mark")).to_have_text("law of Maine")
    expect(viewer.button("Evidence 2 of 2")).to_be_in_viewport()
    keys.type("fdamages")
    expect(page.locator(".find-count")).to_have_text("1 of 2")
    for key in ("Escape", "Escape", "?"):
        keys.press(key)
    expect(viewer.role("dialog", name="Keys")).to_contain_text("Approve, and go on")
    viewer.is_accessible()


def test_long_evidence_is_in_view_to_its_end_and_takes_no_margin_in_the_reader(viewer, agent, add_file, collection):
    terms = [f"Term {letter} binds both parties." for letter in "ABCDEFG"]
    document_id = add_file("terms.pdf", pdf("\n".join(["Preamble"] * 5 + terms)), collection)
    agent.call("define_fields", collection=collection, fields=FIELDS[:1])
    finding = {"document_id": document_id, "field": "law", "value": "Ohio", "evidence": " ".join(terms)}
    assert agent.call("record_findings", findings=[finding])["error_count"] == 0
    page = viewer.page
    page.goto(agent.call("get_findings", collection=collection)["url"])
    is_on(viewer, "Ohio")
    for mark in (page.locator(".highlight").first, page.locator(".highlight").last):
        expect(mark).to_be_in_viewport(ratio=1)
    page.keyboard.press("o")
    expect(page.locator(".reader .highlight").first).to_be_in_viewport()
    expect(page.locator(".scroller.annotated")).to_have_count(0)


def test_an_agents_findings_appear_and_the_cell_under_the_cursor_stays(viewer, review):
    page = viewer.page
    page.goto(f"{review.url}&sort=cap")
    is_on(viewer, "Ohio")
    box = page.locator(".cursor").bounding_box()
    added = review.agent.add("Awls cost at most 5 dollars.", filename="aawls.md", collection=review.collection)
    review.ids["awls"] = added["document_id"]
    review.record("awls", "cap", 5, "at most 5 dollars")
    review.record("cranes", "law", "Texas", "law of Texas")
    expect(cell(viewer, "cranes.md", "law")).to_have_text("Texas (To review)")
    lists(viewer, "anvils.md", "barges.pdf", "cranes.md", "aawls.md")
    expect(page.locator(".cursor")).to_have_text("Ohio (To review)")
    assert page.locator(".cursor").bounding_box() == box
    viewer.button("Sort and filter again").click()
    lists(viewer, "aawls.md", "anvils.md", "barges.pdf", "cranes.md")


def test_a_click_on_a_cell_is_not_lost_when_an_agent_writes_in_its_row(viewer, review):
    page = opened(viewer, review)
    cell(viewer, "cranes.md", "cap").locator(".value").hover()
    page.mouse.down()
    with page.expect_response("**/api/findings/grid?*") as asked:
        review.record("cranes", "law", "Texas", "law of Texas")
    asked.value.finished()
    # A page that does not wait for the release asks for the row and draws it anew sooner than these requests end.
    page.evaluate("async (url) => { for (let n = 0; n < 20; n++) await (await fetch(url)).text(); }", asked.value.url)
    page.mouse.up()
    is_on(viewer, "None found")
    expect(cell(viewer, "cranes.md", "law")).to_have_text("Texas (To review)")


def test_an_approval_is_refused_if_the_value_changed_before_the_page_knew(viewer, review):
    page = opened(viewer, review)
    page.route("**/api/findings/stamp*", lambda route: route.abort())
    review.record("anvils", "law", "Iowa", "The law of Ohio governs.")
    page.keyboard.press("a")
    expect(page.locator(".grid-failures")).to_contain_text("Law of anvils.md is not approved. Someone changed it")
    assert review.cell("anvils", "law")["status"] == "recorded"
    viewer.button("Show it").click()
    is_on(viewer, "Iowa")


def test_a_value_that_changes_in_view_is_approved_only_by_a_second_key(viewer, review):
    page = opened(viewer, review)
    review.record("anvils", "law", "Iowa", "The law of Ohio governs.")
    is_on(viewer, "Iowa")
    expect(page.locator(".finding .theirs")).to_contain_text("It was: Ohio")
    page.keyboard.press("a")
    expect(page.locator(".pane-told")).to_contain_text("changed while you were looking")
    assert not any("/findings/review" in url for url in viewer.requests)
    page.keyboard.press("a")
    eventually(lambda: review.cell("anvils", "law")["status"] == "approved")


def test_a_key_that_bounces_or_is_held_approves_one_cell(viewer, review):
    page = opened(viewer, review)
    # The second key comes in the frame that first shows the next value.
    page.evaluate("""async () => {
        const press = () => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "a", bubbles: true}));
        const shows = () => document.querySelector(".finding-value")?.textContent.startsWith("90,000");
        const seen = new Promise((done) => new MutationObserver(() => shows() && done()).observe(document.body, {subtree: true, childList: true}));
        press();
        await seen;
        press();
    }""")  # noqa: E501
    is_on(viewer, "90,000 USD")
    page.keyboard.down("a")
    is_on(viewer, "Maine")
    page.keyboard.down("a")
    page.keyboard.up("a")
    page.keyboard.press("n")
    is_on(viewer, "120,000 USD")
    assert sum("/findings/review" in url for url in viewer.requests) == 2


def test_the_key_that_opens_a_form_does_not_type_into_it_while_held(viewer, review):
    page = opened(viewer, review)
    for _ in range(3):
        page.keyboard.down("c")
    page.keyboard.up("c")
    expect(page.locator(".correction").get_by_label("Value")).to_have_value("Ohio")


def hold_verdicts(page):
    """Keeps each verdict from the server, and lists its route."""
    held = []
    page.route("**/api/findings/review", lambda route: held.append(route))
    return held


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        ("rNot a law / a venux\be", {"status": "rejected", "reason": "Not a law / a venue"}),
        ("cIowa and Utah", {"status": "approved", "value": "Iowa and Utah"}),
    ],
    ids=["reason", "value"],
)
def test_typing_ahead_after_an_undo_goes_into_the_form(viewer, review, keys, outcome):
    page = opened(viewer, review)
    held = hold_verdicts(page)
    page.keyboard.press("a")
    is_on(viewer, "90,000 USD")
    for key in f"u{keys}":
        page.keyboard.press("Backspace" if key == "\b" else key)
    viewer.waits_for(held)
    page.route("**/api/findings/review", lambda route: route.continue_())
    held[0].continue_()
    expect(page.locator(".verdict-form :focus")).to_have_value(outcome.get("reason") or outcome["value"])
    expect(page.locator(".finding-value")).to_have_text("Ohio")
    page.keyboard.press("Enter")
    is_on(viewer, "90,000 USD")
    assert review.cell("anvils", "law").items() >= outcome.items()
    assert review.cell("anvils", "cap")["status"] == "recorded"


def test_a_reason_for_a_pending_cell_is_not_taken_for_commands(viewer, review):
    page = opened(viewer, review)
    page.keyboard.press("PageDown")
    expect(page.locator(".finding")).to_contain_text("Nothing is recorded yet.")
    page.keyboard.press("r")
    expect(page.locator(".pane-told")).to_contain_text("nothing to reject")
    page.keyboard.type("rno law")
    expect(page.locator(".pane-told")).to_contain_text("what you type does nothing")
    expect(page.locator(".cursor")).to_have_text("(Pending)")
    page.keyboard.press("Escape")
    page.keyboard.press("n")
    is_on(viewer, "None found")


def test_the_rest_of_a_reason_is_not_taken_for_commands_when_its_document_is_removed(viewer, review):
    page = opened(viewer, review)
    page.keyboard.type("rThis is ")
    # The reviewer types on in the very moment that the form goes.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        observer.disconnect();
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "n", bubbles: true}));
    }).observe(document.querySelector(".form-slot"), {childList: true})""")
    review.agent.call("knowledge-remove", document_id=review.ids["anvils"], confirm=True)
    expect(page.locator(".pane-told")).to_contain_text("what you type does nothing")
    expect(page.locator(".cursor")).to_have_text("barges.pdf")


def test_a_form_that_is_left_keeps_what_was_typed_until_it_is_cancelled(viewer, review):
    page, keys = opened(viewer, review), viewer.page.keyboard
    value = page.locator(".correction").get_by_label("Value")
    keys.type("cThe State of Ohio")
    viewer.button("Select on the page").press("Enter")
    expect(page.get_by_label("Other words")).to_have_value("The")
    keys.type("rUnsure")
    cell(viewer, "barges.pdf", "law").click()
    is_on(viewer, "Maine")
    keys.press("c")
    expect(value).to_have_value("Maine")
    cell(viewer, "anvils.md", "law").click()
    is_on(viewer, "Ohio")
    keys.press("r")
    expect(page.locator(".rejection input")).to_have_value("Unsure")
    keys.press("Escape")
    keys.press("c")
    expect(value).to_have_value("The State of Ohio")
    expect(page.get_by_label("Other words")).to_have_value("The")
    keys.press("Escape")
    keys.press("c")
    expect(value).to_have_value("Ohio")


def test_a_correction_is_saved_though_the_reviewer_goes_on_at_once(viewer, review):
    page, held = opened(viewer, review), []
    page.route("**/current?*", lambda route: held.append(route))
    page.keyboard.type("cIowa\n")
    viewer.waits_for(held)
    cell(viewer, "barges.pdf", "law").click()
    is_on(viewer, "Maine")
    held[0].continue_()
    expect(cell(viewer, "anvils.md", "law")).to_have_text("Iowaƒ (Approved · derived)")
    expect(page.locator(".cursor")).to_have_text("Maine (To review)")


def test_a_verdict_that_fails_after_its_form_or_the_grid_was_left_says_so(viewer, review):
    page = opened(viewer, review)
    held = hold_verdicts(page)
    page.keyboard.type("rA venue\n")
    viewer.waits_for(held)
    cell(viewer, "barges.pdf", "law").click()
    is_on(viewer, "Maine")
    held.pop().abort()
    expect(page.locator(".grid-failures")).to_contain_text("Law of anvils.md is not rejected. The server did not")
    viewer.button("Show it").click()
    is_on(viewer, "Ohio")
    page.keyboard.press("r")
    expect(page.locator(".rejection input")).to_have_value("A venue")
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    is_on(viewer, "90,000 USD")
    page.keyboard.press("o")
    expect(page.locator(".reader")).to_be_visible()
    viewer.waits_for(held)
    held.pop().abort()
    expect(page.locator("#toasts")).to_contain_text("Law of anvils.md is not approved")


def test_a_verdict_is_undone_after_its_document_was_revised(viewer, review):
    page = opened(viewer, review)
    page.keyboard.press("a")
    expect(page.locator(".grid-said")).to_have_text("Approved: Law of anvils.md")
    review.revise("anvils", f"{ANVILS}\nAnvils are sold as seen.\n")
    expect(page.locator(f".grid-row[data-id='{review.ids['anvils']}']")).to_be_visible()
    page.keyboard.press("u")
    expect(page.locator(".cursor")).to_have_text("Ohio (To review)")
    assert review.cell("anvils", "law")["status"] == "recorded"


def test_the_next_cells_page_is_fetched_before_the_key(viewer, review):
    page = opened(viewer, review)
    page.keyboard.press("n")
    is_on(viewer, "90,000 USD")
    image = f"{review.ids['barges']}/pages/1/image"
    eventually(lambda: page.title() and any(image in url for url in viewer.requests))
    page.route("**/api/findings/row?*", lambda route: route.abort())
    page.route("**/folio?*", lambda route: route.abort())
    page.keyboard.press("a")
    expect(page.locator("[data-page='1'] .highlight").first).to_be_in_viewport()


def test_a_revised_row_keeps_its_place_and_shows_the_old_words_beside_the_new(viewer, review):
    page = opened(viewer, review)
    page.keyboard.press("ArrowRight")
    is_on(viewer, "90,000 USD")
    review.revise("anvils", ANVILS.replace("90,000", "75,000"))
    expect(page.locator(".cursor")).to_have_text("90,000 (Stale)")
    expect(page.locator(".finding del")).to_have_text("90,000")
    expect(page.locator(".finding ins")).to_have_text("75,000")
    lists(viewer, "anvils.md", "barges.pdf", "cranes.md")
    is_on(viewer, "90,000 USD")
    viewer.is_accessible()
    page.keyboard.press("a")
    page.keyboard.type("75000\n")
    expect(page.locator(".verdict-form .fault")).to_contain_text("changed while you were looking")
    page.keyboard.press("Enter")
    is_on(viewer, "Maine")
    found = review.cell("anvils", "cap")
    assert (found["status"], found["value"], found["stated"]) == ("approved", 75_000, True)


def test_a_pending_cell_is_filled_in_without_the_mouse(viewer, review):
    page = opened(viewer, review)
    page.keyboard.press("PageDown")
    expect(page.locator(".finding")).to_contain_text("Nothing is recorded yet.")
    page.keyboard.press("c")
    page.keyboard.type("Texas\n")
    expect(page.locator(".verdict-form .fault")).to_contain_text("A value needs evidence")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.type("the law of texas\n")
    is_on(viewer, "None found")
    assert [each["text"] for each in review.cell("cranes", "law")["evidence"]] == ["The law of Texas"]
    page.keyboard.press("u")
    expect(cell(viewer, "cranes.md", "law")).to_have_text("(Pending)")


def test_other_evidence_is_picked_on_the_page_without_the_mouse(viewer, review):
    page, keys = opened(viewer, review), viewer.page.keyboard
    use, words = viewer.button("Use as evidence"), page.get_by_label("Other words")
    keys.press("w")
    expect(use).to_be_visible()
    keys.press("Escape")
    expect(use).to_be_hidden()
    expect(viewer.role("grid")).to_be_focused()
    keys.press("ArrowRight")
    is_on(viewer, "90,000 USD")
    keys.type("c500")
    viewer.button("Select on the page").press("Enter")
    expect(words).to_have_value("Liability")
    for key in ("ArrowDown", "ArrowRight", *["Shift+ArrowRight"] * 4, "Shift+ArrowLeft", "c"):
        keys.press(key)
    expect(words).to_have_value("stop at USD 500")
    keys.press("Enter")
    is_on(viewer, "Maine")
    found = review.cell("anvils", "cap")
    assert (found["value"], [each["text"] for each in found["evidence"]]) == (500, ["stop at USD 500"])


def test_a_correction_is_held_back_if_the_text_was_read_again_before_the_page_knew(viewer, review):
    page = opened(viewer, review)
    page.keyboard.press("ArrowDown")
    is_on(viewer, "Maine")
    page.route("**/api/findings/stamp*", lambda route: route.abort())
    page.keyboard.type("cMaine, USA")
    before = review.cell("barges", "law")
    review.agent.add(upload_id=review.agent.upload(review.pdf), collection=review.collection, force_ocr=True)
    page.keyboard.press("Enter")
    expect(page.locator(".verdict-form .fault")).to_contain_text("changed while you were looking")
    assert review.cell("barges", "law")["version"] == before["version"]


def test_fields_are_defined_changed_and_removed(viewer, server, agent, guide):
    collection, document_id = guide
    page = viewer.page
    page.goto(f"{server.base_url}/?grid={collection}")
    viewer.button("Add a field").click()
    page.get_by_label("Name", exact=True).fill("Kind of wood")
    page.locator("[name=type]").select_option("choice")
    page.locator("[name=options]").fill("Larch\nOak\n")
    viewer.is_accessible()
    viewer.button("Add").click()
    expect(viewer.role("columnheader")).to_have_text(["Document", "Kind of wood"])
    finding = {"document_id": document_id, "field": "kind_of_wood", "value": "Larch", "evidence": "Knots in larch"}
    agent.call("record_findings", findings=[finding])
    is_on(viewer, "Larch")

    viewer.button("Fields").click()
    viewer.button("Change Kind of wood").click()
    page.locator("[name=options]").fill("Oak")
    viewer.button("Save").click()
    expect(page.locator("dialog .fault").last).to_contain_text("does not fit 1 recorded value")
    page.locator("[name=options]").fill("Larch\nPine")
    viewer.button("Save").click()
    expect(viewer.button("Add a field")).to_be_focused()
    assert agent.call("define_fields", collection=collection)["fields"][0]["options"] == ["Larch", "Pine"]
    viewer.button("Remove Kind of wood").click()
    expect(viewer.role("alertdialog")).to_contain_text("This removes 1 finding for good")
    viewer.button("Remove").click()
    expect(page.locator("#main")).to_contain_text("No fields yet")
    assert agent.call("define_fields", collection=collection)["fields"] == []


def test_names_are_taken_and_refusals_worded_as_a_person_would(viewer, review):
    page = opened(viewer, review)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    is_on(viewer, "120,000 USD")
    for value, words, refusal in [
        ("lots", "", 'takes a number, such as 250000 or 4.5, not "lots".'),
        ("5", "of", "The quote stands in 2 places. Type more of its words, or select them on the page."),
        ("5", "Damages never exceed thrice the fee", '", on page 2.'),
    ]:
        page.keyboard.type(f"c{value}")
        page.get_by_label("Other words").fill(words)
        page.keyboard.press("Enter")
        expect(page.locator(".verdict-form .fault")).to_have_text(re.compile(f"{re.escape(refusal)}$"))
        page.keyboard.press("Escape")
    viewer.button("Fields").click()
    viewer.button("Add a field").click()
    page.get_by_label("Name", exact=True).fill("2nd party")
    page.keyboard.press("Enter")
    expect(page.locator("dialog .fault").last).to_contain_text("may have digits after the first")
    page.get_by_label("Name", exact=True).fill("Buyer's cap (USD)?")
    page.keyboard.press("Enter")
    expect(page.locator(".field-list")).to_contain_text("Buyers cap usd")


def test_values_names_and_quotations_stay_text(viewer, agent, collection):
    markup = '<img src=x onerror="alert(1)">'
    added = agent.add(f"Write {markup} here.", filename="<b>a&amp;.txt", collection=collection)
    field = {"name": "constructor", "type": "choice", "options": [markup], "description": markup}
    agent.call("define_fields", collection=collection, fields=[field, {"name": "__proto__", "type": "text"}])
    finding = {"document_id": added["document_id"], "value": markup, "evidence": markup, "note": markup}
    agent.call("record_findings", findings=[finding | {"field": name} for name in ("constructor", "__proto__")])
    viewer.page.goto(agent.call("get_findings", collection=collection)["url"])
    is_on(viewer, markup)
    lists(viewer, "<b>a&amp;.txt")
    expect(viewer.page.locator(".quoted")).to_have_text(markup)
    viewer.page.keyboard.press("r")
    viewer.page.keyboard.type(f"{markup}\n")
    expect(viewer.role("gridcell")).to_have_text([f"{markup} (Rejected)", f"{markup} (To review)"])
    expect(viewer.page.locator("#main img, #main [role=rowheader] b")).to_have_count(0)


def test_a_read_key_sees_the_findings_and_can_change_nothing(viewer, tmp_path):
    with site(tmp_path) as server, connect_with(f"{server.address}/mcp", server.key()) as agent:
        review = Review.made(agent, "read", tmp_path)
        page = viewer.page
        page.goto(review.url)
        viewer.sign_in(server.key("read"))
        expect(page.locator(".finding-value")).to_have_text("Ohio")
        page.keyboard.type("arcun")
        expect(page.locator(".finding-value")).to_have_text("90,000 USD")
        expect(page.locator(".verdicts button")).to_have_text(["Next"])
        expect(viewer.button("Fields")).to_have_count(0)
        expect(page.locator(".verdict-form")).to_have_count(0)
        assert not any("/findings/review" in url for url in viewer.requests)
        approval = {"document_id": review.ids["anvils"], "field": "law", "action": "approve"}
        send = """(body) => fetch("api/findings/review", {
            method: "POST", body: JSON.stringify(body), headers: {"Content-Type": "application/json"},
        }).then((reply) => reply.json())"""
        assert "needs the `write` role" in page.evaluate(send, approval)["error"]["message"]


def test_on_a_phone_a_cell_opens_over_the_grid_and_only_then_can_be_approved(browser, review):
    with viewing(browser, viewport={"width": 390, "height": 800}, has_touch=True, color_scheme="dark") as viewer:
        page = opened(viewer, review)
        page.keyboard.press("a")
        viewer.is_accessible()
        cell(viewer, "barges.pdf", "law").tap()
        is_on(viewer, "Maine")
        expect(page.locator(".evidence-page mark")).to_be_in_viewport()
        viewer.is_accessible()
        viewer.button("Approve").tap()
        is_on(viewer, "120,000 USD")
        viewer.button("Back to the grid").tap()
        expect(cell(viewer, "barges.pdf", "law")).to_have_text("Maine (Approved)")
        expect(cell(viewer, "anvils.md", "law")).to_have_text("Ohio (To review)")
        assert page.evaluate("document.querySelector('#main').scrollWidth") == 390


def test_of_many_rows_only_those_near_the_view_are_drawn_and_fetched(viewer, tmp_path):
    with site(tmp_path, workers=False) as server:
        fill(server.local.workspace, 300)
        page = viewer.page
        page.goto(f"{server.address}/?grid=default")
        expect(viewer.role("grid")).to_be_focused()
        expect(viewer.role("grid")).to_have_attribute("aria-rowcount", "301")
        page.keyboard.press("Control+End")
        last = page.locator("[aria-rowindex='301']")
        expect(last.get_by_role("rowheader")).to_have_text("99.md")
        expect(last.locator(".cursor")).to_be_in_viewport()
        expect(page.locator(".pane-bar a")).to_have_text("99.md")
        expect(page.locator(".finding h2")).to_have_text("Assignable 5")
        assert page.locator(".grid-row").count() < 40
        assert sum(url.count("&id=") for url in viewer.requests) < 200
