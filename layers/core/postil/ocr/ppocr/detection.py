"""Finds where the lines of text are."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from postil.ocr.ppocr import models
from postil.ocr.ppocr.models import Chances, Pixels

_LETTER_PIXELS = 9
"""The height to which small letters are scaled for the detector. Its time grows with the square of this."""
_MIN_PIXELS = 150_000
_MAX_PIXELS = 6_000_000
_TILE_PIXELS = 576
_TILE_MARGIN = 32
_TEXT_CHANCE = 0.25
_LINE_CHANCE = 0.45
_GROWTH = 1.6
"""The detector marks a line shrunk by its area over its outline, times about this."""


@dataclass(frozen=True, slots=True)
class Area:
    """A rectangle about a line of text, which runs along its length."""

    x: float
    y: float
    length: float
    height: float
    degrees: float
    """Clockwise."""

    @property
    def corners(self) -> list[tuple[float, float]]:
        """In the image."""
        own = [(0, 0), (self.length, 0), (self.length, self.height), (0, self.height)]
        return [self.to_image(along, down) for along, down in own]

    def turned(self, quarters: int) -> "Area":
        """The same rectangle, for text that runs another way."""
        length, height = (self.height, self.length) if quarters % 2 else (self.length, self.height)
        return replace(self, length=length, height=height, degrees=self.degrees + 90 * quarters)

    def to_image(self, along: float, down: float) -> tuple[float, float]:
        """Where a point lies that is given from the rectangle's upper left corner."""
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        along, down = along - self.length / 2, down - self.height / 2
        return self.x + along * cos - down * sin, self.y + along * sin + down * cos

    def cut(self, image: Pixels) -> Pixels:
        """Its pixels, set level."""
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        left, top = self.to_image(0, 0)
        way_back = np.array([[cos, -sin, round(left)], [sin, cos, round(top)]])
        size = max(round(self.length), 1), max(round(self.height), 1)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(image, way_back, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))


def detect(image: Pixels) -> list[Area]:
    """Each area is within 45 degrees of level, so one about text that runs down the page is higher than long."""
    scale = _scale(image)
    small = resized(image, round(image.shape[1] * scale), round(image.shape[0] * scale))
    chances = _chances(small)
    marked = cv2.dilate((chances > _TEXT_CHANCE).astype(np.uint8), np.ones((2, 2), np.uint8))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(marked, connectivity=4)
    areas = []
    for label in range(1, count):
        left, top, width, height = boxes[label, :4]
        ys, xs = np.nonzero(labels[top : top + height, left : left + width] == label)
        if min(width, height) >= 3 and np.median(chances[ys + top, xs + left]) >= _LINE_CHANCE:
            areas.append(_area(xs + left, ys + top, scale))
    return areas


def resized(image: Pixels, width: int, height: int) -> Pixels:
    method = cv2.INTER_AREA if height < image.shape[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(image, (max(width, 1), max(height, 1)), interpolation=method))


def _scale(image: Pixels) -> float:
    """Goes by the size of the letters, so that small print is found and large print costs little."""
    _, _, blots, _ = cv2.connectedComponentsWithStats((image < 150).astype(np.uint8))
    widths, heights = blots[1:, cv2.CC_STAT_WIDTH], blots[1:, cv2.CC_STAT_HEIGHT]
    letters = heights[(heights >= 7) & (widths >= 4)]
    scale = _LETTER_PIXELS / float(np.percentile(letters, 30)) if len(letters) else 1.0
    scale = max(scale, math.sqrt(_MIN_PIXELS / image.size))
    return min(scale, 1.0, math.sqrt(_MAX_PIXELS / image.size))


def _chances(image: Pixels) -> Chances:
    """The detector needs 300 bytes for each pixel, so it gets the image in tiles that overlap."""
    chances = np.zeros(image.shape, np.float32)
    for rows, own_rows in _tiles(image.shape[0]):
        for columns, own_columns in _tiles(image.shape[1]):
            tile = image[rows, columns]
            padded = np.pad(tile, [(0, -side % 32) for side in tile.shape], constant_values=255)
            found = models.text_chances(padded)
            chances[rows, columns][own_rows, own_columns] = found[own_rows, own_columns]
    models.free_memory()
    return chances


def _tiles(length: int) -> list[tuple[slice, slice]]:
    """Each tile's stretch of the image, and the stretch of that tile that is not its margin."""
    step = math.ceil(length / math.ceil(length / _TILE_PIXELS))
    tiles = []
    for start in range(0, length, step):
        end, first = min(start + step, length), max(start - _TILE_MARGIN, 0)
        tiles.append((slice(first, end + _TILE_MARGIN), slice(start - first, end - first)))
    return tiles


def _area(xs: NDArray[np.intp], ys: NDArray[np.intp], scale: float) -> Area:
    """The line whose middle has these pixels."""
    (x, y), (length, height), degrees = cv2.minAreaRect(np.column_stack([xs, ys]).astype(np.int32))
    quarters = round(degrees / 90)
    degrees -= 90 * quarters
    if quarters % 2:
        length, height = height, length
    # The slant of a short word's rectangle is an accident of its outline.
    if max(length, height) < 3 * min(length, height) and abs(degrees) < 15:
        x, y, degrees = float(xs.min() + xs.max()) / 2, float(ys.min() + ys.max()) / 2, 0
        length, height = float(np.ptp(xs)), float(np.ptp(ys))
    margin = _GROWTH * length * height / (length + height)
    return Area(x / scale, y / scale, (length + margin) / scale, (height + margin) / scale, degrees)
