"""Pictures of the viewer's screens: python -m scripts.make_screenshots FOLDER. `viewer.png` is the README's.

Each other picture shows one screen four ways: in a window and on a phone, light and dark.
"""

import io
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, expect

from tests.support.browser import PROJECT, Viewer, chromium, viewing
from tests.support.client import Client
from tests.support.http import site
from tests.support.samples import pdf
from tests.support.sessions import FEE, Session

WIDE, NARROW, HEIGHT, GAP = 1280, 390, 800, 12
SUMMARIES = {
    "row-2": "What taking liquidity costs",
    "row-3": "The rebate for displayed orders",
    "row-4": "The rebate for hidden orders",
    "row-5": "Midpoint executions",
    "row-6": "Orders routed elsewhere",
    "row-7": "Opening and closing auctions",
}
TERMS = "# Rent\n\nRent is due monthly.\n\n# Liability\n\nDamages are capped at six months of fees."
FIELDS = [
    {"name": "expires", "type": "date"},
    {"name": "liability_cap", "type": "number", "unit": "USD", "description": "The most that a party may have to pay"},
    {"name": "governing_law", "type": "text"},
]
FINDINGS = {
    "cloud-hosting.pdf": [
        ("2029-06-30", "The Services begin on July 1, 2026 and continue until June 30, 2029."),
        (1_000_000, "The Provider's aggregate liability is limited to one million dollars ($1,000,000)."),
        ("New York", "The laws of the State of New York govern this Agreement."),
    ],
    "gadget-supply.md": [
        ("2027-03-31", "expires on 31 March 2027"),
        (250_000, "shall not exceed USD 250,000"),
        ("England and Wales", "governed by the laws of England and Wales"),
    ],
    "mutual-nda.md": [
        ("2027-09-01", "ends on the second anniversary of the day on which it takes effect"),
        (None, None),
        ("Delaware", "The law of Delaware applies to this Agreement"),
    ],
}
"""For each example contract, each field's value with its quotation."""


def four_ways(page: Page, path: Path) -> None:
    picture = Image.new("RGB", (WIDE + GAP + NARROW, 2 * HEIGHT + GAP), "grey")
    devtools = page.context.new_cdp_session(page)
    for left, width in ((WIDE + GAP, NARROW), (0, WIDE)):
        devtools.send("Emulation.setTouchEmulationEnabled", {"enabled": width == NARROW})
        page.set_viewport_size({"width": width, "height": HEIGHT})
        page.emulate_media(color_scheme="dark")
        picture.paste(Image.open(io.BytesIO(page.screenshot())), (left, HEIGHT + GAP))
        page.emulate_media(color_scheme="light")
        picture.paste(Image.open(io.BytesIO(page.screenshot())), (left, 0))
    picture.save(path)


def fill_library(agent: Client, examples: Path) -> tuple[Session, str]:
    """Returns the fee schedule's session, and the query that cites one of its rows."""
    _, _, fees = (
        agent.add(file_path=str(path), collection="examples")["document_id"]
        for path in sorted(examples.glob("*.*"), reverse=True)
    )
    agent.add(TERMS, filename="terms.md", collection="contracts")
    session = Session(agent, document_id=fees, unit="row")
    for row, summary in SUMMARIES.items():
        session.annotate(row, **FEE, subtypes={"fee_schedule": "fees_and_rebates"}, summary=summary)
    session.relate("row-6", "row-14")
    cited = session.export(include_source=True)["row-6"]
    return session, f"collection=examples&document={fees}&page=1&start={cited['start']}&end={cited['end']}"


def fill_grid(agent: Client, contracts: Path) -> str:
    """Returns the grid's query."""
    agent.call("define_fields", collection="suppliers", fields=FIELDS)
    for filename, cells in FINDINGS.items():
        document_id = agent.add(file_path=str(contracts / filename), collection="suppliers")["document_id"]
        findings = [
            {"document_id": document_id, "field": field["name"], "value": value, "evidence": quote}
            for field, (value, quote) in zip(FIELDS, cells, strict=True)
        ]
        assert agent.call("record_findings", findings=findings)["error_count"] == 0
    return "grid=suppliers"


def begin_review(page: Page) -> None:
    """Approves five findings, and leaves the cursor on a page of the PDF."""
    for key in ["ArrowDown", "a", "a", "a", "n", "a", "n", "a"]:
        expect(page.locator(".verdicts .primary")).to_have_attribute("aria-disabled", "false")
        left = page.locator(".cursor").get_attribute("id") or ""
        page.keyboard.press(key)
        expect(page.locator(".cursor")).not_to_have_id(left)
    expect(page.locator(".grid-progress")).to_contain_text("5 of 9")
    page.locator("[data-page='2'] .words").wait_for()


def grid_screens(viewer: Viewer) -> Iterator[str]:
    yield "grid"
    viewer.page.locator(".cursor").click()
    yield "cell"
    viewer.button("Correct").click()
    yield "correction"
    viewer.button("Cancel").click()
    viewer.button("Fields").click()
    yield "fields"


def screens(viewer: Viewer, session: Session) -> Iterator[str]:
    """Goes on from an open note, and yields each screen's name while it shows."""
    page = viewer.page
    yield "note"
    viewer.button("Edit").click()
    page.locator("[name=summary]").fill("What routing an order costs")
    yield "editor"
    session.annotate("row-6", summary="Routed to another market, at cost")
    viewer.button("Save").click()
    page.locator(".theirs").wait_for()
    yield "conflict"
    viewer.button("Cancel").click()
    viewer.button("Close the note").click()
    viewer.button("Find in the document").click()
    page.keyboard.type("liquidity")
    expect(page.locator(".find-count")).to_contain_text("of")
    viewer.select(viewer.word("Executes"), viewer.word("midpoint"))
    yield "find"
    viewer.button("Section").click()
    yield "section"
    viewer.button("Cancel").click()
    viewer.search("what does routing cost?")
    page.locator("main .hit").first.wait_for()
    yield "results"
    viewer.role("link", name="Postil").click()
    viewer.role("link", name="Annotations").click()
    page.locator(".annotations").wait_for()
    yield "annotations"
    viewer.role("link", name="Documents").click()
    page.locator("#collection").select_option("contracts")
    revised = TERMS.replace("six", "ten") + "\n\nNotice takes a week."
    viewer.drop({"terms.md": revised.encode(), "locked.pdf": pdf(TERMS, password="secret")})
    expect(page.locator(".uploads h2")).to_have_text("1 failed · 1 to decide")
    yield "uploads"
    viewer.button("Replace it").click()
    viewer.role("link", name="See what changed").click()
    viewer.button("Hide uploads").click()
    page.locator(".changes").wait_for()
    yield "versions"


def main(folder: Path) -> None:
    with TemporaryDirectory() as scratch, site(Path(scratch)) as server, chromium() as browser:
        examples = shutil.copytree(PROJECT / "examples", Path(scratch) / "examples")
        session, query = fill_library(server.local, examples)
        with viewing(browser, viewport={"width": 1440, "height": 720}) as viewer:
            viewer.page.goto(f"{server.address}/?{fill_grid(server.local, examples / 'contracts')}")
            begin_review(viewer.page)
            viewer.page.screenshot(path=folder / "viewer.png")
            for name in grid_screens(viewer):
                four_ways(viewer.page, folder / f"{name}.png")
        with viewing(browser) as viewer:
            viewer.page.goto(f"{server.address}/?{query}")
            viewer.page.locator(".words").first.wait_for()
            viewer.page.locator(".scroller").evaluate("(all) => all.scrollTo(0, 0)")
            expect(viewer.page.locator(".card")).to_be_in_viewport(ratio=1)
            viewer.page.set_viewport_size({"width": WIDE, "height": HEIGHT})
            for name in screens(viewer, session):
                four_ways(viewer.page, folder / f"{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
