"""Imports LanceDB in under half the time that `import lancedb` takes. Every first search and first add waits for it."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

# LanceDB needs this package's models. Its `__init__` also builds a client for a REST service that Postil never calls.
_REST_CLIENT = "lance_namespace_urllib3_client"
_replacing = threading.Lock()


@cache
def import_lancedb() -> None:
    _defer_init(_REST_CLIENT)
    # Python keeps its call stack in pieces. Imported from deep in it, LanceDB crosses the edge of one 30,000 times,
    # and each time the piece is mapped and unmapped. A new thread's stack is empty.
    with _unchecked_overrides(), ThreadPoolExecutor(1) as shallow:
        shallow.submit(import_module, "lancedb").result()


@contextmanager
def _unchecked_overrides() -> Iterator[None]:
    """Before Python 3.12, LanceDB marks its methods with a decorator that disassembles the module for each of them."""
    if sys.version_info >= (3, 12):
        yield
        return
    overrides: Any = import_module("overrides")
    with _replacing:
        checking, overrides.override = overrides.override, _mark_as_override
        try:
            yield
        finally:
            overrides.override = checking


def _mark_as_override(method: Any = None, **_options: object) -> Any:
    """What `typing.override` does. Another thread's import may meet it too, and may call it with options."""
    if method is None:
        return _mark_as_override
    method.__override__ = True
    return method


def _defer_init(name: str) -> None:
    """The package's modules can then be imported, and its `__init__` runs once a name of its own is asked for."""
    if name in sys.modules or (spec := find_spec(name)) is None or (loader := spec.loader) is None:
        return
    package = module_from_spec(spec)

    def initialise(attribute: str) -> object:
        if vars(package).pop("__getattr__", None):
            loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = initialise
    sys.modules.setdefault(name, package)
