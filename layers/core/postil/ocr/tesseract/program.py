"""Runs Tesseract, and parses its answer."""

import os
import re

import pytesseract
from lxml import etree
from PIL.Image import Image

from postil.errors import SetupNeeded, Unreadable
from postil.ocr.words import Line, Seen
from postil.settings import Settings
from postil.text.model import Notice

PAGE, BLOCK, SPARSE = 3, 6, 11
"""Tesseract's ways to find text: as columns and paragraphs, as one block of lines, or as words anywhere."""


def installed_languages() -> list[str]:
    try:
        return list(pytesseract.get_languages())
    except pytesseract.TesseractNotFoundError:
        raise SetupNeeded(
            "Tesseract is not installed, and POSTIL_OCR_LANGUAGES or POSTIL_OCR_ENGINE needs it to read scans. "
            "Install it (`apt install tesseract-ocr`, `dnf install tesseract` or `brew install tesseract`), "
            "then run `postil retry`."
        ) from None


def usable_languages(settings: Settings, page: int | None) -> tuple[str, list[Notice]]:
    """Those of the wanted languages that are installed, and a warning for the others."""
    wanted, installed = settings.ocr_languages.split("+"), installed_languages()
    usable = [language for language in wanted if language in installed]
    missing = [language for language in wanted if language not in installed]
    if not missing:
        return settings.ocr_languages, []
    packages = " ".join(f"tesseract-ocr-{language.replace('_', '-').lower()}" for language in missing)
    problem = (
        f"Tesseract has no language pack for {', '.join(missing)} (POSTIL_OCR_LANGUAGES). "
        f"Install it (`apt install {packages}`), then"
    )
    if not usable:
        raise SetupNeeded(f"{problem} run `postil retry`.")
    return "+".join(usable), [Notice(f"{problem} add the file again with `force_ocr`.", page)]


def run(image: Image, languages: str, mode: int, dpi: float, seconds: float) -> list[Line]:
    # Pages are read in parallel already; Tesseract's own threads only get in each other's way.
    os.environ.setdefault("OMP_THREAD_LIMIT", "1")
    # pytesseract would otherwise compress the image as PNG.
    image.format = "PPM"
    options = f"--psm {mode} --dpi {min(max(round(dpi), 70), 2400)}"
    try:
        answer = pytesseract.image_to_pdf_or_hocr(image, languages, options, extension="hocr", timeout=seconds)
    except (pytesseract.TesseractError, RuntimeError) as error:
        raise Unreadable(f"Tesseract gave up ({str(error)[:200]}). Add a cleaner or smaller scan.") from None
    root = etree.fromstring(answer, etree.XMLParser(resolve_entities=False, recover=True))
    lines = []
    for paragraph in root.iter("{*}p"):
        for line in paragraph:
            facts = _facts(line)
            left, top, right, bottom = facts["bbox"]
            slope, offset = facts.get("baseline", (0, 0))
            size = max(facts.get("x_size", [bottom - top])[0], 1)
            words = []
            for word in line:
                own = _facts(word)
                x0, y0, x1, y1 = map(int, own["bbox"])
                base = bottom + offset + slope * ((x0 + x1) / 2 - left)
                if text := "".join(map(str, word.itertext())).strip():
                    words.append(Seen(text, own["x_wconf"][0], x0, y0, x1, y1, base, size))
            if words:
                # Tesseract also reads a line that runs down the page without giving its angle.
                runs_down = bottom - top > 1.5 * (right - left) and sum(len(word.text) for word in words) > 2
                lines.append(Line(words, runs_down or "textangle" in facts, paragraph.get("id", "")))
    return lines


def _facts(element: etree._Element) -> dict[str, list[float]]:
    fields = re.findall(r"(\w+)((?: -?[\d.]+(?:e[-+]?\d+)?)+)", element.get("title", ""))
    return {name: [float(value) for value in values.split()] for name, values in fields}
