"""What a command works on: a store or a stack that it opens itself, or a server."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from postil.errors import Forbidden, InvalidArgument, Unavailable, from_json
from postil.ingest.pool import WorkerPool
from postil.server.caller import Caller
from postil.server.service import Service
from postil.server.tools import TOOLS
from postil.settings import Settings, load_settings
from postil.wiring import Library

Json = dict[str, Any]


class Target(ABC):
    settings: Settings

    @abstractmethod
    def call(self, tool: str, **arguments: Any) -> Json: ...

    def pages(self, tool: str, **arguments: Any) -> Iterator[Json]:
        while True:
            page = self.call(tool, **arguments)
            yield page
            if not page["next_cursor"]:
                return
            arguments["cursor"] = page["next_cursor"]

    def whole(self, field: str, tool: str, **arguments: Any) -> Json:
        """The tool's result with every page of `field` in it: a terminal has no context to spare."""
        first, *rest = self.pages(tool, **arguments)
        return first | {field: [item for page in (first, *rest) for item in page[field]], "next_cursor": None}

    def finish_work(self) -> None:  # noqa: B027
        """Lets the index catch up with a change, where no server may be there to do it."""


class Local(Target):
    def __init__(self, settings: Settings) -> None:
        self.library = Library(settings)
        self.settings = self.library.settings
        self.workspace = self.library.workspace()

    def call(self, tool: str, **arguments: Any) -> Json:
        stack = self.library.backends.stack
        base_url = (stack and stack.url) or f"http://{self.settings.host}:{self.settings.port}"
        call = Service(self.library).call(Caller(self.workspace.name), base_url)
        return TOOLS[tool](call, arguments).model_dump(mode="json")

    def workers(self) -> AbstractContextManager[WorkerPool | None]:
        """Serves the queue while the block runs, if that is this machine's job."""
        backends = self.library.backends
        if not backends.runs_workers:
            return nullcontext()
        return WorkerPool(self.settings, backends.queue, self.library.sweep, backends.node)

    def finish_work(self, seconds: float = 30) -> None:
        """What takes longer stays queued for the next `add` or `serve`."""
        with self.workers() as pool:
            if pool and pool.is_working:
                self.library.sweep(seconds=seconds)
                self.await_queue(seconds)

    def await_queue(self, seconds: float = 120) -> None:
        backends, deadline = self.library.backends, time.monotonic() + seconds
        while backends.runs_workers and not backends.queue.is_idle() and time.monotonic() < deadline:
            time.sleep(0.05)


class Remote(Target):
    def __init__(self, settings: Settings, url: str) -> None:
        import httpx2

        if not url.startswith(("http://", "https://")):
            raise InvalidArgument(
                "`--url` must be the server's http or https address, such as http://127.0.0.1:8765/mcp."
            )
        self.settings = settings
        self.base_url = url.rstrip("/").removesuffix("/mcp")
        self._credentials = {"Authorization": f"Bearer {settings.key.get_secret_value()}"} if settings.key else {}
        self._http = httpx2.Client(timeout=60)

    def call(self, tool: str, **arguments: Any) -> Json:
        reply = self._send("POST", f"{self.base_url}/api/tools/{tool}", json=arguments, headers=self._credentials)
        result: Json = reply.json()
        return result

    def upload(self, path: Path, filename: str) -> str:
        """Returns the upload's id."""
        size = path.stat().st_size
        ticket = self.call("knowledge-upload", filename=filename, size_bytes=size)
        with path.open("rb") as file:
            self._send(
                ticket["method"], ticket["url"], content=file, headers=ticket["headers"] | {"Content-Length": str(size)}
            )
        return str(ticket["upload_id"])

    def _send(self, method: str, url: str, **details: Any) -> Any:
        import httpx2

        try:
            reply = self._http.request(method, url, **details)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Unavailable(
                f"{self.base_url} did not answer ({error}). Check `--url`, and that the server runs."
            ) from error
        if reply.is_success:
            return reply
        if reply.status_code == 401:
            raise Forbidden("The server does not accept the key. Set POSTIL_KEY to one from `postil keys create`.")
        try:
            failure = from_json(reply.json()["error"])
        except (ValueError, KeyError, TypeError):
            failure = Unavailable(f"{self.base_url} answered {reply.status_code}. Check `--url`, or try again.")
        raise failure


def open_target(store: str | None, url: str | None, stack: str | None = None, **overrides: Any) -> Target:
    if url and (store or stack):
        raise InvalidArgument("Give only one of `--store`, `--stack` and `--url`.")
    settings = load_settings(store=store, stack=stack, url=url, **overrides)
    # A flag wins over a variable.
    return Remote(settings, settings.url) if settings.url and not (store or stack) else Local(settings)
