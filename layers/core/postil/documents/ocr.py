"""Reads an image with Tesseract."""

import os
from itertools import groupby

import pytesseract
from PIL.Image import Image

from postil.documents.model import Block, Part, Word
from postil.errors import SetupNeeded
from postil.settings import Settings

DPI = 200


def installed_languages() -> list[str]:
    try:
        return list(pytesseract.get_languages())
    except pytesseract.TesseractNotFoundError:
        raise SetupNeeded(
            "Tesseract is not installed, so scans cannot be read. Install it (`apt install tesseract-ocr`, "
            "`dnf install tesseract` or `brew install tesseract`), then run `postil retry`."
        ) from None


def read(image: Image, page: int | None, settings: Settings) -> Part:
    installed_languages()
    # Pages are read in parallel already; Tesseract's own threads only get in each other's way.
    os.environ.setdefault("OMP_THREAD_LIMIT", "1")
    data = pytesseract.image_to_data(image, settings.ocr_languages, output_type=pytesseract.Output.DICT)
    rows = [row for row in range(len(data["text"])) if str(data["text"][row]).strip()]
    part = Part()
    for _, paragraph in groupby(rows, lambda row: (data["block_num"][row], data["par_num"][row])):
        words = []
        for row in paragraph:
            left, top = data["left"][row] / image.width, data["top"][row] / image.height
            right, bottom = left + data["width"][row] / image.width, top + data["height"][row] / image.height
            words.append(Word(str(data["text"][row]), (left, top, right, bottom)))
        lefts, tops, rights, bottoms = zip(*(word.box for word in words), strict=True)
        box = (min(lefts), min(tops), max(rights), max(bottoms))
        part.blocks.append(Block("paragraph", " ".join(word.text for word in words), page, box))
        if page:
            part.words.setdefault(page, []).extend(words)
    return part
