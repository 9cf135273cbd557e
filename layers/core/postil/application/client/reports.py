"""What a long job tells its caller: how far it is, and what became of each document."""

from collections import Counter
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel

from postil.catalog.views import Document
from postil.errors import PostilError
from postil.ingest.files import source_name
from postil.ingest.folders import extension_advice


class Refusal(BaseModel):
    source: str
    code: str
    message: str


class Report(BaseModel):
    documents: list[Document] = []
    errors: list[Refusal] = []
    skipped: int = 0
    skipped_extensions: Counter[str] = Counter()
    """Of the skipped files, those that only their extension kept out."""

    @property
    def advice(self) -> str:
        """How to have the skipped files taken. Empty if there are none."""
        return extension_advice(self.skipped_extensions)

    def refuse(self, source: Path | str, error: PostilError) -> None:
        self.errors.append(Refusal(source=source_name(source), code=error.code, message=error.message))


class Progress(Protocol):
    def __call__(self, activity: str, done: float, total: int) -> None: ...
