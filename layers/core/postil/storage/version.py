"""The store's format version."""

from typing import Final

from postil.errors import Conflict
from postil.storage.records import SYSTEM, Records

FORMAT_VERSION: Final = 1


def check_format(records: Records) -> None:
    """Stamps a new store, and refuses one that a later release wrote."""
    stamp = records.update(f"{SYSTEM}/meta", "format", lambda old: None if old else {"version": FORMAT_VERSION})
    assert stamp is not None
    if stamp["version"] > FORMAT_VERSION:
        raise Conflict(
            f"This store has format {stamp['version']}, and this Postil reads formats up to {FORMAT_VERSION}. "
            "Upgrade Postil. The store was not changed."
        )
