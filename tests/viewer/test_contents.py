"""The table of contents."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.samples import pdf

pytestmark = pytest.mark.browser


@pytest.fixture
def contents(viewer, server, guide):
    viewer.page.goto(f"{server.base_url}/?collection={guide[0]}")
    viewer.shows("Boats", "Harbours")
    return viewer


def titles(agent, guide):
    entries = agent.call("get_document_index", document_id=guide[1], max_depth=9)["entries"]
    return [(entry["depth"], entry["title"]) for entry in entries]


def test_expansion_filter_and_selection_live_in_the_url(contents):
    page = contents.page
    contents.item("Boats").locator(".twist").click()
    contents.item("Sails").click()
    expect(page.locator(".prose mark")).to_have_text("Sails")
    contents.role("searchbox", name="Filter the contents").press_sequentially("plank")
    contents.shows("Boats", "Hulls", "Planking")
    page.reload()
    contents.shows("Boats", "Hulls", "Planking")
    page.go_back()
    contents.shows("Boats", "Hulls", "Sails", "Harbours")
    expect(contents.item("Sails")).to_have_attribute("aria-selected", "true")
    page.go_back()
    page.go_back()
    contents.shows("Boats", "Harbours")


def test_four_levels_show_until_more_are_asked_for(contents):
    contents.button("Expand all sections").click()
    contents.shows("Boats", "Hulls", "Planking", "Larch", "Sails", "Harbours")
    expect(contents.page.get_by_text("The depth limit hides 1 section.")).to_be_visible()
    contents.page.get_by_label("Levels shown").select_option("All levels")
    expect(contents.item("Knots in larch")).to_have_attribute("aria-level", "5")


def test_the_keyboard_alone_walks_opens_and_edits(contents, agent, guide):
    keyboard = contents.page.keyboard
    for _ in range(20):
        keyboard.press("Tab")
        if contents.page.locator("[role=treeitem]:focus").count():
            break
    steps = "End Harbours, Home Boats, ArrowRight Boats, ArrowRight Hulls, ArrowDown Sails, ArrowLeft Boats"
    steps += ", ArrowLeft Boats, ArrowDown Harbours, ArrowUp Boats"
    for key, title in map(str.split, steps.split(", ")):
        keyboard.press(key)
        expect(contents.item(title)).to_be_focused()
    for keys, title in ((["Enter"], "Boats"), (["End", "Space"], "Harbours")):
        for key in keys:
            keyboard.press(key)
        expect(contents.page.locator(".prose mark")).to_have_text(title)
    keyboard.press("F2")
    keyboard.press("Control+a")
    keyboard.type("Ports\n")
    expect(contents.item("Ports")).to_be_focused()
    assert titles(agent, guide)[-1] == (1, "Ports")
    keyboard.press("/")
    keyboard.type("when should I reef?\n")
    contents.page.locator("main .hit").first.press("Enter")
    expect(contents.page.locator(".prose mark").last).to_contain_text("Reef early")


def test_entries_are_added_summarised_moved_and_deleted(contents, agent, guide):
    page = contents.page
    contents.item("Harbours").click()
    contents.button("Add a section").click()
    page.get_by_label("Title", exact=True).fill("Mooring")
    page.get_by_label("Starts at").fill("Moor stern first")
    page.get_by_label("Under").select_option(label="Harbours")
    page.get_by_label("Summary Markdown").fill("Always **bow** first")
    contents.button("Add").click()
    expect(contents.role("alert")).to_have_text(re.compile("^The words 'Moor stern first' are not in .*Moor bow first"))
    contents.is_accessible()
    page.get_by_label("Starts at").fill("Moor bow first")
    contents.button("Add").click()
    contents.shows("Boats", "Harbours", "Mooring")
    contents.button("Summary of Mooring").click()
    expect(page.locator(".summary strong")).to_have_text("bow")
    contents.is_accessible()

    contents.button("Edit Mooring").click()
    page.get_by_label("Under").select_option(label="The top level")
    contents.button("Save").click()
    expect(contents.item("Mooring")).to_have_attribute("aria-level", "1")
    expect(contents.item("Mooring")).to_be_focused()
    contents.item("Boats").press("Delete")
    expect(contents.role("alertdialog")).to_contain_text("5 sections under it")
    contents.button("Delete").click()
    contents.shows("Harbours", "Mooring")
    expect(contents.item("Harbours")).to_be_focused()
    assert titles(agent, guide) == [(1, "Harbours"), (1, "Mooring")]


def test_an_index_loads_once_and_only_when_its_document_is_opened(viewer, server, examples):
    def loaded():
        return re.findall(r"documents/(\w+)/index", " ".join(viewer.requests))

    # What other tests wrote may still be reaching the search index, and a change rightly loads an open index again.
    unchanged = viewer.page.request.get(f"{server.base_url}/api/library/overview").json()
    viewer.page.route("**/overview", lambda route: route.fulfill(json=unchanged))
    viewer.page.goto(f"{server.base_url}/?collection=examples")
    viewer.shows(*examples)
    assert loaded() == []
    for _ in range(3):
        viewer.item("fee-schedule.pdf").locator(".twist").click()
    expect(viewer.item("5. Billing and disputes")).to_have_accessible_description("page 2")
    viewer.item("5. Billing and disputes").click()
    expect(viewer.page.locator("[data-page='2'] .highlight")).to_be_in_viewport()
    assert loaded() == [examples["fee-schedule.pdf"]]


def test_an_index_with_a_cycle_still_shows_each_entry_once(viewer, server, guide):
    def make_a_cycle(route):
        index = route.fetch().json()
        index["entries"][0]["parent_id"] = index["entries"][2]["section_id"]
        route.fulfill(json=index)

    viewer.page.route("**/index", make_a_cycle)
    viewer.page.goto(f"{server.base_url}/?collection={guide[0]}&open=all")
    viewer.shows("Harbours", "Boats", "Hulls", "Planking", "Larch", "Sails")


def test_what_an_agent_writes_meanwhile_shows_by_itself(contents, agent, guide):
    agent.call("create_document_index", document_id=guide[1], index_entries=[{"title": "All", "exact_string": "Boats"}])
    contents.shows("All")


def test_a_hit_unfolds_its_branch_and_a_documents_scope_ends_at_home(contents):
    contents.item("Boats").click()
    contents.button("Expand all sections").click()
    contents.item("Boats").locator(".twist").click()
    contents.button("Search filters").click()
    contents.page.get_by_label("Look in").select_option(label="This document")
    contents.search("when should I reef?")
    contents.page.locator("main .hit").first.click()
    contents.button("Contents").click()
    expect(contents.item("Sails")).to_have_attribute("aria-selected", "true")
    assert "in=document" in contents.page.url
    contents.role("link", name="Postil").click()
    assert "in=document" not in contents.page.url


def test_a_script_that_does_not_arrive_is_an_error_with_a_way_out(viewer, server, guide):
    viewer.page.route("**/viewer.js", lambda route: route.fulfill(status=503))
    viewer.page.goto(f"{server.base_url}/?collection={guide[0]}")
    expect(viewer.role("alert")).to_contain_text("did not load")
    viewer.page.unroute("**/viewer.js")
    viewer.button("Reload").click()
    viewer.shows("Boats", "Harbours")


def test_a_new_section_goes_under_the_one_that_holds_its_words_on_the_page_being_read(viewer, server, agent, add_file):
    pages = [
        f"# {title}\n{lead}\nSee the tide table.\nThat is all." for title, lead in (("Ebb", "Out."), ("Flood", "In."))
    ]
    document_id = add_file("sections.pdf", pdf(*pages), "sections")

    def entries():
        return {each["title"]: each for each in agent.call("get_document_index", document_id=document_id)["entries"]}

    before = entries()["Flood"]
    viewer.page.goto(f"{server.base_url}/?document={document_id}&page=2")
    expect(viewer.role("textbox", name="Page")).to_have_value("2")
    viewer.button("Add a section").click()
    viewer.page.get_by_label("Title", exact=True).fill("Table")
    viewer.page.get_by_label("Starts at").fill("See the tide table")
    viewer.button("Add").click()
    expect(viewer.page.get_by_text("Added under “Flood”")).to_be_visible()
    after = entries()
    assert (after["Table"]["page"], after["Table"]["parent_id"]) == (2, before["section_id"])
    assert after["Flood"]["end"] == before["end"]


def test_saving_over_an_agents_summary_shows_both_and_escape_asks(contents, agent, guide):
    page = contents.page
    entry = {"document_id": guide[1], "section_id": contents.item("Harbours").get_attribute("data-key")}
    contents.item("Harbours").press("F2")
    summary = page.get_by_label("Summary Markdown")
    summary.fill("Mine")
    for _ in range(3):
        summary.press("Escape")
        contents.button("Keep editing").click()
    agent.call("update_index_entry", **entry, title="Ports", long_description="The agent's")
    contents.button("Save").click()
    expect(page.locator(".theirs")).to_contain_text("The agent's")
    expect(summary).to_have_value("Mine")
    contents.is_accessible()

    def stored():
        (found,) = agent.call("get_document_index", **entry)["entries"]
        return found["title"], found["long_description"]

    assert stored() == ("Ports", "The agent's")
    contents.button("Save").click()
    expect(contents.item("Ports")).to_be_focused()
    assert stored() == ("Ports", "Mine")
    page.keyboard.press("F2")
    summary.fill("Never mind")
    summary.press("Escape")
    contents.button("Discard").click()
    expect(page.locator("dialog")).to_have_count(0)
    assert stored() == ("Ports", "Mine")


def test_a_section_that_an_agent_wrote_on_meanwhile_is_not_deleted_unasked(contents, agent, guide):
    entry = {"document_id": guide[1], "section_id": contents.item("Harbours").get_attribute("data-key")}
    contents.item("Harbours").press("Delete")
    agent.call("update_index_entry", **entry, title="Ports", long_description="An hour's work")
    contents.button("Delete").click()
    expect(contents.role("alertdialog")).to_contain_text(re.compile("“Ports” will leave.*all the same"))
    assert titles(agent, guide)[-1] == (1, "Ports")
    contents.button("Delete").click()
    expect(contents.item("Ports")).to_have_count(0)
    assert (1, "Ports") not in titles(agent, guide)


def test_a_link_with_a_filter_finds_sections_of_documents_that_were_never_opened(viewer, server, examples):
    viewer.page.goto(f"{server.base_url}/?filter=billing+DISPUTES")
    expect(viewer.item("5. Billing and disputes").first).to_be_visible()
    expect(viewer.item("on-call-handbook.md")).to_have_count(0)
    viewer.role("searchbox", name="Filter the contents").fill("zeppelin")
    expect(viewer.page.get_by_text("No title matches")).to_be_visible()
