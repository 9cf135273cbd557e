"""Keeping one's place in a document."""

import io
import re

import pytest
from playwright.sync_api import expect

from tests.support.office import sheet, sign, slides

pytestmark = pytest.mark.browser


def test_the_url_and_the_tree_follow_scrolling_and_home_and_end_reach_the_ends(viewer, server, long_pdf):
    page = viewer.page
    page.goto(f"{server.base_url}/?document={long_pdf}&page=20")
    number = viewer.role("textbox", name="Page")
    expect(number).to_have_value("20")
    expect(page.locator("[data-page='19']")).to_be_attached()
    assert page.locator(".folio").count() < 6
    for wanted in (19, 18, *range(19, 34)):
        page.locator(f"[data-page='{wanted}']").evaluate("(folio) => folio.scrollIntoView()")
        expect(number).to_have_value(str(wanted))
    assert page.locator(".folio").count() <= 12
    expect(page).to_have_url(re.compile("page=33"))
    expect(viewer.item("Pale geese")).to_have_attribute("aria-selected", "true")
    page.reload()
    expect(page.locator("[data-page='33']").get_by_text("Nothing")).to_be_in_viewport()

    page.keyboard.press("End")
    expect(page).to_have_url(re.compile("page=40"))
    assert page.locator(".scroller").evaluate("(all) => all.scrollHeight - all.scrollTop - all.clientHeight") < 30
    page.keyboard.press("Home")
    expect(viewer.item("Red owls")).to_have_attribute("aria-selected", "true")
    expect(page.locator("[data-page='1']")).to_be_in_viewport()
    number.fill("99")
    number.press("Enter")
    expect(page.locator("[data-page='40']")).to_be_in_viewport()


def test_a_cited_page_is_asked_for_once_and_before_the_sign_in_is_known(viewer, agent, long_pdf):
    held = []
    viewer.page.route("**/api/session", lambda route: held.append(route))
    url = agent.call("knowledge-find", text="heron", document_ids=[long_pdf])["matches"][1]["url"]
    with viewer.page.expect_response(re.compile("pages/21/image")):
        viewer.page.goto(url, wait_until="commit")
    viewer.waits_for(held)
    held[0].continue_()
    expect(viewer.page.locator(".highlight")).to_be_in_viewport()
    assert [sum(part in each for each in viewer.requests) for part in ("folio?page=21", "api/session")] == [1, 1]


def test_a_citation_stays_in_view_when_the_pictures_above_it_load_late(viewer, agent, add_file):
    def fill(deck):
        for number in range(1, 9):
            slide = deck.slides.add_slide(deck.slide_layouts[5])
            slide.shapes.title.text = "Otters hold hands" if number == 7 else f"Slide number {number}"
            for row in range(6):
                slide.shapes.add_picture(io.BytesIO(sign("Danger")), 0, 1_500_000 + row * 800_000)

    document_id = add_file("deck.pptx", slides(fill), "deck")
    held = []
    viewer.page.route("**/pictures/*", lambda route: held.append(route))
    viewer.page.goto(agent.call("knowledge-find", text="Otters", document_ids=[document_id])["matches"][0]["url"])
    mark, above = viewer.page.locator(".prose mark"), viewer.page.locator("[data-page='6']")
    expect(mark).to_be_in_viewport()
    low = above.bounding_box()["height"]
    viewer.waits_for(held)
    viewer.page.unroute("**/pictures/*")
    above.locator("img").last.evaluate("(image) => image.decode()")
    assert above.bounding_box()["height"] > low + 600
    expect(mark).to_be_in_viewport()
    expect(viewer.role("textbox", name="Slide")).to_have_value("7")


def test_a_wide_sheet_uses_the_window_and_its_header_stays_in_view(viewer, server, add_file):
    rows = [
        [f"Measurement{column}" for column in range(20)],
        *([row * column for column in range(20)] for row in range(60)),
    ]
    viewer.page.set_viewport_size({"width": 2200, "height": 700})
    viewer.page.goto(f"{server.base_url}/?document={add_file('wide.xlsx', sheet(rows), 'wide')}")
    scroller = viewer.page.locator(".scroller")
    assert viewer.page.locator(".prose table").bounding_box()["width"] > scroller.bounding_box()["width"] - 100
    scroller.evaluate("(all) => all.scrollTo(9999, 1200)")
    expect(viewer.page.locator("tbody tr").first).not_to_be_in_viewport()
    expect(viewer.role("columnheader", name="Measurement19")).to_be_in_viewport(ratio=0.9)
