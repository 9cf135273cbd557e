"""From a cleaned image to lines of words: finds which way is up, reads, and says what is in doubt."""

from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np
from PIL import Image

from postil.layout.lines import UNSPACED
from postil.ocr.page_image import PageImage, slant
from postil.ocr.ppocr import models
from postil.ocr.ppocr.detection import Area, detect
from postil.ocr.ppocr.leftovers import leftovers
from postil.ocr.ppocr.models import Pixels
from postil.ocr.ppocr.ordering import in_order
from postil.ocr.ppocr.placing import Placed, place
from postil.ocr.ppocr.recognition import Letter, letters_in
from postil.ocr.ppocr.separators import mend_separators
from postil.ocr.words import Line, Recognised, words_of
from postil.values.figures import has_figure_shape

_SAMPLED_LINES = 5
"""At most so many lines are read both ways up, to tell which is right."""
_DECISIVE_LETTERS = 10
"""The trial ends once either way has so many more clear letters."""
_SAMPLED_LENGTH = 8
"""In heights of the line."""
_USUAL_SIZE = 30
"""Pixels. It stands in for the size of the letters where none were read."""
_TEXT_LETTERS = 40
"""With so many clear letters an image is a text, in which a lone letter or sign is believed."""
_CLEAR = 0.9
_LEGIBLE = 0.6
"""Mean chances of a line's letters: one that needs nothing to bear it out, and the least that is kept at all."""
_SURE_FIGURE = 80
"""A figure of less confidence is warned of. In blurred small print, three in five of those are wrong."""
_DOUBTFUL_SHARE = 0.15
"""With more of its print in doubt, the page is warned of as a whole."""
_UNREAD_LENGTH = 1.5
"""In heights of a letter. So much ink with no letter for it is a word that was not read."""
_MOST_FALSE_LEFTOVERS = 150
"""A photograph has thousands of blots that look like print, so the search gives up after so many that are none."""
_CHINESE_ONE = "一"
_DASH = "–"


@dataclass(frozen=True)
class _Reading:
    """What the recogniser made of one area."""

    area: Area
    letters: list[Letter]
    placed: Placed

    @property
    def line(self) -> Line:
        return Line(self.placed.words, is_sideways=abs(self.area.degrees) > 20)

    @property
    def text(self) -> str:
        return "".join(letter.text for letter in self.letters)

    @property
    def chance(self) -> float:
        return fmean(letter.chance for letter in self.letters) if self.letters else 0

    @property
    def letter_count(self) -> int:
        """A Chinese letter says as much as two."""
        return sum(2 if UNSPACED.match(each.text) else 1 for each in self.letters if each.text.isalnum())

    @property
    def is_clear(self) -> bool:
        return self.chance >= _CLEAR

    @property
    def stands_alone(self) -> bool:
        """Whether it needs no detector to bear it out, as a circle or a stroke that is read as a letter does."""
        return self.letter_count > 2 or has_figure_shape(self.text) or self.text in ("-", "–", "—")

    @property
    def is_long(self) -> bool:
        return self.area.length > 3 * self.area.height

    @property
    def needs_second_try(self) -> bool:
        """The detector's area about a lone dash or digit may be too tight to read."""
        return not self.is_long and self.text in ("", _DASH) and self.chance < _LEGIBLE

    @property
    def length(self) -> float:
        return self.placed.read_length + self.placed.unread_length

    @property
    def doubtful_length(self) -> float:
        sure = fmean(letter.chance >= _CLEAR for letter in self.letters) if self.letters else 0
        return self.length - sure * self.placed.read_length

    def is_credible(self, is_among_text: bool) -> bool:
        """The models see letters in icons and textures. Among text a doubtful line is kept; alone it must be clear."""
        if self.letter_count > 2:
            return self.chance >= (_LEGIBLE if is_among_text or self.is_long else _CLEAR)
        if self.placed.unread_length > _UNREAD_LENGTH:
            return False
        is_plain = self.text.isascii() or self.text == _DASH
        return is_among_text and self.chance >= (_LEGIBLE if is_plain else _CLEAR)


def read(grey: Image.Image) -> Recognised:
    degrees, is_sideways = slant(grey)
    scan = PageImage(grey, degrees + 270 * is_sideways)
    image = np.asarray(scan.image)
    areas = detect(image)
    if quarters := _quarters_to_turn(image, areas):
        scan = PageImage(grey, (scan.degrees + 90 * quarters) % 360)
        image = np.asarray(scan.image)
        areas = detect(image)
    readings = [_read_area(image, area) for area in areas]
    has_chinese = any(UNSPACED.search(each.text.replace(_CHINESE_ONE, "")) for each in readings if each.is_clear)
    if not has_chinese:
        readings = [_with_dash(image, reading) for reading in readings]
    is_text = sum(reading.letter_count for reading in readings if reading.is_clear) >= _TEXT_LETTERS
    lines = [reading.line for reading in readings if reading.is_credible(is_text)]
    size = median(word.size for word in words_of(lines)) if lines else _USUAL_SIZE
    rules = scan.rules(size)
    if lines:
        taken = [reading.area for reading in readings if not reading.needs_second_try]
        passed_over = _read_leftovers(image, leftovers(image, taken, rules, size), has_chinese)
        lines += [reading.line for reading in passed_over if is_text and reading.is_clear and reading.stands_alone]
        readings += [reading for reading in passed_over if reading.is_long]
    models.free_memory()
    found = Recognised(scan, in_order(lines), rules)
    long = [reading for reading in readings if reading.is_long]
    found.is_unsure = sum(each.doubtful_length for each in long) > _DOUBTFUL_SHARE * sum(each.length for each in long)
    found.unread_lines = sum(reading.placed.unread_length > _UNREAD_LENGTH for reading in long)
    mend_separators(words_of(lines))
    for word in words_of(found.lines):
        if any(map(str.isdigit, word.text)) and word.confidence < _SURE_FIGURE:
            found.doubtful_figures.append(word.text)
    return found


def try_models() -> None:
    """Raises whatever would keep a scan from being read."""
    blank = np.full((32, 32), 255, np.uint8)
    detect(blank)
    letters_in(blank)


def _quarters_to_turn(image: Pixels, areas: list[Area]) -> int:
    """Anticlockwise. The shapes of the areas show whether the page lies on its side, and a trial which way is up."""
    level = [area for area in areas if area.length > 2 * area.height]
    upright = [area.turned(1) for area in areas if area.height > 2 * area.length]
    is_sideways = sum(area.length for area in upright) > sum(area.length for area in level)
    longest = sorted(upright if is_sideways else level or areas, key=lambda area: -area.length)[:_SAMPLED_LINES]
    samples = [replace(area, length=min(area.length, _SAMPLED_LENGTH * area.height)) for area in longest]
    as_is = upside_down = 0.0
    for area in samples:
        as_is += _evidence(letters_in(area.cut(image)))
        upside_down += _evidence(letters_in(area.turned(2).cut(image)))
        if abs(as_is - upside_down) >= _DECISIVE_LETTERS:
            break
    return is_sideways + 2 * (upside_down > 1.1 * as_is + 1)


def _evidence(letters: list[Letter]) -> float:
    """About how many letters were read with certainty."""
    return sum(letter.chance**4 for letter in letters if letter.text.isalnum())


def _read_leftovers(image: Pixels, areas: list[Area], has_chinese: bool) -> list[_Reading]:
    readings = []
    false_count = 0
    for area in areas:
        reading = _read_area(image, area)
        if not has_chinese:
            reading = _with_dash(image, reading)
        readings.append(reading)
        if not (reading.is_clear and reading.stands_alone):
            false_count += 1
        if false_count == _MOST_FALSE_LEFTOVERS:
            break
    return readings


def _with_dash(image: Pixels, reading: _Reading) -> _Reading:
    """The recogniser takes a dash that stands by itself, as in a table's cell, for the Chinese numeral one."""
    if reading.text != _CHINESE_ONE:
        return reading
    area, letters = reading.area, [replace(reading.letters[0], text=_DASH)]
    return _Reading(area, letters, place(area, area.cut(image), letters))


def _read_area(image: Pixels, area: Area) -> _Reading:
    way, letters = area, letters_in(area.cut(image))
    if area.height > 1.5 * area.length:
        # It is one narrow letter, or a label that runs up or down the page.
        for turned in (area.turned(1), area.turned(3)):
            other = letters_in(turned.cut(image))
            if _evidence(other) > _evidence(letters) + 0.5:
                way, letters = turned, other
    return _Reading(way, letters, place(way, way.cut(image), letters))
