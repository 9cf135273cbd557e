"""Searching, following citations, and reading."""

import io
from urllib.parse import parse_qsl

import pytesseract
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import PROJECT, viewing
from tests.support.client import eventually
from tests.support.samples import BEES, KILN, TIDES, Scanned, pdf
from tests.support.sessions import Session

pytestmark = pytest.mark.browser


def words_under_highlights(viewer):
    """What OCR sees in a screenshot of the highlighted area."""
    marks = viewer.page.locator(".highlight")
    expect(marks.first).to_be_in_viewport()
    viewer.page.locator(".leaf:has(.highlight) img").evaluate("(image) => image.decode()")
    boxes = [mark.bounding_box() for mark in marks.all()]
    corners = [(box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]) for box in boxes]
    area = [pick(each[side] for each in corners) for side, pick in enumerate((min, min, max, max))]
    shot = Image.open(io.BytesIO(viewer.page.screenshot())).crop(area).convert("L")
    return " ".join(
        pytesseract.image_to_string(shot.resize((shot.width * 3, shot.height * 3)), config="--psm 6").split()
    )


@pytest.mark.parametrize("kind", [str, Scanned])
def test_a_hits_url_opens_its_page_with_the_passage_highlighted(viewer, agent, tmp_path, kind):
    inside, outside = "two hours before the ebb", "stoneware"
    (tmp_path / "tides.pdf").write_bytes(pdf(BEES, kind(KILN + TIDES)))
    document_id = agent.add(upload_id=agent.upload(tmp_path / "tides.pdf"), collection="cited")["document_id"]
    viewer.page.goto(agent.search("when must boats leave?", document_ids=[document_id])[0]["url"])
    seen = words_under_highlights(viewer)
    assert inside in seen and outside not in seen
    viewer.button("Zoom in").click(click_count=4)
    expect(viewer.page.locator(".highlight").first).to_be_in_viewport()
    viewer.button("Text").click()
    expect(viewer.page.locator(".prose mark").filter(has_text=inside).first).to_be_in_viewport()


def test_search_takes_filters_and_says_when_nothing_is_found(viewer, server, agent, examples):
    hits, page = viewer.page.locator("main .hit"), viewer.page
    eventually(lambda: agent.search("fees", tag="taker"))
    page.goto(f"{server.base_url}/?collection=examples")
    viewer.search("fees")
    expect(hits.nth(1)).to_be_visible()
    viewer.button("Search filters").click()
    page.get_by_label("Tag", exact=True).fill("taker")
    viewer.is_accessible()
    viewer.button("Search").click()
    expect(hits).to_have_count(1)
    hits.click()
    expect(page.locator(".side-results .hit[aria-current]")).to_contain_text("Fee Schedule")
    expect(page.locator(".highlight").first).to_be_in_viewport()

    viewer.search("who won the chess championship")
    expect(page.get_by_text("Nothing relevant was found")).to_be_visible()
    viewer.button("Show weak matches").click()
    expect(hits).to_have_count(1)
    page.goto(f"{server.base_url}/?q=fees&metadata=year")
    expect(viewer.role("alert")).to_contain_text("name=value")


@pytest.mark.parametrize(("scheme", "width"), [("light", 380), ("dark", 380), ("dark", 1360), ("light", 1360)])
def test_the_main_states_are_accessible_and_fit_the_screen(browser, server, examples, scheme, width):
    states = {
        "collection=examples": ".shelf",
        "collection=examples&q=fees": ".hit",
        f"document={examples['fee-schedule.pdf']}&q=fees&start=400&end=500": ".note",
        f"document={examples['on-call-handbook.md']}&start=0&end=90": ".prose mark",
        "collection=examples&show=annotations": ".annotations",
        "collection=nothing": "main .state h2",
        "collection=examples&document=0123456789abcdef": "main [role=alert]",
    }
    with viewing(browser, color_scheme=scheme, viewport={"width": width, "height": 800}) as viewer:
        for query, sign in states.items():
            viewer.page.goto(f"{server.base_url}/?{query}")
            expect(viewer.page.locator(sign).first).to_be_attached()
            expect(viewer.page.locator(".spinner")).to_have_count(0)
            viewer.is_accessible()
            assert viewer.page.evaluate("document.documentElement.scrollWidth") == width
        if width < 600:
            viewer.button("Library and contents").click()
        viewer.item("on-call-handbook.md").first.click()
        expect(viewer.role("heading", level=1)).to_have_text("on-call-handbook.md")
        expect(viewer.role("tree")).to_be_visible(visible=width > 600)
        ground = "getComputedStyle(document.body).backgroundColor"
        before = viewer.page.evaluate(ground)
        viewer.button("Switch between light and dark").click()
        viewer.page.reload()
        assert viewer.page.evaluate(ground) != before


def test_markup_in_any_field_stays_text(viewer, server, agent):
    markup = '<img src=x onerror="alert(1)"><b id=injected>'
    links = "[a](javascript:alert(1)) ![b](http://127.0.0.1:9/b.png)"
    text = f"# {markup}\n\nKiln {markup} {links}\n\n| {markup} |\n| --- |\n| {markup} |"
    added = agent.add(text, filename=f"{markup}.md", metadata={markup: markup}, collection="markup")["document_id"]
    entry = {"title": markup, "exact_string": "Kiln", "long_description": f"{markup} {links}"}
    (section,) = agent.call("create_document_index", document_id=added, index_entries=[entry])["section_ids"]
    taxonomy = {"categories": {markup: {"label": markup, "subtypes": [markup]}}, "relation_types": [markup]}
    fields = {name: [markup] for name in ("categories", "labels", "keywords", "tags")} | {"subtypes": {markup: markup}}
    session = Session(agent, document_id=added, unit="row", taxonomy=taxonomy)
    session.annotate("row-0", **fields, notes=markup, summary=markup, relations={markup: ["row-1"]})

    def holds_it_as_text(*selectors):
        for selector in selectors:
            expect(viewer.page.locator(selector).first).to_contain_text(markup)
        assert viewer.page.locator("#injected, [onerror], [href^=javascript]").count() == 0

    reply = viewer.page.goto(f"{server.base_url}/?collection=markup&summaries={section}")
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    holds_it_as_text(".shelf", ".node-title", ".summary")
    viewer.search(f"kiln {markup}")
    holds_it_as_text("main h1", ".hit-name", ".hit-text", ".hit .chip")
    viewer.page.locator(".hit").first.click()
    holds_it_as_text("main h1", ".prose h2", ".prose td", ".note")
    viewer.page.locator(".prose .noted").first.click()
    holds_it_as_text(".card .chip", ".card p", ".relation")
    viewer.button("Edit").click()
    holds_it_as_text("dialog .quote", "dialog .category", "dialog .related")
    viewer.page.keyboard.press("Escape")
    for name in ("Details", "Remove the document"):
        viewer.button(name).click()
        holds_it_as_text("dialog")
        viewer.page.keyboard.press("Escape")
    viewer.page.goto(f"{server.base_url}/?collection=markup&show=annotations")
    holds_it_as_text(".annotations a", ".annotations .chip", ".annotations p", ".table-filters select")
    viewer.drop({f"{markup}.bin": b"\0\1" * 50})
    holds_it_as_text(".uploads li")
    assert all(url.removeprefix("blob:").startswith(server.base_url) for url in viewer.requests)


@pytest.mark.parametrize("name", ["page.html", "drawing.svg"])
def test_an_original_that_could_run_scripts_is_only_a_download(viewer, server, agent, tmp_path, name):
    body = "<script>alert(1)</script><text y='20'>Kiln</text>"
    content = f"<svg xmlns='http://www.w3.org/2000/svg'>{body}</svg>" if "svg" in name else f"<html>{body}</html>"
    (tmp_path / name).write_text(content)
    document_id = agent.add(upload_id=agent.upload(tmp_path / name), collection="originals")["document_id"]
    viewer.page.goto(f"{server.base_url}/?document={document_id}")
    expect(viewer.page.locator(".prose")).to_contain_text("Kiln")
    with viewer.page.expect_download() as download:
        viewer.button("Download the original").click()
    assert (download.value.suggested_filename, download.value.path().read_text()) == (name, content)


def test_an_outage_shows_and_can_be_tried_again(viewer, server, examples):
    held = []
    viewer.page.route("**/knowledge-show", lambda route: held.append(route))
    viewer.page.goto(f"{server.base_url}/?collection=examples")
    expect(viewer.page.get_by_text("Loading the library…")).to_be_visible()
    viewer.waits_for(held)
    held[0].abort()
    expect(viewer.page.locator("main [role=alert]")).to_contain_text("The server did not answer")
    viewer.page.unroute("**/knowledge-show")
    viewer.page.locator("#main").get_by_role("button", name="Try again").click()
    expect(viewer.page.locator(".shelf li")).to_have_count(len(list((PROJECT / "examples").rglob("*.*"))))


@pytest.mark.parametrize(
    ("name", "first", "last", "words"),
    [
        ("fee-schedule.pdf", "Executes", "midpoint", "Executes at the midpoint"),
        ("scan.pdf", "two", "ebb.", "two hours before the ebb."),
    ],
)
def test_a_pages_words_are_selected_copied_and_cited(viewer, server, examples, add_file, name, first, last, words):
    document_id = examples.get(name) or add_file(name, pdf(Scanned(TIDES)), "scan")
    viewer.page.goto(f"{server.base_url}/?document={document_id}")
    viewer.select(viewer.word(first), viewer.word(last))
    expect(viewer.button("Copy link")).to_be_visible()
    viewer.page.keyboard.press("Control+c")
    assert viewer.clipboard() == words
    viewer.button("Copy link").click()
    expect(viewer.page.get_by_text("Copied the link")).to_be_visible()
    viewer.is_accessible()
    viewer.page.goto(viewer.clipboard())
    assert words_under_highlights(viewer).strip("|. ") == words.strip(".")


def test_a_selection_in_markdown_is_cited_to_the_letter(viewer, server, agent):
    text = "😀 See [the chart](https://example.com/tide/ebb) &amp; mind **the ebb** tide, *always*."
    document_id = agent.add(text, collection="letters")["document_id"]
    viewer.page.goto(f"{server.base_url}/?document={document_id}")
    bold = viewer.page.locator(".prose strong")
    viewer.select(bold, bold)
    viewer.button("Copy link").click()
    expect(viewer.page.get_by_text("Copied the link")).to_be_visible()
    place = {name: int(value) for name, value in parse_qsl(viewer.clipboard()) if name in ("start", "end")}
    assert place == {"start": text.index("the ebb"), "end": text.index("** tide")}


FOUND = """(name) => [...(CSS.highlights.get(name) ?? [])].map((range) => {
    const {top, bottom} = range.getBoundingClientRect();
    const {page} = range.startContainer.parentElement.closest(".folio")?.dataset ?? {};
    return [range.toString(), page, top > 100 && bottom < innerHeight];
})"""


@pytest.mark.parametrize("view", ["", "text"])
def test_find_counts_and_highlights_matches_in_parts_that_are_not_loaded(viewer, server, long_pdf, view):
    page = viewer.page
    page.goto(f"{server.base_url}/?document={long_pdf}&page=10&view={view}")
    expect(viewer.role("textbox", name="Page")).to_have_value("10")
    page.keyboard.press("Control+f")
    page.keyboard.type("HERO")
    for key, count, number in ((None, 2, 21), ("Enter", 3, 39), ("Enter", 1, 2), ("Shift+Enter", 3, 39)):
        if key:
            page.keyboard.press(key)
        expect(page.locator(".find-count")).to_have_text(f"{count} of 3")
        eventually(lambda: page.evaluate(FOUND, "current-match") == [["hero", str(number), True]])  # noqa: B023
    viewer.is_accessible()
    page.keyboard.type("ic")
    expect(page.locator(".find-count")).to_have_text("No matches")
    page.keyboard.press("Escape")
    expect(viewer.role("region", name="The document")).to_be_focused()
    assert page.evaluate(FOUND, "current-match") == []


def test_find_begins_with_the_matches_in_view_above_a_citation(viewer, agent, examples):
    (cited,) = agent.call("knowledge-find", text="Routed to", document_ids=[examples["fee-schedule.pdf"]])["matches"]
    viewer.page.goto(cited["url"])
    expect(viewer.word("Removes")).to_be_in_viewport()
    viewer.page.keyboard.press("Control+f")
    viewer.page.keyboard.type("liquidity")
    expect(viewer.page.locator(".find-count")).to_have_text("1 of 4")
