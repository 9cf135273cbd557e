"""Imports LanceDB in half the time.

It brings a client for a REST catalog, which Postil never uses, with hundreds of pydantic models and validated
methods. During this import, they are told to build their validators when they are first used, instead of at once.
"""

from typing import Any

import pydantic

_validate_call: Any = pydantic.validate_call


def _deferring(function: Any = None, /, **options: Any) -> Any:
    if getattr(function, "__module__", "").startswith("lance_namespace"):
        options.setdefault("config", {"defer_build": True})
    return _validate_call(function, **options)


pydantic.validate_call, pydantic.BaseModel.model_config["defer_build"] = _deferring, True
try:
    import lancedb
    from lancedb.index import FTS, Bitmap, BTree, IvfSq, LabelList
    from lancedb.query import FullTextOperator, MatchQuery
finally:
    pydantic.validate_call = _validate_call
    del pydantic.BaseModel.model_config["defer_build"]

__all__ = ["FTS", "BTree", "Bitmap", "FullTextOperator", "IvfSq", "LabelList", "MatchQuery", "lancedb"]
