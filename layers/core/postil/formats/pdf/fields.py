"""Text that lies over a page instead of in it: the values of form fields, typed text, and comments."""

import ctypes
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from selectolax.lexbor import LexborHTMLParser

from postil.formats.pdf.drawings import Drawings, Rectangle

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_WRITTEN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_MAX_COMPARISONS = 50_000
_LINE_START = re.compile(r"<(p|br|li|div)\b")
_SILENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


@dataclass(frozen=True, slots=True)
class Entry:
    text: str
    place: Rectangle
    is_comment: bool = False


def read(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[Entry]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        try:
            kind = raw.FPDFAnnot_GetSubtype(note)
            if kind in _SILENT or raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                continue
            is_field = kind == raw.FPDF_ANNOT_WIDGET
            text = _value(pdf, note) if is_field else _comment(note)
            edges = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(note, edges)
        finally:
            raw.FPDFPage_CloseAnnot(note)
        if text:
            place = (edges.left, edges.bottom, edges.right, edges.top)
            yield Entry(text, place, is_comment=not is_field and kind != raw.FPDF_ANNOT_FREETEXT)


def struck_out(page: pdfium.PdfPage) -> Iterator[Rectangle]:
    """The lines that a reviewer's annotations draw through the text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        try:
            is_hidden = raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN
            if raw.FPDFAnnot_GetSubtype(note) != raw.FPDF_ANNOT_STRIKEOUT or is_hidden:
                continue
            for line in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                quad = raw.FS_QUADPOINTSF()
                raw.FPDFAnnot_GetAttachmentPoints(note, line, quad)
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                if page.get_rotation() % 180:
                    yield sum(xs) / 4, min(ys), sum(xs) / 4, max(ys)
                else:
                    yield min(xs), sum(ys) / 4, max(xs), sum(ys) / 4
        finally:
            raw.FPDFPage_CloseAnnot(note)


def drawn_boxes(drawings: Drawings) -> list[Entry]:
    """The boxes of a printed form, if any of them is ticked. Empty ones alone may be bullets or a chart's markers."""
    if len(drawings.squares) * len(drawings.ticks) > _MAX_COMPARISONS:
        return []
    boxes = [
        Entry("☒" if any(_is_in(tick, square) for tick in drawings.ticks) else "☐", square)
        for square in dict.fromkeys(drawings.squares)
        if square[2] - square[0] > 6
    ]
    return boxes if any(box.text == "☒" for box in boxes) else []


def _is_in(tick: Rectangle, square: Rectangle) -> bool:
    return square[0] < (tick[0] + tick[2]) / 2 < square[2] and square[1] < (tick[1] + tick[3]) / 2 < square[3]


def _value(pdf: pdfium.PdfDocument, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(pdf.formenv, widget) if pdf.formenv else -1
    if kind in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(pdf.formenv, widget) else "☐"
    if kind in _WRITTEN:
        is_secret = raw.FPDFAnnot_GetFormFieldFlags(pdf.formenv, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        if is_secret:
            return ""
        chosen = _chosen(pdf, widget) if kind != raw.FPDF_FORMFIELD_TEXTFIELD else ""
        return chosen or _string(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, widget)
    # Merging PDFs often loses the form, and keeps its fields.
    return _string(raw.FPDFAnnot_GetStringValue, widget, b"V") if kind < 0 else ""


def _chosen(pdf: pdfium.PdfDocument, widget: Any) -> str:
    """The words of a list's chosen entries. The field's value is only a code for the first of them."""
    entries = range(raw.FPDFAnnot_GetOptionCount(pdf.formenv, widget))
    chosen = (entry for entry in entries if raw.FPDFAnnot_IsOptionSelected(pdf.formenv, widget, entry))
    return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, pdf.formenv, widget, entry) for entry in chosen)


def _comment(note: Any) -> str:
    if plain := _string(raw.FPDFAnnot_GetStringValue, note, b"Contents"):
        return plain
    rich = _string(raw.FPDFAnnot_GetStringValue, note, b"RC")
    return " ".join(LexborHTMLParser(_LINE_START.sub(r" \g<0>", rich)).text().split()) if rich else ""


def _string(function: Any, *arguments: Any) -> str:
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size + 2)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())
