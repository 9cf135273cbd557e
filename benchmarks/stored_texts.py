"""Documents written straight into the catalog with their text, and with no vectors, which would take hours."""

from benchmarks.synthetic import document_id
from postil.catalog.migrations import dump_document
from postil.catalog.model import DocumentRecord, ReadingRecord
from postil.documents.assembly import lay_out
from postil.documents.model import Assembly, Block
from postil.wiring import Workspace


def store_text(workspace: Workspace, number: int, blocks: list[Block]) -> str:
    """Returns the document's id. Its shard's summary is left for the caller to refresh."""
    reading = ReadingRecord(number=1, chunk_count=len(blocks))
    document = DocumentRecord(
        id=document_id(number), collection="default", filename=f"{number}.md", format="markdown", published=reading
    )
    workspace.contents.put_reading(document.in_reading(reading), Assembly(lay_out(blocks), [], "text"), [])
    workspace.catalog.records.put(f"{workspace.name}/documents", document.id, dump_document(document))
    return document.id
