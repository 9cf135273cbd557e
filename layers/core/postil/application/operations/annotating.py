"""annotate_chunk, annotate_chunks, add_relation and remove_relation."""

from collections import Counter
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, SkipValidation, WithJsonSchema, model_validator

from postil.annotation.editing import Editor
from postil.annotation.model import Annotation, ChunkStatus, Fields, phrase_id
from postil.annotation.shortening import shortened
from postil.annotation.validation_errors import is_text, parsed
from postil.application.call import Call
from postil.application.operations.operation import operation
from postil.application.operations.paging import ROOM, fitting, json_size
from postil.application.operations.sessions import IF_VERSION, SessionArguments, unless_empty
from postil.errors import InvalidArgument, PostilError

_CUT = "Fields that were cut to fit this result; they are stored whole"


class AnnotateArguments(SessionArguments):
    # The editor checks these, as it does a batch's: its errors name the chunk and list the session's own options.
    chunk_id: SkipValidation[str | None] = Field(None, description="From get_chunks or list_annotations")
    start: int | None = Field(None, ge=0, description="With `end`, in place of `chunk_id`: any phrase")
    end: int | None = Field(None, ge=0)
    categories: SkipValidation[list[str] | None] = Field(None, description="Category ids of the session's taxonomy")
    labels: SkipValidation[list[str] | None] = Field(None, description="Those categories' labels")
    subtypes: SkipValidation[dict[str, str] | None] = Field(None, description="For a category id, one of its subtypes")
    keywords: SkipValidation[list[str] | None] = Field(None, description="Free terms that a search should match")
    tags: SkipValidation[list[str] | None] = Field(None, description="Free terms that a search can also filter by")
    notes: SkipValidation[str | None] = Field(None, description="Remarks, such as doubts; not searched")
    summary: SkipValidation[str | None] = Field(None, description="What the chunk says, in plain words; searched")
    relations: SkipValidation[dict[str, list[str]] | None] = Field(
        None, description="For a relation type, the ids of other chunks. Replaces all of this chunk's relations"
    )
    if_version: int | None = Field(None, ge=0, description=IF_VERSION)
    clear: bool = Field(False, description="Empty the fields left out. Alone, deletes the annotation")

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        has_range = self.start is not None and self.end is not None
        if (self.chunk_id is not None) == has_range or (self.start is None) != (self.end is None):
            raise ValueError("Give either `chunk_id`, or `start` and `end`")
        return self


class ChunkAnnotation(Fields):
    chunk_id: str
    position: int
    status: ChunkStatus
    version: int
    shortened: list[str] | None = unless_empty(_CUT)


@operation("annotate_chunk", "Annotate a chunk", "write")
def annotate_chunk(call: Call, arguments: AnnotateArguments) -> ChunkAnnotation:
    """Label a chunk or a phrase, and get its whole annotation back. A field that you give replaces its old value,
    one left out is kept, and an empty one (`[]`, `{}`, `""`) clears it. Removing a category removes its
    subtype. start_session lists the categories, labels,
    subtypes and relation types allowed. For several chunks, use annotate_chunks.
    """
    fields = {name: getattr(arguments, name) for name in Fields.model_fields}
    chunk_id = arguments.chunk_id
    if arguments.start is not None and arguments.end is not None:
        chunk_id = phrase_id(arguments.start, arguments.end)
    piece, annotation = _editor(call, arguments).annotate(chunk_id, fields, arguments.if_version, arguments.clear)
    place = {
        "chunk_id": piece.id,
        "position": piece.position,
        "status": annotation.status,
        "version": annotation.version,
    }
    return ChunkAnnotation(**shortened(place | annotation.model_dump(), ROOM))


def _editor(call: Call, arguments: SessionArguments) -> Editor:
    return Editor(call.workspace.sessions, arguments.session_id, call.caller.name)


def _item_schema() -> dict[str, Any]:
    """Shows the shape but admits anything, so that no client refuses a whole batch for one bad item."""
    fields = Annotation.model_json_schema()["properties"]
    properties = {
        name: {key: each[key] for key in each if key not in ("title", "default")} for name, each in fields.items()
    }
    item = {"type": "object", "properties": {"chunk_id": {"type": "string"}, **properties}, "required": ["chunk_id"]}
    return {"type": "array", "items": {"anyOf": [item, {}]}}


class BatchArguments(SessionArguments):
    annotations: Annotated[Any, WithJsonSchema(_item_schema())] = Field(
        description="Up to 500, each with `chunk_id` and the fields of annotate_chunk"
    )


class Fault(BaseModel):
    code: str
    message: str
    valid_options: list[str] | None = Field(None, exclude_if=lambda value: value is None)


class Outcome(BaseModel):
    chunk_id: str | None
    success: bool
    error: Fault | None = unless_empty("Why the item was skipped")


class Outcomes(BaseModel):
    results: list[Outcome] = Field(description="In the order given")
    success_count: int
    error_count: int
    message: str | None = unless_empty("What `results` leaves out, if it was shortened")


@operation("annotate_chunks", "Annotate many chunks", "write")
def annotate_chunks(call: Call, arguments: BatchArguments) -> Outcomes:
    """Label many chunks of a session at once. Each item is like a call of annotate_chunk, such as `{"chunk_id":
    "row-3", "categories": ["fee_schedule"], "labels": ["Fee Schedule"], "subtypes": {"fee_schedule":
    "participant_fee"}, "summary": "…", "relations": {"footnotes": ["row-9"]}}`. A relation's target need not be
    annotated yet. A phrase's `chunk_id` is `range-START-END`.

    Valid items are saved and the others skipped, so check `error_count`, and send only the failed ones again, corrected
    as their errors say. Repeating a call is safe.
    """
    editor = _editor(call, arguments)
    items = parsed(arguments.annotations, "`annotations`")
    if not isinstance(items, list):
        raise InvalidArgument('`annotations` must be a list, as in [{"chunk_id": "…", "tags": ["…"]}].')
    errors = editor.annotate_many(items)
    results, message = _fitted([_id_of(item) for item in items], errors)
    succeeded = errors.count(None)
    return Outcomes(results=results, success_count=succeeded, error_count=len(items) - succeeded, message=message)


def _id_of(item: object) -> str | None:
    return item["chunk_id"][:256] if isinstance(item, dict) and is_text(item.get("chunk_id")) else None


def _fitted(ids: list[str | None], errors: list[PostilError | None]) -> tuple[list[Outcome], str | None]:
    """Hundreds of errors outgrow a result. Then every item keeps its verdict, and each kind of fault is shown first."""
    outcomes = [Outcome(chunk_id=name, success=error is None) for name, error in zip(ids, errors, strict=True)]
    faults = {index: Fault(**error.as_json()) for index, error in enumerate(errors) if error}
    listed, notes = list(range(len(ids))), []
    verdict_room = ROOM - max(map(json_size, faults.values()), default=0) - 20
    if sum(json_size(outcome) + 2 for outcome in outcomes) > verdict_room:
        failed, _ = fitting((outcomes[index] for index in faults), room=verdict_room // 2)
        listed = list(faults)[: len(failed)]
        notes.append(f"`results` is shortened to the first {len(listed)} of the {len(faults)} items that failed.")
    room = ROOM - sum(json_size(outcomes[index]) + 2 for index in listed)
    seen: Counter[tuple[str, ...]] = Counter()
    repeats = {}
    for index in (index for index in listed if index in faults):
        kind = (faults[index].code, *(faults[index].valid_options or []))
        repeats[index] = seen[kind]
        seen[kind] += 1
    for index in sorted(repeats, key=repeats.__getitem__):
        if (size := json_size({"error": faults[index].model_dump()})) <= room:
            outcomes[index].error, room = faults[index], room - size
    if unexplained := sum(outcomes[index].error is None for index in repeats):
        notes.append(f"`results` is shortened: {unexplained} failed items have no `error`. Send them again to see it.")
    return [outcomes[index] for index in listed], " ".join(notes) or None


class RelationArguments(SessionArguments):
    source_chunk_id: str = Field(description="The chunk that needs the other, such as a fee")
    target_chunk_id: str = Field(description="The chunk that it points to, such as its footnote")
    relation_type: str = Field(description="One of the session's; by default dependencies, footnotes or references")


class Relations(BaseModel):
    chunk_id: str
    relations: dict[str, list[str]] = Field(description="All of the source's, by type")
    version: int
    shortened: list[str] | None = unless_empty(_CUT)


@operation("add_relation", "Relate two chunks", "write")
def add_relation(call: Call, arguments: RelationArguments) -> Relations:
    """Point from one chunk of a session to another, and keep its other relations. A search hit on the source then comes
    with the target's text, so a fee arrives with its footnote. Neither chunk has to be annotated.
    """
    return _relate(call, arguments, wanted=True)


@operation("remove_relation", "Remove a relation", "write")
def remove_relation(call: Call, arguments: RelationArguments) -> Relations:
    """Remove one relation from a chunk of a session, and keep its others. Removing an absent one changes nothing."""
    return _relate(call, arguments, wanted=False)


def _relate(call: Call, arguments: RelationArguments, wanted: bool) -> Relations:
    annotation = _editor(call, arguments).relate(
        arguments.source_chunk_id, arguments.target_chunk_id, arguments.relation_type, wanted
    )
    fields = {"chunk_id": arguments.source_chunk_id, "relations": annotation.relations, "version": annotation.version}
    return Relations(**shortened(fields, ROOM))
