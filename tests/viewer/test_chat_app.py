"""knowledge-view's MCP App, in a host that is built on the extension's own package."""

import base64

import pytest
from playwright.sync_api import expect

from tests.support.browser import PROJECT
from tests.support.running import in_process
from tests.support.samples import pdf

pytestmark = pytest.mark.browser

# What the extension has hosts allow an app that declares no domains.
POLICY = (
    "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "connect-src 'none'"
)
HOST = """async ({ html, values }) => {
    const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", width: 700 });
    document.body.append(frame);
    const abilities = { serverTools: {}, openLinks: {} };
    const options = { hostContext: { theme: "dark" } };
    const bridge = new extApps.AppBridge(null, { name: "chat", version: "1" }, abilities, options);
    bridge.oncalltool = ({ name, arguments: given }) => callTool(name, given);
    bridge.onopenlink = async ({ url }) => ((window.opened = url), {});
    bridge.onsizechange = ({ height }) => (frame.height = height);
    bridge.oninitialized = async () => {
        await bridge.sendToolInput({ arguments: values });
        await bridge.sendToolResult(await callTool("knowledge-view", values));
    };
    await bridge.connect(new extApps.PostMessageTransport(frame.contentWindow, frame.contentWindow));
    frame.srcdoc = html;
}"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("chat")) as running:
        yield running


@pytest.fixture
def chat(viewer, client):
    """Calls the tool as a model would, and gives the frame that shows its result."""

    def call_tool(name, values):
        return client.ask("call_tool", name, values).model_dump(mode="json", by_alias=True, exclude_none=True)

    def show(**values):
        (tool,) = [tool for tool in client.ask("list_tools").tools if tool.name == "knowledge-view"]
        (resource,) = client.ask("read_resource", tool.meta["ui"]["resourceUri"]).contents
        assert resource.mime_type == "text/html;profile=mcp-app"
        html = resource.text.replace("<head>", f'<head><meta http-equiv="Content-Security-Policy" content="{POLICY}">')
        viewer.page.expose_function("callTool", call_tool)
        viewer.page.add_script_tag(path=PROJECT / ".tools/apps/app-bridge.js")
        viewer.page.evaluate(HOST, {"html": html, "values": values})
        return viewer.page.frame_locator("iframe")

    yield show
    assert [url for url in viewer.requests if not url.startswith("data:")] == []


def place_of(client, document_id, text):
    (match,) = client.call("knowledge-find", text=text, document_ids=[document_id])["matches"]
    return {"document_id": document_id, "start": match["start"], "end": match["end"]}


def test_a_chat_shows_the_cited_page_turns_it_and_opens_the_viewer(chat, viewer, client):
    content = base64.b64encode(pdf("Owls hunt at night.", "A grey heron stands in the reeds.", "Ducks dabble."))
    place = place_of(client, client.add(content_base64=content.decode(), filename="birds.pdf")["document_id"], "heron")
    app = chat(**place)
    cited = app.get_by_alt_text("Page 2").get_attribute("src")
    assert cited.endswith(client.call("knowledge-view", **place).data)
    expect(app.locator("html")).to_have_attribute("data-theme", "dark")
    app.get_by_role("button", name="Next page").click()
    expect(app.get_by_text("3 of 3")).to_be_visible()
    expect(app.get_by_role("button", name="Next page")).to_be_disabled()
    app.get_by_role("button", name="Previous page").click()
    expect(app.get_by_alt_text("Page 2")).to_have_attribute("src", cited)
    app.get_by_role("link", name="Open in the viewer").click()
    viewer.page.wait_for_function("window.opened")
    assert viewer.page.evaluate("opened").endswith(
        "?document={document_id}&page=2&start={start}&end={end}".format(**place)
    )


def test_a_format_without_pages_shows_its_text_as_text_with_the_range_in_view(chat, client):
    markup = '<img src=x onerror="alert(1)"></script><b id=injected>'
    text = "Plain words of no weight.\n\n" * 1200 + f"The cap is {markup} nine pounds.\n"
    document_id = client.add(text, filename="<i>terms.md")["document_id"]
    app = chat(**place_of(client, document_id, "nine pounds"))
    expect(app.locator("mark")).to_have_text("nine pounds")
    expect(app.locator("mark")).to_be_in_viewport()
    expect(app.get_by_role("heading")).to_have_text("<i>terms.md")
    expect(app.locator(".prose")).to_contain_text(markup)
    app.get_by_role("button", name="Previous page").click()
    expect(app.locator("mark")).to_have_count(0)
    app.get_by_role("button", name="Next page").click()
    expect(app.locator("mark")).to_have_text("nine pounds")


def test_a_text_that_is_named_without_a_range_shows_from_its_start(chat, client):
    app = chat(document_id=client.add("Moor bow first.")["document_id"])
    expect(app.locator(".prose")).to_have_text("Moor bow first.")


def test_a_refusal_is_shown_with_its_cause(chat):
    alert = chat(document_id="0" * 16, start=0, end=1).get_by_role("alert")
    expect(alert).to_contain_text("This document is no longer in the library.")
