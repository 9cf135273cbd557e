"""Which of a page's text is out of sight, and which is struck through."""

from contextlib import closing

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from postil.formats.pdf.drawings import Drawings, Rectangle, fill_colour, is_faint, is_pale, left_out
from postil.formats.pdf.file import Frame

NO_INK = -1
_BATCH = 256
"""Shapes compared with all words at once, which bounds the memory."""
_MAX_PIXELS = 2000
"""The longer side of the picture in which covered words are looked for."""
_FAINTEST = 8
"""Shades of grey, out of 256, that differ by less than this look the same."""
_MOST_PATHS_WITHOUT_LETTERS = 50
_SCANNED_SHARE = 0.4
"""Pictures that cover this share of a page may be a scan of it."""


def unseen(
    page: pdfium.PdfPage, drawings: Drawings, objects: list[int], boxes: NDArray[np.float32], inks: list[int]
) -> NDArray[np.bool_]:
    """For each word, given as its text object and its rectangle, whether the page leaves it out of sight.

    `inks` has their colours as 0xRRGGBB, or NO_INK for those that are not painted.
    """
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    bounds = page.get_bbox()
    hidden = ~_within(x, y, np.array([bounds]))
    if clips := drawings.clips(filter(None, objects)):
        hidden |= ~_within(x, y, np.array([clips.get(drawn, bounds) for drawn in objects]))
    # Each kind is tried alone, since white words may stand on the patch that covers others.
    for is_suspect in (
        _painted_over(page, drawings, objects, boxes),
        _like_their_ground(inks, drawings, x, y),
        _almost_transparent(drawings, objects),
    ):
        suspects = np.flatnonzero(is_suspect & ~hidden)
        if len(suspects):
            tried = {objects[index] for index in suspects} | _repeats(drawings, objects)
            hidden[suspects] = _leave_no_trace(page, tried, boxes[suspects].tolist())
    return hidden


def transcripts(
    page: pdfium.PdfPage, drawings: Drawings, objects: list[int], boxes: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """For each word that is not drawn, whether it may be an earlier OCR's: one that stands for a picture or outlines.

    A logo elsewhere on the page is no such picture. One word answers for all of its text object.
    """
    if _may_be_scanned(page, drawings):
        return np.ones(len(objects), bool)
    if not (drawings.pictures or drawings.outlines or drawings.path_count > _MOST_PATHS_WITHOUT_LETTERS):
        return np.zeros(len(objects), bool)
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    is_on_print = np.zeros(len(objects), bool)
    for _, place, _ in drawings.pictures:
        is_on_print |= _within(x, y, np.array([place]))
    if not is_on_print.all():
        with left_out(_texts(drawings)):
            patches = _patches(page, _shades(page), boxes.tolist())
        is_on_print |= [bool(patch.size) and int(np.ptp(patch)) >= _FAINTEST for patch in patches]
    return np.isin(objects, np.array(objects)[is_on_print])


def _may_be_scanned(page: pdfium.PdfPage, drawings: Drawings) -> bool:
    pictured = sum((place[2] - place[0]) * (place[3] - place[1]) for _, place, _ in drawings.pictures)
    return bool(pictured >= _SCANNED_SHARE * page.get_width() * page.get_height())


def strikes(lines: list[Rectangle], boxes: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each character, the height of the level line that runs through it, or NaN.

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


def sideways_strikes(lines: list[Rectangle], boxes: NDArray[np.float32]) -> NDArray[np.float32]:
    """The same for text that runs up or down the page: how far across the page the line stands."""
    return strikes([(bottom, left, top, right) for left, bottom, right, top in lines], boxes[:, ::-1])


def _within(x: NDArray[np.float32], y: NDArray[np.float32], areas: NDArray[np.float64]) -> NDArray[np.bool_]:
    left, bottom, right, top = areas.T
    inside: NDArray[np.bool_] = (left - 1 <= x) & (x <= right + 1) & (bottom - 1 <= y) & (y <= top + 1)
    return inside


def _repeats(drawings: Drawings, objects: list[int]) -> set[int]:
    """Text objects that give no word. Of a text that is drawn twice in one place, PDFium reads only the first."""
    return _texts(drawings) - set(objects)


def _texts(drawings: Drawings) -> set[int]:
    return drawings.turns.keys() - {drawn for drawn, *_ in (*drawings.fills, *drawings.pictures)}


def _like_their_ground(
    inks: list[int], drawings: Drawings, x: NDArray[np.float32], y: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """The words that have the colour of the topmost shape at their place, or of the paper. Most pages have none."""
    shades = sorted(set(inks) - {NO_INK})
    colours = np.array(inks)
    suspects = np.isin(colours, [shade for shade in shades if is_pale(shade)])
    alike: dict[int, list[int]] = {}
    for drawn, place in drawings.fills:
        ground = fill_colour(drawn)
        if ground not in alike:
            alike[ground] = [shade for shade in shades if _are_close(shade, ground)]
        if alike[ground] or suspects.any():
            is_on_it = _within(x, y, np.array([place]))
            suspects[is_on_it] = np.isin(colours[is_on_it], alike[ground])
    return suspects


def _almost_transparent(drawings: Drawings, objects: list[int]) -> NDArray[np.bool_]:
    faint = {drawn for drawn in set(objects) if drawn in drawings.in_faint_forms or is_faint(drawn)}
    return np.array([drawn in faint for drawn in objects], bool)


def _are_close(one: int, other: int) -> bool:
    return all(abs(a - b) < 2 * _FAINTEST for a, b in zip(one.to_bytes(3), other.to_bytes(3), strict=True))


def _painted_over(
    page: pdfium.PdfPage, drawings: Drawings, objects: list[int], boxes: NDArray[np.float32]
) -> NDArray[np.bool_]:
    covered = np.zeros(len(boxes), bool)
    turns = np.array([drawings.turns.get(drawn, np.inf) for drawn in objects])
    covers = [(drawings.turns[drawn], *place) for drawn, place in drawings.fills]
    # A scan may be laid over the text that an earlier OCR made of it.
    if not _may_be_scanned(page, drawings):
        covers += [(drawings.turns[drawn], *place) for drawn, place, _ in drawings.pictures]
    middles = (boxes[:, 1] + boxes[:, 3]) / 2
    for first in range(0, len(covers), _BATCH):
        turn, left, bottom, right, top = np.array(covers[first : first + _BATCH]).T[:, :, None]
        is_under = (left - 1 <= boxes[:, 0]) & (boxes[:, 2] <= right + 1) & (bottom < middles) & (middles < top)
        covered |= (is_under & (turn > turns)).any(axis=0)
    return covered


def _leave_no_trace(page: pdfium.PdfPage, objects: set[int], places: list[Rectangle]) -> list[bool]:
    """A shape over a word may be a highlight, and white words may stand on black, so the rendered page decides."""
    with left_out(objects):
        without = _shades(page)
    traces = abs(_shades(page) - without)
    return [bool(patch.size) and int(patch.max()) < _FAINTEST for patch in _patches(page, traces, places)]


def _patches(page: pdfium.PdfPage, shades: NDArray[np.int16], places: list[Rectangle]) -> list[NDArray[np.int16]]:
    """The middle of each place, in a picture of the page."""
    height, width = shades.shape[:2]
    frame = Frame.displayed(page)
    found = []
    for x0, y0, x1, y1 in places:
        inset = 0.2 * min(x1 - x0, y1 - y0)
        left, top, right, bottom = frame.page_box(x0 + inset, y0 + inset, x1 - inset, y1 - inset)
        found.append(shades[int(top * height) : int(bottom * height) + 1, int(left * width) : int(right * width) + 1])
    return found


def _shades(page: pdfium.PdfPage) -> NDArray[np.int16]:
    scale = min(1.5, _MAX_PIXELS / max(*page.get_size(), 1))
    with closing(page.render(scale=scale, draw_annots=False, may_draw_forms=False)) as bitmap:
        return np.array(bitmap.to_pil().convert("L"), np.int16)
