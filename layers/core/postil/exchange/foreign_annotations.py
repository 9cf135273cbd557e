"""What other tools wrote about a document. It is kept as it came, to be exported again."""

from pydantic import BaseModel

from postil.catalog.contents import Contents, Packed
from postil.catalog.model import Edition
from postil.exchange.format import Annotation, Json, Label, Page
from postil.search.overlay import Overlay
from postil.storage.blobs import MissingBlob

End = tuple[str, str]
"""One end of a relationship: a document's content hash, and an annotation's id or a section's key in it."""


class ForeignRelationship(BaseModel):
    label: str
    sources: list[End]
    targets: list[End]
    structural: bool = False


class ForeignAnnotations(BaseModel):
    """Labels are named by `label_key`. Annotations' ids come from their content, so a second import adds none."""

    title: str = ""
    description: str = ""
    other_fields: Json = {}
    content: str = ""
    pages: list[Page] = []
    """With `content`, what the annotations' offsets and tokens refer to."""
    labels: dict[str, Label] = {}
    doc_labels: list[str] = []
    annotations: list[Annotation] = []
    relationships: list[ForeignRelationship] = []

    def joined(self, other: "ForeignAnnotations") -> "ForeignAnnotations":
        layers = self if self.annotations else other
        annotations = {each.id: each for each in (*other.annotations, *self.annotations)}
        return ForeignAnnotations(
            title=self.title or other.title,
            description=self.description or other.description,
            other_fields=other.other_fields | self.other_fields,
            content=layers.content,
            pages=layers.pages,
            labels=other.labels | self.labels,
            doc_labels=list(dict.fromkeys(self.doc_labels + other.doc_labels)),
            annotations=list(annotations.values()),
            relationships=self.relationships + [each for each in other.relationships if each not in self.relationships],
        )


_PACKED = Packed[ForeignAnnotations](ForeignAnnotations)


def label_key(label: Label) -> str:
    return f"{label.label_type}:{label.text}"


class ForeignAnnotationStore(Overlay):
    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    def get(self, document: Edition) -> ForeignAnnotations:
        try:
            return _PACKED.unpack(self._contents.blobs.get(self._key(document)))
        except MissingBlob:
            return ForeignAnnotations()

    def put(self, document: Edition, foreign: ForeignAnnotations) -> None:
        self._contents.blobs.put(self._key(document), _PACKED.pack(foreign))

    def is_written(self, document: Edition) -> bool:
        foreign = self.get(document)
        return bool(foreign.annotations or foreign.doc_labels)

    def carry(self, old: Edition, new: Edition) -> list[str]:
        """The annotations themselves are carried as notes."""
        foreign = self.get(old) if old.id != new.id and old.is_touched else ForeignAnnotations()
        if not (foreign.doc_labels or foreign.relationships):
            return []
        return [f"The relationships and document labels imported from other tools stay with document {old.id}."]

    def _key(self, document: Edition) -> str:
        return f"{self._contents.folder(document.id)}/imported.json.gz"
