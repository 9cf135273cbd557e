"""Finds print that the detector passed over: a lone digit or dash in a table, or lines too blurred for it."""

import cv2
import numpy as np

from postil.layout.lines import Rule
from postil.ocr.ppocr.detection import Area
from postil.ocr.ppocr.models import Pixels

_INK = 170


def leftovers(image: Pixels, taken: list[Area], rules: list[Rule], size: float) -> list[Area]:
    """Areas about what looks like print of this size, stands clear of other ink, and lies in no area yet."""
    ink = (image < _INK).astype(np.uint8)
    for area in taken:
        cv2.fillConvexPoly(ink, np.array(area.corners).round().astype(np.int32), (0,))
    for rule in rules:
        across, along = slice(max(int(rule.at) - 2, 0), int(rule.at) + 3), slice(int(rule.start), int(rule.end))
        ink[(across, along) if rule.horizontal else (along, across)] = 0
    reach = max(round(size / 3), 1)
    joined = cv2.dilate(ink, np.ones((3, 2 * reach + 1), np.uint8))
    _, _, blots, _ = cv2.connectedComponentsWithStats(joined)
    areas = []
    for left, top, width, height in blots[1:, :4].tolist():
        length, thickness = width - 2 * reach, height - 2
        is_word = 0.5 * size < thickness < 1.3 * size and length > 0.15 * size
        is_dash = thickness < 0.2 * size and 0.25 * size < length < 1.3 * size and length > 1.8 * thickness
        if is_word or is_dash:
            areas.append(Area(left + width / 2, top + height / 2, length + size, 1.4 * size, 0))
    return areas
