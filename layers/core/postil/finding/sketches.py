"""Sketches tell knowledge-find which documents cannot hold a text, so that it need not read them.

The full-text index cannot: it knows stems of whole words, and neither running headers nor what spans two chunks.
A sketch is named by its reading, whose text never changes, so it cannot go stale. A document without one is read.
"""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from postil.catalog.contents import Contents, Recent
from postil.catalog.directory import Entry
from postil.catalog.documents import Catalog
from postil.catalog.summaries import shard_of
from postil.errors import Damaged
from postil.finding.bloom import may_hold, probes_of, sketch_of
from postil.finding.texts import VERSION, Texts
from postil.storage.blobs import MissingBlob
from postil.text.phrases import Phrase

_NAME = "sketches"
_TURN_SECONDS = 5

_recent = Recent(capacity=256_000_000)


class Sketches:
    """One blob for each shard of the catalog, and one record with the stamp that each shard had then."""

    def __init__(self, catalog: Catalog, contents: Contents) -> None:
        self._catalog = catalog
        self._contents = contents

    def narrow(self, entries: list[Entry], phrase: Phrase, deadline: float) -> list[Entry]:
        """Those that may hold the phrase. What is not judged by `deadline`, on the monotonic clock, is kept."""
        probes = probes_of(phrase)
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
        present = {name: f"{VERSION}.{stamp}" for name, stamp in self._catalog.summaries.stamps().items()}
        return {name: stamp for name, stamp in present.items() if gathered.get(name) != stamp}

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
        sketches = {name: known[name] for name in map(_name_of, entries) if name in known}
        lacking = [entry for entry in entries if entry.reading is not None and _name_of(entry) not in known]
        texts = Texts(self._catalog, self._contents)
        for document in texts.editions(lacking, are_named=False):
            with suppress(MissingBlob, Damaged):
                sketches[f"{document.text_key}.{VERSION}"] = sketch_of(texts.store_visible(document))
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


def _name_of(entry: Entry) -> str:
    return f"{entry.id}.{entry.reading}.{VERSION}"


def _is_possible(entry: Entry, sketches: dict[str, bytes], probes: list[int]) -> bool:
    # A document that is being read may have another text by now.
    sketch = sketches.get(_name_of(entry)) if entry.status == "ready" else None
    return sketch is None or may_hold(sketch, probes)


def _weight(sketches: dict[str, bytes]) -> int:
    return sum(len(sketch) + 200 for sketch in sketches.values()) + 200
