"""The table of contents."""

import re

import pytest
from playwright.sync_api import expect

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
    expect(contents.role("alert")).to_contain_text("Moor bow first")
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
    contents.item("Boats").press("Delete")
    expect(contents.role("alertdialog")).to_contain_text("5 sections under it")
    contents.button("Delete").click()
    contents.shows("Harbours", "Mooring")
    assert titles(agent, guide) == [(1, "Harbours"), (1, "Mooring")]


def test_an_index_loads_once_and_only_when_its_document_is_opened(viewer, server, examples):
    def loaded():
        return re.findall(r"documents/(\w+)/index", " ".join(viewer.requests))

    viewer.page.goto(f"{server.base_url}/?collection=examples")
    viewer.shows(*reversed(examples))
    assert loaded() == []
    for _ in range(3):
        viewer.item("fee-schedule.pdf").locator(".twist").click()
    expect(viewer.item("5. Billing and disputes").locator(".badge")).to_have_text("2")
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


def test_what_an_agent_writes_meanwhile_shows_on_going_home(contents, agent, guide):
    agent.call("create_document_index", document_id=guide[1], index_entries=[{"title": "All", "exact_string": "Boats"}])
    contents.role("link", name="Postil").click()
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
    viewer.page.route("**/tree.js", lambda route: route.fulfill(status=503))
    viewer.page.goto(f"{server.base_url}/?collection={guide[0]}")
    expect(viewer.role("alert")).to_contain_text("did not load")
    viewer.page.unroute("**/tree.js")
    viewer.button("Reload").click()
    viewer.shows("Boats", "Harbours")
