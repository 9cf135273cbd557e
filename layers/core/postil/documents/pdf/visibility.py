"""Which of a page's text is cropped, clipped or covered, and which is struck through."""

from contextlib import closing

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from postil.documents.pdf.drawings import Drawings, Rectangle
from postil.documents.pdf.file import Frame

_BATCH = 256
"""Shapes compared with all words at once, which bounds the memory."""
_MAX_PIXELS = 2000
"""The longer side of the picture in which covered words are looked for."""


def unseen(
    page: pdfium.PdfPage, drawings: Drawings, objects: list[int], boxes: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """For each word, given as its text object and its rectangle, whether the page leaves it out of sight."""
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    bounds = page.get_bbox()
    hidden = ~_within(x, y, np.array([bounds]))
    if drawings.clips:
        hidden |= ~_within(x, y, np.array([drawings.clips.get(drawn, bounds) for drawn in objects]))
    suspects = np.flatnonzero(_painted_over(drawings, objects, boxes) & ~hidden)
    if len(suspects):
        hidden[suspects] = _are_blank(page, boxes[suspects].tolist())
    return hidden


def strikes(lines: list[Rectangle], boxes: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each character, the height of the line that runs through it, or NaN.

    Such a line begins and ends with the text, which a table's rule or a chart's grid does not.
    """
    heights = np.full(len(boxes), np.nan, np.float32)
    level = np.array([line for line in lines if line[2] - line[0] > max(2 * (line[3] - line[1]), 3)]).reshape(-1, 4)
    left, top, right, bottom = boxes.T
    middles = (top + bottom) / 2
    order = np.argsort(middles)
    ys = (level[:, 1] + level[:, 3]) / 2
    reach = 0.25 * float(np.median(top - bottom))
    firsts, lasts = np.searchsorted(middles[order], [ys - reach, ys + reach])
    for index in np.flatnonzero(lasts > firsts):
        start, _, end, _ = level[index]
        near = order[firsts[index] : lasts[index]]
        across = (left[near] + right[near]) / 2
        crossed = near[(start < across) & (across < end)]
        if len(crossed) and (right[crossed] - left[crossed]).sum() > 0.7 * (end - start):
            heights[crossed] = ys[index]
    return heights


def _within(x: NDArray[np.float32], y: NDArray[np.float32], areas: NDArray[np.float64]) -> NDArray[np.bool_]:
    left, bottom, right, top = areas.T
    inside: NDArray[np.bool_] = (left - 1 <= x) & (x <= right + 1) & (bottom - 1 <= y) & (y <= top + 1)
    return inside


def _painted_over(drawings: Drawings, objects: list[int], boxes: NDArray[np.float32]) -> NDArray[np.bool_]:
    covered = np.zeros(len(boxes), bool)
    turns = np.array([drawings.text_turns.get(drawn, np.inf) for drawn in objects])
    covers = [(turn, *place) for turn, place in drawings.fills]
    middles = (boxes[:, 1] + boxes[:, 3]) / 2
    for first in range(0, len(covers), _BATCH):
        turn, left, bottom, right, top = np.array(covers[first : first + _BATCH]).T[:, :, None]
        is_under = (left - 1 <= boxes[:, 0]) & (boxes[:, 2] <= right + 1) & (bottom < middles) & (middles < top)
        covered |= (is_under & (turn > turns)).any(axis=0)
    return covered


def _are_blank(page: pdfium.PdfPage, places: list[Rectangle]) -> list[bool]:
    """A shape over a word may be a highlight or a frame, so the rendered page decides."""
    scale = min(2.0, _MAX_PIXELS / max(*page.get_size(), 1))
    with closing(page.render(scale=scale, grayscale=True, draw_annots=False, may_draw_forms=False)) as bitmap:
        shades = np.array(bitmap.to_pil())
    height, width = shades.shape[:2]
    frame = Frame.displayed(page)
    blank = []
    for x0, y0, x1, y1 in places:
        inset = 0.3 * min(x1 - x0, y1 - y0)
        left, top, right, bottom = frame.page_box(x0 + inset, y0 + inset, x1 - inset, y1 - inset)
        patch = shades[int(top * height) : int(bottom * height) + 1, int(left * width) : int(right * width) + 1]
        blank.append(bool(patch.size) and int(np.ptp(patch)) < 8)
    return blank
