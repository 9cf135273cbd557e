"""Reads one page, and decides what of it is left to OCR."""

from dataclasses import replace
from functools import cached_property
from statistics import median

import pypdfium2 as pdfium

from postil.errors import LimitExceeded
from postil.formats.images import pictures
from postil.formats.pdf import drawings, fields, legibility, links, text
from postil.formats.pdf.file import Frame
from postil.formats.pdf.images import Exporter
from postil.layout import page as layout
from postil.layout.lines import Piece, Rule, Run
from postil.settings import Settings
from postil.text import markup
from postil.text.model import Block, Box, Notice, Part, Scan, Word

WHOLE, DOUBTED, REST = "page", "doubted", "rest"
"""What a scan's id starts with: OCR reads all of the page, checks its text layer, or reads what that layer lacks."""

_MIN_PICTURE_POINTS = 20
_MAX_PICTURES = 24
_EMPTY = "The page is blank, or its content is damaged. If it should hold something, export the PDF again."


class Page:
    def __init__(self, pdf: pdfium.PdfDocument, page: pdfium.PdfPage, number: int) -> None:
        self._page, self._number, self._shown = page, number, Frame.displayed(page)
        self._drawings = drawings.read(page)
        self.layer = text.read(page, self._drawings, list(fields.struck_out(page)))
        self._entries = list(fields.read(pdf, page))
        if self.layer.count and not any(entry.text in ("☒", "☐") for entry in self._entries):
            self._entries += fields.drawn_boxes(self._drawings)
        self._links = list(links.read(pdf, page))

    def extract(self, part: Part, exporter: Exporter, settings: Settings) -> None:
        if scan := self._scan_instead():
            part.scans.append(Scan(f"{scan}-{self._number}", self._number))
            part.blocks += [Block("scan", "", self._number, scan_id=f"{scan}-{self._number}"), *self.comments()]
            return
        blocks = self.blocks(part)
        if rest := self._unread():
            part.scans.append(Scan(f"{REST}-{self._number}", self._number))
            layout.insert(blocks, Block("scan", "", self._number, layout.union(rest), scan_id=part.scans[-1].id))
        else:
            for block in self._pictures(part, exporter, settings):
                layout.insert(blocks, block)
        if not blocks and not any(True for _ in self._page.get_objects(max_depth=1)):
            # PDFium gives a page whose content it cannot unpack as an empty one, without a word.
            part.notices.append(Notice(_EMPTY, self._number))
        part.blocks += [*blocks, *self.comments()]

    def blocks(self, part: Part, sketch: layout.Sketch | None = None) -> list[Block]:
        """Text in the page's main direction comes first."""
        blocks = []
        for turn, pieces in sorted(self._pieces.items(), key=lambda item: -len(item[1])):
            frame = self._frame(turn)
            if turn == text.SLANTED:
                words = "".join(" " * piece.spaced + piece.text for piece in pieces).strip()
                box = layout.union([_box(piece, frame) for piece in pieces])
                blocks.append(Block("paragraph", words, self._number, box, hints={"aside": True}))
                continue
            found = layout.lay_out(list(map(_marked, pieces)), self._rules(frame), self._number, frame.to_box, sketch)
            # Stamps along the edge and the labels of axes are no headings, however large.
            blocks += (
                [replace(b, hints={"aside": True}) if b.kind == "paragraph" else b for b in found] if blocks else found
            )
        for link in self._links:
            box = self._shown.page_box(*link.place)
            if isinstance(link.target, int):
                links.note_page(blocks, link.target, box)
            else:
                links.note(blocks, self._words, link.target, box)
        if self.layer.unseen:
            part.notices.append(Notice(_UNSEEN, self._number, may_lose_words=False))
        for block in blocks:
            if block.kind != "code" and "~~ ~~" in block.text:
                markup.rewrite(block, lambda text: text.replace("~~ ~~", " "))
            if legibility.UNNAMED.search(block.text.replace("\n", "")):
                markup.rewrite(block, lambda text: legibility.UNNAMED.sub("\ufffd", text))
                part.notices.append(Notice(_UNNAMED, self._number))
        return blocks

    def comments(self) -> list[Block]:
        return [
            Block("paragraph", f"Comment: {entry.text}", self._number, self._shown.page_box(*entry.place))
            for entry in self._entries
            if entry.is_comment
        ]

    def words(self) -> list[Word]:
        words: list[Word] = []
        for turn, pieces in self._pieces.items():
            frame = self._frame(turn)
            groups: list[list[Piece]] = []
            for piece in pieces:
                last = groups[-1][-1] if groups else None
                touches = last and abs(piece.left - last.right) < 0.15 * piece.size > abs(piece.base - last.base)
                if touches and not piece.spaced:
                    groups[-1].append(piece)
                else:
                    groups.append([piece])
            words += (Word(Run(group).text, layout.union([_box(p, frame) for p in group])) for group in groups)
        return words

    @cached_property
    def _pieces(self) -> dict[int, list[Piece]]:
        """The text layer, and the form's values in their places."""
        pieces = dict(self.layer.by_turn)
        values = [entry for entry in self._entries if not entry.is_comment]
        if values:
            own = pieces[self._shown.turn] = list(pieces.get(self._shown.turn, []))
            size = median(piece.size for piece in own) if own else 10.0
            for entry in values:
                corners = self._shown.upright(*entry.place[:2]), self._shown.upright(*entry.place[2:])
                (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
                base = (top + bottom) / 2 + 0.35 * size if bottom - top < 2.5 * size else top + size
                right = min(right, left + 0.5 * size * (len(entry.text) + 1))
                own.append(Piece(entry.text, left, right, base, size, order=own[-1].order if own else 0))
        return pieces

    def _frame(self, turn: int) -> Frame:
        return replace(self._shown, turn=turn % 4)

    def _rules(self, frame: Frame) -> list[Rule]:
        rules = []
        for x0, y0, x1, y1 in self._drawings.lines:
            (left, top), (right, bottom) = frame.upright(x0, y0), frame.upright(x1, y1)
            if abs(right - left) > 0.7 * abs(bottom - top):
                rules.append(Rule(True, (top + bottom) / 2, min(left, right), max(left, right)))
            else:
                rules.append(Rule(False, (left + right) / 2, min(top, bottom), max(top, bottom)))
        return rules

    @cached_property
    def _picture_boxes(self) -> list[Box]:
        return [self._shown.page_box(*place) for _, place, _ in self._drawings.pictures]

    @property
    def _is_scanned(self) -> bool:
        return sum(map(_area, self._picture_boxes)) > 0.7

    def _scan_instead(self) -> str | None:
        if not self.layer.count:
            is_drawn = self._drawings.pictures or self._drawings.path_count
            return WHOLE if is_drawn and not self._pieces else None
        is_meagre_ocr = self.layer.invisible > self.layer.count / 2 and self.layer.count < 30
        return DOUBTED if is_meagre_ocr or legibility.is_doubtful(self.layer, self._is_scanned) else None

    def _unread(self) -> list[Box]:
        """Where text may be that is neither in the layer nor in one picture: outlines, or a scan under a stamp."""
        if self.layer.invisible > self.layer.count / 2:
            return []
        boxes = self._picture_boxes
        is_tiled = len(boxes) > _MAX_PICTURES and sum(map(_area, boxes)) > 0.02
        if is_tiled or (self._is_scanned and self.layer.count < 60):
            return boxes
        if self._drawings.has_lettering:
            return [*(self._shown.page_box(*place) for _, place in self._drawings.outlines), *boxes]
        return []

    def _pictures(self, part: Part, exporter: Exporter, settings: Settings) -> list[Block]:
        blocks: list[Block] = []
        for (drawn, place, matrix), box in zip(self._drawings.pictures, self._picture_boxes, strict=True):
            width, height = place[2] - place[0], place[3] - place[1]
            is_icon = max(width, height) < 2 * _MIN_PICTURE_POINTS or min(width, height) < _MIN_PICTURE_POINTS / 2
            is_line_of_text = height >= 5 and 5 * height < width < 60 * height
            if (is_icon and not is_line_of_text) or not _area(box) or self._is_transcribed(box):
                continue
            try:
                data = exporter.file(self._page, drawn, matrix)
            except LimitExceeded as error:
                part.notices.append(Notice(f"A picture was left out. {error.message}", self._number))
            except pdfium.PdfiumError:
                part.notices.append(Notice("A picture is damaged, and was left out.", self._number))
            else:
                found = pictures.embed(part, data, "", self._number, settings) if data else []
                blocks += (replace(block, box=box) for block in found)
        return blocks

    def _is_transcribed(self, box: Box) -> bool:
        """Whether a picture lies under text of its own: an earlier OCR's, or that of the page it is the ground of."""
        if not self.layer.invisible and _area(box) < 0.7:
            return False
        inside = sum(box[0] <= w.box[0] <= box[2] and box[1] <= w.box[1] <= box[3] for w in self._words)
        return inside >= (10 if self.layer.invisible else 60)

    @cached_property
    def _words(self) -> list[Word]:
        return self.words()


_UNSEEN = "Text that the page does not show (cropped, clipped, covered, tiny or without ink) was left out."
_UNNAMED = "Some signs have no Unicode in their font, and are shown as \ufffd. `force_ocr` may recover them."


def _marked(piece: Piece) -> Piece:
    if piece.struck and any(map(str.isalnum, piece.text)):
        return replace(piece, text=markup.struck(piece.text))
    return piece


def _box(piece: Piece, frame: Frame) -> Box:
    return frame.to_box(piece.left, piece.base - 0.85 * piece.size, piece.right, piece.base + 0.25 * piece.size)


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
