"""postil serve."""

import json
import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from postil.cli import options
from postil.cli.output import say
from postil.cli.target import Local
from postil.errors import InvalidArgument, PostilError, Unavailable
from postil.ingest.files import AllowedFolders
from postil.search.hits import Scope
from postil.server.keys import Keys
from postil.server.service import Service
from postil.settings import load_settings
from postil.wiring import Workspace

_log = logging.getLogger(__name__)


def serve(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", exists=True, help="Folders or files to follow.")
    ] = None,
    collection: Annotated[str | None, Option(metavar="NAME", help="The default collection of every tool.")] = None,
    host: Annotated[str | None, Option(help="Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(help="Default: 8765.")] = None,
    allow: Annotated[
        list[Path] | None, Option(metavar="DIR", exists=True, help="A folder that `file_path` may read.")
    ] = None,
    stdio: Annotated[bool, Option("--stdio", help="Speak MCP on stdin and stdout.")] = False,
    include: options.Include = None,
    exclude: options.Exclude = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
) -> None:
    """Serve the library over MCP. Edits, renames and deletions under each PATH reach it."""
    from postil.server.sites import is_loopback

    settings = load_settings(
        store=store, stack=stack, workspace=workspace, collection=collection, host=host, port=port, allow=allow or None
    )
    logging.getLogger("postil").setLevel(logging.INFO)
    target = Local(settings)
    needs_key = Keys(target.library.backends.records).are_required()
    if not needs_key and not is_loopback(settings.host):
        raise InvalidArgument(
            f"A store without keys is served on loopback only, not on {settings.host}. "
            "Use 127.0.0.1, or run `postil keys create NAME` first."
        )
    named = [*(paths or ()), *settings.allow]
    # Callers on other machines get only the folders that were named.
    is_local = is_loopback(settings.host) and not settings.public_url
    service = Service(target.library, AllowedFolders.or_working_folder(named) if is_local else AllowedFolders(named))
    # Each stdio client starts its own server, so links get any free port unless one was asked for.
    listener = _listen(settings.host, 0 if stdio and "port" not in settings.model_fields_set else settings.port)
    address = f"[{settings.host}]" if ":" in settings.host else settings.host
    base_url = f"http://{address}:{listener.getsockname()[1]}"
    threading.Thread(target=_warm_up, args=[target.workspace], daemon=True).start()
    with listener, target.workers(), _following(target.workspace, paths or [], include or [], exclude or []):
        if stdio:
            _serve_stdio(service, listener, base_url)
        else:
            _announce(base_url, settings.place, needs_key)
            _serve_http(service, listener)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        raise Unavailable(
            f"Cannot listen on {host}:{port} ({reason}). Stop what uses it, or give another `--port`."
        ) from error
    # Accepted connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(base_url: str, store: str, needs_key: bool) -> None:
    say(f"MCP     {base_url}/mcp\nViewer  {base_url}/\nStore   {store}\n")
    flag = ' --header "Authorization: Bearer KEY"' if needs_key else ""
    headers = {"headers": {"Authorization": "Bearer KEY"}} if needs_key else {}
    entry = {"type": "http", "url": f"{base_url}/mcp", **headers}
    say(f"Claude Code:    claude mcp add --transport http postil {base_url}/mcp{flag}")
    say(f"Other clients:  {json.dumps({'mcpServers': {'postil': entry}})}\n")


def _serve_http(service: Service, listener: socket.socket) -> None:
    import uvicorn

    from postil.server.app import create_app

    # No access log: it would hold signed links.
    config = uvicorn.Config(create_app(service), log_config=None, access_log=False, timeout_graceful_shutdown=3)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _serve_stdio(service: Service, listener: socket.socket, base_url: str) -> None:
    from postil.server.protocol import PostilServer

    server = PostilServer(service, base_url)
    threading.Thread(target=_serve_http, args=[service, listener.dup()], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run("stdio")


def _warm_up(workspace: Workspace) -> None:
    """Loads LanceDB and the model behind the handshake, so that neither it nor the first search waits for them."""
    from postil.search.embedders import embedder_for

    try:
        workspace.searcher.search("warm up", Scope(), top_k=1)
        embedder_for(workspace.catalog.state.get().generation.model).embed_query("warm up")
    except PostilError as error:
        _log.warning("%s", error.message)


@contextmanager
def _following(workspace: Workspace, paths: list[Path], include: list[str], exclude: list[str]) -> Iterator[None]:
    from postil.ingest.follow import Follower

    stop = threading.Event()

    def follow(path: Path) -> None:
        parts = (workspace.settings, workspace.catalog, workspace.admission, workspace.lifecycle)
        Follower(*parts, path, include, exclude).follow(stop)

    threads = [threading.Thread(target=follow, args=[path], daemon=True) for path in paths]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(5)
