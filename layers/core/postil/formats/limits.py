"""Stops a small file from growing past the worker's memory while it is read."""

import sys
from collections.abc import Iterable, Iterator

from postil.errors import LimitExceeded
from postil.settings import Settings
from postil.text.model import Block

MAX_NODES = 4_000_000
"""The elements and attributes that are held as a tree at one time. They take about 1 GB."""


def check_nodes(count: int) -> None:
    if count > MAX_NODES:
        raise LimitExceeded(
            f"The file's markup is too large to read: the limit is {MAX_NODES:,} elements in one piece. Split it."
        )


def check_cells(count: int, settings: Settings) -> None:
    if count > settings.max_cells:
        raise LimitExceeded.of("The file has too many filled cells", "max_cells", settings.max_cells, "Split it.")


class TextBudget:
    """Packing, shared strings and merged cells all multiply text. No file may yield more than a text file can hold."""

    def __init__(self, settings: Settings) -> None:
        self._limit = self._left = settings.max_file_bytes

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise LimitExceeded.of("The file's text takes too many bytes", "max_file_bytes", self._limit, "Split it.")

    def watch(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            self.spend(sys.getsizeof(block.text or "".join([row.texts for row in block.rows])))
            yield block
