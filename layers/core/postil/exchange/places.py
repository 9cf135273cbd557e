"""Translates between ranges of Postil's text and places in a corpus's tokens or `content`."""

from collections.abc import Iterator
from functools import cached_property

from postil.exchange.format import Annotation, Json, Page, PageSize, Token, is_span
from postil.outline.anchors import Anchor, Anchors
from postil.text.alignment import around, words_in
from postil.text.folding import fold
from postil.text.model import Reading, Span, Word


def page_of_words(index: int, size: tuple[float, float], words: list[Word]) -> Page:
    width, height = size
    tokens = []
    for word in words:
        left, top, right, bottom = (min(max(edge, 0), 1) for edge in word.box)
        box = {"x": left * width, "y": top * height, "width": (right - left) * width, "height": (bottom - top) * height}
        tokens.append(Token(text=word.text, **{name: round(max(value, 0), 2) for name, value in box.items()}))
    return Page(page=PageSize(width=width, height=height, index=index), tokens=tokens)


class Places:
    """For one document: Postil's reading of it, and the corpus's `content` and pages of tokens."""

    def __init__(self, reading: Reading, content: str, pages: list[Page]) -> None:
        self._reading, self._content, self._pages = reading, content, pages

    def outward(self, start: int, end: int) -> tuple[int, Json]:
        """An annotation's `page` and `annotation_json`."""
        if not self._pages:
            if self._content != self._reading.text:
                near = start * len(self._content) // max(len(self._reading.text), 1)
                found = self._theirs.find(self._reading.text[start:end], near=near)
                start, end = (found.start, found.end) if found else (near, min(near + 1, len(self._content)))
            return 1, {"start": start, "end": end, "text": self._content[start:end]}
        numbers = {span.page or 1 for span in self._reading.spans_in(start, end)} or {self._reading.page_at(start) or 1}
        places = {
            str(index): self._tokens(start, end, index)
            for index in sorted({min(n, len(self._pages)) - 1 for n in numbers})
        }
        return int(next(iter(places))), places

    def inward(self, annotation: Annotation) -> tuple[Anchor, bool]:
        """Where it lies in Postil's text, and whether its words were found there. If not, its position decides."""
        text, own = self._reading.text, annotation.postil
        if own and own.text and text.startswith(own.text, own.start):
            return Anchor(own.start, own.start + len(own.text), self._reading.page_at(own.start)), True
        page, near, marked = self._clues(annotation)
        title = self._ours.find(annotation.rawText, page, near=near)
        # Offsets may be wrong, so what they happen to cover yields to a line that is the title itself.
        is_heading = title and title.ends_line and text[title.start - 1 : title.start] in "\n"
        for string, is_sure in [*([(own.text, True)] if own else []), *marked]:
            if is_heading and not (is_sure or fold(annotation.rawText) in fold(string)):
                break
            if found := self._ours.find(string, page, near=near):
                return found, True
        if title := title or self._ours.find(annotation.rawText, near=near):
            return title, True
        span = min(self._reading.spans, key=lambda span: abs(span.start - near), default=Span("paragraph", 0, 0))
        return Anchor(span.start, min(span.end, span.start + 80), span.page), False

    def mended(self, annotation: Annotation) -> Json:
        """Its `annotation_json`, with a span's offsets on its text."""
        place = annotation.annotation_json
        if not is_span(place):
            return place
        start, end, text = place["start"], place["end"], place["text"] or annotation.rawText
        if text and self._content[start:end] != text and (found := self._theirs.find(text, near=start)):
            start, end = found.start, found.end
        return place | {"start": start, "end": end, "text": self._content[start:end] or text}

    def _clues(self, annotation: Annotation) -> tuple[int | None, int, list[tuple[str, bool]]]:
        """Its page, its likely offset, and the strings that it marks, each with whether it can be trusted."""
        place, reading = annotation.annotation_json, self._reading
        if is_span(place):
            start, end = max(place["start"], 0), max(place["end"], 0)
            near = start * len(reading.text) // max(len(self._content), 1)
            return None, near, [(place["text"], True), (self._content[start:end], False)]
        index = min(map(int, place), default=max(annotation.page, 0))
        on_page = place.get(str(index), {})
        spans = [span for span in reading.spans if span.page == index + 1]
        if not spans:
            return None, reading.page_range(index + 1)[0], [*self._marked(index, on_page)]
        top = float((on_page.get("bounds") or {}).get("top", 0))
        top /= self._pages[index].page.height if index < len(self._pages) else 792
        nearest = min(spans, key=lambda span: abs(span.box[1] - top) if span.box else 1)
        return index + 1, nearest.start, [*self._marked(index, on_page)]

    def _marked(self, index: int, on_page: Json) -> Iterator[tuple[str, bool]]:
        tokens = self._pages[index].tokens if index < len(self._pages) else []
        named = (each["tokenIndex"] for each in on_page.get("tokensJsons") or [])
        yield " ".join(tokens[at].text for at in named if 0 <= at < len(tokens)), True
        yield str(on_page.get("rawText") or ""), True

    def _tokens(self, start: int, end: int, index: int) -> Json:
        page = self._pages[index]
        width, height = page.page.width, page.page.height
        words = [
            Word(t.text, (t.x / width, t.y / height, (t.x + t.width) / width, (t.y + t.height) / height))
            for t in page.tokens
        ]
        found = words_in(self._reading, start, end, index + 1, words)
        blocks = [span.box for span in self._reading.spans_in(start, end) if span.box and span.page == index + 1]
        box = around([words[at].box for at in found] or blocks or [(0, 0, 0, 0)])
        edges = zip(("left", "top", "right", "bottom"), box, (width, height) * 2, strict=True)
        return {
            "bounds": {name: round(max(edge, 0) * scale, 2) for name, edge, scale in edges},
            "tokensJsons": [{"pageIndex": index, "tokenIndex": at} for at in found],
            "rawText": " ".join(words[at].text for at in found),
        }

    @cached_property
    def _ours(self) -> Anchors:
        return Anchors(self._reading)

    @cached_property
    def _theirs(self) -> Anchors:
        return Anchors(Reading(self._content, [Span("paragraph", 0, len(self._content))]))
