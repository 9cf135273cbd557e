"""Finds compressed content that is corrupt. PDFium reads it as far as it can, and says nothing of the rest."""

import mmap
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

_STREAM_START = re.compile(rb"stream\r?\n")
_DEFLATED = re.compile(rb"/Filter\s*\[?\s*/FlateDecode")
_HOLDS_NO_TEXT = re.compile(rb"/Subtype\s*/Image|/Length1|/EmbeddedFile")
"""Pictures, fonts and attachments are most of a file's bytes."""
_MAX_DICTIONARY_BYTES = 2000
_STEP_BYTES = 4096
"""Deflate unpacks to a thousand times its size at most, so this bounds the memory."""
_MAX_GROWTH = 100
"""A stream is not followed further once it has grown by this factor, which bounds the time."""


def has_corrupt_content(path: Path) -> bool:
    """The file must not be encrypted."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(_is_corrupt(data, place) for place in _deflated_streams(data))


def _deflated_streams(data: mmap.mmap) -> Iterator[range]:
    end = 0
    while found := _STREAM_START.search(data, end):
        before = data[max(found.start() - _MAX_DICTIONARY_BYTES, end) : found.start()]
        dictionary = before.rpartition(b" obj")[2]
        stop = data.find(b"endstream", found.end())
        if stop < 0:
            return
        is_empty = stop - found.end() <= len(b"\r\n")
        if not is_empty and _DEFLATED.search(dictionary) and not _HOLDS_NO_TEXT.search(dictionary):
            yield range(found.end(), stop)
        end = stop + len(b"endstream")


def _is_corrupt(data: mmap.mmap, place: range) -> bool:
    """A stream that lacks only its checksum is sound, since some programs write none."""
    inflater = zlib.decompressobj()
    unpacked = 0
    for start in place[::_STEP_BYTES]:
        packed = data[start : min(start + _STEP_BYTES, place.stop)]
        if inflater.eof or unpacked > _MAX_GROWTH * len(place):
            break
        try:
            unpacked += len(inflater.decompress(packed))
        except zlib.error:
            return True
    return False
