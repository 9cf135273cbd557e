"""Which documents a call is about: `collection`, `path`, `document_ids`, `metadata` and `section_id`.

The catalog answers, never the search index, whose rows follow a change only later.
"""

import json
import re
import threading
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import re2  # type: ignore[import-untyped]
from cachetools import LRUCache
from pathspec import GitIgnoreSpec
from pydantic import Field

from postil.application.call import Call
from postil.application.metadata_filters import has_metadata, why_none_match
from postil.catalog.directory import Entry
from postil.catalog.state import EVERY_COLLECTION
from postil.errors import InvalidArgument

PathPattern = Annotated[
    str | None,
    Field(max_length=1000, description="Gitignore glob on source or filename"),
]
DocumentIds = Annotated[list[str] | None, Field(min_length=1, max_length=1000)]

_NO_SUCH_PATH = "No document in scope matches `path`. knowledge-show lists the filenames and sources."

_Matches = tuple[tuple[str, ...], str | None]
_lately_matched: LRUCache[str | None, _Matches] = LRUCache(16)
_remembering = threading.Lock()


@dataclass(frozen=True)
class DocumentScope:
    """Every part that is not None must hold."""

    collection: str | None
    document_ids: list[str] | None
    """An empty list means that no document is in scope."""
    ranges: list[tuple[int, int]] | None = None
    """Those of a section, in the text of the one document."""
    why_empty: str | None = None
    """For the result's message, if `path` or `metadata` left no document."""


def resolve_scope(
    call: Call,
    collection: str | None = None,
    path: str | None = None,
    document_ids: list[str] | None = None,
    section_id: str | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> DocumentScope:
    """Turns `path`, `metadata` and `section_id` into ids, and refuses an id that is unknown."""
    catalog = call.workspace.catalog
    if document_ids:
        for unknown in sorted(set(document_ids) - set(catalog.get_many(document_ids))):
            catalog.require(unknown)
    if collection is None and (document_ids or section_id is not None):
        # Documents and sections that are named are meant, wherever they lie.
        collection = EVERY_COLLECTION
    collection = call.collection_to_read(collection)
    ranges = None
    if section_id is not None:
        document, tree = call.workspace.outlines.holding(section_id)
        if document_ids and document.id not in document_ids:
            raise InvalidArgument(f"The section is in document {document.id}. Leave `document_ids` out.")
        document_ids = [document.id]
        ranges = tree.ranges(tree.require(section_id))
    scope = DocumentScope(collection, document_ids or None, ranges)
    if path is None and not metadata:
        return scope
    ids, why_empty = _remembered(call, scope, path, metadata)
    return DocumentScope(collection, list(ids), ranges, why_empty)


def _remembered(call: Call, scope: DocumentScope, path: str | None, metadata: Mapping[str, Any] | None) -> _Matches:
    """A filter is often asked again, and among 10,000 documents it takes as long as the search itself."""
    catalog = call.workspace.catalog

    def state() -> str:
        return json.dumps([catalog.summaries.stamps(), catalog.state.get().cleared, scope.collection, path, metadata])

    # Documents that are named are read from their records, which the stamps follow only a moment later.
    key = state() if scope.document_ids is None else None
    with _remembering:
        known = _lately_matched.get(key)
    if known is not None:
        return known
    entries, why_empty = narrowed(entries_in(call, scope), path, metadata)
    matches = tuple(entry.id for entry in entries), why_empty
    if key is not None and key == state():
        with _remembering:
            _lately_matched[key] = matches
    return matches


def narrowed(
    entries: list[Entry], path: str | None, metadata: Mapping[str, Any] | None
) -> tuple[list[Entry], str | None]:
    """Those that match; and if none does, why."""
    if path is not None:
        entries = list(filter(PathMatcher(path).takes, entries))
        if not entries:
            return [], _NO_SUCH_PATH
    if not metadata:
        return entries, None
    matching = [entry for entry in entries if has_metadata(entry.metadata, metadata)]
    return matching, None if matching else why_none_match((entry.metadata for entry in entries), metadata)


def entries_in(call: Call, scope: DocumentScope) -> list[Entry]:
    """The visible documents in scope, of any status, in id order."""
    catalog = call.workspace.catalog
    if scope.document_ids is None:
        return catalog.entries(scope.collection)
    wanted = set(scope.document_ids)
    # A few records are read sooner than the directory.
    if len(wanted) > 100:
        return [entry for entry in catalog.entries(scope.collection) if entry.id in wanted]
    entries = [Entry.of(document) for _, document in sorted(catalog.get_many(wanted).items())]
    return [entry for entry in entries if scope.collection in (None, entry.collection)]


class PathMatcher:
    """A gitignore pattern in any case. It matches at any depth, unless it begins with a slash."""

    def __init__(self, pattern: str) -> None:
        pattern = pattern.strip()
        self._is_negated = pattern.startswith("!")
        pattern = _plain(pattern.removeprefix("!").removeprefix("./"))
        if not pattern.startswith("/"):
            pattern = f"**/{pattern}"
        options = re2.Options()
        options.log_errors = False
        try:
            (parsed,) = GitIgnoreSpec.from_lines([pattern], backend="simple").patterns
            if parsed.regex is None:
                raise ValueError(pattern)
            # Python's own engine would take for ever over a pattern with many stars.
            self._regex = re2.compile(parsed.regex.pattern.encode(errors="replace"), options)
        except (ValueError, re.error, re2.error):
            raise InvalidArgument(
                "`path` is not a gitignore pattern. Close each `[`, or put a backslash before it, "
                "and part folders with `/`, as in `docs/**/*.pdf`."
            ) from None

    def takes(self, entry: Entry) -> bool:
        names = (_plain(name).lstrip("/") for name in (entry.filename, *entry.sources))
        return any(self._regex.search(name.encode(errors="replace")) for name in names) != self._is_negated


def folded_name(name: str) -> str:
    """macOS spells an accent in a filename as a character of its own, and keyboards do not."""
    return unicodedata.normalize("NFC", name).casefold()


def _plain(name: str) -> str:
    """The two slashes of a URL would be an empty folder's name to a pattern."""
    return folded_name(name).replace("//", "/")
