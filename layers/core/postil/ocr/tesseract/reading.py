"""From a cleaned image to lines of words: finds which way is up, reads, and reads again what was passed over."""

from collections.abc import Callable
from statistics import fmean, median

import numpy as np
from PIL import Image, ImageDraw

from postil.layout.lines import Rule
from postil.ocr.page_image import PageImage, cleaned, slant
from postil.ocr.tesseract import figures, program
from postil.ocr.tesseract.program import PAGE, SPARSE
from postil.ocr.words import Line, Recognised, Seen, words_of
from postil.values.figures import is_long_figure

_Run = Callable[[Image.Image, int], list[Line]]
_SURE = 75
_SMALL_PIXELS = 17
"""The height of a line of text below which Tesseract does better on an enlargement."""


def read(image: Image.Image, grey: Image.Image, dpi: float, languages: str, seconds: float) -> Recognised:
    """`grey` is the image cleaned, and `dpi` that of the image itself."""

    def run(pixels: Image.Image, mode: int) -> list[Line]:
        return program.run(pixels, languages, mode, dpi * grey.width / image.width, seconds)

    scan, lines = _upright(grey, run)
    sure = [word.size for word in words_of(lines) if _is_sure(word)]
    if sure and median(sure) < _SMALL_PIXELS and grey.width * grey.height < 8_000_000:
        grey = cleaned(image, grey.width / image.width * 1.8)
        scan = PageImage(grey, scan.degrees)
        lines = run(scan.image, PAGE)
    sure = [word.size for word in words_of(lines) if _is_sure(word)]
    rules = scan.rules(median(sure) if sure else 30)
    is_text = len(sure) >= 12 or sum(len(line.words) >= 4 for line in lines) >= 3
    lines = [line for line in lines if _is_credible(line, lenient=is_text)]
    if not is_text or _sure_share(lines) > 0.5:
        lines = _with_passed_over(scan, lines, rules, run)
    if lines and fmean(word.confidence for word in words_of(lines)) < 72:
        return Recognised(scan, lines, rules, is_unsure=True)
    level = words_of(line for line in lines if not line.is_sideways)
    return Recognised(scan, lines, rules, doubtful_figures=figures.mend(np.asarray(scan.image), level))


def _is_sure(word: Seen) -> bool:
    return word.confidence >= _SURE and any(map(str.isalnum, word.text))


def _sure_letters(lines: list[Line]) -> int:
    upright = words_of([line for line in lines if not line.is_sideways])
    return sum(len(word.text) for word in upright if _is_sure(word) and (len(word.text) > 2 or not word.text.isascii()))


def _sure_share(lines: list[Line]) -> float:
    return _sure_letters(lines) / max(sum(len(word.text) for word in words_of(lines) if len(word.text) > 2), 1)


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
    for word in words_of(sure):
        draw.rectangle((word.left - 2, word.top - 2, word.right + 2, word.bottom + 2), 255)
    for rule in rules:
        ends = [(rule.start, rule.at), (rule.end, rule.at)]
        draw.line(ends if rule.horizontal else [end[::-1] for end in ends], 255, 3)
    if (np.asarray(rest) < 150).sum() < (0.004 if rules else 0.03) * scan.ink.sum():
        return lines
    sparse = run(rest, SPARSE)
    is_text = len(words_of(sure)) + sum(_is_sure(word) and len(word.text) > 2 for word in words_of(sparse)) >= 12
    found = [
        line
        for line in sparse
        if _is_credible(line, lenient=False) or (is_text and all(map(_stands_alone, line.words)))
    ]
    for line in found:
        line.paragraph = f"sparse {line.paragraph}"
    again = words_of(found)
    kept = {id(line) for line in sure}
    return [line for line in lines if id(line) in kept or not _overlaps(line, again)] + found


def _stands_alone(word: Seen) -> bool:
    """Whether a short word needs no line to bear it out. A figure may be less sure, because it is read again."""
    if is_long_figure(word.text):
        return word.confidence >= 70
    return _is_sure(word) and word.confidence > 88


def _overlaps(line: Line, others: list[Seen]) -> bool:
    return any(
        word.left < other.right and other.left < word.right and word.top < (other.top + other.bottom) / 2 < word.bottom
        for word in line.words
        for other in others
    )
