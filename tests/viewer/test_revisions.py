"""Links into a document that has since been replaced."""

import pytest
from playwright.sync_api import expect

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
