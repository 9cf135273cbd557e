"""Adding, listing and removing; and signing in."""

import re

import pytest
from playwright.sync_api import expect

from postil.catalog.model import DocumentRecord, ReadingRecord
from tests.support.http import connect_with, site
from tests.support.samples import BEES, KILN, TIDES, Scanned, pdf
from tests.support.sessions import Session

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
    expect(page.locator(".uploads h2")).to_have_text("2 added · 1 failed")
    expect(page.locator(".library-header p")).to_have_text("2 documents")
    expect(page.locator(".shelf li")).to_have_count(2)
    expect(page.locator("#collection option:checked")).to_have_text("dropped (2)")
    viewer.is_accessible()
    viewer.drop({"locked.pdf": pdf(KILN, password="secret")})
    expect(page.locator(".uploads h2")).to_have_text("2 added · 1 failed")
    expect(page.locator(".uploads li")).to_have_count(3)
    viewer.button("Hide uploads").click()

    viewer.search("when must boats leave?")
    page.locator("main .hit").first.click()
    expect(page.locator("[data-page='2'] .highlight").first).to_be_in_viewport()
    assert (
        page.locator("[data-page='2'] img").evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 999
    )
    page.keyboard.press("Control+f")
    page.keyboard.type("harbour")
    expect(page.locator(".find-count")).to_have_text("1 of 1")
    viewer.word("harbour").click()
    viewer.button("Annotate").click()
    page.locator("[name=summary]").fill("When to sail")
    viewer.button("Save").click()
    expect(page.locator(".card")).to_contain_text("When to sail")
    with page.expect_download() as download:
        viewer.button("Download the original").click()
    assert download.value.path().read_bytes() == scan

    for answer in ("Cancel", "Remove"):
        viewer.button("Remove the document").click()
        viewer.button(answer).click()
    expect(page.get_by_text("Removed tides.pdf")).to_be_visible()
    expect(viewer.item("tides.pdf")).to_have_count(0)
    expect(page.locator("main .hit").filter(has_text="tides.pdf")).to_have_count(0)
    expect(page.locator("#main")).to_be_focused()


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
            patch.setattr(catalog.summaries, "follow", lambda _: None)
            for number in range(10_000):
                facts = {"id": f"{number:016x}"[::-1], "filename": f"{number}.md", "added": 1e9 + number}
                catalog.create(ready.but(**facts, history_id=facts["id"]))
        for shard in range(256):
            catalog.summaries.refresh(f"{shard:02x}")

        viewer.page.goto(server.address)
        expect(viewer.page.locator("#main")).to_contain_text("10,000 documents")
        expect(viewer.role("treeitem").first).to_have_text("9999.md")
        assert sum("/api/tools/" in url for url in viewer.requests) == 1
        for shown, control in ((200, viewer.role("treeitem").last), (300, viewer.button("Show more"))):
            listed = viewer.page.locator(".shelf li").count()
            control.click()
            expect(viewer.page.locator(".shelf li").nth(listed)).to_contain_text(f"{9999 - listed}.md")
            assert listed < viewer.page.locator(".shelf li").count() <= shown

        last = viewer.page.locator(".shelf a").nth(listed)
        last.click()
        expect(viewer.page.locator(".reader")).to_be_visible()
        viewer.page.go_back()
        expect(last).to_be_in_viewport()
        expect(last).to_be_focused()
        viewer.role("searchbox", name="Filter the contents").fill("1234.md")
        expect(viewer.item("1234.md")).to_be_visible()


def offers_no_change(page):
    names = " ".join(
        page.locator("button:visible").evaluate_all("(all) => all.map((each) => each.ariaLabel ?? each.textContent)")
    )
    assert not re.search(r"Add|Edit|Remove|Annotate|Section|Rename|Move|Finding\b", names), names
    assert page.locator("dialog, .uploads li, .shelf input").count() == 0
    return names


def test_a_key_signs_in_and_a_read_key_sees_no_editing_controls(viewer, tmp_path):
    page = viewer.page
    with site(tmp_path) as server:
        key, secret = server.keys.create("reader", "default", "read")
        with connect_with(f"{server.address}/mcp", server.key()) as agent:
            document_id = agent.add(KILN, filename="kiln.md")["document_id"]
            Session(agent, document_id=document_id, unit="row").annotate("row-0", summary="Firing")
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
        page.locator(".prose .noted").click()
        expect(page.locator(".card")).to_contain_text("Firing")
        for letter in "afs":
            page.keyboard.press(letter)
        assert "Copy link" in offers_no_change(page)
        page.goto(f"{server.address}/?show=annotations")
        expect(page.locator(".annotations")).to_contain_text("Firing")
        assert "Download CSV" in offers_no_change(page)

        viewer.button("Account").click()
        viewer.button("Sign out").click()
        viewer.sign_in(secret)
        expect(page.locator(".shelf")).to_contain_text("kiln.md")
        assert "Filter" in offers_no_change(page)
        server.keys.revoke(key.id)
        expect(page.get_by_text("Your sign-in has ended")).to_be_visible()
        viewer.is_accessible()

        # With another role the page starts afresh. With the same one, an upload that was under way goes on.
        writer, secret = server.keys.create("writer", "default", "write")
        viewer.sign_in(secret)
        expect(viewer.button("Add documents")).to_be_visible()
        held = []
        page.route("**/knowledge-add", lambda route: held.append(route), times=1)
        viewer.drop({"bees.md": BEES.encode()})
        viewer.waits_for(held)
        server.keys.revoke(writer.id)
        held[0].continue_()
        viewer.sign_in(server.key())
        expect(page.locator(".uploads li")).to_contain_text("Ready")


def test_a_dropped_file_is_listed_and_found_on_a_server_with_a_default_collection(viewer, tmp_path):
    with site(tmp_path, collection="examples") as server:
        viewer.page.goto(server.address)
        expect(viewer.page.locator("#main")).to_contain_text("The library is empty")
        viewer.drop({"kiln.pdf": pdf(KILN)})
        expect(viewer.page.locator(".uploads li")).to_contain_text("Ready", timeout=240_000)
        expect(viewer.page.locator("#main")).to_contain_text("kiln.pdf")
        viewer.search("stoneware")
        expect(viewer.page.locator("main .hit").first).to_contain_text("1260")


def test_a_search_shows_and_sets_its_collection_and_keeps_up_with_the_library(viewer, server, agent, collection):
    page, hits = viewer.page, viewer.page.locator("main .hit")
    text = "# Quinces\n\nPoach quinces slowly until they turn red."
    page.goto(f"{server.base_url}/?collection={collection}&q=poach+quinces")
    expect(page.get_by_text("Nothing relevant was found")).to_be_visible()
    expect(page.get_by_label("Collection searched")).to_have_value(collection)
    agent.add(text, filename="elsewhere.md", collection=f"{collection}2")
    added = agent.add(text, filename="quinces.md", collection=collection)
    expect(hits).to_have_count(1)
    expect(hits).to_contain_text(re.compile(rf"{collection} · \w+ \d+, {added['date_added'][:3]}\d"))
    Session(agent, document_id=added["document_id"]).annotate(
        agent.search("quinces", collection=collection)[0]["chunk_id"], tags=["fruit"]
    )
    expect(hits.locator(".chip")).to_have_text("fruit")
    page.get_by_label("Collection searched").select_option("")
    expect(hits).to_have_count(2)
    hits.filter(has_text="quinces.md").click()
    expect(page.locator(".note")).to_be_visible()
    agent.call("knowledge-remove", document_id=added["document_id"], confirm=True)
    expect(page.get_by_text("There is no such document")).to_be_visible()
    expect(page.locator(".hit")).to_have_count(1)


def test_a_click_is_not_lost_when_the_library_changes_while_the_button_is_down(viewer, server, agent, collection):
    page = viewer.page
    agent.add("Poach quinces slowly.", filename="quinces.md", collection=collection)
    page.goto(f"{server.base_url}/?collection={collection}&q=poach+quinces")
    page.locator("main .hit").hover()
    page.mouse.down()
    agent.add("Dry figs in the sun.", filename="figs.md", collection=collection)
    # The first answer may be from before the change, and the second is sure to have it.
    for _ in range(2):
        with page.expect_response("**/library/overview*"):
            page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    page.wait_for_timeout(300)
    page.mouse.up()
    expect(viewer.role("heading", level=1, name="quinces.md")).to_be_visible()
    expect(page.get_by_label("Collection searched")).to_contain_text(f"{collection} (2)")


def test_a_filter_loads_though_its_menu_kept_the_buttons_release_from_the_page(viewer, server, guide):
    page = viewer.page
    page.goto(f"{server.base_url}/?collection={guide[0]}")
    state = page.locator(".shelf-filters select")
    state.dispatch_event("pointerdown", {"button": 0})
    state.select_option("failed")
    expect(page.locator("#main")).to_contain_text("No document matches")


def test_results_say_what_is_pending_and_an_open_document_appears_once_it_is_read(viewer, tmp_path):
    page = viewer.page
    with site(tmp_path, workers=False) as server:
        added = server.local.call("knowledge-add", text=KILN, wait_seconds=0)
        page.goto(f"{server.address}/?q=stoneware&document={added['document_id']}")
        expect(page.locator(".pending")).to_contain_text("1 document is still being read")
        expect(page.locator("main progress")).to_be_visible()
        server.local.drain()
        expect(page.locator(".prose")).to_contain_text("1260")
        expect(page.locator(".hit")).to_have_count(1)
        expect(page.locator(".pending")).to_have_count(0)
        expect(viewer.button("Add a section")).to_be_visible()
