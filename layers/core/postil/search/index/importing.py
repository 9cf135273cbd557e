"""Imports LanceDB in about half the time that `import lancedb` takes. Every first search and first add waits for it."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec

# LanceDB needs this package's models. Its `__init__` also builds a client for a REST service that Postil never calls.
_REST_CLIENT = "lance_namespace_urllib3_client"


@cache
def import_lancedb() -> None:
    _defer_init(_REST_CLIENT)
    # Python keeps its call stack in pieces. Imported from deep in it, LanceDB crosses the edge of one 30,000 times,
    # and each time the piece is mapped and unmapped. A new thread's stack is empty.
    with ThreadPoolExecutor(1) as shallow:
        shallow.submit(import_module, "lancedb").result()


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
