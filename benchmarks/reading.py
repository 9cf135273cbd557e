"""OCR on skewed, noisy pages; and the time and memory of reading a long PDF."""

import random
import re
from concurrent.futures import ProcessPoolExecutor
from difflib import SequenceMatcher
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter

from benchmarks import material
from benchmarks.measuring import Verdicts, peak_megabytes, scratch, seconds
from tests.support.reading import read

PAGES = 12


def spoilt(number: int) -> Image.Image:
    """At 200 dpi: turned by up to 5 degrees, blurred, unevenly lit, grainy and specked."""
    page = pypdfium2.PdfDocument(material.book(1, number))[0].render(scale=200 / 72).to_pil().convert("L")
    degrees = random.Random(number).uniform(1, 5) * (-1) ** number
    turned = page.rotate(degrees, Image.Resampling.BICUBIC, fillcolor=255).filter(ImageFilter.GaussianBlur(0.8))
    chance, pixels = np.random.default_rng(number), np.asarray(turned, np.float32)
    pixels = pixels * np.linspace(0.75, 1, turned.width) + chance.normal(0, 18, pixels.shape)
    pixels[chance.random(pixels.shape) < 0.002] = 0
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def word_errors(path: Path, number: int) -> tuple[int, int]:
    """Words that are wrong, missing or added; and the words on the page. Case counts, and punctuation does not."""
    spoilt(number).save(path, resolution=200, quality=70)
    truth, seen = (re.findall(r"\w+", text) for text in (material.page(number), read(path).reading.text))
    edits = SequenceMatcher(None, truth, seen, autojunk=False).get_opcodes()
    return sum(max(a1 - a0, b1 - b0) for kind, a0, a1, b0, b1 in edits if kind != "equal"), len(truth)


def read_long(path: Path) -> tuple[int, float, float]:
    pages = set()
    took = seconds(lambda: pages.update(span.page for span in read(path).reading.spans))
    return len(pages), took, peak_megabytes()


def main() -> None:
    spawn = get_context("spawn")
    with Verdicts() as verdicts, scratch() as folder:
        with ProcessPoolExecutor(mp_context=spawn) as pool:
            counts = pool.map(word_errors, [folder / f"{number}.pdf" for number in range(PAGES)], range(PAGES))
            errors, words = map(sum, zip(*counts, strict=True))
        accuracy = 1 - errors / words
        verdicts.judge(accuracy >= 0.97, f"OCR word accuracy {accuracy:.1%}, {PAGES} pages, {words:,} words", "97%")
        paces = []
        for count in (750, 1500, 3000):
            (folder / "long.pdf").write_bytes(material.book(count))
            with ProcessPoolExecutor(1, spawn) as pool:
                pages, took, peak = pool.submit(read_long, folder / "long.pdf").result()
            paces.append(took / count)
            is_met = pages == count and peak < 1024 and paces[-1] < 1.5 * paces[0]
            figure = f"{pages:,} pages on one core: {took:.1f} s, {paces[-1] * 1000:.1f} ms a page, {peak:.0f} MB"
            verdicts.judge(is_met, figure, "1 GB, linear")


if __name__ == "__main__":
    main()
