"""Headless Chromium, and the viewer as a person meets it."""

import base64
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.client import eventually

PROJECT = Path(__file__).parents[2]
# The shell is Chromium without tabs and toolbars, which take it a second of CPU for each test's window.
_PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Describing each element that passed, and sending that here, would take longer than the checks do.
_AXE = """async () => {
    const {passes, violations} = await axe.run({preload: false, resultTypes: ["violations"]});
    return {passed: passes.length, violations};
}"""

# The limit only ends a hang; it is no measure of speed.
expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield browser
        browser.close()


class Viewer:
    def __init__(self, page):
        self.page, self.requests, self.faults = page, [], []
        self.role = page.get_by_role
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("dialog", lambda dialog: self.faults.append(f"A script opened a dialog: {dialog.dismiss()}"))
        page.on("console", self._note)

    def _note(self, message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.faults.append(message.text)

    def item(self, name):
        return self.role("treeitem").filter(has=self.page.locator(".node-title").get_by_text(name, exact=True))

    def shows(self, *titles):
        expect(self.page.locator(".node-title")).to_have_text(list(titles))

    def button(self, name):
        """In the topmost dialog, if one is open when it is looked for."""
        on_top = self.page.locator("dialog[open]:not(:has(~ dialog[open])), body:not(:has(dialog[open]))")
        return on_top.get_by_role("button", name=name, exact=True)

    def search(self, query):
        self.role("searchbox", name="Search the library").fill(query)
        self.page.keyboard.press("Enter")

    def sign_in(self, key):
        self.page.get_by_label("Key", exact=True).fill(key)
        self.page.keyboard.press("Enter")

    def drop(self, files):
        script = """(files) => {
            const dataTransfer = new DataTransfer();
            for (const [name, data] of Object.entries(files)) {
                dataTransfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
            }
            for (const kind of ["dragover", "drop"]) {
                document.body.dispatchEvent(new DragEvent(kind, {dataTransfer, bubbles: true, cancelable: true}));
            }
        }"""
        self.page.evaluate(script, {name: base64.b64encode(data).decode() for name, data in files.items()})

    def select(self, first, last):
        """Drags from the start of one element to the end of another."""
        one, other = first.bounding_box(), last.bounding_box()
        self.page.mouse.move(one["x"] + 1, one["y"] + one["height"] / 2)
        self.page.mouse.down()
        self.page.mouse.move(other["x"] + other["width"] - 1, other["y"] + other["height"] / 2, steps=4)
        self.page.mouse.up()

    def word(self, text):
        """On a page that is shown as a picture."""
        return self.page.locator(".words").get_by_text(text, exact=True).first

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def waits_for(self, held):
        """Until a route has put a request in this list. Playwright runs routes only while it is being called."""
        eventually(lambda: self.page.title() and held)

    def closes_dialog(self):
        """What a dialog saved can show a moment before it closes, and until then it takes every key."""
        expect(self.page.locator("dialog")).to_have_count(0)

    def is_accessible(self):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate((PROJECT / ".tools/axe/node_modules/axe-core/axe.min.js").read_text())
        found = self.page.evaluate(_AXE)
        assert found["passed"]
        faults = []
        for rule in found["violations"]:
            faults += [(rule["id"], node["failureSummary"], node["html"]) for node in rule["nodes"]]
        assert not faults, faults


@contextmanager
def viewing(browser, **options):
    """Fails if a script failed, or the page's policy blocked anything."""
    defaults = {"viewport": {"width": 1360, "height": 860}, "reduced_motion": "reduce"}
    defaults["permissions"] = ["clipboard-read", "clipboard-write"]
    with browser.new_context(**defaults | options) as context:
        context.set_default_timeout(60_000)
        viewer = Viewer(context.new_page())
        yield viewer
        assert not viewer.faults, viewer.faults
