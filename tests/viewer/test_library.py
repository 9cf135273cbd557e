"""Adding, listing and removing; and signing in."""

import pytest
from playwright.sync_api import expect

from postil.catalog.model import DocumentRecord, ReadingRecord
from tests.support.http import connect_with, site
from tests.support.samples import BEES, KILN, TIDES, Scanned, pdf

pytestmark = pytest.mark.browser


def add_read_download_and_remove(viewer):
    page, scan = viewer.page, pdf(BEES, Scanned(TIDES))
    expect(page.locator("#main")).to_contain_text("This collection is empty")
    foreign = "Печь должна остывать всю ночь, и дверь нельзя открывать до утра."
    viewer.drop({"tides.pdf": scan, "locked.pdf": pdf(KILN, password="secret"), "печь.txt": foreign.encode()})
    good, bad, warned = (page.locator(".uploads li").nth(number) for number in range(3))
    expect(good.get_by_role("progressbar")).to_be_visible()
    expect(good).to_contain_text("Ready", timeout=240_000)
    expect(bad).to_contain_text("Remove the password")
    expect(warned).to_contain_text("--model multilingual")
    viewer.is_accessible()
    viewer.button("Hide uploads").click()

    viewer.search("when must boats leave?")
    page.locator("main .hit").first.click()
    expect(page.locator("[data-page='2'] .highlight").first).to_be_in_viewport()
    assert (
        page.locator("[data-page='2'] img").evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 999
    )
    with page.expect_download() as download:
        viewer.role("link", name="Download the original").click()
    assert download.value.path().read_bytes() == scan

    for answer in ("Cancel", "Remove"):
        viewer.button("Remove the document").click()
        viewer.button(answer).click()
    expect(page.get_by_text("Removed tides.pdf")).to_be_visible()
    expect(viewer.item("tides.pdf")).to_have_count(0)


def test_files_are_dropped_followed_read_and_removed(viewer, server):
    viewer.page.goto(f"{server.base_url}/?collection=dropped")
    add_read_download_and_remove(viewer)


@pytest.mark.cloud
def test_the_same_on_the_hosted_stack(viewer, made_cloud):
    viewer.page.goto(f"{made_cloud.base_url}/?collection=dropped")
    viewer.sign_in(made_cloud.key)
    add_read_download_and_remove(viewer)


def test_files_are_chosen_for_another_collection(viewer, server, agent):
    viewer.page.goto(server.base_url)
    viewer.button("Add documents").click()
    viewer.page.locator("[type=file]").set_input_files({"name": "a.md", "mimeType": "", "buffer": KILN.encode()})
    viewer.page.locator("dialog").get_by_label("Collection").fill("chosen")
    viewer.button("Add").click()
    expect(viewer.page.locator(".uploads li")).to_contain_text("Ready")
    viewer.page.locator("#collection").select_option("chosen")
    viewer.shows("Kiln")


def test_ten_thousand_documents_come_a_page_at_a_time(viewer, tmp_path):
    with site(tmp_path, workers=False) as server:
        catalog = server.local.workspace.catalog
        ready = DocumentRecord(collection="default", filename="", format="markdown", published=ReadingRecord(number=1))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(catalog.summaries, "refresh", lambda _: None)
            for number in range(10_000):
                facts = {"id": f"{number:016x}"[::-1], "filename": f"{number}.md", "added": 1e9 + number}
                catalog.create(ready.but(**facts))
        for shard in range(256):
            catalog.summaries.refresh(f"{shard:02x}")

        viewer.page.goto(server.address)
        expect(viewer.page.locator("#main")).to_contain_text("10,000 documents")
        expect(viewer.role("treeitem").first).to_have_text("9999.md")
        assert sum("/api/" in url for url in viewer.requests) == 3
        for shown, control in ((200, viewer.role("treeitem").last), (300, viewer.button("Show more"))):
            listed = viewer.page.locator(".shelf li").count()
            control.click()
            expect(viewer.page.locator(".shelf li").nth(listed)).to_contain_text(f"{9999 - listed}.md")
            assert listed < viewer.page.locator(".shelf li").count() <= shown


def test_a_key_signs_in_and_a_read_key_sees_no_editing_controls(viewer, tmp_path):
    page = viewer.page
    with site(tmp_path) as server:
        key, secret = server.keys.create("reader", "default", "read")
        with connect_with(f"{server.address}/mcp", server.key()) as agent:
            agent.add(KILN, filename="kiln.md")
            link = agent.search("stoneware")[0]["url"]
        page.goto(link)
        viewer.sign_in("postil_wrong")
        expect(viewer.role("alert")).to_contain_text("wrong or revoked")
        viewer.is_accessible()
        viewer.sign_in(secret)
        expect(page.locator(".prose mark").last).to_contain_text("stoneware")

        (cookie,) = page.context.cookies()
        assert (cookie["httpOnly"], cookie["sameSite"], secret in cookie["value"]) == (True, "Strict", False)
        viewer.item("Kiln").press("F2")
        viewer.drop({"bees.md": BEES.encode()})
        names = " ".join(
            page.locator("button:not([hidden])").evaluate_all("(all) => all.map((each) => `${each.ariaLabel}`)")
        )
        assert "Details" in names and not any(word in names for word in ("Add", "Edit", "Remove"))
        assert page.locator("dialog, .uploads li").count() == 0

        viewer.button("Account").click()
        viewer.button("Sign out").click()
        viewer.sign_in(secret)
        expect(page.locator(".shelf")).to_contain_text("kiln.md")
        server.keys.revoke(key.id)
        viewer.search("kiln")
        expect(page.get_by_text("Your sign-in has ended")).to_be_visible()


def test_a_dropped_file_is_listed_and_found_on_a_server_with_a_default_collection(viewer, tmp_path):
    with site(tmp_path, collection="examples") as server:
        viewer.page.goto(server.address)
        expect(viewer.page.locator("#main")).to_contain_text("The library is empty")
        viewer.drop({"kiln.pdf": pdf(KILN)})
        expect(viewer.page.locator(".uploads li")).to_contain_text("Ready", timeout=240_000)
        expect(viewer.page.locator("#main")).to_contain_text("kiln.pdf")
        viewer.search("stoneware")
        expect(viewer.page.locator("main .hit").first).to_contain_text("1260")
