"""`search` and `fetch`: knowledge-search and knowledge-read in the shape that ChatGPT's deep research requires."""

import re

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.operations import searching
from postil.application.operations.operation import Arguments, operation
from postil.application.operations.paging import ROOM, fitting_text, json_size
from postil.application.viewer_links import viewer_link
from postil.errors import NotFound

_ID = re.compile(r"(?P<document>[0-9a-f]{16})(?::(?P<offset>[0-9]{1,12}))?(?P<onward>\+)?")
# What is fetched of a long document begins this far before the passage. Even in \u escapes, both then fit.
_LEAD_CHARS = 2000
# The title and the metadata may need this much of a result.
_TEXT_ROOM = ROOM - 4000


class QueryArguments(Arguments):
    query: str = Field(description="A question in plain words, or exact terms")


class Source(BaseModel):
    id: str
    title: str
    url: str


class Sources(BaseModel):
    results: list[Source]


@operation("search", "Search the library", "read")
def search(call: Call, arguments: QueryArguments) -> Sources:
    """Find the places in the library's documents that best answer a question. Pass a result's `id` to fetch for its
    text.
    """
    found = searching.search(call, {"query": arguments.query})
    assert isinstance(found, searching.SearchResult)
    sources: dict[tuple[str, str], Source] = {}
    for hit in found.results:
        page = [f"page {hit.page}"] if hit.page else []
        title = ", ".join([hit.filename, *page, *hit.section[-1:]])
        source = Source(id=f"{hit.document_id}:{hit.start}", title=title, url=hit.url)
        sources.setdefault((hit.document_id, title), source)
    return Sources(results=list(sources.values()))


class FetchArguments(Arguments):
    id: str = Field(description="From search, or a fetched part's `metadata.next_id`")


class Fetched(BaseModel):
    id: str
    title: str
    text: str
    url: str
    metadata: dict[str, str]


@operation("fetch", "Read a search result", "read")
def fetch(call: Call, arguments: FetchArguments) -> Fetched:
    """Read the document of a search result, as Markdown. Of a long one, this gives the part around the result;
    `metadata` then says which part, and has the `next_id` to fetch for what follows.
    """
    named = _ID.fullmatch(arguments.id)
    if named is None:
        raise NotFound(f"There is no result {arguments.id[:80]!r}. Pass an `id` from search, unchanged.")
    document = call.workspace.catalog.require_readable(named["document"])
    reading = call.workspace.contents.reading(document)
    text = reading.text
    offset = min(int(named["offset"] or 0), len(text))
    start = offset if named["onward"] else _start_before(text, offset)
    end = fitting_text(text, start, len(text), _TEXT_ROOM)
    metadata = {"document_id": document.id, "collection": document.collection}
    if first_page := reading.page_at(start):
        metadata["pages"] = f"{first_page} to {reading.page_at(max(start, end - 1))}"
    if end - start < len(text):
        metadata["partial"] = f"Characters {start:,} to {end:,} of {len(text):,}. Fetch {document.id} for the start."
    if end < len(text):
        metadata["next_id"] = f"{document.id}:{end}+"
    url = viewer_link(call, document, reading.page_at(offset), offset, min(offset + 1, len(text)))
    return Fetched(id=arguments.id, title=document.filename, text=text[start:end], url=url, metadata=metadata)


def _start_before(text: str, offset: int) -> int:
    is_short = len(text) <= _TEXT_ROOM and json_size(text) <= _TEXT_ROOM
    if is_short or offset <= _LEAD_CHARS:
        return 0
    line_end = text.find("\n", offset - _LEAD_CHARS, offset)
    return offset if line_end < 0 else line_end + 1
