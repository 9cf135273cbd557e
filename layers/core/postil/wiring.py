"""The one place that chooses back ends and puts the parts together.

What needs numpy, LanceDB or a model is imported when it is first used: a cold `tools/list` must not wait for them,
and the zip Lambda does not have them.
"""

import secrets
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from postil.annotation.overlay import AnnotationOverlay
from postil.annotation.sessions import Sessions
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.state import WORKSPACES
from postil.catalog.tasks import Task, Tasks
from postil.errors import InvalidArgument, StorageFull, Unreadable, classify
from postil.exchange.kept import KeptStore
from postil.ingest.admission import Admission
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.sweep import Sweep
from postil.ingest.uploads import Uploads
from postil.ingest.web import WebFetcher
from postil.outline.overlay import OutlineOverlay
from postil.outline.store import Outlines
from postil.search.location import IndexLocation
from postil.search.overlay import Overlay
from postil.settings import Settings
from postil.storage.blobs import Blobs
from postil.storage.lease import Lease
from postil.storage.links import Links, ServerLinks
from postil.storage.queue import MAX_DELIVERIES, Queue
from postil.storage.records import SYSTEM, Records
from postil.storage.version import check_format

if TYPE_CHECKING:
    from postil.ingest.inbox import Inbox
    from postil.ingest.pipeline import Pipeline
    from postil.ingest.stages import Fetcher
    from postil.ingest.writer import IndexWriter
    from postil.search.searcher import Searcher
    from postil.storage.aws.stack import Stack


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
    return Backends(
        Blobs(s3.object_store(account, bucket, STORE_PREFIX)),
        dynamodb.DynamoRecords(account, stack.table),
        sqs.SqsQueue(account, stack.queue_prefix),
        s3.S3Links(account, bucket, STORE_PREFIX),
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
    return Backends(Blobs(bucket.store), records, queue, ServerLinks(records), index, node=node)


def _embedded(folder: Path) -> Backends:
    from postil.storage.sqlite import SqliteQueue, SqliteRecords

    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        records = SqliteRecords(folder / "records.sqlite")
    except Exception as error:
        if isinstance(meaning := classify(error), StorageFull):
            raise meaning from error
        raise InvalidArgument(
            f"The store {folder} cannot be opened ({error}). Give `--store` a writable folder."
        ) from error
    blobs = folder / "blobs"
    queue = SqliteQueue(folder / "queue.sqlite")
    return Backends(Blobs.in_folder(blobs), records, queue, ServerLinks(records), IndexLocation(str(blobs)))


class Workspace:
    """Everything that works on one workspace's documents. Nothing in it can reach another's."""

    def __init__(self, name: str, settings: Settings, backends: Backends) -> None:
        self.name, self.settings, self.backends = name, settings, backends
        self.catalog = Catalog(backends.records, name, settings.model)
        self.contents = Contents(backends.blobs, name, settings)
        self.tasks = Tasks(backends.records, backends.queue, name)
        self.uploads = Uploads(settings, backends.records, backends.blobs, backends.links, name)
        self.web = WebFetcher(settings)
        self.sessions = Sessions(settings, self.catalog, self.contents, self.tasks)
        self.outlines = Outlines(settings, self.catalog, self.contents, self.tasks)
        self.kept = KeptStore(self.contents)
        self.overlays: list[Overlay] = [AnnotationOverlay(self.sessions), OutlineOverlay(self.outlines), self.kept]
        self.lifecycle = Lifecycle(self.catalog, self.contents, self.tasks, self.overlays)
        self.admission = Admission(settings, self.catalog, self.contents, self.tasks, self.lifecycle)

    @cached_property
    def searcher(self) -> "Searcher":
        from postil.search.searcher import Searcher

        return Searcher(self.catalog, self.backends.index.of(self.name), self.overlays, self.settings.reranker)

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
        from postil.ingest.writer import IndexWriter
        from postil.search.rows import RowMaker

        maker = RowMaker(self.contents, self.overlays)
        return IndexWriter(self.catalog, self.tasks, self.lifecycle, maker, self.backends.index.of(self.name))

    def sweep(self, now: float, deadline: float) -> None:
        backends = self.backends
        Sweep(self.catalog, self.tasks, self.lifecycle, self.uploads, backends.blobs, backends.queue).run(now, deadline)
        self.sessions.drop_expired(now, deadline)


def _with_the_stacks_model(settings: Settings, stack: "Stack | None") -> Settings:
    """A command must not give a workspace a model that the stack's functions do not have."""
    if stack is None or stack.model is None:
        return settings
    if "model" in settings.model_fields_set and settings.model != stack.model:
        raise InvalidArgument(
            f"The stack's image holds only the model {stack.model}. Leave `--model` and POSTIL_MODEL out, "
            "or first deploy with another `Model`."
        )
    return settings.model_copy(update={"model": stack.model})


class Library:
    """One store, with all its workspaces."""

    def __init__(self, settings: Settings, backends: Backends | None = None) -> None:
        self.backends = backends or backends_for(settings)
        self.settings = _with_the_stacks_model(settings, self.backends.stack)
        check_format(self.backends.records)
        self._workspaces: dict[str, Workspace] = {}
        self._lock = threading.Lock()

    def workspace(self, name: str | None = None) -> Workspace:
        name = name or self.settings.workspace
        with self._lock:
            if name not in self._workspaces:
                self._workspaces[name] = Workspace(name, self.settings, self.backends)
            return self._workspaces[name]

    def handle(self, body: str, deliveries: int) -> None:
        """Does what a queue's message asks. Raises if it should come again."""
        task = Task.model_validate_json(body)
        workspace = self.workspace(task.workspace)
        if task.step == "index":
            workspace.writer.handle(deliveries)
        else:
            workspace.pipeline.handle(task, deliveries)

    def handle_dead(self, body: str) -> None:
        """A dead letter: each worker that took this message died, or ran out of time."""
        task = Task.model_validate_json(body)
        workspace = self.workspace(task.workspace)
        more = "the function's MemorySize" if self.backends.stack else "POSTIL_TASK_SECONDS"
        error = Unreadable(
            f"The step `{task.step}` crashed, or ran out of time or memory, {MAX_DELIVERIES} times. "
            f"Save the file anew or split it; or raise {more} and run `postil retry`."
        )
        if task.step == "index":
            workspace.writer.give_up(error)
        else:
            workspace.pipeline.give_up(task, error)

    def sweep(self, now: float | None = None, seconds: float = 240) -> None:
        deadline = time.monotonic() + seconds
        for record in self.backends.records.scan(WORKSPACES):
            self.workspace(record.key).sweep(now or time.time(), deadline)
