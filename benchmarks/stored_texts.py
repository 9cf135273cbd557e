"""Documents written straight into the catalog with their text, and with no vectors, which would take hours."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.synthetic import document_id
from postil.catalog.migrations import dump_document
from postil.catalog.model import DocumentRecord, ReadingRecord
from postil.formats.assembly import lay_out_with_tables
from postil.formats.reader import READERS_VERSION
from postil.storage.sqlite import SqliteRecords
from postil.text.assembled import Assembly
from postil.text.model import Block
from postil.wiring import Workspace


@contextmanager
def one_commit(workspace: Workspace) -> Iterator[None]:
    """A commit for each record would take most of the time that a library takes to fill."""
    records = workspace.catalog.records
    assert isinstance(records, SqliteRecords)
    records.file.run("BEGIN IMMEDIATE")
    yield
    records.file.run("COMMIT")


def store_text(workspace: Workspace, number: int, blocks: list[Block]) -> str:
    """Returns the document's id. Its shard's summary is left for the caller to refresh."""
    reading = ReadingRecord(number=1, readers_version=READERS_VERSION, chunk_count=len(blocks))
    document = DocumentRecord(
        id=document_id(number), collection="default", filename=f"{number}.md", format="markdown", published=reading
    )
    text, tables = lay_out_with_tables(blocks)
    workspace.contents.put_reading(document.in_reading(reading), Assembly(text, [], "text", tables=tables), [])
    workspace.catalog.records.put(f"{workspace.name}/documents", document.id, dump_document(document))
    return document.id
