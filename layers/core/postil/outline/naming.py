"""Finds the section that someone names by its number or its title."""

import re
from dataclasses import dataclass

from postil.errors import InvalidArgument, NotFound
from postil.outline.model import Entry, Range, Tree
from postil.text.structure.citations import citation_as_typed
from postil.text.structure.lookup import Structure

_MOST_LISTED = 20
_LISTED_TITLE_CHARS = 60
_WORD = re.compile(r"[^\W_]+")
_WORD_BEFORE_NUMBER = re.compile(r"(?i)^\s*(?:section|clause) (?=\S*\d\S* +\S)")


@dataclass(frozen=True, slots=True)
class NamedSection:
    titles: list[str]
    """From the root down."""
    ranges: list[Range]
    page: int | None
    section_id: str | None
    """None for a clause that a written index leaves out."""


def section_named(name: str, tree: Tree, structure: Structure) -> NamedSection:
    found = _by_number(name, tree, structure) or [of_entry(tree, entry) for entry in _by_title(name, tree, structure)]
    if len(found) == 1:
        return found[0]
    if not found:
        raise NotFound(
            f"The document has no section {name[:80]!r}. get_document_index lists its sections, and knowledge-find "
            "finds words in it."
        )
    listed = found[:_MOST_LISTED]
    more = f"; and {len(found) - len(listed):,} more" if len(found) > len(listed) else ""
    raise InvalidArgument(
        f"{len(found):,} sections answer to {name[:80]!r}: {'; '.join(map(_described, listed))}{more}. Give one's "
        '`section_id`, or say where it stands, as in "Section 2 of Exhibit A".',
        [each.section_id for each in listed if each.section_id],
    )


def of_entry(tree: Tree, entry: Entry) -> NamedSection:
    titles = [each.title for each in tree.path(entry)]
    return NamedSection(titles, tree.ranges(entry), entry.page, tree.section_id(entry.key))


def _by_number(name: str, tree: Tree, structure: Structure) -> list[NamedSection]:
    """A clause is the document's own, so it has its number and its extent whatever index was written."""
    citation = citation_as_typed(name)
    ids = {entry.start: tree.section_id(entry.key) for entry in tree.entries}
    return [
        NamedSection([above.title for above in each.path()], [(each.start, each.end)], each.page, ids.get(each.start))
        for each in (structure.numbered(citation) if citation else [])
    ]


def _by_title(name: str, tree: Tree, structure: Structure) -> list[Entry]:
    """The whole title, with or without its number. Failing that, some words of it, unless they are a number."""
    wanted = _words(name)
    if not wanted.strip():
        return []
    without_word = _words(_WORD_BEFORE_NUMBER.sub("", name))
    whole, partly = [], []
    for entry in tree.entries:
        title, section = _words(entry.title), structure.starting_at(entry.start)
        if title in (wanted, without_word) or (section and wanted == _words(structure.title_without_number(section))):
            whole.append(entry)
        elif title.startswith(wanted) if citation_as_typed(name) else wanted in title:
            partly.append(entry)
    return whole or partly


def _words(text: str) -> str:
    """A number's dots are kept, so that "8" is not found in "8.2"."""
    text = re.sub(r"(?<=\d)\.(?=\d)", "dot", text.casefold())
    return f" {' '.join(_WORD.findall(text))} "


def _described(section: NamedSection) -> str:
    place = f"page {section.page}" if section.page else f"start {section.ranges[0][0]}"
    path = " > ".join(title[:_LISTED_TITLE_CHARS] for title in section.titles[-3:])
    return f"{path} ({', '.join(filter(None, [place, section.section_id]))})"
