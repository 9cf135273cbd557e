"""Writes documents, their indexes and their annotations as an OpenContracts corpus ZIP, version 2.0."""

import hashlib
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from postil.annotation.placed import PlacedNotes
from postil.annotation.transfer import SavedSession, dump
from postil.catalog.model import Edition
from postil.errors import NotFound
from postil.exchange.findings import is_exported, saved_findings
from postil.exchange.foreign_annotations import ForeignAnnotations, ForeignRelationship
from postil.exchange.format import (
    DATA,
    PLACEHOLDER,
    SECTION,
    Annotation,
    Document,
    Json,
    Label,
    OwnAnnotation,
    OwnDocument,
    Page,
)
from postil.exchange.parts import Tally, Workspace
from postil.exchange.places import Places, page_of_words
from postil.formats import display
from postil.notes.carrying import left_behind
from postil.outline.folding import folded
from postil.outline.model import Entry, Tree
from postil.plurals import counted

_MB = 1024 * 1024
# What OpenContracts' own importer takes.
_THEIR_FILES, _THEIR_FILE_BYTES, _THEIR_TOTAL_BYTES = 1000, 100 * _MB, 500 * _MB


class Export:
    def __init__(self, workspace: Workspace, collection: str | None) -> None:
        self._space, self._collection = workspace, collection
        self.tally = Tally()
        listed = workspace.catalog.oldest_first(collection)
        self.documents = [edition for document in listed if (edition := document.edition)]
        if not self.documents:
            where = f" in the collection {collection!r}" if collection else ""
            raise NotFound(f"There is no ready document{where} to export. `postil status` lists the collections.")
        self.tally.warnings += [
            f"{document.filename} is {document.status}, and was left out."
            for document in listed
            if document.published is None and document.standing != "duplicate"
        ]
        self._keys = dict(zip((each.id for each in self.documents), _file_names(self.documents), strict=True))
        self._labels: dict[str, Label] = {}
        self._ids: dict[tuple[str, str, str], str] = {}
        self._written: set[str] = set()
        self._foreign_relationships: list[tuple[Edition, str, ForeignRelationship]] = []
        self._relationships: list[Json] = []

    def write(self, path: Path, progress: Callable[[], object]) -> None:
        """One document at a time, so that a corpus need not fit in memory."""
        # The system's own temporary folder may lie on a disk that is full.
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped,
            tempfile.TemporaryFile(dir=path.parent) as data,
        ):
            for place, document in enumerate(self.documents):
                key = self._keys[document.id]
                described = self._document(document)
                self._write_files(zipped, document, described)
                as_json = described.model_dump_json(exclude_none=True)
                data.write(f"{',' * bool(place)}{json.dumps(key)}:{as_json}".encode())
                progress()
            is_large = data.tell() > 1024 * _MB
            data.seek(0)
            with zipped.open(DATA, "w", force_zip64=is_large) as whole:
                whole.write(json.dumps(self._frame())[:-1].encode() + b',"annotated_docs":{')
                shutil.copyfileobj(data, whole)
                whole.write(b"}}")
            self._check_sizes([entry.file_size for entry in zipped.infolist()])
        self.tally.document_count = len(self.documents)

    def _write_files(self, zipped: zipfile.ZipFile, record: Edition, described: Document) -> None:
        """OpenContracts parses a real file again, and then finds only a PDF's annotations, by their boxes.

        Of a placeholder it keeps our text, so every other format goes as one, with its original set aside for us.
        """
        assert described.postil is not None
        name = self._keys[record.id]
        if record.format != "pdf":
            zipped.writestr(name, PLACEHOLDER)
            if hashlib.sha256(described.content.encode()).hexdigest() == record.sha256:
                return
            name = described.postil.original = f"originals/{name}"
        contents = self._space.contents
        with zipped.open(name, "w") as original:
            original.writelines(contents.blobs.stream(contents.original_key(record.id)))

    def _document(self, record: Edition) -> Document:
        space = self._space
        reading, foreign, tree = (
            space.contents.reading(record),
            space.foreign_annotations.get(record),
            space.outlines.of(record),
        )
        content, pages = (
            (foreign.content, foreign.pages) if foreign.annotations else (reading.text, self._pages(record))
        )
        sections = self._sections(record, tree)
        places, kind = Places(reading, content, pages), "TOKEN_LABEL" if pages else "SPAN_LABEL"

        def annotation(name: str, label: str, own: OwnAnnotation, **fields: str | None) -> Annotation:
            page, place = places.outward(own.start, own.start + len(own.text))
            key = self._label(Label(text=label, label_type=kind))
            known = {"id": self._id(record, name), "annotationLabel": key, "annotation_type": kind, "postil": own}
            return Annotation.model_validate(known | {"page": page, "annotation_json": place} | fields)

        annotations = [
            annotation(
                entry.key,
                SECTION,
                OwnAnnotation(
                    start=entry.start, text=reading.text[entry.start : entry.anchor_end], author=entry.author
                ),
                rawText=entry.title,
                long_description=entry.long_description,
                parent_id=entry.parent and self._id(record, entry.parent),
            )
            for entry in sections
        ]
        sessions = dump(space.sessions, record)
        repeats = 0
        for session in sessions:
            for mark in session.marks:
                written = mark.annotation
                own = OwnAnnotation(
                    start=mark.start, text=mark.text, unit=session.unit, chunk_id=mark.id, annotation=written
                )
                named = [*written.labels, *(session.taxonomy.categories[each].label for each in written.categories)]
                first, *further = dict.fromkeys(each for each in named if not each.startswith("OC_")) or ["Passage"]
                name = f"{session.unit}/{mark.id}"
                # An annotation of theirs has one label, so a chunk stands once for each. Relations use the first.
                labels = {name: first} | {f"{name}/{label}": label for label in further}
                annotations += [
                    annotation(key, label, own, rawText=mark.text, long_description=written.summary or None)
                    for key, label in labels.items()
                ]
                repeats += len(further)
            self._relate(record, session)
        as_they_came = {each.id for each in foreign.annotations}
        for placed in PlacedNotes(space.sessions, record).all:
            if placed.opened is None and placed.note.id not in as_they_came and is_exported(placed.note):
                written, start = placed.annotation, placed.range.start
                own = OwnAnnotation(start=start, text=reading.text[start : placed.range.end])
                name, label = f"{placed.note.id}/{start}", next(iter(written.labels), placed.note.name)
                if placed.note.origin == "finding":
                    own.is_evidence = True
                    name, label = f"{name}/{len(annotations)}", written.categories[0]
                annotations.append(
                    annotation(name, label, own, rawText=own.text, long_description=written.summary or None)
                )
        self._warn_of_not_carried(record, tree)
        annotations += self._others(record, foreign, {entry.key for entry in sections})
        self._written.update(each.id for each in annotations if each.id)
        self.tally.section_count += len(sections)
        self.tally.annotation_count += len(annotations) - len(sections) - repeats
        return Document(
            title=foreign.title or record.filename,
            content=content,
            description=foreign.description,
            page_count=len(pages) or 1,
            file_type="application/pdf" if record.format == "pdf" else "text/plain",
            pawls_file_content=pages,
            doc_labels=[self._label(foreign.labels[name]) for name in foreign.doc_labels],
            labelled_text=annotations,
            postil=OwnDocument(
                filename=record.filename,
                collection=record.collection,
                metadata=record.metadata,
                force_ocr=record.reading.force_ocr,
                is_superseded=record.standing == "superseded",
                superseded_by=self._keys.get(record.superseded_by or ""),
                has_index=tree.index.origin != "extracted",
                from_headings=tree.index.from_headings,
                taxonomies={session.unit: session.taxonomy for session in sessions},
                fields=list(space.fields.of(record.collection).values()),
                findings=saved_findings(space, record),
            ),
            **foreign.other_fields,
        )

    def _warn_of_not_carried(self, record: Edition, tree: Tree) -> None:
        shelves = [notes for origin, notes in self._space.sessions.notes.on(record).items() if origin != "finding"]
        if count := len(tree.not_carried) + sum(len(left_behind(notes)) for notes in shelves):
            left_out = f"{counted(count, 'note')} whose text a revision changed"
            self.tally.warnings.append(f"{record.filename}: the export leaves out {left_out}.")

    def _sections(self, record: Edition, tree: Tree) -> list[Entry]:
        limit = self._space.settings.max_index_entries
        sections = folded(tree.entries, limit) if tree.index.from_headings else tree.entries
        if left_out := len(tree.entries) - len(sections):
            self.tally.warnings.append(
                f"{record.filename}: an export holds {limit:,} sections (POSTIL_MAX_INDEX_ENTRIES), so the "
                f"{left_out:,} deepest headings were left out. `postil import` extracts them again."
            )
        return sections

    def _pages(self, record: Edition) -> list[Page]:
        if record.format != "pdf":
            return []
        contents, numbers = self._space.contents, range(1, (record.reading.page_count or 0) + 1)
        with contents.original(record) as original:
            sizes = display.page_sizes("pdf", original, numbers)
        return [page_of_words(number - 1, sizes[number - 1], contents.words(record, number)) for number in numbers]

    def _others(self, record: Edition, foreign: ForeignAnnotations, sections: set[str]) -> Iterator[Annotation]:
        keys = {name: self._label(label) for name, label in foreign.labels.items()}
        present = sections | {each.id for each in foreign.annotations}
        for each in foreign.annotations:
            parent = self._id(record, each.parent_id) if each.parent_id and each.parent_id in present else None
            ids = {"id": self._id(record, each.id or ""), "parent_id": parent}
            yield each.model_copy(update=ids | {"annotationLabel": keys[each.annotationLabel]})
        self._foreign_relationships += [(record, keys[each.label], each) for each in foreign.relationships]

    def _relate(self, record: Edition, session: SavedSession) -> None:
        for mark in session.marks:
            for kind, target in mark.annotation.links:
                ends = ([self._id(record, f"{session.unit}/{name}")] for name in (mark.id, target))
                self._add_relationship(self._label(Label(text=kind, label_type="RELATIONSHIP_LABEL")), *ends)[
                    "postil"
                ] = True

    def _add_relationship(self, label: str, sources: list[str], targets: list[str]) -> Json:
        self.tally.relation_count += 1
        ends = {"source_annotation_ids": sources, "target_annotation_ids": targets}
        self._relationships.append(
            {"id": f"r{self.tally.relation_count}", "relationshipLabel": label, "structural": False, **ends}
        )
        return self._relationships[-1]

    def _frame(self) -> Json:
        for record, label, foreign in self._foreign_relationships:
            sources, targets = (
                [found for end in ends if (found := self._ids.get((record.collection, *end), "")) in self._written]
                for ends in (foreign.sources, foreign.targets)
            )
            if sources and targets:
                self._add_relationship(label, sources, targets)["structural"] = foreign.structural
            if len(sources + targets) < len(foreign.sources + foreign.targets):
                self.tally.warnings.append(
                    f"{record.filename}: a {label!r} relationship lost ends that no longer exist."
                )
        labels = {key: label.model_dump() | {"id": key} for key, label in self._labels.items()}
        of_documents = {key: label for key, label in labels.items() if label["label_type"] == "DOC_TYPE_LABEL"}
        title = self._collection or self._space.catalog.workspace
        label_set = {"id": 1, "title": title, "description": "", "icon_name": "", "icon_data": "", "creator": "postil"}
        return {
            "version": "2.0",
            "corpus": label_set | {"label_set": "1"},
            "label_set": label_set,
            "doc_labels": of_documents,
            "text_labels": {key: label for key, label in labels.items() if key not in of_documents},
            "relationships": self._relationships,
            "structural_annotation_sets": {},
            "folders": [],
            "document_paths": [],
            "agent_config": {"corpus_agent_instructions": None, "document_agent_instructions": None},
            "md_description": None,
            "md_description_revisions": [],
            "post_processors": [],
        }

    def _label(self, label: Label) -> str:
        """Its key: its text, unless a label of another type has that."""
        key = label.text
        while (
            self._labels.setdefault(key, label).label_type != label.label_type or self._labels[key].text != label.text
        ):
            key = f"{key} ({label.label_type})"
        return key

    def _id(self, record: Edition, name: str) -> str:
        return self._ids.setdefault((record.collection, record.sha256 or "", name), str(len(self._ids) + 1))

    def _check_sizes(self, sizes: list[int]) -> None:
        settings = self._space.settings
        if len(sizes) > _THEIR_FILES or max(sizes) > _THEIR_FILE_BYTES or sum(sizes) > _THEIR_TOTAL_BYTES:
            self.tally.warnings.append(
                "OpenContracts imports at most 1,000 files, 100 MB a file and 500 MB in all, and this archive is "
                "larger. Export it by collection."
            )
        if max(sizes) > settings.max_file_bytes or sum(sizes) > settings.max_unpacked_bytes:
            self.tally.warnings.append(
                f"To import it into Postil, set POSTIL_MAX_FILE_BYTES to at least {max(sizes)} and "
                f"POSTIL_MAX_UNPACKED_BYTES to at least {sum(sizes)}."
            )


def _file_names(documents: list[Edition]) -> Iterator[str]:
    """Flat, harmless on any file system, and distinct even where case is ignored."""
    taken = {DATA}
    for document in documents:
        safe = PurePosixPath(re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", document.filename).lstrip(". ") or "document")
        name, count = f"{safe.stem[:100]}{safe.suffix[:20]}", 1
        while name.casefold() in taken:
            count += 1
            name = f"{safe.stem[:100]} ({count}){safe.suffix[:20]}"
        taken.add(name.casefold())
        yield name


def export_to(export: Export, path: Path, progress: Callable[[], object]) -> None:
    """A failure leaves an earlier file of that name as it was."""
    with tempfile.TemporaryDirectory(prefix=".postil-", dir=path.parent) as folder:
        export.write(Path(folder, "corpus"), progress)
        Path(folder, "corpus").replace(path)
