"""A ZIP that is dropped on the viewer."""

import pytest
from playwright.sync_api import expect

from tests.support.archives import zipped
from tests.support.samples import BEES, KILN

pytestmark = pytest.mark.browser


def test_a_dropped_archive_shows_its_members_and_those_that_failed(viewer, server, collection):
    page, item = viewer.page, viewer.page.locator(".uploads li")
    page.goto(f"{server.base_url}/?collection={collection}")
    expect(page.locator("#main")).to_contain_text("This collection is empty")
    viewer.drop({"room.zip": zipped({"kiln.md": KILN, "a/bees.md": BEES, "empty.txt": "", "a.exe": "x"})})
    expect(item).to_contain_text("Unpacked: 3 files; 1 passed over")
    expect(item).to_contain_text("empty.txt: The file is empty")
    expect(page.locator("#main")).to_contain_text("bees.md")
