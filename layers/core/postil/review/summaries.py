"""All the findings of a workspace, without reading a record for each cell or each document.

The notes are the truth. A shard's record has a digest of the findings on each of its readings, and whoever writes some
renews that before they answer. Two blobs for each shard hold copies: one of values and statuses, and one of whole
findings. A copy counts only if it has the digest that the record names, and otherwise the notes are read. So the blobs
need no lock, and may lag or be lost. The index writer brings them up to date.
"""

import gzip
import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

from postil.catalog.summaries import shard_of
from postil.errors import StorageFull
from postil.notes.model import Note, Shelf
from postil.notes.store import NoteStore, in_parallel
from postil.review.findings import Brief, Finding, Quotation
from postil.storage.blobs import Blobs, MissingBlob
from postil.storage.records import Json, Records

T = TypeVar("T")

Digests = Mapping[str, str]
"""By a reading's `text_key`."""

# A reader that had to read the notes of more documents than this saves the next one the trouble.
_FEW_READINGS = 3
_SHARDS_AT_ONCE = 8
_FINDING_FIELDS = [each.name for each in fields(Finding)]
_EVIDENCE_AT = _FINDING_FIELDS.index("evidence")


@dataclass(slots=True)
class Copy(Generic[T]):
    """The findings of one reading, by their fields' keys."""

    digest: str
    cells: dict[str, T]
    derived: Any = None
    """A reader may keep here what it has made of the cells."""


@dataclass(frozen=True)
class _Form(Generic[T]):
    """How much of a finding a blob holds. A change to that needs another `name`."""

    name: str
    of: Callable[[Finding], T]
    dump: Callable[[T], Any]
    load: Callable[[list[Any]], T]


def _load_finding(row: list[Any]) -> Finding:
    row[_EVIDENCE_AT] = tuple(map(Quotation._make, row[_EVIDENCE_AT]))
    return Finding(*row)


_BRIEF = _Form[Brief]("values-1", lambda finding: finding.brief, lambda brief: brief, Brief._make)
_WHOLE = _Form[Finding](
    "findings-1", lambda finding: finding, lambda each: [getattr(each, name) for name in _FINDING_FIELDS], _load_finding
)


class FindingSummaries:
    def __init__(self, records: Records, blobs: Blobs, notes: NoteStore, workspace: str) -> None:
        self._records, self._blobs, self._notes = records, blobs, notes
        self._partition = f"{workspace}/grid"
        self._known: dict[str, dict[str, Copy[Brief]]] = {}
        """By shard, the values that this process has read."""

    def digests(self, text_keys: Iterable[str] | None = None) -> dict[str, str]:
        """Of these readings, or of all, if anything was ever recorded on them."""
        wanted = None if text_keys is None else set(text_keys)
        if wanted is not None and len(wanted) <= 100:
            records = list(self._records.get_many(self._partition, set(map(shard_of, wanted))).values())
        else:
            records = list(self._records.scan(self._partition))
        found = {key: digest for record in records for key, digest in record.value.items()}
        return found if wanted is None else {key: digest for key, digest in found.items() if key in wanted}

    def values(self, digests: Digests) -> dict[str, Copy[Brief]]:
        shards = _by_shard(digests)

        def catch_up(shard: str) -> dict[str, Copy[Brief]]:
            return self._completed(_BRIEF, shard, shards[shard], self._known.get(shard, {}))

        # Another thread may put an older state of a shard in its place, so this request keeps what it has read.
        read = {shard: self._known.get(shard, {}) for shard in shards}
        behind = [shard for shard, wanted in shards.items() if _lacking(read[shard], wanted)]
        caught_up = dict(zip(behind, in_parallel(catch_up, behind), strict=True))
        self._known.update(caught_up)
        read |= caught_up
        return {key: read[shard_of(key)][key] for key in digests}

    def findings(self, digests: Digests) -> Iterator[tuple[str, dict[str, Finding]]]:
        """In the order of the documents' ids. Only a few shards are in memory at a time."""
        shards = _by_shard(digests)
        names = sorted(shards)
        for first in range(0, len(names), _SHARDS_AT_ONCE):
            batch = names[first : first + _SHARDS_AT_ONCE]
            loaded = in_parallel(lambda shard: self._completed(_WHOLE, shard, shards[shard], {}), batch)
            for shard, copies in zip(batch, loaded, strict=True):
                yield from ((key, copies[key].cells) for key in sorted(shards[shard]))

    def read(self, text_key: str) -> Copy[Finding]:
        """From the notes themselves."""
        notes = list(self._notes.scan(Shelf.named(f"{text_key}-finding")))
        return Copy(_digest(notes), {note.name: Finding.of(note) for note in notes})

    def follow(self, text_key: str) -> Copy[Finding]:
        """Call after each change to a reading's findings. After a crash, the document's mark has the writer do so."""
        copy = Copy[Finding]("", {})

        # The record is read before the notes are, so an old digest never takes the place of a newer one.
        def renew(digests: Json | None) -> Json | None:
            nonlocal copy
            copy = self.read(text_key)
            if not copy.cells or (digests or {}).get(text_key) == copy.digest:
                return None
            return (digests or {}) | {text_key: copy.digest}

        self._records.update(self._partition, shard_of(text_key), renew)
        return copy

    def save(self, copies: Mapping[str, Copy[Finding]]) -> None:
        """Puts these into the blobs."""
        for shard, digests in _by_shard({key: copy.digest for key, copy in copies.items() if copy.cells}).items():
            self._save_in(_BRIEF, shard, digests, copies)
            self._save_in(_WHOLE, shard, digests, copies)

    def purge(self, document_id: str) -> None:
        def others(by_key: Mapping[str, T]) -> dict[str, T]:
            return {key: each for key, each in by_key.items() if not key.startswith(f"{document_id}.")}

        def purge_from(form: _Form[Any]) -> None:
            stored = self._load(form, shard)
            if len(others(stored)) < len(stored):
                self._blobs.put_even_if_full(self._key(form, shard), _packed(form, others(stored)))

        shard = shard_of(document_id)
        if self._records.get(self._partition, shard) is None:
            return
        self._records.update(self._partition, shard, lambda old: others(old) if old and others(old) != old else None)
        purge_from(_BRIEF)
        purge_from(_WHOLE)
        self._known.pop(shard, None)

    def _save_in(self, form: _Form[T], shard: str, digests: Digests, copies: Mapping[str, Copy[Finding]]) -> None:
        stored = self._load(form, shard)
        if lacking := _lacking(stored, digests):
            self._store(form, shard, stored | {key: _in_form(form, copies[key]) for key in lacking})

    def _completed(self, form: _Form[T], shard: str, wanted: Digests, known: dict[str, Copy[T]]) -> dict[str, Copy[T]]:
        """Has a copy of each wanted reading that is at least as new as its digest."""
        stored = self._load(form, shard)
        still_good = {key: known[key] for key, digest in wanted.items() if key in known and known[key].digest == digest}
        copies = stored | still_good
        lacking = _lacking(copies, wanted)
        copies |= {key: _in_form(form, self.read(key)) for key in lacking}
        if len(lacking) > _FEW_READINGS:
            self._store(form, shard, copies)
        return copies

    def _load(self, form: _Form[T], shard: str) -> dict[str, Copy[T]]:
        try:
            stored = json.loads(gzip.decompress(self._blobs.get(self._key(form, shard))))
        except (MissingBlob, gzip.BadGzipFile, EOFError, zlib.error, ValueError):
            return {}
        copies = {}
        for key, (digest, cells) in stored.items():
            copies[key] = Copy(digest, {name: form.load(cell) for name, cell in cells.items()})
        return copies

    def _store(self, form: _Form[T], shard: str, copies: Mapping[str, Copy[T]]) -> None:
        # A full disk must not keep anyone from reading their findings.
        with suppress(StorageFull):
            self._blobs.put(self._key(form, shard), _packed(form, copies))

    def _key(self, form: _Form[T], shard: str) -> str:
        return f"{self._partition}/{shard}-{form.name}.json.gz"


def _packed(form: _Form[T], copies: Mapping[str, Copy[T]]) -> bytes:
    stored = {}
    for key, copy in copies.items():
        stored[key] = [copy.digest, {name: form.dump(cell) for name, cell in copy.cells.items()}]
    return gzip.compress(json.dumps(stored, separators=(",", ":")).encode(), compresslevel=1, mtime=0)


def _in_form(form: _Form[T], copy: Copy[Finding]) -> Copy[T]:
    return Copy(copy.digest, {name: form.of(finding) for name, finding in copy.cells.items()})


def _lacking(copies: Mapping[str, Copy[T]], wanted: Digests) -> list[str]:
    return [key for key, digest in wanted.items() if key not in copies or copies[key].digest != digest]


def _by_shard(digests: Digests) -> dict[str, dict[str, str]]:
    shards: dict[str, dict[str, str]] = defaultdict(dict)
    for key, digest in digests.items():
        shards[shard_of(key)][key] = digest
    return shards


def _digest(notes: list[Note]) -> str:
    states = [(note.name, note.stamp, note.version, note.is_stale) for note in notes]
    return hashlib.sha256(json.dumps(states).encode()).hexdigest()[:12]
