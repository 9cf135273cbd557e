"""The versions of a document that are still stored."""

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.catalog.views import Document, view

_VERSIONS_SHOWN = 200


class Versions(BaseModel):
    versions: list[Document] = Field(description="Newest first")
    not_kept: int = Field(description="How many more there were, whose text is gone")
    complete: bool = Field(description=f"False if only the latest {_VERSIONS_SHOWN} are listed")


def versions_of(call: Call, document_id: str) -> Versions:
    catalog = call.workspace.catalog
    named = catalog.require(document_id)
    history = catalog.history(named.history_id)
    if history is None or named.id not in history.versions:
        return Versions(versions=[view(named)], not_kept=0, complete=True)
    ids = [each.version.id for each in history.earlier if each.is_kept]
    if history.current:
        ids.append(history.current.id)
    stored = catalog.get_many({*ids[-_VERSIONS_SHOWN:], named.id})
    versions = sorted(stored.values(), key=lambda each: each.version, reverse=True)
    not_kept = max(history.last_number - len(ids), 0)
    return Versions(versions=[view(each) for each in versions], not_kept=not_kept, complete=len(ids) <= _VERSIONS_SHOWN)
