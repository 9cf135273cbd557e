"""Lays out the words that OCR found, with the sizes and weights that a PDF would have stated."""

from itertools import groupby
from statistics import median

from postil.layout import page as layout
from postil.layout.lines import Piece, Rule
from postil.ocr.page_image import PageImage
from postil.ocr.words import Line, Recognised, words_of
from postil.text.model import Block, Box


def blocks_of(found: Recognised, points: float, page: int | None) -> list[Block]:
    """`points` is the size of a pixel."""
    scan, lines, rules = found.scan, found.lines, found.rules

    def to_box(left: float, top: float, right: float, bottom: float) -> Box:
        return scan.to_box(left / points, top / points, right / points, bottom / points)

    scaled = [Rule(rule.horizontal, rule.at * points, rule.start * points, rule.end * points) for rule in rules]
    level = [line for line in lines if not line.is_sideways]
    blocks = layout.lay_out(_pieces(scan, level, points), scaled, page, to_box) if level else []
    for line in lines:
        if line.is_sideways:
            box = layout.union([scan.to_box(word.left, word.top, word.right, word.bottom) for word in line.words])
            blocks.append(Block("paragraph", " ".join(word.text for word in line.words), page, box))
    return blocks


def _pieces(scan: PageImage, lines: list[Line], points: float) -> list[Piece]:
    """Measured sizes waver, so those near their paragraph's or the page's are taken for the same."""
    strokes = {
        id(line): median(scan.stroke(word.left, word.top, word.right, word.bottom) for word in line.words)
        for line in lines
    }
    body = median(word.size for word in words_of(lines))
    usual_stroke = median(strokes[id(line)] for line in lines for _ in line.words)
    pieces: list[Piece] = []
    for _, group in groupby(lines, lambda line: line.paragraph):
        paragraph = list(group)
        usual = median(word.size for word in words_of(paragraph))
        for line in paragraph:
            size = line.words[0].size
            size = usual if abs(size - usual) < 0.2 * usual else size
            size = body if abs(size - body) < 0.17 * body else size
            is_bold = strokes[id(line)] > 1.22 * usual_stroke * max(size / body, 1) ** 0.5
            base = median(word.base for word in line.words) * points
            for word in line.words:
                # Tesseract measures from ascender to descender, which is about nine tenths of the type size.
                place = word.left * points, word.right * points, base, size * points / 0.92
                pieces.append(Piece(word.text, *place, is_bold, order=len(pieces)))
    return pieces
