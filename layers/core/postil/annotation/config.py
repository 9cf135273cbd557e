"""A config: chunks that the caller cut, checked and put in order."""

import json
import re
from dataclasses import dataclass
from typing import Any

from postil.annotation.model import Piece
from postil.annotation.taxonomy import Taxonomy
from postil.annotation.validation_errors import is_text, parsed, refusal, shown
from postil.errors import InvalidArgument, LimitExceeded, PostilError
from postil.settings import Settings

_SHAPE = '{"chunks": [{"chunk_id": "a", "position": 0, "text": "…"}]}'
_MAX_ID_CHARS = 256
# Above this, a client that reads JSON numbers as doubles would round.
_MAX_POSITION = 2**53 - 1
_OWN_FIELDS = ("chunk_id", "position", "text", "metadata")


@dataclass(frozen=True, slots=True)
class Source:
    """What a session keeps of its config."""

    text: str
    metadata: dict[str, str]
    """As JSON, by chunk id."""


@dataclass(frozen=True)
class Config:
    pieces: list[Piece]
    source: Source
    warnings: list[str]

    def categories_named(self, taxonomy: Taxonomy) -> list[str]:
        """Those whose id or label stands in a chunk's id, or is a whole string in its metadata."""
        ids, metadata = "\n".join(piece.id for piece in self.pieces), "\n".join(self.source.metadata.values())

        def is_named(name: str) -> bool:
            return json.dumps(name) in metadata or bool(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", ids))

        return [name for name, category in taxonomy.categories.items() if is_named(name) or is_named(category.label)]


def check_config_size(size_bytes: int, settings: Settings) -> None:
    if size_bytes > (limit := settings.max_config_bytes):
        raise LimitExceeded.of(f"The config has {size_bytes:,} bytes", "max_config_bytes", limit, "Split it.")


def check_chunk_count(count: int, settings: Settings, remedy: str) -> None:
    if count > (limit := settings.max_session_chunks):
        raise LimitExceeded.of(f"The session would have {count:,} chunks", "max_session_chunks", limit, remedy)


def checked_config(given: object, settings: Settings) -> Config:
    """From an object or its JSON."""
    config = parsed(given, "The config")
    if not isinstance(config, dict) or not isinstance(chunks := config.get("chunks"), list):
        raise InvalidArgument(f"`config` must be an object with a list of `chunks`, as in {_SHAPE}.")
    if not chunks:
        raise InvalidArgument(f"`chunks` is empty, so there is no content to annotate. Give at least one: {_SHAPE}.")
    check_chunk_count(len(chunks), settings, "Split the config.")
    if faults := _faults(chunks):
        raise refusal("Correct the config.", faults)

    pieces, texts, metadata, offset = [], [], {}, 0
    for chunk in sorted(chunks, key=lambda chunk: chunk["position"]):
        details = {name: chunk[name] for name in chunk if name not in _OWN_FIELDS} | (chunk.get("metadata") or {})
        page = details["page"] if _is_whole(details.get("page")) and details["page"] else None
        pieces.append(Piece(chunk["chunk_id"], chunk["position"], offset, offset + len(chunk["text"]), page))
        texts.append(chunk["text"])
        offset += len(chunk["text"])
        if details:
            metadata[chunk["chunk_id"]] = json.dumps(details)
    unused = [name for name in config if name != "chunks"]
    warnings = [f"Only the config's `chunks` are used, not {shown(unused)}."] if unused else []
    return Config(pieces, Source("".join(texts), metadata), warnings)


def _faults(chunks: list[Any]) -> list[PostilError]:
    faults: list[str] = []
    first_with: dict[tuple[str, object], int] = {}
    for index, chunk in enumerate(chunks):
        if not isinstance(chunk, dict):
            faults.append(f"`chunks[{index}]` must be an object with `chunk_id`, `position` and `text`.")
            continue
        chunk_id, metadata = chunk.get("chunk_id"), chunk.get("metadata")
        has_id = is_text(chunk_id) and bool(chunk_id.strip()) and len(chunk_id) <= _MAX_ID_CHARS
        for name, is_right, wanted in (
            ("chunk_id", has_id, f"a string of 1 to {_MAX_ID_CHARS} characters"),
            ("position", _is_whole(chunk.get("position")), "a whole number from 0"),
            ("text", is_text(chunk.get("text")), "a string"),
            ("metadata", metadata is None or isinstance(metadata, dict), "an object"),
        ):
            if not is_right:
                fault = f"must be {wanted}, not {shown(chunk[name])}" if name in chunk else f"is missing; give {wanted}"
            elif name in ("chunk_id", "position") and first_with.setdefault((name, chunk[name]), index) != index:
                fault = f"is a duplicate: `chunks[{first_with[name, chunk[name]]}]` has {shown(chunk[name])} too"
                fault += "; give each chunk its own"
            else:
                continue
            faults.append(f"`chunks[{index}].{name}`{f' (chunk {shown(chunk_id)})' if has_id else ''} {fault}.")
    return [InvalidArgument(fault) for fault in faults]


def _is_whole(value: object) -> bool:
    return type(value) is int and 0 <= value <= _MAX_POSITION
