"""The versions of a document that are still stored."""

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.catalog.views import Document, view

_STEPS_FOLLOWED = 200


class Versions(BaseModel):
    versions: list[Document] = Field(description="Newest first")
    not_kept: int = Field(description="How many more there were, whose text is gone")
    complete: bool = Field(description=f"False if only the latest {_STEPS_FOLLOWED} revisions were followed")


def versions_of(call: Call, document_id: str) -> Versions:
    catalog = call.workspace.catalog
    named = catalog.require(document_id)
    newest = catalog.current_version(named.id) or named
    ids = [newest.id]
    followed = 0
    while followed < min(len(ids), _STEPS_FOLLOWED):
        ids += [earlier for earlier in catalog.successions.before(ids[followed]) if earlier not in ids]
        followed += 1
    stored = catalog.get_many(ids)
    versions = [stored[each] for each in ids if each in stored]
    not_kept = len(ids) - len(versions)
    if named.id not in stored:
        versions.append(named)
    return Versions(versions=[view(each) for each in versions], not_kept=not_kept, complete=followed == len(ids))
