"""From an image to blocks and words: finds which way is up, reads, and reads again what was passed over."""

from collections.abc import Callable
from itertools import groupby
from statistics import fmean, median

import numpy as np
from PIL import Image, ImageDraw

from postil.layout import page as layout
from postil.layout.lines import Piece, Rule
from postil.ocr import figures, tesseract
from postil.ocr.page_image import PageImage, cleaned, slant
from postil.ocr.tesseract import PAGE, SPARSE, Line, Seen
from postil.settings import Settings
from postil.text.model import Block, Box, Notice, Part, Word
from postil.values.figures import is_long_figure

DPI = 200

_Run = Callable[[Image.Image, int], list[Line]]
_LOW_CONFIDENCE = (
    "OCR is unsure of much of this text, so check it with knowledge-view. If it is in another language, name that "
    "in POSTIL_OCR_LANGUAGES; otherwise add a sharper scan."
)
_DOUBTFUL_FIGURES = "OCR is unsure of some figures, so check those that you use with knowledge-view."
_SMALL_PIXELS = 17
"""The height of a line of text below which Tesseract does better on an enlargement."""


def read(image: Image.Image, page: int | None, settings: Settings, dpi: float | None = None) -> Part:
    """`dpi` is given where the image's true size is known."""
    languages, notices = tesseract.usable_languages(settings, page)
    part = Part(notices=notices)
    scale = 1.0 if dpi else 3.0 if max(image.size) < 500 else 2.0 if max(image.size) < 1400 else 1.0
    grey = cleaned(image, scale)
    if np.asarray(grey).min() > 215:
        return part

    def run(pixels: Image.Image, mode: int) -> list[Line]:
        resolution = (dpi or DPI / scale) * grey.width / image.width
        return tesseract.run(pixels, languages, mode, resolution, settings.task_seconds / 4)

    scan, lines = _upright(grey, run)
    sure = [word.size for word in _words(lines) if word.is_sure]
    if sure and median(sure) < _SMALL_PIXELS and grey.width * grey.height < 8_000_000:
        grey = cleaned(image, grey.width / image.width * 1.8)
        scan = PageImage(grey, scan.degrees)
        lines = run(scan.image, PAGE)
    sure = [word.size for word in _words(lines) if word.is_sure]
    rules = scan.rules(median(sure) if sure else 30)
    is_text = len(sure) >= 12 or sum(len(line.words) >= 4 for line in lines) >= 3
    lines = [line for line in lines if _is_credible(line, lenient=is_text)]
    if not is_text or _sure_share(lines) > 0.5:
        lines = _with_passed_over(scan, lines, rules, run)
    if not lines:
        return part
    words = _words(lines)
    if fmean(word.confidence for word in words) < 72:
        part.notices.append(Notice(_LOW_CONFIDENCE, page))
    elif not figures.mend(scan.image, _words([line for line in lines if not line.is_sideways]), run):
        part.notices.append(Notice(_DOUBTFUL_FIGURES, page))
    # Without a known size, the body text is taken to be of 10 points.
    points = 72 / dpi * image.width / grey.width if dpi else 10 / median(word.size for word in words)
    part.blocks = _blocks(scan, lines, rules, points, page)
    if page:
        part.words[page] = [Word(w.text, scan.to_box(w.left, w.top, w.right, w.bottom)) for w in words]
    return part


def _words(lines: list[Line]) -> list[Seen]:
    return [word for line in lines for word in line.words]


def _sure_letters(lines: list[Line]) -> int:
    upright = _words([line for line in lines if not line.is_sideways])
    return sum(len(word.text) for word in upright if word.is_sure and (len(word.text) > 2 or not word.text.isascii()))


def _sure_share(lines: list[Line]) -> float:
    return _sure_letters(lines) / max(sum(len(word.text) for word in _words(lines) if len(word.text) > 2), 1)


def _upright(grey: Image.Image, run: _Run) -> tuple[PageImage, list[Line]]:
    """Tries the likeliest way up first. Tesseract's own guess needs more text than a label or a slide has."""
    degrees, is_sideways = slant(grey)
    scan = PageImage(grey, degrees + 270 * is_sideways)
    lines = run(scan.image, PAGE)
    if _sure_share(lines) > 0.6 and _sure_letters(lines) >= 8:
        return scan, lines
    if not lines:
        # Nothing looks like a line of text in any direction, so this is no turned page.
        return PageImage(grey, 0), []
    sample = scan.sample(900)
    scores = {turn: _sure_letters(run(sample.rotate(turn, expand=True), SPARSE)) for turn in (0, 180, 90, 270)}
    shown = 90 * is_sideways
    turn = max(scores, key=scores.__getitem__)
    if scores[turn] < 1.5 * scores[shown] + 6:
        turn = shown
    if turn:
        scan = PageImage(grey, (scan.degrees + turn) % 360)
        lines = run(scan.image, PAGE)
    return scan, lines


def _is_credible(line: Line, lenient: bool) -> bool:
    """Tesseract sees letters in any texture. Among real text a doubtful line is kept; alone it must be clear."""
    confidence = fmean(word.confidence for word in line.words)
    letters = [sum(map(str.isalnum, word.text)) * (1 if word.text.isascii() else 2) for word in line.words]
    if lenient:
        return confidence >= 70 or sum(letters) >= (2 if confidence >= 40 else 8)
    clear = sum(count for count, word in zip(letters, line.words, strict=True) if count > 2 and word.confidence >= 60)
    return (clear >= 3 and confidence >= 85) or (clear >= 6 and confidence >= 50)


def _with_passed_over(scan: PageImage, lines: list[Line], rules: list[Rule], run: _Run) -> list[Line]:
    """Page layout skips labels, lone figures and text on colour. A second reading gets the ink that is left."""
    rest = scan.image.copy()
    draw = ImageDraw.Draw(rest)
    sure = [line for line in lines if fmean(word.confidence for word in line.words) >= 60]
    for word in _words(sure):
        draw.rectangle((word.left - 2, word.top - 2, word.right + 2, word.bottom + 2), 255)
    for rule in rules:
        ends = [(rule.start, rule.at), (rule.end, rule.at)]
        draw.line(ends if rule.horizontal else [end[::-1] for end in ends], 255, 3)
    if (np.asarray(rest) < 150).sum() < (0.004 if rules else 0.03) * scan.ink.sum():
        return lines
    sparse = run(rest, SPARSE)
    is_text = len(_words(sure)) + sum(word.is_sure and len(word.text) > 2 for word in _words(sparse)) >= 12
    found = [
        line
        for line in sparse
        if _is_credible(line, lenient=False) or (is_text and all(map(_stands_alone, line.words)))
    ]
    for line in found:
        line.paragraph = f"sparse {line.paragraph}"
    again = _words(found)
    kept = {id(line) for line in sure}
    return [line for line in lines if id(line) in kept or not _overlaps(line, again)] + found


def _stands_alone(word: Seen) -> bool:
    """Whether a short word needs no line to bear it out. A figure may be less sure, because it is read again."""
    if is_long_figure(word.text):
        return word.confidence >= 70
    return word.is_sure and word.confidence > 88


def _overlaps(line: Line, others: list[Seen]) -> bool:
    return any(
        word.left < other.right and other.left < word.right and word.top < (other.top + other.bottom) / 2 < word.bottom
        for word in line.words
        for other in others
    )


def _blocks(scan: PageImage, lines: list[Line], rules: list[Rule], points: float, page: int | None) -> list[Block]:
    """`points` is the size of a pixel."""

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
    body = median(word.size for word in _words(lines))
    usual_stroke = median(strokes[id(line)] for line in lines for _ in line.words)
    pieces: list[Piece] = []
    for _, group in groupby(lines, lambda line: line.paragraph):
        paragraph = list(group)
        usual = median(word.size for word in _words(paragraph))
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
