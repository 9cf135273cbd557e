"""What a long job tells its caller: how far it is, and what became of each document."""

from pathlib import Path
from typing import Protocol

from pydantic import BaseModel

from postil.catalog.views import Document
from postil.errors import PostilError
from postil.ingest.files import source_name


class Refusal(BaseModel):
    source: str
    code: str
    message: str


class Report(BaseModel):
    documents: list[Document] = []
    errors: list[Refusal] = []
    skipped: int = 0

    def refuse(self, source: Path | str, error: PostilError) -> None:
        self.errors.append(Refusal(source=source_name(source), code=error.code, message=error.message))


class Progress(Protocol):
    def __call__(self, activity: str, done: float, total: int) -> None: ...
