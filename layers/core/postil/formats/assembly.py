"""Turns blocks into the canonical text."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from postil.formats.reader import Reader
from postil.layout.tables import misreading
from postil.text.assembled import Assembly
from postil.text.cells import markdown_of
from postil.text.model import Block, Method, Notice, Original, Part, Reading, Span
from postil.text.tables import Collector, Table

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff\ufffe\uffff]")
_ON_THE_NEXT_LINE = {("table_header", "table_row"), ("table_row", "table_row"), ("list_item", "list_item")}


def assemble(reader: Reader, original: Original, parts: Iterable[Part], scans: Mapping[str, Part]) -> Assembly:
    """Where the caller keeps no hold on the parts, each block's memory is freed as soon as it is laid out."""
    source = _Blocks(parts, scans)
    blocks: Iterable[Block] = source
    doubtful: list[int] = []
    if reader.has_finish:
        finished = reader.finish(original, list(source))
        doubtful = misreading.pages(finished)
        blocks = _drained(finished)
    reading, tables = lay_out_with_tables(blocks)
    notices = source.notices + [Notice(misreading.WARNING, page, may_lose_words=False) for page in doubtful]
    notices += [notice for scan in scans.values() for notice in scan.notices]
    if not reading.spans:
        notices.append(Notice("No text was found. If the pages show text, add the file again with `force_ocr`."))
    method: Method = "text" if not source.has_ocr_text else "mixed" if source.has_own_text else "ocr"
    text_warnings = summarise(notice for notice in notices if notice.may_lose_words)
    return Assembly(reading, summarise(notices), method, doubtful, tables, text_warnings)


class _Blocks:
    """The parts' blocks, with each scan's text in its place. Its fields are complete once it has been gone through."""

    def __init__(self, parts: Iterable[Part], scans: Mapping[str, Part]) -> None:
        self._parts = parts
        self._waiting = dict(scans)
        self.notices: list[Notice] = []
        self.has_own_text = self.has_ocr_text = False

    def __iter__(self) -> Iterator[Block]:
        for part in self._parts:
            self.notices += part.notices
            for block in part.blocks:
                if block.kind != "scan":
                    self.has_own_text |= block.kind not in ("picture", "furniture")
                    yield block
                if block.scan_id and block.scan_id in self._waiting:
                    yield from self._scanned(block, self._waiting.pop(block.scan_id).blocks)

    def _scanned(self, block: Block, found: list[Block]) -> list[Block]:
        self.has_ocr_text |= bool(found) or block.kind == "scan"
        return found if block.kind == "scan" else [replace(each, page=block.page, box=block.box) for each in found]


def _drained(blocks: list[Block]) -> Iterator[Block]:
    blocks.reverse()
    while blocks:
        yield blocks.pop()


def clean(text: str) -> str:
    """Drops what JSON, UTF-8 or a terminal cannot carry."""
    return _UNPRINTABLE.sub("", text)


def lay_out(blocks: Iterable[Block]) -> Reading:
    return lay_out_with_tables(blocks)[0]


def lay_out_with_tables(blocks: Iterable[Block]) -> tuple[Reading, list[Table]]:
    collector = Collector()
    whole = io.StringIO()
    spans: list[Span] = []
    length = 0
    for block in blocks:
        text = _text_of(block)
        if not text:
            continue
        if spans and block.gap:
            length += whole.write("\n" * block.gap)
        elif spans:
            length += whole.write("\n" if (spans[-1].kind, block.kind) in _ON_THE_NEXT_LINE else "\n\n")
        end = length + len(text)
        spans.append(Span(block.kind, length, end, block.page, block.box, block.level, block.line, block.title))
        length += whole.write(text)
        decimal_mark = (block.hints or {}).get("decimal_mark")
        collector.add(spans[-1], text, block.rows, str(decimal_mark) if decimal_mark else None)
    reading = Reading(whole.getvalue(), spans)
    return reading, collector.tables(reading)


def _text_of(block: Block) -> str:
    if not block.rows:
        return clean(block.text).rstrip().lstrip("\n")
    for row in block.rows:
        row.texts = clean(row.texts)
    return markdown_of(block.rows, block.kind == "table_header")


def summarise(notices: Iterable[Notice]) -> list[str]:
    """One warning per message, with its pages: "Pages 1-3, 7: …"."""
    pages: dict[str, set[int]] = {}
    for notice in notices:
        pages.setdefault(clean(notice.message), set()).update([notice.page] if notice.page else [])
    return [f"{_name_pages(on)}: {message}" if on else message for message, on in pages.items()]


def _name_pages(pages: set[int]) -> str:
    runs = [[page for _, page in run] for _, run in groupby(enumerate(sorted(pages)), lambda pair: pair[1] - pair[0])]
    names = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"Page{'s' * (len(pages) > 1)} {names}"
