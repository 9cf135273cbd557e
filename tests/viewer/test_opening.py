"""The viewer opens where few requests may run at once."""

import pytest
from playwright.sync_api import expect

import postil
from infra.cloud.stack import Cloud
from tests.support.http import site
from tests.support.samples import pdf

pytestmark = pytest.mark.browser

GATEWAYS_REFUSAL = {"status": 503, "json": {"message": "Service Unavailable"}}


def files_asked_for(viewer):
    return {url.rpartition("/")[2] for url in viewer.requests if url.endswith((".js", ".css"))}


def test_it_opens_with_two_files_though_every_request_is_throttled_at_first(viewer, tmp_path):
    refused = set()

    def refuse_once(route):
        is_new = route.request.url not in refused and not route.request.is_navigation_request()
        refused.add(route.request.url)
        route.fulfill(**GATEWAYS_REFUSAL) if is_new else route.continue_()

    (tmp_path / "birds.pdf").write_bytes(pdf("A grey heron stands in the reeds."))
    with site(tmp_path) as server:
        added = server.tool("knowledge-add", file_path=str(tmp_path / "birds.pdf"), wait_seconds=20).json()
        viewer.page.route(f"{server.address}/**", refuse_once)
        viewer.page.goto(f"{server.address}/?document={added['document_id']}")
        expect(viewer.word("heron")).to_be_attached()
        expect(viewer.page.locator(".leaf img")).not_to_have_js_property("naturalWidth", 0)
        expect(viewer.page.locator(".leaf")).to_have_css("position", "relative")
    assert files_asked_for(viewer) == {"viewer.js", "viewer.css"}


def test_it_opens_in_an_account_of_ten_functions_of_which_nine_are_busy(viewer, tmp_path):
    (tmp_path / "birds.pdf").write_bytes(pdf("A grey heron stands in the reeds."))
    parameters = {"SharedWorkers": "true", "MaxWorkers": 2}
    with Cloud(tmp_path / "logs", parameters=parameters, name="ten", api_slack=80, at_once=10) as cloud:
        with postil.connect(cloud.mcp_url, cloud.key) as library:
            library.add(tmp_path / "birds.pdf")
            hit = library.search("heron").results[0]
            library.view(hit.document_id), library.view(hit.document_id)
        for _ in range(9):
            cloud.gateway.places.acquire()
        viewer.page.goto(hit.url)
        viewer.sign_in(cloud.key)
        expect(viewer.word("heron")).to_be_attached()
        assert cloud.gateway.throttled > 0
