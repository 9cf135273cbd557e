"""What the viewer asks of the whole library: its counts, whether it has changed, and the terms in use."""

import hashlib
from collections import Counter, defaultdict

from pydantic import BaseModel, Field

from postil.application.annotation_lists import Selection, imported_labels, sessions_in
from postil.application.call import Call
from postil.application.scope import DocumentScope


class Overview(BaseModel):
    collections: dict[str, dict[str, int]] = Field(description="For each, how many documents have each status")
    stamp: str = Field(description="Changes within seconds of a document's being added, removed, indexed or annotated")


class Term(BaseModel):
    label: str
    subtypes: list[str]


class Terms(BaseModel):
    categories: dict[str, Term] = Field(description="Those of current sessions' taxonomies, and imported labels")


def overview(call: Call) -> Overview:
    catalog = call.workspace.catalog
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for tally in catalog.tallies():
        if tally.documents and tally.status != "duplicate":
            counts[tally.collection][tally.status] += tally.documents
    collections = {name: dict(sorted(counts[name].items())) for name in sorted(counts)}
    # Whatever is written on a document goes on to the index writer, which takes its lease anew for each commit.
    lease = catalog.records.get(catalog.state.partition, "writer")
    stamp = hashlib.sha256(ascii((collections, lease and lease.version)).encode()).hexdigest()[:16]
    return Overview(collections=collections, stamp=stamp)


def terms(call: Call) -> Terms:
    categories = {label: Term(label=label, subtypes=[]) for label in imported_labels(call)}
    for listed in sessions_in(call, Selection(DocumentScope(None, None), takes_configs=True)):
        if not listed.is_current:
            continue
        for name, category in listed.session.taxonomy.categories.items():
            term = categories.setdefault(name, Term(label=category.label, subtypes=[]))
            term.subtypes = list(dict.fromkeys([*term.subtypes, *category.subtypes]))
    return Terms(categories=dict(sorted(categories.items())))
