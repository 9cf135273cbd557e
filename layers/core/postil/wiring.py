"""The one place that chooses back ends and puts the parts together.

What needs numpy, LanceDB or a model is imported when it is first used: a cold `tools/list` must not wait for them,
and the zip Lambda does not have them.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from postil.annotation.list_links import ListLinks
from postil.annotation.overlay import AnnotationOverlay
from postil.annotation.sessions import Sessions
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.tasks import Tasks
from postil.errors import Damaged, InvalidArgument, StorageFull, classify
from postil.exchange.foreign_annotations import ForeignAnnotationStore
from postil.ingest.admission import Admission
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.sweep import Sweep
from postil.ingest.uploads import Uploads
from postil.ingest.web import WebFetcher
from postil.notes.store import NoteStore
from postil.notes.writing import Writes
from postil.outline.overlay import OutlineOverlay
from postil.outline.store import Outlines
from postil.review.fields import FieldStore
from postil.review.store import Findings
from postil.review.summaries import FindingSummaries
from postil.search.index.importing import import_lancedb
from postil.search.index.location import IndexLocation
from postil.search.overlay import Overlay
from postil.settings import Settings
from postil.storage.blobs import Blobs
from postil.storage.lease import Lease
from postil.storage.links import HostedLinks, Links, ServerLinks
from postil.storage.queue import Queue
from postil.storage.records import SYSTEM, Records
from postil.storage.reserve import Reserve

if TYPE_CHECKING:
    from postil.ingest.inbox import Inbox
    from postil.ingest.pipeline import Pipeline
    from postil.ingest.stages import Fetcher
    from postil.ingest.writer import IndexWriter
    from postil.search.searcher import Searcher
    from postil.storage.aws.stack import Stack
    from postil.storage.sqlite_file import SqliteFile


@dataclass(frozen=True)
class Backends:
    blobs: Blobs
    records: Records
    queue: Queue
    links: Links
    index: IndexLocation
    """The root of `blobs`, as LanceDB reaches it."""
    fetchers: Mapping[str, "Fetcher"] = field(default_factory=dict)
    """For kinds of Origin beyond `url` and `upload`."""
    runs_workers: bool = True
    """Whether the queue is served by this machine's processes."""
    stack: "Stack | None" = None
    """The deployed stack that these belong to."""
    node: Lease | None = None
    """Where several machines can reach a store whose queue lies on one, this tells which."""
    own_paths: Sequence[Path] = ()
    """The store's files and folders on this machine."""
    sqlite_files: Sequence["SqliteFile"] = ()
    """Those behind `records` and `queue`, in that order."""
    reserve: Reserve | None = None


def backends_for(settings: Settings) -> Backends:
    if settings.stack:
        from postil.storage.aws.account import Account
        from postil.storage.aws.stack import Stack

        stack = Stack.named(settings.stack, Account())
        stack.mark_bucket()
        return stack_backends(stack)
    if "://" in settings.store:
        return _in_bucket(settings.store)
    return _embedded(Path(settings.store).expanduser().resolve())


def stack_backends(stack: "Stack") -> Backends:
    from postil.storage.aws import dynamodb, s3, sqs
    from postil.storage.aws.stack import STORE_PREFIX

    account, bucket = stack.account, stack.bucket
    blobs = Blobs(s3.object_store(account, bucket, STORE_PREFIX))
    records = dynamodb.DynamoRecords(account, stack.table)
    return Backends(
        blobs,
        records,
        sqs.SqsQueue(account, stack.queue_prefix, stack.shares_workers),
        HostedLinks(records, blobs, s3.S3Links(account, bucket, STORE_PREFIX)),
        IndexLocation(f"s3://{bucket}/{STORE_PREFIX}", s3.LanceOptions(account)),
        fetchers={"inbox": s3.Objects(account, bucket).download},
        runs_workers=False,
        stack=stack,
    )


def _in_bucket(url: str) -> Backends:
    from postil.storage.bucket.address import Bucket
    from postil.storage.bucket.records import BucketRecords
    from postil.storage.sqlite import SqliteQueue

    bucket = Bucket.at(url)
    records = BucketRecords(bucket)
    records.probe()
    # Named by the store and not its address: one address can lead to different stores, as endpoints change.
    own = records.update(f"{SYSTEM}/meta", "id", lambda old: None if old else {"id": secrets.token_hex(8)})
    assert own is not None
    # The sweep queues again whatever this file loses, so it may lie in a cache.
    queue = SqliteQueue(user_cache_path("postil") / "queues" / f"{own['id']}.sqlite")
    node = Lease(records, f"{SYSTEM}/meta", "node", owner=queue.identity)
    index = IndexLocation(bucket.url, bucket.lance_options)
    links = ServerLinks(records)
    return Backends(Blobs(bucket.store), records, queue, links, index, node=node, sqlite_files=[queue.file])


def _embedded(folder: Path) -> Backends:
    from postil.storage.sqlite import SqliteQueue, SqliteRecords

    blobs, queue_path = folder / "blobs", folder / "queue.sqlite"
    reserve = Reserve(folder / "reserve")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Every release makes these two after the records' table, even in a store that holds only keys.
        was_used = blobs.exists() or queue_path.exists()
        records = SqliteRecords(folder / "records.sqlite", must_exist=was_used, reserve=reserve)
        queue = SqliteQueue(queue_path, reserve)
        reserve.refill()
    except Damaged:
        raise
    except Exception as error:
        if isinstance(meaning := classify(error), StorageFull):
            raise meaning from error
        raise InvalidArgument(
            f"The store {folder} cannot be opened ({error}). Give `--store` a writable folder."
        ) from error
    return Backends(
        Blobs.in_folder(blobs, reserve),
        records,
        queue,
        ServerLinks(records),
        IndexLocation(str(blobs)),
        own_paths=[blobs, reserve.folder, *records.file.paths, *queue.file.paths],
        sqlite_files=[records.file, queue.file],
        reserve=reserve,
    )


class Workspace:
    """Everything that works on one workspace's documents. Nothing in it can reach another's.

    Only `application` uses these parts. Everything above it calls that.
    """

    def __init__(self, name: str, settings: Settings, backends: Backends) -> None:
        self.name, self.settings, self.backends = name, settings, backends
        self.catalog = Catalog(backends.records, name, settings.model)
        self.contents = Contents(backends.blobs, name, settings)
        self.tasks = Tasks(backends.records, backends.queue, name)
        self.uploads = Uploads(settings, backends.records, backends.blobs, backends.links, name)
        self.web = WebFetcher(settings)
        self.notes = NoteStore(backends.records, name)
        self.writes = Writes(self.catalog, self.tasks, self.notes)
        self.sessions = Sessions(settings, self.catalog, self.contents, self.tasks, self.notes, self.writes)
        self.outlines = Outlines(settings, self.catalog, self.contents, self.tasks, self.writes)
        self.foreign_annotations = ForeignAnnotationStore(self.contents)
        self.list_links = ListLinks(backends.records, backends.blobs, backends.links, name)
        self.fields = FieldStore(backends.records, name)
        summaries = FindingSummaries(backends.records, backends.blobs, self.notes, name)
        self.findings = Findings(self.writes, self.fields, summaries)
        self.overlays: list[Overlay] = [
            AnnotationOverlay(self.sessions),
            self.findings,
            OutlineOverlay(self.outlines),
            self.foreign_annotations,
        ]
        self.writes.overlays = self.overlays
        self.lifecycle = Lifecycle(settings, self.catalog, self.contents, self.tasks, self.overlays)
        self.admission = Admission(settings, self.catalog, self.contents, self.tasks, self.lifecycle)

    @cached_property
    def searcher(self) -> "Searcher":
        import_lancedb()
        from postil.search.searcher import Searcher

        location = self.backends.index.of(self.name)
        wake_writer = self.tasks.wake_writer
        return Searcher(self.catalog, self.contents, location, self.overlays, wake_writer, self.settings.reranker)

    @cached_property
    def inbox(self) -> "Inbox":
        """Only a stack has one."""
        from postil.ingest.inbox import Inbox
        from postil.storage.aws.s3 import Objects

        assert self.backends.stack is not None
        objects = Objects(self.backends.stack.account, self.backends.stack.bucket)
        return Inbox(self.settings, objects, self.catalog, self.tasks, self.admission, self.lifecycle)

    @cached_property
    def pipeline(self) -> "Pipeline":
        from postil.ingest.pipeline import Pipeline
        from postil.ingest.stages import Stages

        fetchers: dict[str, Fetcher] = {"url": self.web, "upload": self.uploads.fetch, **self.backends.fetchers}
        stages = Stages(self.catalog, self.contents, self.admission, self.lifecycle, fetchers)
        return Pipeline(self.catalog, self.tasks, stages)

    @cached_property
    def writer(self) -> "IndexWriter":
        import_lancedb()
        from postil.ingest.writer import IndexWriter

        location = self.backends.index.of(self.name)
        return IndexWriter(self.catalog, self.contents, self.tasks, self.lifecycle, self.overlays, location)

    @cached_property
    def sweep(self) -> Sweep:
        blobs, queue, index = self.backends.blobs, self.backends.queue, self.backends.index
        return Sweep(self.catalog, self.tasks, self.lifecycle, self.uploads, blobs, queue, index)
