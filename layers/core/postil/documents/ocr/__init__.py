"""Reads the text in an image, however it is turned, and lays it out like a PDF's."""

from postil.documents.ocr.reading import DPI, read
from postil.documents.ocr.tesseract import installed_languages

__all__ = ["DPI", "installed_languages", "read"]
