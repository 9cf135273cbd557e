"""Postil's HTTP application on a loopback port of the test's own process, and clients with credentials."""

import socket
import threading
from contextlib import asynccontextmanager, contextmanager

import httpx2
import uvicorn
from mcp.client.streamable_http import streamable_http_client

from postil.server.app import create_app
from postil.server.auth.keys import Keys
from postil.server.service import Service
from tests.support.client import connect, eventually
from tests.support.running import in_process


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def _listener():
    return socket.create_server(("127.0.0.1", 0))


@contextmanager
def listening(app, listener=None):
    """Serves an ASGI application, and yields its address."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=3))
    with listener or _listener() as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


class Site(httpx2.Client):
    """An HTTP client of the server, with what lies behind it."""

    def __init__(self, address, app, local):
        super().__init__(base_url=address, timeout=120, trust_env=False)
        self.address, self.app, self.local = address, app, local
        self.keys = Keys(local.store.backends.records)

    def key(self, role="write", workspace="default"):
        return self.keys.create(f"{role} key", workspace, role)[1]

    def tool(self, name, token=None, **arguments):
        return self.post(f"/api/tools/{name}", json=arguments, headers=bearer(token) if token else {})


@contextmanager
def site(folder, hosted=False, **options):
    """`options` are those of `in_process`. In `public_url`, `{address}` stands for the server's own."""
    with _listener() as listener:
        if "public_url" in options:
            options["public_url"] = options["public_url"].format(address="http://{}:{}".format(*listener.getsockname()))
        with in_process(folder, **options) as local:
            app = create_app(Service(local.store, None if hosted else [folder]))
            with listening(app, listener) as address, Site(address, app, local) as client:
                yield client


def connect_with(url, token=None, auth=None, **options):
    """The official MCP client, with a bearer token or an OAuth provider."""

    @asynccontextmanager
    async def transport():
        headers = bearer(token) if token else {}
        async with (
            httpx2.AsyncClient(headers=headers, auth=auth, timeout=120, trust_env=False) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    return connect(transport(), **options)
