"""A page's links. Those to the web are written as Markdown around the words that carry them."""

import ctypes
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from postil.formats.pdf.drawings import Rectangle
from postil.text import markup
from postil.text.model import Block, Box, Word

_ABSOLUTE = re.compile(r"(?i)(?:https?://|mailto:)(?:www\.)?(\S+)")
_MAX_LINKS = 500
_MAX_SKIPPED_WORDS = 8
_MAX_TARGET_BYTES = 2000


@dataclass(frozen=True, slots=True)
class Link:
    target: str | int
    """An absolute address, or a page of the file."""
    place: Rectangle


def read(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[Link]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    buffer = ctypes.create_string_buffer(_MAX_TARGET_BYTES)
    for _ in range(_MAX_LINKS):
        if not raw.FPDFLink_Enumerate(page, position, link):
            return
        action, edges = raw.FPDFLink_GetAction(link), raw.FS_RECTF()
        if not raw.FPDFLink_GetAnnotRect(link, edges):
            continue
        place = (edges.left, edges.bottom, edges.right, edges.top)
        if action and 0 < raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer)) <= len(buffer):
            # Brackets, bars and spaces would end the link or the table's cell.
            target = quote(buffer.value.strip(), safe="%/:?#@!$&'*+,;=")
            if _ABSOLUTE.fullmatch(target):
                yield Link(target, place)
        elif (destination := raw.FPDFLink_GetDest(pdf, link)) and (
            number := raw.FPDFDest_GetDestPageIndex(pdf, destination) + 1
        ):
            yield Link(number, place)


def note_page(blocks: Sequence[Block], page: int, box: Box) -> None:
    """Notes where a block leads, which a contents page without numbers says in no other way."""
    for block in blocks:
        if block.box and _holds(block.box, box):
            block.hints = {"goes_to": page, **(block.hints or {})}
            return


def note(blocks: Sequence[Block], words: Sequence[Word], target: str, box: Box) -> None:
    """Notes a link in its block's hints. Its marks would mislead the search for headings, so they come later."""
    inside = [index for index, word in enumerate(words) if _holds(box, word.box)]
    for block in blocks:
        own = [index for index in inside if block.box and _holds(block.box, words[index].box)]
        if any(words[index].text.strip(".,;:") for index in own):
            anchor = " ".join(words[index].text for index in own).strip(".,;:")
            before = words[own[0] - 1].text if own[0] else ""
            noted = json.loads(str((block.hints or {}).get("links", "[]")))
            block.hints = {**(block.hints or {}), "links": json.dumps([*noted, [before, anchor, target]])}


def write(blocks: Sequence[Block]) -> None:
    for block in blocks:
        if block.hints and "links" in block.hints and block.kind not in ("furniture", "code"):
            markup.rewrite(block, partial(_linked, links=json.loads(str(block.hints["links"]))))


def _linked(text: str, links: list[list[str]]) -> str:
    places: list[tuple[int, int, str]] = []
    for before, anchor, target in links:
        address = _ABSOLUTE.fullmatch(target)
        if not address or address[1].rstrip("/") in text.replace(" ", ""):
            continue
        for start, end in _candidates(text, before, anchor):
            if not any(start < other_end and other_start < end for other_start, other_end, _ in places):
                places.append((start, end, target))
                break
    joined: list[tuple[int, int, str]] = []
    for start, end, target in sorted(places):
        # A link that runs over several lines is stored as one for each line.
        if joined and joined[-1][2] == target and not text[joined[-1][1] : start].strip(" .,;:"):
            joined[-1] = (joined[-1][0], end, target)
        else:
            joined.append((start, end, target))
    for start, end, target in reversed(joined):
        text = f"{text[:start]}[{text[start:end]}]({target}){text[end:]}"
    return text


def _candidates(text: str, before: str, anchor: str) -> Iterator[tuple[int, int]]:
    """Where the anchor may be, the surest first. If cells or a mended word divide it, its end stands for it."""
    words = anchor.split()
    ends = (" ".join(words[first:]) for first in range(min(len(words), _MAX_SKIPPED_WORDS)))
    for lead, wanted in [(f"{before} ", anchor), *(("", each) for each in (*ends, *words))]:
        if wanted in text and not re.search(r"[][|]", wanted):
            for found in re.finditer(rf"{re.escape(lead)}(?<![\w^])({re.escape(wanted)})(?!\w)", text):
                yield found.span(1)


def _holds(outer: Box, inner: Box) -> bool:
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] <= x <= outer[2] and outer[1] <= y <= outer[3]
