"""Adds the documents of a checked archive, then puts its indexes and annotations on them."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import PureWindowsPath

from postil.annotation.model import Annotation as ChunkAnnotation
from postil.annotation.transfer import Mark, SavedSession, restore
from postil.catalog.claims import digest
from postil.catalog.model import Edition
from postil.errors import PostilError
from postil.exchange.archive import Archive
from postil.exchange.findings import import_findings
from postil.exchange.foreign_annotations import End, ForeignAnnotations, ForeignRelationship, label_key
from postil.exchange.format import DATA, Annotation, Document, Json, Label, is_span
from postil.exchange.imported_annotations import imported_notes
from postil.exchange.parts import Tally, Workspace
from postil.exchange.places import Places
from postil.formats.assembly import clean
from postil.ingest.files import sha256_of
from postil.ingest.request import Admitted, Request
from postil.notes.model import Shelf, new_stamp
from postil.outline.folding import unfolded
from postil.outline.headings import MAX_TITLE_CHARS
from postil.outline.model import Entry, Index, Tree
from postil.text.model import Reading

# The corpus's own name and description give way to the collection's.
_FRAME = ("corpus", "label_set")
# An export makes these anew.
_IMPLIED = ("id", "content_modalities")


class Import:
    """Overwrites nothing, so it may run twice, and after an interruption."""

    def __init__(self, workspace: Workspace, archive: Archive, collection: str | None) -> None:
        self._space, self._archive, self._corpus, self._collection = workspace, archive, archive.corpus, collection
        self.tally = Tally(warnings=[*self._left_behind()])
        self._names = {key: self._local_ids(document) for key, document in self._corpus.annotated_docs.items()}
        self._new: set[str] = set()

    def admit(self, key: str) -> Admitted:
        document = self._corpus.annotated_docs[key]
        own, filename = document.postil, PureWindowsPath(key).name
        if not self._archive.has_original(key):
            filename = filename if filename.endswith((".txt", ".md")) else f"{filename}.txt"
        collection = self._collection or (own.collection if own else "default")
        request = Request(filename, collection, bulk=True)
        if own:
            request = Request(own.filename, collection, metadata=own.metadata, force_ocr=own.force_ocr, bulk=True)
        with self._archive.file(key) as path:
            holder = self._space.lifecycle.claims.holder(collection, sha256_of(path))
            # Adding its bytes would revive a superseded document.
            if holder and holder.status in ("ready", "superseded"):
                return Admitted(holder, duplicate=True)
            admitted = self._space.admission.add(path, request)
        self._new.add(admitted.document.id)
        return admitted

    def apply(self, documents: dict[str, Edition]) -> dict[str, PostilError]:
        """`documents` are those that were read, by key. Returns the failures."""
        ends = {
            annotation.id: (key, (documents[key].sha256 or "", name))
            for key in documents
            for annotation, name in zip(self._corpus.annotated_docs[key].labelled_text, self._names[key], strict=True)
            if annotation.id is not None and not _is_restored(annotation)
        }
        relationships, failures = self._relationships(ends), {}
        owns = {key: self._corpus.annotated_docs[key].postil for key in documents}
        successors = {key: own.superseded_by for key, own in owns.items() if own and own.is_superseded}
        # Superseding carries notes over, and the later one stands. So a current version gets its own last.
        for key in sorted(documents, key=lambda key: key not in successors):
            try:
                warnings = self._apply(key, documents[key], relationships.get(key, []))
                self.tally.warnings += [f"{key}: {warning}" for warning in warnings]
            except PostilError as error:
                failures[key] = error
        for key, successor_key in successors.items():
            successor = documents.get(successor_key or "")
            try:
                if key not in failures and documents[key].id in self._new:
                    self._space.lifecycle.supersede(documents[key].id, successor.id if successor else None)
            except PostilError as error:
                failures[key] = error
        self.tally.document_count = len(self._new & {record.id for record in documents.values()})
        return failures

    def _apply(self, key: str, record: Edition, relationships: list[ForeignRelationship]) -> Iterator[str]:
        document = self._corpus.annotated_docs[key]
        places = Places(self._space.contents.reading(record), document.content, document.pawls_file_content)
        named = list(zip(self._names[key], document.labelled_text, strict=True))
        sections = [pair for pair in named if self._archive.is_section(pair[1])]
        yield from self._index(record, document, sections, places)
        yield from self._sessions(record, document)
        if document.postil:
            yield from import_findings(self._space, record, document.postil, self.tally)
        yield from self._keep(record, document, named, relationships, places)

    def _index(
        self, record: Edition, document: Document, sections: list[tuple[str, Annotation]], places: Places
    ) -> Iterator[str]:
        if not sections and not (document.postil and document.postil.has_index):
            return
        keys, entries = {each.id: name for name, each in sections if each.id is not None}, []
        for name, each in sections:
            anchor, is_found = places.inward(each)
            whole = clean(" ".join(each.rawText.split())) or "Untitled"
            title = whole[:MAX_TITLE_CHARS]
            if title != whole:
                yield f"The title {title[:60]!r} was shortened to {MAX_TITLE_CHARS} characters."
            if not is_found:
                yield f"The text of the section {title[:60]!r} was not found, so it was placed by its position."
            if each.parent_id is not None and each.parent_id not in keys:
                yield f"The parent of the section {title[:60]!r} is no section of this document, so it became a root."
            entries.append(
                Entry(
                    key=name,
                    title=title,
                    long_description=clean(each.long_description or "") or None,
                    parent=keys.get(each.parent_id or ""),
                    start=anchor.start,
                    anchor_end=anchor.end,
                    page=anchor.page,
                    author=each.postil.author if each.postil else "import",
                )
            )
        from_headings = bool(document.postil and document.postil.from_headings)
        whole_index = entries
        if from_headings:
            headings = self._space.outlines.from_headings(record)[0].entries
            whole_index = unfolded(entries, headings, self._space.settings.max_index_entries)
        index = Index(origin="imported", entries=whole_index, from_headings=from_headings, generation=new_stamp())
        shape, before = _shape(Tree(record.id, index, 0)), self._space.outlines.of(record)
        if _shape(before) == shape and record.id not in self._new:
            return
        after = before
        if before.index.origin == "extracted":
            after = self._space.outlines.write(
                record, None, lambda now: index if now.index.origin == "extracted" else None
            )
        if _shape(after) != shape:
            yield f"Its {len(entries)} sections were not imported: the document has a written index, which stays."
        elif before.index.origin == "extracted":
            self.tally.section_count += len(entries)

    def _sessions(self, record: Edition, document: Document) -> Iterator[str]:
        labelled = (each.postil for each in document.labelled_text if each.postil and _is_chunk(each))
        # A chunk stands once for each of its labels.
        owns = list({(own.unit, own.chunk_id, own.start): own for own in labelled}.values())
        taxonomies = document.postil.taxonomies if document.postil else {}
        if lost := sum(own.unit not in taxonomies for own in owns):
            yield f"{lost} chunk annotations were not imported, since their taxonomy is missing from {DATA}."
        before = self._written_on(record) if owns else (0, 0)
        for unit, taxonomy in taxonomies.items():
            marks = [
                Mark(
                    id=own.chunk_id or "",
                    start=own.start,
                    end=own.start + len(own.text),
                    text=own.text,
                    annotation=own.annotation or ChunkAnnotation(),
                )
                for own in owns
                if own.unit == unit
            ]
            yield from restore(self._space.sessions, record, SavedSession(unit=unit, taxonomy=taxonomy, marks=marks))
        after = self._written_on(record) if owns else (0, 0)
        self.tally.annotation_count += after[0] - before[0]
        self.tally.relation_count += after[1] - before[1]

    def _written_on(self, record: Edition) -> tuple[int, int]:
        written = [each for opened in self._space.sessions.of(record) for _, each in opened.written()]
        return sum(not each.is_empty for each in written), sum(len(each.links) for each in written)

    def _keep(
        self,
        record: Edition,
        document: Document,
        named: list[tuple[str, Annotation]],
        relationships: list[ForeignRelationship],
        places: Places,
    ) -> Iterator[str]:
        corpus, names = self._corpus, {each.id: name for name, each in named if each.id is not None}
        annotations = [
            each.model_copy(
                update={
                    "id": name,
                    "parent_id": names.get(each.parent_id or ""),
                    "annotationLabel": label_key(corpus.text_labels[each.annotationLabel]),
                    "annotation_json": places.mended(each),
                }
            )
            for name, each in named
            if not (self._archive.is_section(each) or _is_restored(each))
        ]
        others = (each for _, each in named if not self._archive.is_section(each))
        if orphans := sum(each.parent_id is not None and each.parent_id not in names for each in others):
            yield f"{orphans} annotations lost their `parent_id`, which names nothing in this document."
        before = self._space.foreign_annotations.get(record)
        layers = (document.content, document.pawls_file_content)
        if before.annotations and annotations and (before.content, before.pages) != layers:
            yield f"{len(annotations)} annotations were not kept: an earlier import's refer to other text or tokens."
            annotations = []
        earlier = {each.id: each for each in before.annotations}
        if changed := sum(earlier.get(each.id, each).model_dump() != each.model_dump() for each in annotations):
            yield f"{changed} annotations differ from an earlier import's of the same label and text, which stay."
        of_document = [
            corpus.doc_labels.get(name, Label(text=name)).model_copy(update={"label_type": "DOC_TYPE_LABEL"})
            for name in document.doc_labels
        ]
        labels = [*corpus.text_labels.values(), *corpus.doc_labels.values(), *of_document]
        foreign = ForeignAnnotations(
            title=document.title,
            description=document.description,
            other_fields=document.model_extra or {},
            content=layers[0] if annotations else "",
            pages=layers[1] if annotations else [],
            labels={label_key(label): label for label in labels},
            doc_labels=[label_key(label) for label in of_document],
            annotations=annotations,
            relationships=relationships,
        )
        if (after := before.joined(foreign)) != before:
            with self._space.sessions.writes.on(record, None):
                self._space.foreign_annotations.put(record, after)
        if after.annotations and (unplaced := self._note(record, after)):
            yield f"The text of {unplaced} annotations was not found. They are listed, but stand on no search hit."
        self.tally.annotation_count += len(after.annotations) - len(before.annotations)
        self.tally.relation_count += len(after.relationships) - len(before.relationships)

    def _note(self, record: Edition, foreign: ForeignAnnotations) -> int:
        """Makes notes of the annotations that have none yet. Returns how many of all have no place in the text."""
        sessions = self._space.sessions
        notes = imported_notes(self._space.contents.reading(record), foreign)
        known = {note.id for note in sessions.notes.scan(Shelf.of(record, "imported"))}
        if new := {note.key: note for note in notes if note.id not in known}:
            sessions.writes.fill(record, "imported", new, "import")
        return sum(not note.ranges for note in notes)

    def _relationships(self, ends: dict[str, tuple[str, End]]) -> dict[str, list[ForeignRelationship]]:
        """Other tools', each under the document of its first source."""
        by_key: dict[str, list[ForeignRelationship]] = {}
        for place, each in enumerate(self._corpus.relationships):
            if each.postil:
                continue
            sources = [ends[name] for name in each.source_annotation_ids if name in ends]
            targets = [ends[name] for name in each.target_annotation_ids if name in ends]
            label = self._corpus.text_labels.get(each.relationshipLabel)
            if label and sources and targets:
                foreign = ForeignRelationship(
                    label=label_key(label),
                    sources=[end for _, end in sources],
                    targets=[end for _, end in targets],
                    structural=each.structural,
                )
                by_key.setdefault(sources[0][0], []).append(foreign)
            is_whole = len(sources + targets) == len(each.source_annotation_ids + each.target_annotation_ids)
            if not (label and sources and targets and is_whole):
                cause = "it names annotations that were not imported" if label else "text_labels lacks its label"
                self.tally.warnings.append(f"relationships.{place} was not kept in full: {cause}.")
        return by_key

    def _local_ids(self, document: Document) -> list[str]:
        """Made from content, since the same annotation has another id in each export."""
        seen: Counter[str] = Counter()
        names, places = [], Places(Reading("", []), document.content, [])
        for each in document.labelled_text:
            page = None if self._archive.is_section(each) else each.page
            # By order alone, a new mention that is listed first would take an earlier import's name.
            place = None if self._archive.is_section(each) else _beginning(places.mended(each))
            facts = json.dumps([self._corpus.text_labels[each.annotationLabel].text, each.rawText, page, place])
            seen[facts] += 1
            names.append(f"i{digest(f'{facts}{seen[facts]}')[:12]}")
        return names

    def _left_behind(self) -> Iterator[str]:
        for name, value in (self._corpus.model_extra or {}).items():
            if name not in _FRAME and (any(value.values()) if isinstance(value, dict) else value):
                yield f"`{name[:80]}` in {DATA} has no counterpart in Postil, and was not kept."
        annotations = [each for document in self._corpus.annotated_docs.values() for each in document.labelled_text]
        for kind, things in (
            ("sections", filter(self._archive.is_section, annotations)),
            ("relationships", self._corpus.relationships),
        ):
            if fields := {name for each in things for name in each.model_extra or {} if name not in _IMPLIED}:
                yield f"These fields of {kind} were not kept: {', '.join(sorted(fields))[:300]}."
        if unused := self._archive.unused_files():
            yield f"{len(unused)} files that {DATA} does not list were passed over, such as {unused[0]!r}."


def _beginning(place: Json) -> object:
    """An annotation's first offset or token, as an export would give it."""
    if is_span(place):
        return place["start"]
    pages = (each for each in place.values() if isinstance(each, dict))
    return next((token.get("tokenIndex") for each in pages for token in each.get("tokensJsons") or []), None)


def _is_restored(annotation: Annotation) -> bool:
    """Whether it comes back as what it was in Postil, and not as another tool's annotation."""
    return _is_chunk(annotation) or bool(annotation.postil and annotation.postil.is_evidence)


def _is_chunk(annotation: Annotation) -> bool:
    return annotation.postil is not None and annotation.postil.unit is not None


def _shape(tree: Tree) -> list[object]:
    return [(each.title, each.long_description, each.start, tree.depths[each.key]) for each in tree.entries]
