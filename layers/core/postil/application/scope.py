"""Which documents a call is about: `collection`, `path`, `document_ids` and `section_id`, as every tool means them."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Annotated

import re2  # type: ignore[import-untyped]
from pathspec import GitIgnoreSpec
from pydantic import Field

from postil.application.call import Call
from postil.catalog.directory import Entry
from postil.catalog.model import Metadata
from postil.catalog.state import EVERY_COLLECTION
from postil.errors import InvalidArgument
from postil.search.hits import metadata_facets

PathPattern = Annotated[
    str | None,
    Field(max_length=1000, description="A gitignore pattern for the source or filename: `docs/**`, `*.pdf`"),
]
DocumentIds = Annotated[list[str] | None, Field(min_length=1, max_length=1000, description="Only these documents")]

NO_SUCH_PATH = "No document in scope matches `path`. knowledge-show lists the filenames and sources."


@dataclass(frozen=True)
class DocumentScope:
    """Every part that is not None must hold."""

    collection: str | None
    document_ids: list[str] | None
    """An empty list means that no document is in scope."""
    ranges: list[tuple[int, int]] | None = None
    """Those of a section, in the text of the one document."""


def resolve_scope(
    call: Call,
    collection: str | None = None,
    path: str | None = None,
    document_ids: list[str] | None = None,
    section_id: str | None = None,
) -> DocumentScope:
    """Turns `path` and `section_id` into ids, and refuses an id that is unknown."""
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
    if path is None:
        return scope
    matcher = PathMatcher(path)
    return DocumentScope(collection, [entry.id for entry in entries_in(call, scope) if matcher.takes(entry)], ranges)


def has_metadata(entry: Entry, metadata: Metadata) -> bool:
    """By the rule of a search, for which `true` is not 1."""
    if not metadata.items() <= entry.metadata.items():
        return False
    return set(metadata_facets(metadata)) <= set(metadata_facets(entry.metadata))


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
