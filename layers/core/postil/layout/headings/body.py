"""How a document's running text is set. Headings show by differing from that."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from postil.layout.hints import Look, hint, is_bold, size_of
from postil.text.model import Block

_LINE_CHARS = 40
"""Each paragraph counts as a line at least, so that a title does not outweigh a short text."""
_LONG_CHARS = 200
_MUCH_USED_SHARE = 0.25
_NEAR_PAGES = 5
_MIN_NEAR_PARAGRAPHS = 8


class Body:
    """A report and the exhibits that are bound with it each have their own text, so it is known page by page."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        texts = [block for block in blocks if block.kind in ("paragraph", "list_item") and size_of(block)]
        if not any(len(text.text) > _LONG_CHARS for text in texts):
            texts += _rows_as_text(blocks)
        self.look = _usual_look(texts)
        self._long: dict[int, list[Block]] = defaultdict(list)
        for block in texts:
            if block.page and len(block.text) > _LONG_CHARS:
                self._long[block.page].append(block)
        self._looks: dict[int, Look] = {}

    def look_on(self, page: int | None) -> Look:
        if page is None:
            return self.look
        if page not in self._looks:
            self._looks[page] = self._look_near(page)
        return self._looks[page]

    def _look_near(self, page: int) -> Look:
        """That of the pages before it or of those after it, whichever is more like its own."""
        looks = []
        for first in (page - _NEAR_PAGES, page):
            near = [block for number in range(first, first + _NEAR_PAGES + 1) for block in self._long[number]]
            if len(near) >= _MIN_NEAR_PARAGRAPHS:
                looks.append(_usual_look(near))
        own_size = _usual_size(self._long[page]) or self.look.size
        return min(looks, key=lambda look: abs(look.size - own_size), default=self.look)


def _rows_as_text(blocks: Sequence[Block]) -> Iterator[Block]:
    """Where there is no prose, as in a price list, a title shows by differing from the tables."""
    size = None
    for block in blocks:
        size = hint(block, "cell_size") or size
        if block.kind == "table_row" and size:
            yield Block("list_item", block.text, hints={"size": size})


def _usual_look(texts: Sequence[Block]) -> Look:
    return Look(
        size=_usual_size(texts),
        bold=bool(_commonest(texts, is_bold)),
        italic=bool(_commonest(texts, lambda block: hint(block, "italic"))),
        colour=_commonest(texts, lambda block: hint(block, "colour")),
        font=_commonest(texts, lambda block: hint(block, "font")),
    )


def _commonest(texts: Sequence[Block], trait: Callable[[Block], float | str | None]) -> float | str | None:
    amounts: Counter[float | str | None] = Counter()
    for block in texts:
        amounts[trait(block)] += max(len(block.text), _LINE_CHARS)
    return max(amounts, key=amounts.__getitem__, default=None)


def _usual_size(texts: Sequence[Block]) -> float:
    """Where footnotes or small print outweigh the text, the largest size that is much used is the body's."""
    smallest_first = sorted(texts, key=size_of)
    commonest = float(_commonest(smallest_first, _to_half_a_point) or 0)
    long = Counter(
        _to_half_a_point(text) for text in texts if text.kind == "paragraph" and len(text.text) > _LONG_CHARS
    )
    much_used = [size for size, count in long.items() if count > 1 and count >= _MUCH_USED_SHARE * long.total()]
    return max([commonest, *much_used])


def _to_half_a_point(block: Block) -> float:
    return round(size_of(block) * 2) / 2
