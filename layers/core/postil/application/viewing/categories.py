"""Renaming or removing a category in every document that has it."""

import time
from functools import partial

from pydantic import BaseModel, Field

from postil.annotation.editing import Editor
from postil.annotation.model import Annotation
from postil.annotation.taxonomy import Category, Name, Taxonomy, checked_taxonomy, default_taxonomy
from postil.application.annotation_lists import Selection, sessions_in
from postil.application.call import Call
from postil.application.operations.operation import Arguments
from postil.application.scope import DocumentScope
from postil.errors import Conflict, InvalidArgument

# A gateway waits 30 s for a reply.
_SECONDS = 10.0
_ANNOTATIONS_AT_ONCE = 100


class Renaming(Arguments):
    category: Name
    label: Name


class CategoryChange(BaseModel):
    is_done: bool = Field(description="If not, time ran out. The same request goes on from there")


def rename_category(call: Call, renaming: Renaming) -> CategoryChange:
    """Its id stays, so filters and agents that name it go on working."""
    label = renaming.label.strip()
    if not label:
        raise InvalidArgument("Give the category a name.")
    return _change_everywhere(call, renaming.category, label)


def remove_category(call: Call, name: str) -> CategoryChange:
    """Annotations keep all else that they have."""
    return _change_everywhere(call, name, None)


def _change_everywhere(call: Call, name: str, label: str | None) -> CategoryChange:
    call.caller.require("write", "Changing a category")
    default = default_taxonomy(call.settings.taxonomy)
    if name in default.categories:
        raise InvalidArgument("Every new session has this category. Change it in the file that POSTIL_TAXONOMY names.")
    everywhere = sessions_in(call, Selection(DocumentScope(None, None)))
    sessions = [listed.session for listed in everywhere if listed.is_current]
    if label:
        _require_free(label, name, [default, *(session.taxonomy for session in sessions)])
    having = [session for session in sessions if name in session.taxonomy.categories]
    waiting = [session.id for session in having if session.taxonomy.categories[name].label != label]
    deadline = time.monotonic() + _SECONDS
    while waiting:
        if _take_a_step(call, waiting[-1], name, label, default):
            waiting.pop()
        if time.monotonic() > deadline:
            break
    return CategoryChange(is_done=not waiting)


def _require_free(label: str, name: str, taxonomies: list[Taxonomy]) -> None:
    for taxonomy in taxonomies:
        for other, category in taxonomy.categories.items():
            if other != name and category.label.casefold() == label.casefold():
                raise Conflict(f"Another category is called {category.label!r}. Choose another name.")


def _take_a_step(call: Call, session_id: str, name: str, label: str | None, default: Taxonomy) -> bool:
    """Tells whether the session is done. Its taxonomy changes last, so one that was left half done is found again."""
    sessions = call.workspace.sessions
    session = sessions.open(session_id).session
    if name not in session.taxonomy.categories:
        return True
    taxonomy = _changed(session.taxonomy, name, label, default)
    if Editor(sessions, session.id, call.caller.name).rewrite(partial(_under, taxonomy, name), _ANNOTATIONS_AT_ONCE):
        return False
    assert session.document_id and session.unit
    sessions.start_on_document(session.document_id, session.unit, taxonomy)
    return True


def _changed(taxonomy: Taxonomy, name: str, label: str | None, default: Taxonomy) -> Taxonomy:
    categories = dict(taxonomy.categories)
    if label:
        categories[name] = Category(label=label, subtypes=categories[name].subtypes)
    else:
        del categories[name]
    # A session cannot be without categories.
    changed = Taxonomy(categories=categories or default.categories, relation_types=taxonomy.relation_types)
    return checked_taxonomy(changed.model_dump(), "The document's list of categories")


def _under(taxonomy: Taxonomy, name: str, annotation: Annotation) -> Annotation:
    """The annotation as it is under the changed taxonomy."""
    labels = [label for label in annotation.labels if label in taxonomy.labels]
    if name in taxonomy.categories:
        # The label that no longer fits was this category's.
        if labels != annotation.labels:
            labels.append(taxonomy.categories[name].label)
        return annotation.but(labels=list(dict.fromkeys(labels)))
    return annotation.but(
        categories=[other for other in annotation.categories if other != name],
        labels=labels,
        subtypes={other: subtype for other, subtype in annotation.subtypes.items() if other != name},
    )
