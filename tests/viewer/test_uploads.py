"""Uploads on a bad connection."""

import pytest
from playwright.sync_api import expect

from tests.support.client import eventually
from tests.support.http import site
from tests.support.samples import BEES, KILN

pytestmark = pytest.mark.browser


def test_an_upload_waits_out_an_outage_and_a_lost_reply(viewer, server, collection):
    page, item = viewer.page, viewer.page.locator(".uploads li")
    page.clock.install()
    page.goto(f"{server.base_url}/?collection={collection}")
    expect(page.locator("#main")).to_contain_text("This collection is empty")
    refused = []

    def refuse(route):
        refused.append(route.abort())

    def lose_the_reply(route):
        route.fetch()
        page.route("**/api/**", refuse)
        route.abort()

    page.route("**/knowledge-add", lose_the_reply, times=1)
    viewer.drop({"kiln.md": KILN.encode()})
    expect(item).to_contain_text("Waiting for the server")
    eventually(lambda: page.clock.fast_forward(20_000) or len(refused) > 30)
    expect(page.get_by_text("The server is not answering")).to_be_visible()
    expect(item).to_contain_text("Waiting for the server")
    page.unroute("**/api/**")
    expect(item).to_contain_text("Ready")
    expect(page.locator(".uploads h2")).to_have_text("1 added")


def test_an_upload_that_stalls_times_out_and_can_be_tried_again(viewer, server, collection):
    page, item = viewer.page, viewer.page.locator(".uploads li")
    page.clock.install()
    page.goto(f"{server.base_url}/?collection={collection}")
    expect(page.locator("#main")).to_contain_text("This collection is empty")
    held = []
    page.route("**/links/*", lambda route: held.append(route))
    viewer.drop({"kiln.md": KILN.encode()})
    viewer.waits_for(held)
    page.clock.fast_forward(31_000)
    eventually(lambda: page.title() and len(held) == 2)
    page.clock.fast_forward(150_000)
    expect(item).to_contain_text("The upload timed out")
    page.unroute("**/links/*")
    viewer.button("Try again").click()
    expect(item).to_contain_text("Ready")


def test_a_cancelled_upload_leaves_nothing_whether_it_was_being_sent_or_read(viewer, tmp_path):
    page = viewer.page
    with site(tmp_path, workers=False) as server:
        page.goto(server.address)
        expect(page.locator("#main")).to_contain_text("The library is empty")
        viewer.drop({"kiln.md": KILN.encode()})
        expect(page.locator(".library-header p")).to_have_text("1 document · 1 being read")
        held = []
        page.route("**/links/*", lambda route: held.append(route))
        viewer.drop({"bees.md": BEES.encode()})
        viewer.waits_for(held)
        for name in ("bees.md", "kiln.md"):
            viewer.button(f"Cancel adding {name}").click()
        expect(page.locator(".uploads h2")).to_have_text("2 cancelled")
        expect(page.locator("#main")).to_contain_text("The library is empty")
        assert server.local.call("knowledge-show")["total"] == 0


def test_an_upload_that_is_cancelled_near_its_end_is_not_added_or_says_that_it_was(viewer, tmp_path):
    page, items = viewer.page, viewer.page.locator(".uploads li")
    with site(tmp_path, workers=False) as server:
        page.goto(server.address)
        expect(page.locator("#main")).to_contain_text("The library is empty")

        def cancel_once_it_is_read(name, text):
            held = []
            page.route("**/knowledge-add", lambda route: held.append(route), times=1)
            viewer.drop({name: text.encode()})
            viewer.waits_for(held)
            reply = held[0].fetch()
            server.local.drain()
            viewer.button(f"Cancel adding {name}").click()
            return held[0], reply

        request, reply = cancel_once_it_is_read("kiln.md", KILN)
        expect(items.first).to_contain_text("Cancelling")
        request.fulfill(response=reply)
        expect(items.first).to_contain_text("Cancelled")
        assert server.local.call("knowledge-show")["total"] == 0

        request, _ = cancel_once_it_is_read("bees.md", BEES)
        request.abort()
        expect(items.last).to_contain_text("It could not be cancelled")
