"""A key's holder sees the clients that they have let in."""

import pytest
from playwright.sync_api import expect

from tests.support.connector import Connector
from tests.support.http import bearer, site

pytestmark = pytest.mark.browser


def test_a_keys_holder_sees_their_clients_and_disconnects_one(viewer, tmp_path):
    with site(tmp_path, workers=False) as server:
        key = server.key("read")
        ended, kept = (Connector(server, client_name=name).sign_in(key) for name in ("<b>Chat</b>", "Editor"))
        Connector(server, client_name="Someone else's").sign_in(server.key())
        viewer.page.goto(server.address)
        viewer.sign_in(key)
        viewer.button("Account").click()
        names = viewer.page.locator(".clients li bdi")
        expect(names).to_have_text(["<b>Chat</b>", "Editor"])
        expect(viewer.page.locator(".clients li").first).to_contain_text("At app.example.")
        viewer.is_accessible()
        viewer.button("Disconnect <b>Chat</b>").click()
        viewer.button("Disconnect").click()
        expect(names).to_have_text(["Editor"])
        expect(viewer.role("heading", name="Connected clients")).to_be_focused()
        statuses = [server.get("/api/library/overview", headers=bearer(each["access_token"])) for each in (ended, kept)]
        assert [reply.status_code for reply in statuses] == [401, 200]


def test_a_refusal_from_before_the_sign_in_does_not_end_it(viewer, tmp_path):
    with site(tmp_path, workers=False) as server:
        key, page, held = server.key(), viewer.page, []
        page.route("**/api/library/overview", lambda route: held.append(route), times=1)
        page.goto(server.address)
        with page.expect_response(lambda reply: reply.request.method == "POST"):
            viewer.sign_in(key)
        held[0].fulfill(status=401)
        viewer.button("Account").click()
        expect(viewer.role("dialog")).to_have_accessible_name("Account")
