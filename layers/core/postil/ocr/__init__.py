"""Reads the text in an image, however it is turned, and lays it out like a PDF's."""

from postil.ocr.page_image import DPI
from postil.ocr.reading import read

__all__ = ["DPI", "read"]
