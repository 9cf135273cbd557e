"""The child process of `display`. It answers one request after another, until its input is closed."""

import faulthandler
import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image, ImageChops, ImageDraw

from postil.errors import PostilError, classify
from postil.formats import steps
from postil.formats.display import MAX_SECONDS
from postil.formats.images import pictures
from postil.formats.registry import reader_for
from postil.settings import Settings
from postil.text.model import Box, Original

Answer = tuple[Any, bytes]
"""What goes back as JSON, and the bytes that follow it."""

# The viewer's yellow.
_HIGHLIGHT = "#ffe27a"
_OUTLINE = "#f07800"
_HIGHLIGHT_MARGIN_PIXELS = 2


def _page_image(
    format_name: str, original: Original, page: int, dpi: int, max_bytes: int, as_jpeg: bool, marks: list[Box]
) -> Answer:
    image = reader_for(format_name).render(original, page, dpi)
    data, media_type = pictures.encode(_highlighted(image, marks) if marks else image, max_bytes, as_jpeg)
    return media_type, data


def _highlighted(image: Image.Image, marks: list[Box]) -> Image.Image:
    """As a marker pen does it: paper turns yellow, and ink stays dark."""
    ink, margin = Image.new("RGB", image.size, "white"), _HIGHLIGHT_MARGIN_PIXELS
    rectangles = []
    for left, top, right, bottom in marks:
        across = sorted((left * image.width, right * image.width))
        down = sorted((top * image.height, bottom * image.height))
        rectangles.append((across[0] - margin, down[0] - margin, across[1] + margin, down[1] + margin))
        ImageDraw.Draw(ink).rectangle(rectangles[-1], _HIGHLIGHT)
    marked = ImageChops.multiply(image.convert("RGB"), ink)
    # Yellow alone is lost on a page that is dark or yellow itself.
    for rectangle in rectangles:
        ImageDraw.Draw(marked).rectangle(rectangle, outline=_OUTLINE)
    return marked


def _picture(max_bytes: int, data: bytes = b"") -> Answer:
    encoded, media_type = pictures.encode(pictures.decode(data), max_bytes)
    return media_type, encoded


def _page_sizes(format_name: str, original: Original, pages: list[int]) -> Answer:
    return [reader_for(format_name).page_size(original, page) or (1, 1) for page in pages], b""


def _words(format_name: str, original: Original, page: int) -> Answer:
    return [(word.text, *map(float, word.box)) for word in reader_for(format_name).words(original, page)], b""


def _warm_up() -> Answer:
    reader_for("pdf")
    return None, b""


_TASKS: dict[str, Callable[..., Answer]] = {
    "page_image": _page_image,
    "picture": _picture,
    "page_sizes": _page_sizes,
    "words": _words,
    "warm_up": _warm_up,
}


def _answer(arguments: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
    task = _TASKS[arguments.pop("task")]
    if file := arguments.get("original"):
        settings = Settings.model_construct(**file["limits"])
        arguments["original"] = Original(Path(file["path"]), file["filename"], settings)
    try:
        with steps.parsing(arguments.get("format_name", "as a picture")):
            result, data = task(**arguments)
    except Exception as error:
        if not isinstance(error, PostilError):
            traceback.print_exc()
        return {"error": classify(error).as_json()}, b""
    return {"result": result}, data


def main() -> None:
    # What a decoder prints must not get among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        if data := sys.stdin.buffer.read(request.pop("size")):
            request["data"] = data
        # The server ends a child that hangs. This ends one whose server was killed meanwhile.
        faulthandler.dump_traceback_later(2 * MAX_SECONDS, exit=True)
        answer, data = _answer(request)
        faulthandler.cancel_dump_traceback_later()
        answers.writelines([json.dumps({**answer, "size": len(data)}).encode(), b"\n", data])
        answers.flush()


if __name__ == "__main__":
    main()
