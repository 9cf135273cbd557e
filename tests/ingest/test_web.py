"""`url`, against this test's own server and a resolver that it makes up. No other address is ever dialled."""

from urllib.parse import urlsplit

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.routing import Route

from postil.errors import Forbidden, InvalidArgument, LimitExceeded, NotFound
from postil.ingest import web
from postil.ingest.web import WebFetcher
from postil.settings import Settings
from tests.support.http import listening
from tests.support.running import in_process
from tests.support.samples import KILN


@pytest.fixture
def origin():
    """The address of a server, and the Host of each request that it got."""
    hosts = []

    def answer(request):
        hosts.append(request.headers["host"].partition(":")[0])
        if request.url.path == "/kiln.md":
            return PlainTextResponse(KILN)
        if request.url.path == "/shop/terms.html":
            return PlainTextResponse('<html><p>See the <a href="fees.html">fees</a>.</p>')
        if request.url.path == "/absent":
            return PlainTextResponse("", 404)
        return RedirectResponse(request.query_params.get("to", "/loop"))

    with listening(Starlette(routes=[Route("/{name:path}", answer)])) as address:
        yield address, hosts


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "192.168.0.9",
        "169.254.7.7",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "fe80::1%eth0",
        "::ffff:10.1.2.3",
        "64:ff9b::a01:203",
        "2002:a01:203::1",
    ],
)
def test_a_name_with_any_address_that_is_not_public_is_refused(address):
    # `check` only looks up; it connects to nothing.
    assert WebFetcher(Settings(), lambda *_: ["1.2.3.4"]).check("http://files.test/") == ["1.2.3.4"]
    with pytest.raises(Forbidden, match="POSTIL_ALLOW_PRIVATE_URLS"):
        WebFetcher(Settings(), lambda *_: ["1.2.3.4", address]).check("http://files.test/")


@pytest.mark.parametrize(
    "url", ["file:///a", "ftp://files.test/", "http://", "http://me:secret@files.test/", "http://[/"]
)
def test_what_is_no_plain_web_address_is_refused(url):
    with pytest.raises(InvalidArgument):
        WebFetcher(Settings(), lambda *_: []).check(url)


def test_each_connection_and_each_redirect_is_checked_anew(origin, tmp_path, monkeypatch):
    address, hosts = origin
    port, answers = urlsplit(address).port, []
    # The test's server stands in for a public one. Nothing listens at the other address, and it is never dialled.
    monkeypatch.setattr(web, "_is_public", lambda address: address == "127.0.0.1")
    fetch = WebFetcher(Settings(), lambda *_: [answers.pop(0)])
    url = f"http://first.test:{port}/moved?to=http://second.test:{port}/kiln.md"

    answers += ["127.0.0.1", "127.0.0.1"]
    fetch(url, tmp_path / "file")
    assert ((tmp_path / "file").read_text(), hosts) == (KILN, ["first.test", "second.test"])

    for turns in (["127.0.0.1", "127.0.0.2"], ["127.0.0.1", "127.0.0.1", "127.0.0.2"]):
        answers += turns
        with pytest.raises(Forbidden, match=r"second\.test"):
            for _ in turns[2:]:
                fetch.check(url)
            fetch(url, tmp_path / "file")
    assert hosts[2:] == ["first.test", "first.test"]


def test_a_download_that_fails_says_why(origin, tmp_path):
    fetch = WebFetcher(Settings(allow_private_urls=True, max_file_bytes=10))
    for name, kind, words in (
        ("absent", NotFound, "404"),
        ("loop", NotFound, "redirects"),
        ("kiln.md", LimitExceeded, "10"),
    ):
        with pytest.raises(kind, match=words):
            fetch(f"{origin[0]}/{name}", tmp_path / "file")


def test_the_relative_links_of_a_page_start_where_its_redirects_end(origin, tmp_path):
    with in_process(tmp_path, allow_private_urls=True) as client:
        document = client.add(url=f"{origin[0]}/old?to=/shop/terms.html")
        assert client.read(document["document_id"]) == f"See the [fees]({origin[0]}/shop/fees.html)."


def test_a_loopback_url_is_added_only_where_a_setting_allows_it(origin, tmp_path):
    address, hosts = origin
    with in_process(tmp_path) as client:
        assert (client.refusal("knowledge-add", url=f"{address}/kiln.md").code, hosts) == ("forbidden", [])
    with in_process(tmp_path, allow_private_urls=True) as client:
        document = client.add(url=f"{address}/kiln.md")
    assert (document["filename"], document["sources"]) == ("kiln.md", [f"{address}/kiln.md"])
