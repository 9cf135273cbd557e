"""From an image to blocks, words and warnings, by either engine."""

from statistics import median

import numpy as np
from PIL import Image

from postil.ocr.blocks import blocks_of
from postil.ocr.engines import uses_tesseract
from postil.ocr.page_image import DPI, cleaned
from postil.ocr.words import Recognised, words_of
from postil.settings import Settings
from postil.text.model import Notice, Part, Word

_LOW_CONFIDENCE = (
    "OCR is unsure of much of this text, so check it with knowledge-view. If it is in another language, name that "
    "in POSTIL_OCR_LANGUAGES; otherwise add a sharper scan."
)
_UNREAD = (
    "OCR could not read some words, so check the page with knowledge-view. If they are in another script, name their "
    "language in POSTIL_OCR_LANGUAGES."
)
_FIGURES_NAMED = 5


def read(image: Image.Image, page: int | None, settings: Settings, dpi: float | None = None) -> Part:
    """`dpi` is given where the image's true size is known."""
    part = Part()
    scale = 1.0 if dpi else 3.0 if max(image.size) < 500 else 2.0 if max(image.size) < 1400 else 1.0
    grey = cleaned(image, scale)
    if np.asarray(grey).min() > 215:
        return part
    # The engines are imported late, since every reader of PDFs imports this file and few meet a scan.
    if uses_tesseract(settings):
        from postil.ocr.tesseract import program
        from postil.ocr.tesseract import reading as tesseract

        languages, part.notices = program.usable_languages(settings, page)
        found = tesseract.read(image, grey, dpi or DPI / scale, languages, settings.task_seconds / 4)
    else:
        from postil.ocr.ppocr import reading as ppocr

        found = ppocr.read(grey)
    part.notices += [Notice(warning, page) for warning in _warnings(found)]
    words = words_of(found.lines)
    if not words:
        return part
    # Without a known size, the body text is taken to be of 10 points.
    points = 72 / dpi * image.width / found.scan.source.width if dpi else 10 / median(word.size for word in words)
    part.blocks = blocks_of(found, points, page)
    if page:
        part.words[page] = [Word(w.text, found.scan.to_box(w.left, w.top, w.right, w.bottom)) for w in words]
    return part


def _warnings(found: Recognised) -> list[str]:
    if found.is_unsure:
        return [_LOW_CONFIDENCE]
    warnings = [_UNREAD] if found.unread_lines else []
    if figures := found.doubtful_figures:
        named = "; ".join(figures[:_FIGURES_NAMED])
        if len(figures) > _FIGURES_NAMED:
            named += f"; and {len(figures) - _FIGURES_NAMED} more"
        warnings.append(f"OCR is unsure of some figures ({named}), so check those that you use with knowledge-view.")
    return warnings
