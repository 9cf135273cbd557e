"""Replacing a document, comparing its versions, and following links into one that has been replaced."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.following import Followed
from tests.support.http import site
from tests.support.sessions import Session

pytestmark = pytest.mark.browser

TERMS = "# Rent\n\nRent is due monthly.\n\n# Liability\n\nDamages are capped at six months of fees."


@pytest.mark.parametrize("keep_previous", [False, True])
def test_an_old_link_leads_to_the_same_passage_or_says_that_it_changed(viewer, agent, keep_previous):
    given = {"filename": "terms.md", "collection": f"revised-{keep_previous}"}
    current = agent.add(TERMS, **given)["document_id"]
    rent, cap = (agent.search(words, document_ids=[current])[0]["url"] for words in ("rent due", "damages capped"))
    for text in (f"# Parties\n\nAcme and Borg.\n\n{TERMS}", f"# Parties\n\nAcme.\n\n{TERMS.replace('six', 'ten')}"):
        current = agent.add(text, replaces=current, keep_previous=keep_previous, **given)["document_id"]

    def follow(url):
        viewer.page.goto(url)
        if keep_previous:
            viewer.page.get_by_role("link", name="Open the newer version").click()

    follow(rent)
    expect(viewer.page.get_by_text("This is the same passage in the current one")).to_be_visible()
    expect(viewer.page.locator(".prose mark").last).to_have_text("Rent is due monthly.")
    assert current in viewer.page.url
    follow(cap)
    expect(viewer.page.get_by_text("The linked passage has changed or gone")).to_be_visible()
    expect(viewer.page.get_by_text("capped at ten months")).to_be_visible()
    expect(viewer.page.locator(".prose mark")).to_have_count(0)


def test_a_known_name_is_offered_as_a_new_version_and_the_two_are_compared(viewer, server, agent, collection):
    page = viewer.page
    old = agent.add(TERMS, filename="terms.md", collection=collection)["document_id"]
    Session(agent, document_id=old, unit="row").annotate("row-1", summary="The cap")
    page.goto(f"{server.base_url}/?document={old}")
    expect(viewer.button("Add a section")).to_be_visible()
    viewer.drop({"terms.md": f"{TERMS.replace('six', 'ten')}\n\nNotice takes a week.".encode()})
    expect(viewer.button("Replace it")).to_be_visible()
    viewer.is_accessible()
    viewer.button("Replace it").click()

    expect(page.get_by_text("This version is superseded")).to_be_visible()
    page.locator(".prose .noted").click()
    expect(page.locator(".card")).to_contain_text("The cap")
    expect(viewer.role("button", name=re.compile("^(Edit|Annotate|Add a section|Section|Remove$)"))).to_have_count(0)

    viewer.role("link", name="See what changed").click()
    assert not re.search("`|knowledge-|get_progress|session", page.locator(".uploads").inner_text())
    expect(page.locator(".shelf .chip")).to_have_text(["Current", "Superseded"])
    changed, added = page.locator(".changes > li").nth(0), page.locator(".changes > li").nth(1)
    expect(changed.locator("del")).to_have_text("six")
    expect(changed.locator("ins")).to_have_text("ten")
    expect(added.locator("ins")).to_have_text("Notice takes a week.")
    # Found and measured in one script, since the page is drawn anew when the version's record changes.
    before, after = page.evaluate(
        "[...document.querySelectorAll('.changes > li:first-child .half')].map((each) => each.getBoundingClientRect())"
    )
    assert before["y"] == after["y"] and before["x"] < after["x"]
    viewer.is_accessible()
    changed.locator(".half").last.click()
    expect(page.locator(".prose mark")).to_contain_text("ten months")

    viewer.drop({"terms.md": TERMS.encode()})
    viewer.button("Replace it").click()
    expect(page.locator(".uploads li").last).to_contain_text("Restored, as version 3.")
    page.locator(".uploads li").last.get_by_role("link", name="See what changed").click()
    expect(page.locator(".shelf li")).to_have_text([re.compile("^Version 3.*Current"), re.compile("^Version 2.*Super")])

    viewer.drop({"terms.md": b"Other terms altogether."})
    viewer.button("Keep both").click()
    expect(page.locator(".uploads li").last).to_contain_text("Another document has the same name, and was kept.")
    assert "replaces" not in page.locator(".uploads").inner_text()
    assert agent.call("knowledge-show", collection=collection, status="ready")["total"] == 2


def test_a_followed_file_that_is_replaced_has_one_current_version_with_its_metadata(viewer, tmp_path):
    with site(tmp_path, workers=False) as server:
        folder = Followed(server.local, tmp_path / "followed")
        folder.write("terms.md", TERMS)
        old = folder.sync()["terms.md"]["document_id"]
        server.local.call("knowledge-update", document_id=old, metadata={"party": "Acme"})
        viewer.page.goto(server.address)
        expect(viewer.page.locator(".shelf")).to_contain_text("terms.md")
        viewer.drop({"terms.md": TERMS.replace("six", "ten").encode()})
        with viewer.page.expect_response("**/knowledge-add"):
            viewer.button("Replace it").click()
        server.local.drain()
        expect(viewer.page.locator(".uploads li")).to_contain_text("Ready, as version 2")
        folder.sync()
        (current,) = server.local.call("knowledge-show", status="ready")["documents"]
        assert (current["version"], current["metadata"]) == (2, {"party": "Acme"})
