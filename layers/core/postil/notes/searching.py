"""What a search matches and filters by in a note."""

from postil.notes.counts import Group
from postil.notes.model import Note
from postil.search.hits import facet
from postil.search.overlay import Note as Searchable


def searchable(note: Note) -> list[Searchable]:
    if not note.is_listed:
        return []
    fields = note.fields
    lines = [fields.get("title"), fields.get("summary")]
    lines += [", ".join(fields.get(name, [])) for name in ("keywords", "tags")]
    text = "\n".join(filter(None, lines))
    group = Group.of(note)
    terms = {"category": group.categories, "subtype": group.subtypes, "tag": group.tags}
    facets = tuple(facet(kind, value) for kind, values in terms.items() for value in values)
    return [Searchable(each.start, each.end, text, facets) for each in note.ranges]
