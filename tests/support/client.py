"""The official MCP client, for tests that are not async."""

import json
import time
from contextlib import contextmanager

import httpx2
import mcp
from anyio.from_thread import start_blocking_portal


class ToolFailed(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.code, self.message, self.valid_options = error["code"], error["message"], error.get("valid_options")
        self.superseded_by = error.get("superseded_by")


def eventually(check, seconds=120, pause=0.05):
    """The first true value of `check()`. The limit only ends a hang; it is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(pause)
    return value


class Client:
    def __init__(self, portal, session):
        self._portal, self._session = portal, session

    def ask(self, method, *arguments):
        """Any method of mcp.Client, such as "list_tools"."""
        return self._portal.call(getattr(self._session, method), *arguments)

    def call(self, tool, **arguments):
        """Also checks what every result promises. The SDK checks it against the output schema."""
        result = self.ask("call_tool", tool, arguments)
        if result.is_error:
            assert result.structured_content is None
            (block,) = result.content
            raise ToolFailed(json.loads(block.text)["error"])
        assert len(json.dumps(result.structured_content)) <= 40_000
        return result.content[0] if result.structured_content is None else result.structured_content

    def refusal(self, tool, **arguments):
        try:
            self.call(tool, **arguments)
        except ToolFailed as failure:
            return failure
        raise AssertionError(f"{tool} accepted {str(arguments)[:200]}")

    def pages(self, tool, **arguments):
        while True:
            page = self.call(tool, **arguments)
            yield page
            if not page["next_cursor"]:
                return
            arguments["cursor"] = page["next_cursor"]

    def every(self, field, tool, **arguments):
        return [item for page in self.pages(tool, **arguments) for item in page[field]]

    def show(self, document_id):
        return self.call("knowledge-show", document_id=document_id)["documents"][0]

    def settled(self, document_id):
        return eventually(
            lambda: (now := self.show(document_id))["status"] not in ("queued", "processing") and now, 300
        )

    def add(self, text=None, **arguments):
        """Adds, and waits however long a busy machine needs."""
        added = self.call("knowledge-add", text=text, **arguments)
        document = added | self.settled(added["document_id"])
        if document["error"]:
            raise ToolFailed(document["error"])
        return document

    def upload(self, path):
        ticket = self.call("knowledge-upload", filename=path.name, size_bytes=path.stat().st_size)
        httpx2.put(ticket["url"], content=path.read_bytes(), headers=ticket["headers"], timeout=60).raise_for_status()
        return ticket["upload_id"]

    def search(self, query, **arguments):
        return self.every("results", "knowledge-search", query=query, **arguments)

    def read(self, document_id, **arguments):
        return "".join(page["text"] for page in self.pages("knowledge-read", document_id=document_id, **arguments))


@contextmanager
def connect(server, **options):
    """`server` and `options` are mcp.Client's: a URL, stdio parameters or a server object; `mode`, `auth`."""
    failure = None
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(mcp.Client(server, **options)) as session:
        try:
            yield Client(portal, session)
        except BaseException as error:
            # Raised inside, it would come out wrapped in the client's task groups.
            failure = error
    if failure:
        raise failure
