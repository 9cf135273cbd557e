"""Sketches tell knowledge-find which documents cannot hold a text, so that it need not read them.

The full-text index cannot: it knows stems of whole words, and neither running headers nor what spans two chunks.
A sketch is a Bloom filter of a text's short runs of characters. It may say "perhaps" in error, and never "no".
It is named by its reading, whose text never changes, so it cannot go stale. A document without one is read.
"""

import json
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from postil.catalog.contents import Contents, Recent
from postil.catalog.directory import Entry
from postil.catalog.documents import Catalog
from postil.catalog.summaries import shard_of
from postil.storage.blobs import MissingBlob, translated
from postil.text.links import without_marks

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# A change to any of these, or to the hash, needs another name for the stored sketches.
_NAME = "sketches"
# By a run's length, the bits that it sets. A short word has few runs, and the longest ones tell phrases apart.
_BITS_BY_LENGTH = {3: 1, 4: 3, 7: 1}
_MULTIPLIER = 0x9E3779B97F4A7C15
# A word of four letters has only three bits of its own. In fuller sketches, they let too many texts through.
_MAX_FILL = 0.45
_MIN_BITS, _MAX_BITS = 2**8, 2**25
# A sketch begins with a factor of its own for the hashes. Without one, a rare word that shares its bits with common
# words would pass in every text.
_SALT_BYTES = 4

_BLOCK_CHARS = 2**20
_MAX_PROBES = 256
_TURN_SECONDS = 5

_recent = Recent(capacity=256_000_000)


def _folded(text: str) -> str:
    """Whatever matches a text in any case and spacing is folded to the same."""
    return " ".join(text.casefold().split())


def _hashes(folded: str) -> Iterator["NDArray[np.uint64]"]:
    # The intake function has no numpy, and imports this file only to tell whether sketches are missing.
    import numpy as np

    points = np.frombuffer(folded.encode("utf-32-le"), "<u4").astype(np.uint64)
    runs = points
    for length in range(2, max(_BITS_BY_LENGTH) + 1):
        runs = runs[:-1] * np.uint64(_MULTIPLIER) + points[length - 1 :]
        mixed = runs
        for _ in range(_BITS_BY_LENGTH.get(length, 0)):
            mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(_MULTIPLIER)
            yield mixed >> np.uint64(32)


def _blocks(folded: str) -> Iterator[str]:
    """Each also comes without Markdown's marks, since a find tells where those interrupt its words."""
    for start in range(0, len(folded), _BLOCK_CHARS):
        block = folded[start : start + _BLOCK_CHARS + max(_BITS_BY_LENGTH)]
        yield block
        if (unmarked := without_marks(block)) != block:
            yield _folded(unmarked)


def sketch_of(text: str) -> bytes:
    import numpy as np

    folded = _folded(text)
    size = min(max(1 << (8 * len(folded)).bit_length(), _MIN_BITS), _MAX_BITS)
    bits = np.zeros(size, bool)
    salt = zlib.crc32(folded[:_BLOCK_CHARS].encode()) | 0x80000001
    for block in _blocks(folded):
        for hashes in _hashes(block):
            salted = hashes * np.uint64(salt) >> np.uint64(24)
            # numpy would first copy unsigned indexes to signed ones.
            bits[salted.view(np.int64) & (size - 1)] = True
    while len(bits) > _MIN_BITS:
        halved = bits[: len(bits) // 2] | bits[len(bits) // 2 :]
        if np.count_nonzero(halved) > _MAX_FILL * len(halved):
            break
        bits = halved
    return salt.to_bytes(_SALT_BYTES) + np.packbits(bits, bitorder="little").tobytes()


def probes_of(text: str) -> list[int]:
    """The hashes whose bits the sketch of any document with this text has set."""
    probes = {probe for hashes in _hashes(_folded(text)) for probe in hashes.tolist()}
    return list(probes)[:_MAX_PROBES]


def may_hold(sketch: bytes, probes: list[int]) -> bool:
    salt = int.from_bytes(sketch[:_SALT_BYTES])
    mask = 8 * (len(sketch) - _SALT_BYTES) - 1
    for probe in probes:
        bit = probe * salt >> 24 & mask
        if not sketch[_SALT_BYTES + (bit >> 3)] >> (bit & 7) & 1:
            return False
    return True


class Sketches:
    """One blob for each shard of the catalog, and one record with the stamp that each shard had then."""

    def __init__(self, catalog: Catalog, contents: Contents) -> None:
        self._catalog = catalog
        self._contents = contents

    def narrow(self, entries: list[Entry], text: str, deadline: float) -> list[Entry]:
        """Those that may hold the text. `deadline` is on the monotonic clock; what is not judged by then is kept."""
        probes = probes_of(text)
        if not probes:
            return entries
        stamps = self._stamps()
        by_shard: dict[str, list[Entry]] = {}
        for entry in entries:
            by_shard.setdefault(shard_of(entry.id), []).append(entry)

        def narrow_shard(shard: str) -> list[Entry]:
            if shard not in stamps or time.monotonic() > deadline:
                return by_shard[shard]
            sketches = _recent.get(f"{self._key(shard)}/{stamps[shard]}", lambda: self._load(shard), _weight)
            return [entry for entry in by_shard[shard] if _is_possible(entry, sketches, probes)]

        if self._contents.blobs.local_path(_NAME):
            return [entry for shard in by_shard for entry in narrow_shard(shard)]
        with ThreadPoolExecutor(16) as pool:
            return [entry for kept in pool.map(narrow_shard, by_shard) for entry in kept]

    def stale(self) -> dict[str, str]:
        """The shards that have changed since their sketches were gathered, with their present stamps."""
        gathered = self._stamps()
        return {name: stamp for name, stamp in self._catalog.summaries.stamps().items() if gathered.get(name) != stamp}

    def gather(self, must_yield: Callable[[], bool]) -> bool:
        """Adds the missing sketches and drops those of documents that left, for one turn. Tells if that was all."""
        stale = self.stale()
        if not stale:
            return True
        turn_ends = time.monotonic() + _TURN_SECONDS
        # These are read after the stamps, so a shard that changes meanwhile stays stale.
        shards = self._catalog.summaries.shards(stale)
        done: dict[str, str] = {}
        for name, stamp in stale.items():
            self._gather_shard(name, shards[name].entries if name in shards else [])
            done[name] = stamp
            if time.monotonic() > turn_ends or must_yield():
                break
        self._catalog.records.update(self._catalog.state.partition, _NAME, lambda old: (old or {}) | done)
        return len(done) == len(stale)

    def _gather_shard(self, shard: str, entries: list[Entry]) -> None:
        known = self._load(shard)
        sketches = {}
        for entry in entries:
            name = _name_of(entry)
            if name in known:
                sketches[name] = known[name]
            elif entry.reading is not None:
                with suppress(MissingBlob):
                    sketches[name] = sketch_of(text_bytes(self._contents, entry.id, entry.reading).decode())
        if sketches.keys() == known.keys():
            return
        if not sketches:
            self._contents.blobs.delete(self._key(shard))
            return
        sizes = json.dumps({name: len(sketch) for name, sketch in sketches.items()})
        self._contents.blobs.put(self._key(shard), b"".join([sizes.encode(), b"\n", *sketches.values()]))

    def _load(self, shard: str) -> dict[str, bytes]:
        """A line of JSON with each sketch's name and size, then the sketches end to end."""
        try:
            data = self._contents.blobs.get(self._key(shard))
        except MissingBlob:
            return {}
        start = data.index(b"\n") + 1
        sketches = {}
        for name, size in json.loads(data[:start]).items():
            sketches[name] = data[start : start + size]
            start += size
        return sketches

    def _stamps(self) -> dict[str, str]:
        record = self._catalog.records.get(self._catalog.state.partition, _NAME)
        return record.value if record else {}

    def _key(self, shard: str) -> str:
        return f"{self._catalog.workspace}/{_NAME}/{shard}"


def text_bytes(contents: Contents, document_id: str, reading: int) -> bytes:
    """A reading's text in UTF-8. A scan of the library goes past the cache of texts, which it would only empty."""
    key = f"{contents.folder(document_id)}/{reading}/text.md"
    if (path := contents.blobs.local_path(key)) is None:
        return contents.blobs.get(key)
    # obstore hands each read to another thread, which takes longer than reading and scanning a text.
    with translated(key):
        return path.read_bytes()


def _name_of(entry: Entry) -> str:
    return f"{entry.id}.{entry.reading}"


def _is_possible(entry: Entry, sketches: dict[str, bytes], probes: list[int]) -> bool:
    # A document that is being read may have another text by now.
    sketch = sketches.get(_name_of(entry)) if entry.status == "ready" else None
    return sketch is None or may_hold(sketch, probes)


def _weight(sketches: dict[str, bytes]) -> int:
    return sum(len(sketch) + 200 for sketch in sketches.values()) + 200
