"""postil serve."""

import gc
import json
import logging
import os
import socket
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from postil.application.store import Store
from postil.cli import options
from postil.cli.output import say
from postil.errors import InvalidArgument, PostilError, Unavailable
from postil.server.auth.keys import Keys
from postil.server.auth.sites import is_loopback
from postil.server.service import Service
from postil.settings import Settings, load_settings

_log = logging.getLogger(__name__)


def serve(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", exists=True, help="Folders or files to follow.")
    ] = None,
    collection: Annotated[str | None, Option(metavar="NAME", help="The default collection of every tool.")] = None,
    into: Annotated[
        str | None, Option(metavar="NAME", help="The collection of each PATH's files. Default: that default one.")
    ] = None,
    host: Annotated[str | None, Option(help="Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, Option(help="Default: 8765.")] = None,
    allow: Annotated[
        list[Path] | None,
        Option(metavar="DIR", exists=True, help="A folder that `file_path` may read, from any workspace."),
    ] = None,
    stdio: Annotated[bool, Option("--stdio", help="Speak MCP on stdin and stdout.")] = False,
    tools: Annotated[
        Literal["all", "read", "research"], Option(help="The tool set of --stdio. Over HTTP, each set has its URL.")
    ] = "all",
    include: options.Include = None,
    exclude: options.Exclude = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
) -> None:
    """Serve the library over MCP. Edits, renames and deletions under each PATH reach it."""
    if tools != "all" and not stdio:
        raise InvalidArgument(f"`--tools` goes with `--stdio`. Over HTTP, leave it out and connect to /mcp/{tools}.")
    settings = load_settings(
        store=store, stack=stack, workspace=workspace, collection=collection, host=host, port=port, allow=allow or None
    )
    logging.getLogger("postil").setLevel(logging.INFO)
    followed_into = load_settings(collection=into or settings.collection).collection or "default"
    opened = Store(settings)
    needs_key = Keys(opened.backends.records).are_required()
    if not needs_key and not is_loopback(settings.host):
        raise InvalidArgument(
            f"A store without keys is served on loopback only, not on {settings.host}. "
            "Use 127.0.0.1, or run `postil keys create NAME` first."
        )
    service = Service(opened, settings.allow, _own_folders(paths or [], settings))
    # Each stdio client starts its own server, so links get any free port unless one was asked for.
    listener = _listen(settings.host, 0 if stdio and "port" not in settings.model_fields_set else settings.port)
    address = f"[{settings.host}]" if ":" in settings.host else settings.host
    base_url = f"http://{address}:{listener.getsockname()[1]}"
    # A list holds thousands of records for a moment. At Python's default, each would set off a full collection.
    gc.set_threshold(10_000)
    threading.Thread(target=_warm_up, args=[opened], daemon=True).start()
    following = opened.following(paths or [], followed_into, include or [], exclude or [])
    with listener, opened.workers(), following:
        if stdio:
            _serve_stdio(service, listener, base_url, tools)
        else:
            _announce(base_url, settings.place, needs_key)
            _serve_http(service, listener)


def _own_folders(paths: list[Path], settings: Settings) -> list[Path]:
    """The followed paths; or, where no folder at all was named, the working folder."""
    # Callers on other machines get only the folders that were named.
    is_local = is_loopback(settings.host) and not settings.public_url
    if paths or settings.allow or not is_local:
        return paths
    # MCP clients often start servers in the root or the home folder, which nobody means to share.
    here = Path.cwd().resolve()
    return [] if here in (Path(here.anchor), Path.home().resolve()) else [here]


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


def _serve_stdio(service: Service, listener: socket.socket, base_url: str, tools: str) -> None:
    from postil.server.protocol import PostilServer
    from postil.server.tool_sets import TOOL_SETS

    server = PostilServer(service, base_url, TOOL_SETS[tools])
    threading.Thread(target=_serve_http, args=[service, listener.dup()], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run("stdio")


def _warm_up(store: Store) -> None:
    """This runs behind the handshake, which must not wait for it."""
    try:
        store.warm_up()
    except PostilError as error:
        _log.warning("%s", error.message)
    # What was loaded stays for good. Going through it again would stall a search at each full collection.
    gc.freeze()
