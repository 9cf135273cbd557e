"""Draws what the layout made of a page: `python -m postil.formats.pdf.picture FILE.pdf PAGE OUT.png`."""

import argparse
from contextlib import closing
from pathlib import Path

from PIL import ImageDraw
from PIL.Image import Image

from postil.errors import PostilError
from postil.formats.pdf.file import opened
from postil.formats.pdf.page import Page
from postil.formats.pdf.reader import PdfReader
from postil.layout import document
from postil.layout.page import Sketch
from postil.settings import Settings
from postil.text.model import Box, Original, Part

COLUMN, CELL, BLOCK = (0, 160, 0), (255, 140, 0), (0, 70, 255)
_DPI = 130


def draw(path: Path, number: int) -> Image:
    """Columns are green and cells orange. Blocks are blue, with their kind and their place in the reading order.

    Only this page's text layer is read, so headings and running headers that need the other pages may differ.
    """
    original = Original(path, path.name, Settings())
    sketch = Sketch()
    with opened(original) as pdf:
        if not 1 <= number <= len(pdf):
            raise ValueError(f"There is no page {number}. Give one from 1 to {len(pdf)}.")
        with closing(pdf[number - 1]) as page:
            blocks = document.finish(Page(pdf, page, number).blocks(Part(), sketch))
    image = PdfReader().render(original, number, _DPI).convert("RGB")
    pen = ImageDraw.Draw(image)

    def frame(box: Box, colour: tuple[int, int, int], margin: int) -> None:
        left, top, right, bottom = (
            box[0] * image.width,
            box[1] * image.height,
            box[2] * image.width,
            box[3] * image.height,
        )
        pen.rectangle((left - margin, top - margin, right + margin, bottom + margin), outline=colour)

    for box in sketch.columns:
        frame(box, COLUMN, 5)
    for box in sketch.cells:
        frame(box, CELL, 0)
    for order, block in enumerate(blocks, 1):
        if block.box and block.kind != "table_row":
            frame(block.box, BLOCK, 2)
            pen.text((block.box[0] * image.width, block.box[1] * image.height - 13), f"{order} {block.kind}", BLOCK)
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=draw.__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("page", type=int)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    try:
        draw(options.file, options.page).save(options.picture)
    except (PostilError, OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
