"""Makes an image fit for OCR: dark on white, evenly lit, free of specks, and level."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

from postil.layout.lines import Rule
from postil.text.model import Box

DPI = 200

_MAX_PIXELS = 25_000_000
_MAX_SIDE = 20_000
_INK = 150
_SAMPLE = 30_000


def cleaned(image: Image.Image, scale: float) -> Image.Image:
    grey = image.convert("L")
    if np.median(np.asarray(grey.resize((64, 64), Image.Resampling.NEAREST))) < 90:
        grey = ImageOps.invert(grey)
    if _is_speckled(grey):
        grey = _despeckled(grey)
    scale = min(scale, math.sqrt(_MAX_PIXELS / (grey.width * grey.height)), _MAX_SIDE / max(grey.size))
    if scale != 1:
        size = max(round(grey.width * scale), 1), max(round(grey.height * scale), 1)
        grey = grey.resize(size, Image.Resampling.BICUBIC)
    # Dividing by the paper's own brightness removes shadows and tints.
    paper = grey.reduce(max(min(grey.size) // 100, 4)).filter(ImageFilter.MaxFilter(5)).filter(ImageFilter.BoxBlur(2))
    light = np.maximum(np.asarray(paper.resize(grey.size, Image.Resampling.BILINEAR)), 110)
    even = np.minimum(np.asarray(grey).astype(np.uint16) * 255 // light, 255).astype(np.uint8)
    return Image.fromarray(even) if even.min() > 215 else ImageOps.autocontrast(Image.fromarray(even))


def _lone(dark: NDArray[np.bool_]) -> NDArray[np.bool_]:
    padded = np.pad(dark, 1).astype(np.uint8)
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    lone: NDArray[np.bool_] = dark & (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:] == 1)
    return lone


def _is_speckled(grey: Image.Image) -> bool:
    return min(grey.size) > 600 and bool(_lone(np.asarray(grey) < _INK).mean() > 0.0005)


def _despeckled(grey: Image.Image) -> Image.Image:
    pixels = np.array(grey)
    pixels[_lone(pixels < _INK)] = np.median(pixels[::8, ::8])
    return Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(0.7))


def slant(grey: Image.Image) -> tuple[float, bool]:
    """The degrees, anticlockwise, that level the lines of text; and whether they seem to run down the page."""
    small = grey.reduce(max(max(grey.size) // 1000, 1))
    ys, xs = np.nonzero(np.asarray(small) < 190)
    if len(xs) < 200:
        return 0.0, False
    random = np.random.default_rng(0)
    chosen = random.integers(len(xs), size=_SAMPLE)
    # Without the jitter, the grid of pixels would itself look like lines at 0 and 45 degrees.
    x, y = xs[chosen] + random.random(_SAMPLE), ys[chosen] + random.random(_SAMPLE)

    def sharpness(degrees: float) -> float:
        heights = y * math.cos(math.radians(degrees)) - x * math.sin(math.radians(degrees))
        profile = np.bincount(((heights - heights.min()) / 2).astype(np.intp))
        # The root keeps one long edge or rule from outweighing all lines of text.
        return float((np.diff(np.sqrt(profile)) ** 2).sum())

    scores = {float(degrees): sharpness(degrees) for degrees in range(-45, 135)}
    best = max(scores, key=scores.__getitem__)
    best = max((best + step / 10 for step in range(-7, 8)), key=sharpness)
    if sharpness(best) < 2 * float(np.median(list(scores.values()))):
        return 0.0, False
    is_sideways = best > 45
    degrees = best - 90 * is_sideways
    is_worth_it = abs(degrees) >= 0.2 and sharpness(best) > 1.05 * scores[90.0 * is_sideways]
    return degrees if is_worth_it else 0.0, is_sideways


@dataclass(frozen=True)
class PageImage:
    """A cleaned image turned by some degrees, and the way back from its pixels to the page."""

    source: Image.Image
    degrees: float

    @cached_property
    def image(self) -> Image.Image:
        turned = self.source.rotate(self.degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
        # Tesseract misses text that touches the edge.
        return ImageOps.expand(turned, 12, 255)

    @cached_property
    def ink(self) -> NDArray[np.bool_]:
        return np.asarray(self.image) < _INK

    def to_box(self, left: float, top: float, right: float, bottom: float) -> Box:
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        corners = [(x - self.image.width / 2, y - self.image.height / 2) for x in (left, right) for y in (top, bottom)]
        xs = [round(min(max(0.5 + (x * cos - y * sin) / self.source.width, 0), 1), 4) for x, y in corners]
        ys = [round(min(max(0.5 + (x * sin + y * cos) / self.source.height, 0), 1), 4) for x, y in corners]
        return min(xs), min(ys), max(xs), max(ys)

    def sample(self, side: int) -> Image.Image:
        """A square from where the ink is."""
        ys, xs = np.nonzero(self.ink[::4, ::4])
        x, y = (max(4 * int(np.median(each)) - side // 2, 0) for each in (xs, ys)) if len(xs) else (0, 0)
        return self.image.crop((x, y, min(x + side, self.image.width), min(y + side, self.image.height)))

    def rules(self, text_size: float) -> list[Rule]:
        """Thin lines that are longer than any letter."""
        faint = np.asarray(self.image) < 200
        found = []
        for horizontal, ink, length in ((True, faint, 3 * text_size), (False, faint.T, 1.5 * text_size)):
            # Lines are never quite level, so each row borrows from the next.
            thick = np.pad(ink[:-1] | ink[1:], ((0, 0), (1, 1)))
            rows, edges = np.nonzero(thick[:, 1:] != thick[:, :-1])
            is_long = edges[1::2] - edges[::2] > length
            reach = max(round(text_size / 4), 3)
            for row, start, end in zip(rows[::2][is_long], edges[::2][is_long], edges[1::2][is_long], strict=True):
                sides = ink[max(row - reach, 0), start:end], ink[min(row + reach, len(ink) - 1), start:end]
                if min(side.mean() for side in sides) < 0.3:
                    found.append(Rule(horizontal, float(row) + 0.5, float(start), float(end)))
        return found

    def stroke(self, left: int, top: int, right: int, bottom: int) -> float:
        """The mean width of the strokes in a box: their area over half their outline."""
        ink = self.ink[top:bottom, left:right]
        outline = (ink[1:] != ink[:-1]).sum() + (ink[:, 1:] != ink[:, :-1]).sum()
        return float(2 * ink.sum() / max(outline, 1))
