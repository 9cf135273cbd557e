"""What the cells of an OpenDocument spreadsheet store, beside the text that they show."""

import math
import re
from datetime import datetime, timedelta

from postil.formats.legacy.opendocument import OFFICE, STYLE
from postil.formats.office.package import Package
from postil.formats.office.xml import Element, integer
from postil.formats.sheets import number_formats as numbers

STYLE_TAGS = ("style", "time-style", "number-style")

_NUMBER = "{urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0}"
_TIME = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?")
_DATE = re.compile(r"\d{4}-[-\d :]+")
_SHOWN_AS_A_CODE = re.compile(r"0\d+|\(?\d+(?:\) ?|-)\d[\d-]*")
_DAY_SECONDS = 86_400


class Values:
    """Knows the styles that make a number a duration, or a code such as a postcode."""

    def __init__(self, package: Package) -> None:
        self._kinds: dict[str | None, str] = {}
        self._formats: dict[str | None, str] = {}
        """The number format of each cell style."""
        if package.size("styles.xml"):
            with package.sparing("The list of styles"):
                for style in package.stream("styles.xml", *STYLE_TAGS):
                    self.note(style)

    def note(self, style: Element) -> None:
        name = style.get(f"{STYLE}name")
        if number_format := style.get(f"{STYLE}data-style-name"):
            self._formats[name] = number_format
        elif style.get(f"{_NUMBER}truncate-on-overflow") == "false":
            self._kinds[name] = "duration"
        elif any(map(_is_padded_integer, style)):
            self._kinds[name] = "code"

    def kind(self, style: str | None) -> str | None:
        return self._kinds.get(self._formats.get(style, ""))

    def of(self, cell: Element, shown: str, style: str | None) -> str:
        """In the spelling of `Cell.value`."""
        holds = cell.get(f"{OFFICE}value-type")
        if holds == "time":
            return _time(cell.get(f"{OFFICE}time-value", ""), self.kind(style) == "duration")
        if holds == "date":
            return shown.replace(" ", "T") if _DATE.fullmatch(shown) else ""
        if holds not in ("float", "currency", "percentage") or self.kind(style) == "code" or not _is_amount(shown):
            return ""
        try:
            number = float(cell.get(f"{OFFICE}value", ""))
        except ValueError:
            return ""
        return numbers.plain(number) if math.isfinite(number) else ""


def is_uncalculated(cell: Element) -> bool:
    """For a formula that shows nothing: whether it has no result either, or the 0 that stands for none."""
    has_other_result = any(f"{OFFICE}{kind}-value" in cell.attrib for kind in ("string", "date", "time", "boolean"))
    return cell.get(f"{OFFICE}value", "0") == "0" and not has_other_result


def _is_padded_integer(part: Element) -> bool:
    is_whole = not integer(part.get(f"{_NUMBER}decimal-places")) and part.get(f"{_NUMBER}grouping") != "true"
    return is_whole and integer(part.get(f"{_NUMBER}min-integer-digits")) > 1


def _is_amount(shown: str) -> bool:
    """Not an error, a formula, a code, or a word that stands for the number."""
    if shown.startswith(("=", "Err:", "#DIV")) or _SHOWN_AS_A_CODE.fullmatch(shown):
        return False
    return any(map(str.isdigit, shown)) or not any(map(str.isalpha, shown))


def _time(stored: str, is_duration: bool) -> str:
    found = _TIME.fullmatch(stored[:40])
    if not found:
        return ""
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
    length = days * _DAY_SECONDS + hours * 3600 + minutes * 60 + seconds
    if is_duration or found[1] or length >= _DAY_SECONDS:
        return numbers.duration_value(-length if found[1] else length)
    return (datetime.min + timedelta(seconds=round(length))).time().isoformat()
