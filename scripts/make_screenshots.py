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
        with viewing(browser) as viewer:
            viewer.page.goto(f"{server.address}/?{query}")
            viewer.page.locator(".words").first.wait_for()
            viewer.page.locator(".scroller").evaluate("(all) => all.scrollTo(0, 0)")
            expect(viewer.page.locator(".card")).to_be_in_viewport(ratio=1)
            viewer.page.screenshot(path=folder / "viewer.png")
            viewer.page.set_viewport_size({"width": WIDE, "height": HEIGHT})
            for name in screens(viewer, session):
                four_ways(viewer.page, folder / f"{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
