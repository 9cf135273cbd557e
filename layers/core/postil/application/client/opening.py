"""Opens a library: on a store, or on a server."""

import os

from postil.application.client.library import FilePath, Library
from postil.application.client.local import LocalLibrary
from postil.application.operations.operation import explained
from postil.application.store import Store
from postil.settings import Settings, load_settings


def open(store: FilePath | None = None, *, workspace: str | None = None, stack: str | None = None) -> Library:
    """Opens the library in a folder or a bucket, or on a deployed stack, and makes it if it is new.

    By default it is the one that the commands use. Worker processes read what is added, until it is closed.
    """
    settings = load_settings(store=None if store is None else os.fspath(store), workspace=workspace, stack=stack)
    with explained("Opening the store"):
        library = on_store(settings)
        library.start_workers()
    return library


def connect(url: str, key: str | None = None) -> Library:
    """Uses the library of a running server. `url` is its address or its MCP URL; `key` defaults to POSTIL_KEY."""
    return on_server(load_settings(url=url, key=key))


def on_store(settings: Settings) -> LocalLibrary:
    return LocalLibrary.of_owner(Store(settings))


def on_server(settings: Settings) -> Library:
    # Importing this loads an HTTP client, which a command on a store does not need.
    from postil.application.client.remote import RemoteLibrary

    return RemoteLibrary(settings)
