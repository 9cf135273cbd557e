"""A Part as it is kept between steps: in slices, so that a long one is never in memory twice."""

from collections.abc import Iterable, Iterator
from itertools import chain

from postil.catalog.contents import Packed, in_batches
from postil.text.model import Part

_SLICES = Packed[Part](Part)


def pack(part: Part) -> bytes:
    """Leaves out the pictures and the words, which are stored by themselves."""
    head = Part(notices=part.notices, scans=part.scans)
    return _SLICES.pack_each(chain([head], map(Part, in_batches(part.blocks))))


def slices_of(packed: Iterable[bytes]) -> Iterator[Part]:
    for data in packed:
        yield from _SLICES.unpack_each(data)


def unpack(data: bytes) -> Part:
    whole, *others = _SLICES.unpack_each(data)
    for other in others:
        whole.blocks += other.blocks
    return whole
