"""Renaming, moving, tagging, filtering and removing documents."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.http import site
from tests.support.samples import BEES, KILN, TIDES, pdf

pytestmark = pytest.mark.browser

MARKUP = '<img src=x onerror="alert(1)">'


def test_a_document_is_renamed_moved_and_tagged_and_its_next_version_keeps_all_that(viewer, server, agent, collection):
    page, dialog = viewer.page, viewer.page.locator("dialog")
    metadata = {"code": "12", "draft": True, "lines": "one\ntwo", "year": 2025}
    document_id = agent.add(KILN, filename="kiln.md", collection=collection, metadata=metadata)["document_id"]
    agent.add(BEES, filename="bees.md", collection="pottery")
    page.goto(f"{server.base_url}/?collection={collection}")
    viewer.role("searchbox", name="Filter the contents").fill("KILN.md")
    viewer.item("kiln.md").click()

    viewer.button("Rename, move or tag").click()
    dialog.get_by_label("File name").fill(f"{MARKUP}.md")
    dialog.get_by_label("Existing ones").select_option("pottery")
    values = dialog.get_by_label("Metadata value")
    expect(values.first).to_have_value('"12"')
    values.last.fill("2026")
    viewer.button("Remove draft").click()
    viewer.button("Add metadata").click()
    page.keyboard.type("year")
    page.keyboard.press("Tab")
    page.keyboard.type(f"{MARKUP}\n")
    expect(dialog.get_by_role("alert")).to_have_text("The name “year” is given twice.")
    viewer.is_accessible()
    dialog.get_by_label("Metadata name").last.fill("party")
    agent.call("knowledge-update", document_id=document_id, metadata={"checked": False})
    viewer.button("Save").click()
    expect(viewer.role("heading", level=1)).to_have_text(f"{MARKUP}.md")
    expect(page.locator("#collection")).to_have_value("pottery")
    expect(dialog).to_have_count(0)

    viewer.drop({f"{MARKUP}.md": TIDES.encode()})
    viewer.button("Replace it").click()
    expect(page.locator(".uploads li")).to_contain_text("Ready, as version 2")
    (current,) = agent.call("knowledge-show", collection="pottery", name="img", status="ready")["documents"]
    assert current["metadata"] == {"code": "12", "lines": "one\ntwo", "year": 2026, "party": MARKUP, "checked": False}

    viewer.button("Add documents").click()
    expect(dialog.get_by_label("Existing ones").get_by_role("option", name="pottery")).to_be_attached()


def test_the_library_is_filtered_and_many_documents_are_moved_and_removed(viewer, tmp_path):
    page, names = viewer.page, viewer.page.locator(".shelf .names > :first-child")
    with site(tmp_path, workers=False) as server:
        local = server.local

        def add(text=None, **arguments):
            local.call("knowledge-add", text=text, wait_seconds=0, **arguments)
            local.drain()

        for year in (2023, 2024, 2025, 2026):
            add(f"Accounts of {year}.", filename=f"{year}.md", metadata={"year": year, "party": "Acme; Sons"})
        add("Печь должна остывать всю ночь, и дверь нельзя открывать до утра.", filename="warned.md")
        (tmp_path / "locked.pdf").write_bytes(pdf(KILN, password="secret"))
        add(file_path=str(tmp_path / "locked.pdf"))

        page.goto(server.address)
        show, metadata = page.locator("main").get_by_label("Show"), page.get_by_label("With metadata")
        for state, name in (("Failed", "locked.pdf"), ("With warnings", "warned.md")):
            show.select_option(label=state)
            expect(names).to_have_text([name])
        show.select_option("")
        metadata.fill("yaer=2024")
        metadata.press("Enter")
        expect(page.locator("main .state")).to_contain_text("Their keys are 'year', 'party'")
        metadata.fill('party="Acme; Sons"; year>=2024')
        metadata.press("Enter")
        expect(names).to_have_text(["2026.md", "2025.md", "2024.md"])
        expect(metadata).to_be_focused()

        page.get_by_label("Select 2026.md").click()
        page.get_by_label("Select 2024.md").click(modifiers=["Shift"])
        page.get_by_label("Select 2025.md").press("Space")
        viewer.is_accessible()
        viewer.button("Move").click()
        page.keyboard.type("archive\n")
        expect(page.get_by_text("Moved 2 documents")).to_be_visible()
        moved = local.call("knowledge-show", collection="archive")["documents"]
        assert [each["filename"] for each in moved] == ["2026.md", "2024.md"]

        # One that has gone meanwhile counts as removed. One that was revised is not the one that was chosen.
        page.get_by_label("Select all").check()
        viewer.button("Remove").click()
        expect(viewer.role("alertdialog")).to_contain_text("Remove 3 documents?")
        local.call("knowledge-remove", document_id=moved[0]["document_id"], confirm=True)
        add("Restated accounts.", replaces=moved[1]["document_id"])
        viewer.button("Remove").click()
        expect(page.locator("dialog .fault")).to_contain_text("Removed 2 documents")
        expect(page.locator(".named li")).to_have_text(["2024.md A newer version has taken this one's place."])
        assert not re.search("`|[0-9a-f]{16}", page.locator("dialog").inner_text())
        viewer.is_accessible()
        viewer.button("Cancel").click()
        left = local.call("knowledge-show", collection="*")["documents"]
        assert {each["filename"] for each in left} == {"2023.md", "2024.md", "warned.md", "locked.pdf"}
