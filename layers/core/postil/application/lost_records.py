"""Tells a new store from one that has lost its records, and with them its keys."""

import re
from itertools import islice

from postil.errors import RECORDS_REMEDY, Damaged
from postil.storage.blobs import Blobs
from postil.storage.records import SYSTEM
from postil.wiring import Backends

_MARKER = f"{SYSTEM}/in-use"
_OF_A_WORKSPACE = re.compile(r"[^_/][^/]*/(documents/[0-9a-f]{16}/|index/[0-9a-f]{12}\.lance/|records/meta/st/state$)")
# A new store may be given a bucket that holds any number of other files.
_FILES_LOOKED_AT = 1000


def refuse_lost_records(backends: Backends, place: str) -> None:
    """A store's format is recorded before any file is stored, so files without that record mean that it was lost."""
    if _has_format(backends):
        return
    witness = _a_stored_file(backends.blobs)
    # This is asked again because another process may have begun the store meanwhile.
    if witness and not _has_format(backends):
        where = backends.sqlite_files[0].path if backends.own_paths else place
        raise Damaged(f"The records in {where} are gone, though the store holds {witness}. {RECORDS_REMEDY}")


def mark_in_use(backends: Backends) -> None:
    """Leaves a file even in a store that holds only keys. A stack needs none, since it always asks for a key."""
    if backends.stack is None and backends.blobs.head(_MARKER) is None:
        backends.blobs.put(_MARKER, b"")


def _has_format(backends: Backends) -> bool:
    return backends.records.get(f"{SYSTEM}/meta", "format") is not None


def _a_stored_file(blobs: Blobs) -> str | None:
    for blob in islice(blobs.list(""), _FILES_LOOKED_AT):
        if blob.key == _MARKER or _OF_A_WORKSPACE.match(blob.key):
            return blob.key
    return None
