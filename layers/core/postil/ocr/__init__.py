"""Reads the text in an image, however it is turned, and lays it out like a PDF's."""

from postil.ocr.reading import DPI, read
from postil.ocr.tesseract import installed_languages

__all__ = ["DPI", "installed_languages", "read"]
