"""What an export or an import works on, and what it reports."""

from dataclasses import dataclass, field
from typing import Protocol

from postil.annotation.sessions import Sessions
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.tasks import Tasks
from postil.exchange.foreign_annotations import ForeignAnnotationStore
from postil.ingest.admission import Admission
from postil.ingest.lifecycle import Lifecycle
from postil.outline.store import Outlines
from postil.review.fields import FieldStore
from postil.review.store import Findings
from postil.settings import Settings


class Workspace(Protocol):
    settings: Settings
    catalog: Catalog
    contents: Contents
    tasks: Tasks
    admission: Admission
    lifecycle: Lifecycle
    sessions: Sessions
    outlines: Outlines
    fields: FieldStore
    findings: Findings
    foreign_annotations: ForeignAnnotationStore


@dataclass
class Tally:
    document_count: int = 0
    section_count: int = 0
    annotation_count: int = 0
    relation_count: int = 0
    warnings: list[str] = field(default_factory=list)
