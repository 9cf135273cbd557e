"""Checks what is written against the session's taxonomy and chunks. Each fault comes with the valid options."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any, Final

from postil.annotation.model import Annotation, Fields, Layout, Piece
from postil.annotation.taxonomy import Taxonomy
from postil.annotation.validation_errors import is_text, refusal, shown
from postil.errors import InvalidArgument, NotFound, PostilError

FIELDS: Final = tuple(Fields.model_fields)

_IDS_OFFERED = 20
_ID_CHARS_OFFERED = 1500


def piece_named(layout: Layout, chunk_id: object, field: str = "chunk_id") -> Piece:
    if piece := layout.named(chunk_id):
        return piece
    raise _unknown_chunk(layout, chunk_id, field)


def checked_changes(taxonomy: Taxonomy, layout: Layout, piece: Piece, given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields to replace, without repeats. Null stands for a field that is left out."""
    fields = {name: value for name, value in given.items() if value is not None or name not in FIELDS}
    faults = [fault for name, value in fields.items() for fault in _faults(taxonomy, name, value)]
    if isinstance(relations := fields.get("relations"), dict):
        for kind, targets in relations.items():
            for target in dict.fromkeys(targets) if _is_texts(targets) else []:
                faults += _target_faults(layout, piece, target, f"relations.{str(kind)[:80]}")
    if faults:
        raise refusal(f"Chunk {shown(piece.id)} was not changed.", faults)
    if relations:
        fields["relations"] = {kind: list(dict.fromkeys(targets)) for kind, targets in relations.items() if targets}
    return {name: list(dict.fromkeys(value)) if isinstance(value, list) else value for name, value in fields.items()}


def check_relation(taxonomy: Taxonomy, layout: Layout, source_id: str, target_id: str, kind: str) -> Piece:
    """Returns the source."""
    faults = [*_among("relation_type", [kind], "relation type", taxonomy.relation_types)]
    if (source := layout.named(source_id)) is None:
        faults.append(_unknown_chunk(layout, source_id, "source_chunk_id"))
    faults += _target_faults(layout, source, target_id, "target_chunk_id")
    if faults or source is None:
        raise refusal(f"The relations of chunk {shown(source_id)} were not changed.", faults)
    return source


def taxonomy_faults(taxonomy: Taxonomy, annotation: Annotation) -> list[PostilError]:
    return [fault for name in FIELDS for fault in _faults(taxonomy, name, getattr(annotation, name))]


def _faults(taxonomy: Taxonomy, name: str, value: Any) -> Iterator[PostilError]:
    allowed = {"categories": ("category", list(taxonomy.categories)), "labels": ("label", taxonomy.labels)}
    if name not in FIELDS:
        yield InvalidArgument(f"{shown(name)} is not a field of an annotation.", FIELDS)
    elif name in ("notes", "summary"):
        if not is_text(value):
            yield InvalidArgument(f"`{name}` must be a string, not {shown(value)}.")
    elif name == "subtypes":
        yield from _subtype_faults(taxonomy, value)
    elif name == "relations":
        if isinstance(value, dict) and all(map(_is_texts, value.values())):
            yield from _among(name, list(value), "relation type", taxonomy.relation_types)
        else:
            message = f"`relations` must map a relation type to a list of chunk ids, and {shown(value)} does not."
            yield InvalidArgument(message, taxonomy.relation_types)
    elif not _is_texts(value):
        options = allowed[name][1] if name in allowed else None
        yield InvalidArgument(f"`{name}` must be a list of strings, not {shown(value)}.", options)
    elif name in allowed:
        yield from _among(name, value, *allowed[name])


def _subtype_faults(taxonomy: Taxonomy, value: object) -> Iterator[PostilError]:
    if not isinstance(value, dict):
        example = next(({name: each.subtypes[0]} for name, each in taxonomy.categories.items() if each.subtypes), {})
        message = f"`subtypes` must map a category to one subtype, as in {shown(example)}, and {shown(value)} does not."
        yield InvalidArgument(message, taxonomy.categories)
        return
    yield from _among("subtypes", list(value), "category", list(taxonomy.categories))
    for name, subtype in value.items():
        if (category := taxonomy.categories.get(name)) and subtype not in category.subtypes:
            owners = [other for other, each in taxonomy.categories.items() if subtype in each.subtypes]
            hint = f"; it belongs to {owners[0]}" if owners else "" if category.subtypes else ", which has none"
            message = f"`subtypes.{name}`: {shown(subtype)} is not a subtype of {name}{hint}."
            yield InvalidArgument(message, category.subtypes)


def _among(field: str, values: list[str], noun: str, options: list[str]) -> Iterator[PostilError]:
    if wrong := [value for value in dict.fromkeys(values) if value not in options]:
        named = ", ".join(map(shown, wrong[:5])) + (", …" if len(wrong) > 5 else "")
        yield InvalidArgument(f"`{field}`: this session has no {noun} {named}.", options)


def _target_faults(layout: Layout, source: Piece | None, target: str, field: str) -> list[PostilError]:
    if (piece := layout.named(target)) is None:
        return [_unknown_chunk(layout, target, field, without=source)]
    if source and piece.id == source.id:
        message = f"`{field}`: chunk {shown(target)} cannot be related to itself. Name another chunk."
        return [InvalidArgument(message, _offered(layout, source, without=source))]
    return []


def _unknown_chunk(layout: Layout, chunk_id: object, field: str, without: Piece | None = None) -> PostilError:
    """The usual slips are a position or an exported id in place of the id, and both begin with the position."""
    if not layout.pieces:
        return NotFound(f"`{field}`: this session has no chunks, since its document has no text of that unit.")
    text = str(chunk_id)[:300]
    number = re.match(r"[0-9]{1,16}(?=_|$)", text)
    meant = layout.at(int(number[0])) if number else None
    hint = f"The chunk at position {meant.position} has the id {shown(meant.id)}" if meant else "get_chunks has the ids"
    if meant is None and (number := re.search(r"[0-9]{1,16}$", text)):
        meant = layout.at(int(number[0])) or layout.pieces[-1]
    options = _offered(layout, meant or without or layout.pieces[0], without)
    if len(options) < len(layout.pieces) - 1:
        hint += f"; of its {len(layout.pieces):,} chunks, only the nearest are listed"
    if not isinstance(chunk_id, str):
        return InvalidArgument(f"`{field}` must be a chunk's id, a string, not {shown(chunk_id)}. {hint}.", options)
    nearest = difflib.get_close_matches(text, options, 1) if len(text) <= 64 and meant is None else []
    return NotFound(
        f"`{field}`: this session has no chunk {shown(chunk_id)}. {hint}.", dict.fromkeys([*nearest, *options])
    )


def _offered(layout: Layout, near: Piece, without: Piece | None) -> list[str]:
    """Ids from `near` outwards."""
    middle = layout.place_of(near.position)
    around = layout.pieces[max(0, middle - _IDS_OFFERED) : middle + _IDS_OFFERED + 1]
    ids = [piece.id for piece in sorted(around, key=lambda piece: abs(piece.position - near.position))]
    ids = [chunk_id for chunk_id in ids if without is None or chunk_id != without.id][:_IDS_OFFERED]
    while len(ids) > 1 and len(ascii(ids)) > _ID_CHARS_OFFERED:
        ids.pop()
    return ids


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(is_text, value))
