"""The find bar matches what the page shows."""

import pytest
from playwright.sync_api import expect

from tests.support.client import eventually

pytestmark = pytest.mark.browser

HIGHLIGHTED = """() => [...(CSS.highlights.get("current-match") ?? [])].join("")"""


def test_find_takes_a_straight_apostrophe_for_a_curly_one_and_no_emphasis_for_an_asterisk(viewer, server, agent):
    added = agent.add("The **tenant’s** share is 2 \\* 3.", filename="share.md", collection="finding")
    page = viewer.page
    page.goto(f"{server.base_url}/?document={added['document_id']}")
    viewer.button("Find in the document").click()
    for typed, shown in (("tenant's share", "tenant’s share"), ("*", "*")):
        viewer.role("searchbox", name="Find in the document").fill(typed)
        eventually(lambda: page.evaluate(HIGHLIGHTED) == shown)  # noqa: B023
        expect(page.locator(".find-count")).to_have_text("1 of 1")
