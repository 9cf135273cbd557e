"""The Python API: a method for each operation, on a store or on a server alike."""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel

from postil.annotation.model import ChunkStatus, Unit
from postil.application.client.findings_files import FileFormat
from postil.application.grid.cells import Cell
from postil.application.operations.adding import MAX_WAIT_SECONDS, Added, UploadTicket
from postil.application.operations.annotating import ChunkAnnotation, Outcomes, Relations
from postil.application.operations.finding import Found
from postil.application.operations.findings import Defined, GridPage, RecordedBatch
from postil.application.operations.listing import Annotations, SessionList
from postil.application.operations.managing import Documents, LibraryStatus, Removed
from postil.application.operations.operation import Picture
from postil.application.operations.reading import Text
from postil.application.operations.searching import SearchResult
from postil.application.operations.sections import Created, DocumentIndex, Section
from postil.application.operations.sessions import Chunks, Exported, SessionProgress, Started
from postil.application.operations.tables import Tables
from postil.application.operations.versions import Diff
from postil.catalog.model import Metadata, Status
from postil.catalog.views import Document
from postil.errors import Conflict, InvalidArgument, from_json

Result = TypeVar("Result", bound=BaseModel)
FilePath = str | os.PathLike[str]
Json = Mapping[str, Any]

_PENDING = ("queued", "processing")


class Library(ABC):
    """One workspace of a library, from `postil.open` or `postil.connect`.

    Each method is the MCP tool of the same name, with its arguments and its result. A result that has a
    `next_cursor` is one page: pass that as `cursor` for the next. A failure is a `PostilError`.
    """

    _is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the library's worker processes or connections."""
        self._is_closed = True
        self._release()

    def add(
        self,
        source: FilePath | None = None,
        /,
        *,
        file_path: FilePath | None = None,
        url: str | None = None,
        text: str | None = None,
        content_base64: str | None = None,
        upload_id: str | None = None,
        filename: str | None = None,
        collection: str | None = None,
        metadata: Metadata | None = None,
        force_ocr: bool = False,
        replaces: str | None = None,
        keep_previous: bool = False,
        wait_seconds: float | None = None,
    ) -> Added:
        """Adds a document, and waits until it is ready, or for `wait_seconds` if that is given.

        `source` is a file on this machine, or a URL. For a ZIP, it waits for all the members.
        """
        arguments = _given(locals())
        if arguments.pop("source") is not None:
            way = "url" if isinstance(source, str) and "://" in source else "file_path"
            if arguments[way] is not None:
                raise InvalidArgument(f"Give a path or URL, or `{way}`, not both.")
            arguments[way] = source
        seconds = math.inf if wait_seconds is None else wait_seconds
        deadline = time.monotonic() + seconds
        arguments["wait_seconds"] = min(seconds, MAX_WAIT_SECONDS)
        added = self._call(Added, "knowledge-add", self._with_file(arguments))
        if added.status not in _PENDING or seconds <= MAX_WAIT_SECONDS:
            return added
        document = await_document(self, added.document_id, deadline)
        is_other = document.document_id != added.document_id
        outcome = document.outcome or added.outcome
        return Added(**dict(document) | {"outcome": outcome}, duplicate=added.duplicate or is_other)

    def upload(self, filename: str, size_bytes: int) -> UploadTicket:
        """Gets a link through which someone else can send a file to the library's server."""
        return self._call(UploadTicket, "knowledge-upload", _given(locals()))

    def search(
        self,
        query: str | None = None,
        *,
        field: str | None = None,
        top_k: int | None = None,
        min_relevance: float | None = None,
        per_document: int | None = None,
        each_document: bool = False,
        detail: Literal["full", "brief"] = "full",
        collection: str | None = None,
        path: str | None = None,
        document_ids: Sequence[str] | None = None,
        section_id: str | None = None,
        metadata: Json | None = None,
        category: str | None = None,
        subtype: str | None = None,
        tag: str | None = None,
        cursor: str | None = None,
    ) -> SearchResult:
        """Finds the passages that answer a question, best first."""
        return self._call(SearchResult, "knowledge-search", _given(locals()))

    def find(
        self,
        text: str | None = None,
        *,
        pattern: str | None = None,
        case_sensitive: bool = False,
        whole_word: bool = False,
        context: int = 80,
        collection: str | None = None,
        path: str | None = None,
        document_ids: Sequence[str] | None = None,
        section_id: str | None = None,
        metadata: Json | None = None,
        cursor: str | None = None,
    ) -> Found:
        """Finds and counts every occurrence of a text, or of an RE2 pattern."""
        return self._call(Found, "knowledge-find", _given(locals()))

    def table(
        self,
        document_id: str | None = None,
        sql: str | None = None,
        *,
        page: int | None = None,
        detail: Literal["full", "brief"] | None = None,
        collection: str | None = None,
        path: str | None = None,
        document_ids: Sequence[str] | None = None,
        metadata: Json | None = None,
        cursor: str | None = None,
    ) -> Tables:
        """Lists a document's tables, or runs one SELECT over them. Without one: `documents`, `findings`, `cells`."""
        return self._call(Tables, "knowledge-table", _given(locals()))

    def read(
        self,
        document_id: str,
        *,
        page: int | None = None,
        section: str | None = None,
        section_id: str | None = None,
        line: int | None = None,
        end_line: int | None = None,
        start: int | None = None,
        end: int | None = None,
        cursor: str | None = None,
    ) -> Text:
        """Reads a document, or a part of it, as Markdown."""
        return self._call(Text, "knowledge-read", _given(locals()))

    def diff(self, document_id: str, *, against: str | None = None, cursor: str | None = None) -> Diff:
        """Lists what a revision changed, added and removed."""
        return self._call(Diff, "knowledge-diff", _given(locals()))

    def view(
        self,
        document_id: str,
        *,
        page: int | None = None,
        start: int | None = None,
        end: int | None = None,
        picture_id: str | None = None,
    ) -> Picture:
        """Renders a page, with a range highlighted, or gets a picture. A range of another format comes as text."""
        return self._call(Picture, "knowledge-view", _given(locals()))

    def show(
        self,
        document_id: str | None = None,
        *,
        collection: str | None = None,
        path: str | None = None,
        document_ids: Sequence[str] | None = None,
        metadata: Json | None = None,
        has_warnings: bool | None = None,
        name: str | None = None,
        status: Status | None = None,
        source: str | None = None,
        detail: Literal["full", "brief"] = "full",
        limit: int = 50,
        cursor: str | None = None,
    ) -> Documents:
        """Lists documents, newest first, or shows one."""
        return self._call(Documents, "knowledge-show", _given(locals()))

    def status(self, *, cursor: str | None = None) -> LibraryStatus:
        """Counts what the library holds."""
        return self._call(LibraryStatus, "knowledge-status", _given(locals()))

    def update(
        self,
        document_id: str,
        *,
        filename: str | None = None,
        collection: str | None = None,
        metadata: Mapping[str, str | bool | int | float | None] | None = None,
    ) -> Document:
        """Renames, moves or tags a document in place. A key of `metadata` whose value is None is deleted."""
        return self._call(Document, "knowledge-update", _given(locals()))

    def remove(self, document_id: str, *, confirm: bool = False, keep_earlier: bool = False) -> Removed:
        """Removes a document for good, with its earlier versions."""
        return self._call(Removed, "knowledge-remove", _given(locals()))

    def clear(self, *, confirm: bool = False, collection: str | None = None) -> Removed:
        """Removes every document, or all of one collection, for good."""
        return self._call(Removed, "knowledge-clear", _given(locals()))

    def get_document_index(
        self,
        document_id: str,
        *,
        max_depth: int = 4,
        section_id: str | None = None,
        detail: Literal["full", "brief"] = "full",
        cursor: str | None = None,
    ) -> DocumentIndex:
        """Gets a document's table of contents."""
        return self._call(DocumentIndex, "get_document_index", _given(locals()))

    def create_document_index(
        self, document_id: str, index_entries: Sequence[Json], *, replace: bool = False
    ) -> Created:
        """Writes a table of contents."""
        return self._call(Created, "create_document_index", _given(locals()))

    def update_index_entry(
        self,
        document_id: str,
        section_id: str,
        *,
        title: str | None = None,
        long_description: str | None = None,
        if_version: int | None = None,
    ) -> Section:
        """Gives a section a summary or a better title."""
        return self._call(Section, "update_index_entry", _given(locals()))

    def start_session(
        self,
        document_id: str | None = None,
        *,
        unit: Unit | None = None,
        config: Json | str | None = None,
        file_path: FilePath | None = None,
        upload_id: str | None = None,
        taxonomy: Json | str | None = None,
        taxonomy_from: str | None = None,
    ) -> Started:
        """Starts or resumes an annotation session."""
        return self._call(Started, "start_session", self._with_file(_given(locals())))

    def get_chunks(
        self,
        session_id: str,
        *,
        status: ChunkStatus | None = None,
        page: int | None = None,
        section_id: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Chunks:
        """Reads a session's chunks with their annotations."""
        return self._call(Chunks, "get_chunks", _given(locals()))

    def get_progress(self, session_id: str, *, limit: int = 200, cursor: str | None = None) -> SessionProgress:
        """Counts a session's annotated and pending chunks."""
        return self._call(SessionProgress, "get_progress", _given(locals()))

    def export_annotations(
        self, session_id: str, *, include_source: bool = False, cursor: str | None = None
    ) -> Exported:
        """Exports every chunk of a session with its annotation."""
        return self._call(Exported, "export_annotations", _given(locals()))

    def list_annotations(
        self,
        *,
        collection: str | None = None,
        path: str | None = None,
        document_ids: Sequence[str] | None = None,
        metadata: Json | None = None,
        session_id: str | None = None,
        category: str | None = None,
        subtype: str | None = None,
        tag: str | None = None,
        not_carried: bool = False,
        cursor: str | None = None,
    ) -> Annotations:
        """Lists and counts the annotated passages of all documents."""
        return self._call(Annotations, "list_annotations", _given(locals()))

    def list_sessions(
        self,
        document_id: str | None = None,
        *,
        collection: str | None = None,
        detail: Literal["full", "brief"] = "full",
        cursor: str | None = None,
    ) -> SessionList:
        """Lists the annotation sessions."""
        return self._call(SessionList, "list_sessions", _given(locals()))

    def annotate_chunk(
        self,
        session_id: str,
        chunk_id: str | None = None,
        *,
        start: int | None = None,
        end: int | None = None,
        categories: list[str] | None = None,
        labels: list[str] | None = None,
        subtypes: dict[str, str] | None = None,
        keywords: list[str] | None = None,
        tags: list[str] | None = None,
        notes: str | None = None,
        summary: str | None = None,
        relations: dict[str, list[str]] | None = None,
        if_version: int | None = None,
        clear: bool = False,
    ) -> ChunkAnnotation:
        """Labels one chunk, or a phrase. A field that is left out is kept, and an empty one is cleared."""
        return self._call(ChunkAnnotation, "annotate_chunk", _given(locals()))

    def annotate_chunks(self, session_id: str, annotations: list[dict[str, Any]]) -> Outcomes:
        """Labels many chunks. Check the result's `error_count`, since an item that is at fault is skipped."""
        return self._call(Outcomes, "annotate_chunks", _given(locals()))

    def add_relation(
        self, session_id: str, source_chunk_id: str, target_chunk_id: str, relation_type: str
    ) -> Relations:
        """Points from one chunk to another."""
        return self._call(Relations, "add_relation", _given(locals()))

    def remove_relation(
        self, session_id: str, source_chunk_id: str, target_chunk_id: str, relation_type: str
    ) -> Relations:
        """Removes one relation from a chunk."""
        return self._call(Relations, "remove_relation", _given(locals()))

    def define_fields(
        self,
        fields: Sequence[Json] | None = None,
        *,
        collection: str | None = None,
        remove: Sequence[str] | None = None,
        confirm: bool = False,
        copy_from: str | None = None,
    ) -> Defined:
        """Defines what to find in each document of a collection, and lists its fields."""
        return self._call(Defined, "define_fields", _given(locals()))

    def record_findings(self, findings: Sequence[Json]) -> RecordedBatch:
        """Records values with their evidence. Check the result's `error_count`, since an item fails alone."""
        return self._call(RecordedBatch, "record_findings", _given(locals()))

    def get_findings(
        self,
        *,
        collection: str | None = None,
        path: str | None = None,
        document_ids: Sequence[str] | None = None,
        metadata: Json | None = None,
        fields: Sequence[str] | None = None,
        status: str | None = None,
        detail: Literal["brief", "full"] = "brief",
        cursor: str | None = None,
    ) -> GridPage:
        """Gets the grid of findings: a row for each document, and a cell for each field."""
        return self._call(GridPage, "get_findings", _given(locals()))

    def export_findings(
        self,
        file_format: FileFormat,
        *,
        collection: str | None = None,
        path: str | None = None,
        document_ids: Sequence[str] | None = None,
        metadata: Json | None = None,
        fields: Sequence[str] | None = None,
        status: str | None = None,
    ) -> bytes:
        """The whole grid as a `csv` or an `xlsx` file: what lies behind the links of `get_findings`."""
        arguments = _given(locals())
        if arguments.pop("file_format") not in ("csv", "xlsx"):
            raise InvalidArgument("Give `file_format` as one of `valid_options`.", ["csv", "xlsx"])
        self._require_open()
        return self._findings_file(file_format, arguments)

    def review_finding(
        self,
        document_id: str,
        field: str,
        action: str,
        *,
        reason: str = "",
        value: Any = None,
        none_found: bool = False,
        evidence: Sequence[Json] | None = None,
        if_version: int | None = None,
    ) -> Cell:
        """Gives a person's word on a finding, and is no MCP tool. `action` is approve, reject, correct or undo."""
        return self._call(Cell, "review_finding", _given(locals()))

    @abstractmethod
    def _release(self) -> None:
        """Ends whatever the library has started."""

    @abstractmethod
    def _run(self, operation: str, arguments: Json) -> BaseModel:
        """Raises PostilError and nothing else."""

    @abstractmethod
    def _findings_file(self, file_format: FileFormat, arguments: Json) -> bytes:
        """`arguments` are those of `get_findings`."""

    @abstractmethod
    def _naming_file(self, path: Path) -> Json:
        """The arguments by which an operation gets a file of this machine."""

    def _require_open(self) -> None:
        if self._is_closed:
            # Without its workers, an add would wait for good.
            raise Conflict("This library is closed. Use it within its `with` block, or open it again.")

    def _call(self, result_type: type[Result], operation: str, arguments: Json) -> Result:
        self._require_open()
        result = self._run(operation, arguments)
        assert isinstance(result, result_type)
        return result

    def _with_file(self, arguments: dict[str, Any]) -> Json:
        path = arguments.pop("file_path")
        if path is None:
            return arguments
        if arguments["upload_id"] is not None:
            raise InvalidArgument("Give `file_path` or `upload_id`, not both.")
        return {**arguments, **self._naming_file(Path(path).expanduser())}


def await_document(library: Library, document_id: str, deadline: float = math.inf) -> Document:
    """The document once it is read, or the one whose duplicate it is. `deadline` is on the monotonic clock."""
    outcome = None
    while True:
        (document,) = library.show(document_id).documents
        if document.error:
            raise from_json(document.error.model_dump())
        if document.duplicate_of:
            document_id, outcome = document.duplicate_of, document.outcome
        elif document.status in _PENDING and time.monotonic() < deadline:
            time.sleep(0.3)
        else:
            return document.model_copy(update={"outcome": outcome or document.outcome})


def _given(variables: dict[str, Any]) -> dict[str, Any]:
    """A method's arguments, from its `locals()` before it has any others."""
    return {name: value for name, value in variables.items() if name != "self"}
