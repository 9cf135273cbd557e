"""The pictures on a page, as image files."""

import ctypes
import hashlib
import io

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from postil.formats.images import files as image_files
from postil.formats.images import pictures
from postil.settings import Settings

_MAX_SIDE = 4000


class Exporter:
    """Decodes a picture once, however many pages show it."""

    def __init__(self, pdf: pdfium.PdfDocument, settings: Settings) -> None:
        self._pdf, self._settings = pdf, settings
        self._files: dict[tuple[bytes, bool], bytes] = {}

    def file(self, page: pdfium.PdfPage, drawn: int, matrix: pdfium.PdfMatrix) -> bytes:
        """Empty for a picture too small to show anything."""
        picture = pdfium.PdfObject(ctypes.cast(drawn, raw.FPDF_PAGEOBJECT), page=page, pdf=self._pdf)
        width, height = picture.get_px_size()
        if min(width, height) < pictures.MIN_SIDE:
            return b""
        image_files.check_size(width, height, self._settings)
        is_mirrored = matrix.a * matrix.d < matrix.b * matrix.c
        key = (hashlib.sha256(picture.get_data()).digest(), is_mirrored)
        if key not in self._files:
            # Drawn at its own resolution, with its masks and colour space applied.
            shrink = min(1.0, _MAX_SIDE / max(width, height))
            own = picture.get_matrix()
            picture.set_matrix(pdfium.PdfMatrix(width * shrink, 0, 0, height * shrink))
            try:
                image = _rendered(self._pdf, page, picture)
            finally:
                picture.set_matrix(own)
            if is_mirrored:
                image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
            buffer = io.BytesIO()
            if {"DCTDecode", "JPXDecode"} & set(picture.get_filters()):
                image.save(buffer, "JPEG", quality=90)
            else:
                image.save(buffer, "PNG", compress_level=1)
            self._files[key] = buffer.getvalue()
        return self._files[key]


def _rendered(pdf: pdfium.PdfDocument, page: pdfium.PdfPage, picture: pdfium.PdfImage) -> Image.Image:
    bitmap = raw.FPDFImageObj_GetRenderedBitmap(pdf, page, picture)
    if not bitmap:
        raise pdfium.PdfiumError("The picture could not be decoded.")
    return pictures.flatten(pdfium.PdfBitmap.from_raw(bitmap).to_pil())
