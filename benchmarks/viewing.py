"""The viewer on a long PDF, in Chromium: how soon a citation is in view, and what scrolling all of it leaves behind."""

import argparse
import time

from playwright.sync_api import Browser

from benchmarks import material
from benchmarks.measuring import Verdicts, percentile, scratch, spread
from tests.support.browser import chromium, viewing
from tests.support.client import connect, eventually
from tests.support.running import serving
from tests.support.samples import pdf

ROUNDS = 10
SENTENCES_A_PAGE = 12
NEEDLE = "A grey heron stands in the reeds."

# Resolves with the milliseconds since the navigation began, once the highlight is in view over its loaded picture.
IN_VIEW = """() => new Promise(function check(done) {
    const mark = document.querySelector(".highlight");
    const box = mark?.getBoundingClientRect();
    const picture = mark?.parentElement.querySelector("img");
    if (picture?.complete && picture.naturalWidth && box.top >= 0 && box.bottom <= innerHeight) done(performance.now());
    else requestAnimationFrame(() => check(done));
})"""
# Goes on to the last page that is loaded, and resolves once that has its words.
SCROLL_ON = """() => new Promise((done) => {
    const last = [...document.querySelectorAll(".folio")].at(-1);
    last.scrollIntoView({block: "end"});
    (function check() {
        if (!last.querySelector(".words")) return requestAnimationFrame(check);
        const counts = [".folio", ".scroller *"].map((all) => document.querySelectorAll(all).length);
        done([Number(last.dataset.page), ...counts]);
    })();
})"""


def long_pdf(pages: int, cited: int) -> bytes:
    """Every page has a heading, so the tree is long too. Only the pages that get drawn with the citation are full."""
    sentences = material.sentences()
    texts = []
    for page in range(1, pages + 1):
        own = [sentences[(page * SENTENCES_A_PAGE + at) % len(sentences)][:200] for at in range(SENTENCES_A_PAGE)]
        heading, *body = own
        if abs(page - cited) > 2:
            body = [body[0][:60]]
        # Headings that differed only by a number would be read as a running header.
        texts.append("\n".join([f"# {heading[:30]}", *body, NEEDLE if page == cited else ""]))
    return pdf(*texts)


def seconds_to_citation(browser: Browser, url: str) -> float:
    """With an empty cache, as for someone who has never opened the viewer."""
    with viewing(browser) as viewer:
        # A new window keeps the browser busy for a moment, and a person's is open already.
        viewer.page.wait_for_timeout(1000)
        viewer.page.goto(url, wait_until="commit")
        return float(viewer.page.evaluate(IN_VIEW)) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    pages = parser.parse_args().pages
    cited = pages * 9 // 10
    with Verdicts() as verdicts, scratch() as folder, serving(folder) as server, connect(server.url) as client:
        (folder / "long.pdf").write_bytes(long_pdf(pages, cited))
        document_id = client.call("knowledge-add", file_path=str(folder / "long.pdf"))["document_id"]
        eventually(lambda: client.show(document_id)["status"] == "ready", 3600, pause=1)
        (match,) = client.call("knowledge-find", text=NEEDLE)["matches"]
        assert match["page"] == cited
        with chromium() as browser:
            with viewing(browser) as viewer:
                # A browser's very first page pays for loading its fonts, whatever that page is.
                viewer.page.set_content(NEEDLE)
                viewer.page.screenshot()
            times = [seconds_to_citation(browser, match["url"]) for _ in range(ROUNDS)]
            figure = (
                f"a citation on page {cited:,} of {pages:,} in view: first {times[0] * 1000:.0f} ms, {spread(times)}"
            )
            verdicts.judge(percentile(times, 0.95) < 1, figure, "p95 1 s")

            with viewing(browser) as viewer:
                viewer.page.goto(f"{server.base_url}/?document={document_id}")
                viewer.page.locator(".words").first.wait_for()
                began, counts = time.perf_counter(), [viewer.page.evaluate(SCROLL_ON)]
                while counts[-1][0] < pages:
                    counts.append(viewer.page.evaluate(SCROLL_ON))
                    assert time.perf_counter() - began < 3600, f"Scrolling stopped at page {counts[-1][0]}"
            _, folios, elements = map(max, zip(*counts, strict=True))
            figure = f"scrolling all {pages:,} pages: at most {folios} pages at once, of {elements:,} elements in all"
            verdicts.judge(folios <= 20, figure, "20 pages")


if __name__ == "__main__":
    main()
