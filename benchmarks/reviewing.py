"""The viewer on a grid of 10,000 rows and 30 fields, in Chromium: its first screen, and each next cell's evidence."""

import argparse
from pathlib import Path

from playwright.sync_api import Browser, Page, expect

from benchmarks import material
from benchmarks.findings import FIELDS, clauses_of, fill, values_of
from benchmarks.measuring import Verdicts, percentile, scratch, spread
from postil.application.store import Store
from postil.settings import Settings
from tests.support.browser import chromium, viewing
from tests.support.client import Client, connect, eventually
from tests.support.running import serving
from tests.support.samples import pdf

ROUNDS = 10
KEYS = 40
SENTENCES_A_PAGE = 12
SETTLING_SECONDS = 600
# Six times as fast as a hundred findings in ten minutes.
READING_MS = 1000

# Resolves with the milliseconds since the navigation began, once the rows in view have been painted with their cells.
FIRST_SCREEN = """() => new Promise(function check(done) {
    const isFull = document.querySelector(".grid [data-status]") && !document.querySelector(".grid [aria-busy=true]");
    requestAnimationFrame(() => (isFull ? done(performance.now()) : check(done)));
})"""
# Leaves in `window.measured` a promise of the milliseconds from the next key until other evidence has been painted.
WATCH_NEXT_KEY = """() => {
    const evidence = () => document.querySelector(".evidence-page :is(.highlight, mark)");
    const before = evidence();
    window.measured = new Promise((done) => addEventListener("keydown", ({timeStamp}) => {
        (function check() {
            const mark = evidence();
            const [box, view] = [mark, mark?.closest(".scroller")].map((each) => each?.getBoundingClientRect());
            const picture = mark?.closest(".leaf")?.querySelector("img");
            const isDrawn = mark && mark !== before && (!picture || (picture.complete && picture.naturalWidth));
            const isInView = isDrawn && box.top >= view.top && box.bottom <= view.bottom;
            requestAnimationFrame(() => (isInView ? done(performance.now() - timeStamp) : check()));
        })();
    }, {once: true, capture: true}));
}"""


def add_contract(client: Client, folder: Path, number: int) -> None:
    """A PDF in which each field's evidence has a page to itself, so that every key needs another picture."""
    sentences = material.sentences()
    values = values_of(number)
    clauses = clauses_of(values)
    pages = []
    for page, clause in enumerate(clauses):
        first = (number * len(clauses) + page) * SENTENCES_A_PAGE
        body = [sentences[(first + at) % len(sentences)][:200] for at in range(SENTENCES_A_PAGE)]
        pages.append("\n".join([*body[:-1], clause, body[-1]]))
    path = folder / f"!contract-{number}.pdf"
    path.write_bytes(pdf(*pages))
    document_id = client.add(file_path=str(path))["document_id"]
    findings = [
        {"document_id": document_id, "field": field.name, "value": value, "evidence": [{"quote": clause}]}
        for field, value, clause in zip(FIELDS, values, clauses, strict=True)
    ]
    assert client.call("record_findings", findings=findings)["error_count"] == 0


def seconds_to_first_screen(browser: Browser, url: str) -> float:
    """With an empty cache, as for someone who has never opened the viewer."""
    with viewing(browser) as viewer:
        # A new window keeps the browser busy for a moment, and a person's is open already.
        viewer.page.wait_for_timeout(1000)
        viewer.page.goto(url, wait_until="commit")
        return float(viewer.page.evaluate(FIRST_SCREEN)) / 1000


def seconds_to_next_evidence(page: Page) -> float:
    expect(page.locator(".verdicts .primary")).to_have_attribute("aria-disabled", "false")
    page.wait_for_timeout(READING_MS)
    page.evaluate(WATCH_NEXT_KEY)
    page.keyboard.press("a")
    return float(page.evaluate("window.measured")) / 1000


def review(browser: Browser, url: str, keys: int, what: str, verdicts: Verdicts) -> None:
    with viewing(browser) as viewer:
        viewer.page.goto(url)
        viewer.page.locator(".evidence-page :is(.highlight, mark)").first.wait_for()
        times = [seconds_to_next_evidence(viewer.page) for _ in range(keys)]
        expect(viewer.page.locator(".grid-failures")).to_be_empty()
        figure = f"from an approval to the next evidence, {what}: {spread(times)}"
        verdicts.judge(percentile(times, 0.5) < 0.2, figure, "p50 200 ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--keys", type=int, default=KEYS, help="At most 59")
    given = parser.parse_args()
    with Verdicts() as verdicts, scratch() as folder:
        store = Store(Settings(store=str(folder / "store")))
        fill(store.workspace(), given.documents - 2)
        with serving(folder) as server, connect(server.url) as client, chromium() as browser:
            for number in range(2):
                add_contract(client, folder, number)
            # The documents were stored past the index writer, which now catches up on them with a whole core.
            eventually(store.backends.queue.is_idle, SETTLING_SECONDS)
            url = f"{server.base_url}/?grid=default"
            times = [seconds_to_first_screen(browser, url) for _ in range(given.rounds)]
            size = f"{given.documents:,} rows and {len(FIELDS)} fields"
            figure = f"the first screen of {size}: first {times[0] * 1000:.0f} ms, {spread(times)}"
            verdicts.judge(percentile(times, 0.5) < 1.5, figure, "p50 1.5 s")
            review(browser, url, given.keys, "on another page of a PDF", verdicts)
            review(browser, f"{url}&only={FIELDS[0].name}&sort=-filename", given.keys, "in another text", verdicts)


if __name__ == "__main__":
    main()
