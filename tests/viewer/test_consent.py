"""The SDKs' own OAuth clients sign in knowing only the URL, with a person at the consent page."""

import json
import queue
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from mcp.client.oauth import BrowserAuth, OAuthError
from playwright.sync_api import expect

from infra.cloud.aws import account_at
from postil.server.auth.keys import Keys
from postil.storage.aws.dynamodb import DynamoRecords
from tests.support.buckets import TOOLS
from tests.support.connector import Connector
from tests.support.http import connect_with, listening, site
from tests.support.samples import KILN

pytestmark = pytest.mark.browser

WORKSPACE = "signing-in"


@dataclass
class Library:
    url: str
    keys: Keys


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with site(tmp_path_factory.mktemp("consent")) as running:
        yield running


@pytest.fixture(scope="module", params=["local", pytest.param("cloud", marks=pytest.mark.cloud)])
def library(request):
    if request.param == "local":
        server = request.getfixturevalue("local")
        made = Library(f"{server.address}/mcp", server.keys)
    else:
        cloud = request.getfixturevalue("made_cloud")
        made = Library(cloud.url, Keys(DynamoRecords(account_at(cloud.endpoint_url), cloud.stack)))
    with connect_with(made.url, made.keys.create("writer", WORKSPACE)[1]) as client:
        client.add(KILN, filename="kiln.md")
    return made


def consent(viewer, address, name, secret):
    viewer.page.goto(address)
    expect(viewer.role("heading")).to_have_text(f"Connect {name} to Postil?")
    viewer.sign_in("postil_wrong")
    expect(viewer.role("alert")).to_contain_text("wrong or revoked")
    viewer.sign_in(secret)
    expect(viewer.page).not_to_have_title("Connect to Postil")


def test_the_python_sdk_signs_in_searches_refreshes_and_ends_with_the_key(library, viewer):
    key, secret = library.keys.create("reader", WORKSPACE, "read")
    addresses = queue.Queue()

    async def open_url(address):
        if library.keys.get(key.id) is None:
            raise PermissionError("The client was sent to sign in again.")
        addresses.put(address)

    def work():
        auth = BrowserAuth("Python client", open_url=open_url)
        with connect_with(library.url, auth=auth) as client:
            assert client.search("how hot is the kiln")[0]["filename"] == "kiln.md"
            session = auth.for_server(library.url)
            first, second = (client._portal.call(session.refresh) for _ in range(2))
            assert first.refresh_token != second.refresh_token
            assert client.search("how hot is the kiln")[0]["filename"] == "kiln.md"
            library.keys.revoke(key.id)
            client.search("how hot is the kiln")

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        consent(viewer, addresses.get(timeout=120), "Python client", secret)
        with pytest.raises(OAuthError, match="open_url failed with PermissionError"):
            working.result()


@contextmanager
def typescript_client(url):
    modules = TOOLS.parent / "lib/node_modules/@modelcontextprotocol/conformance"
    command = [TOOLS / "node", Path(__file__).with_name("typescript_client.mjs"), url, modules]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        try:
            yield process.stdin, map(json.loads, process.stdout)
        finally:
            process.kill()


def test_the_typescript_sdk_signs_in_searches_refreshes_and_ends_with_the_key(library, viewer):
    key, secret = library.keys.create("reader", WORKSPACE, "read")
    with typescript_client(library.url) as (stdin, steps):
        consent(viewer, next(steps)["open"], "TypeScript client", secret)
        first, second = next(steps), next(steps)
        assert first["found"] == second["found"] == "kiln.md"
        assert first["refresh_token"] != second["refresh_token"]
        library.keys.revoke(key.id)
        print(file=stdin)
        assert [list(step) for step in steps] == [["open"]]


def test_the_page_is_accessible_can_be_cancelled_and_cannot_be_framed(local, viewer):
    local.key()
    other_site = FastAPI()
    other_site.get("/", response_class=HTMLResponse)(lambda: f'<iframe src="{address}"></iframe>')
    other_site.get("/back")(lambda: "back")
    with listening(other_site) as other:
        address = str(Connector(local, redirect_uris=[f"{other}/back"]).page(redirect_uri=None).url)
        viewer.page.goto(address)
        viewer.is_accessible()
        viewer.role("link", name="Cancel").click()
        viewer.page.wait_for_url(f"{other}/back?error=access_denied&*")

        viewer.page.goto(other)
        expect(viewer.page.frame_locator("iframe").locator("body")).to_contain_text("Another site's page may not")
