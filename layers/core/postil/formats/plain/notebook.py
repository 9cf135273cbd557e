"""Jupyter notebooks: their Markdown, their code, and the outputs that were saved. Nothing is run."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from postil.errors import Unreadable
from postil.formats import limits
from postil.formats.decoding import decode
from postil.formats.enclosed import read_html
from postil.formats.images import pictures
from postil.formats.plain.markdown import blocks_of
from postil.formats.reader import Reader
from postil.settings import Settings
from postil.text.fences import fenced
from postil.text.model import Block, Notice, Original, Part

Json = dict[str, Any]

_DATA_URL = re.compile(r"data:(?P<type>[\w.+-]+/[\w.+-]+)(?:;[\w=-]+){0,3};base64,(?P<data>[A-Za-z0-9+/=]+)")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_OBJECT_NAME = re.compile(r"<[^<>\n]*>")
# The third version of the format has short names, and keeps them in the output itself.
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "png", "jpeg")
_NOT_SHOWN = "An interactive output, such as a widget or a plot drawn by a script, was not read."


class NotebookReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        decoded = decode(original.path.read_bytes())
        part = Part(notices=decoded.notices)
        budget = limits.TextBudget(original.settings)
        cells, language = _parse(decoded.text)
        writer = _Writer(part, language, original.settings)
        for number, cell in enumerate(cells, 1):
            try:
                part.blocks += budget.watch(writer.cell(cell))
            except (AttributeError, LookupError, TypeError, ValueError):
                part.notices.append(Notice(f"Cell {number} is damaged, and was not read in full. Save the file again."))
        return part


def _parse(text: str) -> tuple[list[Json], str]:
    """The cells, and the language of their code."""
    try:
        notebook = json.loads(text, strict=False)
        sheets = notebook.get("worksheets") or [notebook]
        metadata = notebook.get("metadata") or {}
        language = metadata.get("language_info", {}).get("name") or metadata.get("kernelspec", {}).get("language")
        return [cell for sheet in sheets for cell in sheet["cells"]], str(language or "")
    except json.JSONDecodeError as error:
        fault = f"its JSON breaks at line {error.lineno:,}"
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        fault = "it has no list of cells"
    raise Unreadable(f"The notebook is damaged or cut short: {fault}. Save or download it again.")


class _Writer:
    def __init__(self, part: Part, language: str, settings: Settings) -> None:
        self._part = part
        self._language = language
        self._settings = settings

    def cell(self, cell: Json) -> Iterator[Block]:
        source, inline_pictures = self._without_data(_joined(cell["input"] if "input" in cell else cell["source"]))
        if cell["cell_type"] == "markdown":
            yield from blocks_of(source)
        elif cell["cell_type"] == "heading":
            yield from blocks_of(f"{'#' * min(cell['level'], 6)} {source}")
        else:
            yield fenced(source, self._language if cell["cell_type"] == "code" else "")
        yield from inline_pictures
        for name, versions in (cell.get("attachments") or {}).items():
            yield from self._picture(versions, name)
        for output in cell.get("outputs") or []:
            yield from self._output(output)

    def _output(self, output: Json) -> Iterator[Block]:
        """An output is saved in several versions, of which the one that says most is read."""
        if "ename" in output:
            yield from self._printed(f"{output['ename']}: {output['evalue']}")
            return
        versions = output.get("data", output)
        plain = _joined(versions.get("text/plain") or versions.get("text") or "")
        page = _joined(versions.get("text/html") or versions.get("html") or "")
        written = _joined(versions.get("text/markdown") or versions.get("text/latex") or "")
        # Where the plain version only names the object, as in <Figure size 640x480>, it says nothing.
        says_nothing = not plain or _OBJECT_NAME.fullmatch(plain.strip())
        if any(kind in versions for kind in (*_PICTURE_TYPES, "image/svg+xml")):
            yield from self._picture(versions, "")
        elif page and (says_nothing or "<table" in page):
            yield from self._page(page)
        elif written:
            text, inline_pictures = self._without_data(written)
            yield from (*blocks_of(text), *inline_pictures)
        elif "application/json" in versions:
            yield from self._printed(json.dumps(versions["application/json"], ensure_ascii=False))
        else:
            yield from self._printed(plain)
            if any(kind.startswith("application/") for kind in versions):
                self._part.notices.append(Notice(_NOT_SHOWN))

    def _page(self, page: str) -> list[Block]:
        found = read_html(page, self._settings)
        self._part.pictures |= found.pictures
        self._part.scans += found.scans
        self._part.notices += found.notices if found.blocks else [Notice(_NOT_SHOWN)]
        return found.blocks

    def _printed(self, text: str) -> list[Block]:
        # A progress bar writes its line again after each carriage return.
        lines = (line.rstrip("\r").rpartition("\r")[2] for line in _TERMINAL_CODES.sub("", text).split("\n"))
        text, inline_pictures = self._without_data("\n".join(lines))
        return [fenced(text, "output"), *inline_pictures]

    def _picture(self, versions: Json, alt: str) -> list[Block]:
        for kind in _PICTURE_TYPES:
            if kind in versions:
                return self._embed(base64.b64decode(_joined(versions[kind]) + "=="), alt)
        return self._embed(_joined(versions.get("image/svg+xml", "")).encode(), alt)

    def _without_data(self, text: str) -> tuple[str, list[Block]]:
        """The text without the base64 of its data URLs, and the pictures that those held."""
        found: list[Block] = []

        def take(url: re.Match[str]) -> str:
            if url["type"].startswith("image/"):
                with suppress(ValueError):
                    found.extend(self._embed(base64.b64decode(url["data"] + "=="), ""))
            return f"data:{url['type']}"

        return _DATA_URL.sub(take, text), found

    def _embed(self, data: bytes, alt: str) -> list[Block]:
        return pictures.embed(self._part, data, alt, None, self._settings)


def _joined(text: str | list[str]) -> str:
    return "".join(text).replace("\r\n", "\n")
