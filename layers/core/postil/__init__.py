"""Postil: a document library for AI agents at one MCP URL.

    with postil.open("library/") as library:
        library.add("contract.pdf")
        library.search("when may we terminate?")

`__all__` is the whole public surface; every module of the package is internal.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from postil.errors import (
    ConfirmationRequired,
    Conflict,
    Encrypted,
    Expired,
    Forbidden,
    Internal,
    InvalidArgument,
    LimitExceeded,
    NotFound,
    PostilError,
    StorageFull,
    Unavailable,
    Unreadable,
    UnsupportedFormat,
)
from postil.version import __version__

# ONNX Runtime reads this as it is imported, and otherwise makes a device id and reports to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# So does LanceDB. Its warnings, such as that a partition is empty, ask nothing of a user.
os.environ.setdefault("LANCEDB_LOG", "error")

if TYPE_CHECKING:
    from postil.application.client.library import Library
    from postil.application.client.opening import connect, open
    from postil.catalog.views import Document
    from postil.search.hits import Hit

__all__ = [
    "ConfirmationRequired",
    "Conflict",
    "Document",
    "Encrypted",
    "Expired",
    "Forbidden",
    "Hit",
    "Internal",
    "InvalidArgument",
    "Library",
    "LimitExceeded",
    "NotFound",
    "PostilError",
    "StorageFull",
    "Unavailable",
    "Unreadable",
    "UnsupportedFormat",
    "__version__",
    "connect",
    "open",
]

# These are imported on first use, so that `import postil` loads nothing but the standard library.
_MODULE_OF = {
    "Document": "postil.catalog.views",
    "Hit": "postil.search.hits",
    "Library": "postil.application.client.library",
    "connect": "postil.application.client.opening",
    "open": "postil.application.client.opening",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'postil' has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)

    def __dir__() -> list[str]:
        return __all__
