"""Records as objects, swapped by conditional puts.

A bucket has no conditional delete. So a record is first swapped for a tombstone, which nobody may write over, and
only then deleted. Tombstones that stayed would make every listing of a busy partition longer.
"""

import json
import re
import secrets
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from tenacity import Retrying, retry_if_exception, retry_if_result, stop_after_attempt, stop_after_delay, wait_fixed

from postil.errors import InvalidArgument, Unavailable
from postil.storage.blobs import Blobs, translated
from postil.storage.bucket.address import Bucket
from postil.storage.records import ANY, SYSTEM, Json, Record, Records, Stale, encode

# Some servers keep an object as a file.
_MAX_NAME_CHARS = 255
_THREADS = 16
# A tombstone that is there this long was left by a process that died.
_ABANDONED_SECONDS = 10.0
# Google Cloud Storage changes an object at most once a second, so it may refuse to delete a new tombstone.
_THROTTLED_SECONDS = 1.1


@dataclass(frozen=True, slots=True)
class _Object:
    content: bytes
    version: str

    @property
    def value(self) -> Json | None:
        """None for a tombstone."""
        value: Json | None = json.loads(self.content)["value"]
        return value


class BucketRecords(Records):
    def __init__(self, bucket: Bucket) -> None:
        self._bucket, self._blobs = bucket, Blobs(bucket.store)
        self._listed = lru_cache(maxsize=20_000)(lambda path, _etag: self._read(path))

    def probe(self) -> None:
        """Some servers ignore preconditions, and would lose writes without a word."""
        path = _path(f"{SYSTEM}/probes", secrets.token_hex(8))
        try:
            first = self._swap(path, "{}", None)
            self._swap(path, "{}", first)
        except Stale:
            raise InvalidArgument(
                f"{self._bucket.url} took no conditional write. Check that the bucket exists; Postil does not make it."
            ) from None
        try:
            for outdated in (None, first):
                with suppress(Stale):
                    self._swap(path, "{}", outdated)
                    raise InvalidArgument(
                        f"The server of {self._bucket.url} ignores conditional writes, so records could be lost. "
                        "Upgrade it, or use another."
                    )
        finally:
            self._blobs.delete(path)

    def get(self, partition: str, key: str) -> Record | None:
        can_exist = 0 < len(_escaped(key)) <= _MAX_NAME_CHARS
        return _record(key, self._read(_path(partition, key))) if can_exist else None

    def get_many(self, partition: str, keys: Iterable[str]) -> dict[str, Record]:
        with ThreadPoolExecutor(_THREADS) as pool:
            return {each.key: each for each in pool.map(lambda key: self.get(partition, key), set(keys)) if each}

    def put(self, partition: str, key: str, value: Json, expected: str | None = ANY) -> str:
        path, text = _path(partition, key), encode(value)
        if expected not in (None, ANY):
            return self._swap(path, text, expected)
        for _ in range(100):
            standing = self._past_tombstones(path)
            if standing and expected is None:
                raise Stale
            with suppress(Stale):
                return self._swap(path, text, standing.version if standing else None)
        raise Unavailable("Too many writers are changing the same record. Try again.")

    def delete(self, partition: str, key: str, expected: str = ANY) -> None:
        path = _path(partition, key)
        if expected != ANY:
            self._bury(path, expected)
            return
        while standing := self.get(partition, key):
            with suppress(Stale):
                self._bury(path, standing.version)
                return

    def page(self, partition: str, prefix: str = "", after: str | None = None, limit: int = 1000) -> list[Record]:
        """A listing has no promised order, so it is read whole. A record is fetched only if it has changed."""
        folder = _path(partition, prefix).rpartition("/")[0] if len(prefix) >= 2 else _folder(partition)
        blobs = {_unescaped(blob.key.rpartition("/")[2]): blob for blob in self._blobs.list(folder)}
        keys = sorted(key for key in blobs if key.startswith(prefix) and (after is None or key > after))
        records: list[Record] = []
        with ThreadPoolExecutor(_THREADS) as pool:
            while keys and (wanted := limit - len(records)):
                batch, keys = keys[:wanted], keys[wanted:]
                objects = pool.map(lambda key: self._listed(blobs[key].key, blobs[key].etag), batch)
                records += filter(None, map(_record, batch, objects))
        return records

    def _read(self, path: str) -> _Object | None:
        with translated(path), suppress(FileNotFoundError):
            reply = obstore.get(self._bucket.store, path)
            version = _version(reply.meta)
            return _Object(bytes(reply.bytes()), version)
        return None

    def _swap(self, path: str, text: str, version: str | None) -> str:
        # An ETag is a hash of the content, so without the nonce an old version could come to hold again.
        content = f'{{"nonce":"{secrets.token_hex(8)}","value":{text}}}'.encode()
        e_tag, _, generation = (version or "").partition(" ")
        mode: Any = {"e_tag": e_tag} | ({"version": generation} if generation else {}) if version else "create"
        with translated(path), suppress(PreconditionError, AlreadyExistsError, FileNotFoundError):
            return _version(obstore.put(self._bucket.store, path, content, mode=mode))
        # A put whose reply was lost is sent again, and then finds itself in the way.
        if (standing := self._read(path)) and standing.content == content:
            return standing.version
        raise Stale

    def _bury(self, path: str, version: str) -> bool:
        """Whether the tombstone is gone too."""
        self._swap(path, "null", version)
        # Sent twice, a deletion could hit a record that was made in between, so only a refused one is repeated.
        retrying = Retrying(
            retry=retry_if_exception(lambda error: "429 Too Many Requests" in str(error)),
            wait=wait_fixed(_THROTTLED_SECONDS),
            stop=stop_after_attempt(3),
            reraise=True,
        )
        # If it fails, the tombstone serves.
        with suppress(BaseError, OSError):
            retrying(obstore.delete, self._bucket.without_retries, path)
            return True
        return False

    def _past_tombstones(self, path: str) -> _Object | None:
        while (standing := self._read(path)) and standing.value is None:
            if self._is_abandoned(path, standing):
                with suppress(Stale):
                    if not self._bury(path, standing.version):
                        raise Unavailable("The bucket refused a deletion. Check the credentials, and try again.")
        return standing

    def _is_abandoned(self, path: str, tombstone: _Object) -> bool:
        """Waits for the process that wrote the tombstone to delete it."""
        retrying = Retrying(
            retry=retry_if_result(bool),
            wait=wait_fixed(0.02),
            stop=stop_after_delay(_ABANDONED_SECONDS),
            retry_error_callback=lambda _: True,
        )
        return retrying(lambda: self._read(path) == tombstone)


def _record(key: str, found: _Object | None) -> Record | None:
    return None if found is None or (value := found.value) is None else Record(key, value, found.version)


def _version(meta: Any) -> str:
    """Google Cloud Storage swaps by an object's generation, the others by its ETag."""
    return f"{meta['e_tag']} {meta.get('version') or ''}"


def _folder(partition: str) -> str:
    workspace, _, name = partition.partition("/")
    return f"{workspace}/records/{_escaped(name) or '='}"


def _path(partition: str, key: str) -> str:
    """With folders by a key's start, a listing by prefix reads a small share of its partition."""
    return f"{_folder(partition)}/{_escaped(key[:2])}/{_escaped(key)}"


def _escaped(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", lambda found: f"={found[0].encode(errors='replace').hex()}=", name)


def _unescaped(name: str) -> str:
    return re.sub(r"=([0-9a-f]+)=", lambda found: bytes.fromhex(found[1]).decode(), name)
