"""Text that lies over a page instead of in it: the values of form fields, typed text, and comments."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from postil.documents.pdf.drawings import Rectangle

_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_WRITTEN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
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
            text = _value(pdf, note) if is_field else _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
            edges = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(note, edges)
        finally:
            raw.FPDFPage_CloseAnnot(note)
        if text:
            place = (edges.left, edges.bottom, edges.right, edges.top)
            yield Entry(text, place, is_comment=not is_field and kind != raw.FPDF_ANNOT_FREETEXT)


def _value(pdf: pdfium.PdfDocument, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(pdf.formenv, widget) if pdf.formenv else -1
    if kind in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(pdf.formenv, widget) else "☐"
    if kind in _WRITTEN:
        is_secret = raw.FPDFAnnot_GetFormFieldFlags(pdf.formenv, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
        return "" if is_secret else _string(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, widget)
    # Merging PDFs often loses the form, and keeps its fields.
    return _string(raw.FPDFAnnot_GetStringValue, widget, b"V") if kind < 0 else ""


def _string(function: Any, *arguments: Any) -> str:
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size + 2)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())
