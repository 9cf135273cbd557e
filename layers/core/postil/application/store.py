"""One store with all its workspaces, and the work that goes on behind its callers."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from postil.application.lost_records import mark_in_use, refuse_lost_records
from postil.catalog.migrations import FORMAT_VERSION, note_all_moved, stamp_format
from postil.catalog.state import WORKSPACES
from postil.catalog.tasks import Task
from postil.errors import InvalidArgument, PostilError, Unreadable
from postil.finding.sketches import Sketches
from postil.formats import display
from postil.ingest.pool import WorkerPool
from postil.migrations.moving import Moving
from postil.settings import Settings
from postil.storage.lease import Lease
from postil.storage.queue import MAX_DELIVERIES
from postil.wiring import Backends, Workspace, backends_for

if TYPE_CHECKING:
    from postil.storage.aws.stack import Stack

_log = logging.getLogger(__name__)
# After an upgrade, how long a caller waits for its workspace's moves. A stack's requests must end within 25 s.
_REQUEST_PATIENCE_SECONDS = 12
_PATIENCE_SECONDS = 24 * 3600
_COMPACTION_PATIENCE_SECONDS = 120


def _with_the_stacks_model(settings: Settings, stack: "Stack | None") -> Settings:
    """A command must not give a workspace a model that the stack's functions do not have."""
    if stack is None or stack.model is None:
        return settings
    if "model" not in settings.model_fields_set:
        # Naming the default would have a plain `reindex` undo a switch to the other built-in model.
        return settings if stack.model == settings.model else settings.model_copy(update={"model": stack.model})
    if not stack.holds(settings.model):
        raise InvalidArgument(
            "The stack's image holds only the built-in models, such as multilingual, and its own `Model`. Leave "
            f"`--model` and POSTIL_MODEL out, or first deploy with `Model={settings.model}`."
        )
    return settings


def _is_compacting(workspace: Workspace) -> bool:
    """Whether the index writer has committed every change, and is still at work on the table's files."""
    if workspace.tasks.changed(1):
        return False
    state = workspace.catalog.state
    has_to_prune = state.get().generation.tidied_at is not None and not workspace.backends.index.is_remote
    return has_to_prune or Lease(workspace.catalog.records, state.partition, "writer").is_taken()


def _gather_sketches(workspace: Workspace) -> None:
    """In the writer's idle time. A find is complete without them, so a failure can wait for the sweep."""
    sketches = Sketches(workspace.catalog, workspace.contents)
    try:
        if not sketches.gather(must_yield=workspace.writer.has_work):
            workspace.tasks.wake_writer()
    except PostilError as error:
        _log.warning("The sketches of workspace %s were not gathered. %s", workspace.name, error.message)


class Store:
    def __init__(self, settings: Settings, backends: Backends | None = None) -> None:
        self.backends = backends or backends_for(settings)
        self.settings = _with_the_stacks_model(settings, self.backends.stack)
        refuse_lost_records(self.backends, settings.place)
        self._earliest_format = stamp_format(self.backends.records)
        mark_in_use(self.backends)
        self._workspaces: dict[str, Workspace] = {}
        self._moved: set[str] = set()
        self._lock = threading.Lock()

    def workspace(self, name: str | None = None, patience: float | None = None) -> Workspace:
        """In the present format. `patience` is the seconds that may go into bringing it there."""
        name = name or self.settings.workspace
        with self._lock:
            if name not in self._workspaces:
                self._workspaces[name] = Workspace(name, self.settings, self.backends)
            workspace = self._workspaces[name]
        if self._earliest_format < FORMAT_VERSION and name not in self._moved:
            if patience is None:
                patience = _REQUEST_PATIENCE_SECONDS if self.backends.stack else _PATIENCE_SECONDS
            Moving(workspace, self._earliest_format).finish(patience)
            self._moved.add(name)
        return workspace

    def handle(self, body: str, deliveries: int) -> None:
        """Does what a queue's message asks. Raises if it should come again."""
        task = Task.model_validate_json(body)
        workspace = self.workspace(task.workspace)
        if task.step == "index":
            workspace.writer.handle(deliveries)
            _gather_sketches(workspace)
            workspace.writer.await_pruning()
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
            workspace = self.workspace(record.key, patience=max(deadline - time.monotonic(), 0))
            workspace.sweep.run(now or time.time(), deadline)
            # While work is queued, the writer will be woken anyway, and gathers the sketches then.
            if self.backends.queue.is_idle() and Sketches(workspace.catalog, workspace.contents).stale():
                workspace.tasks.wake_writer()
            workspace.sessions.drop_expired(now or time.time(), deadline)
            workspace.list_links.drop_expired(now or time.time())
        if self._earliest_format < FORMAT_VERSION:
            note_all_moved(self.backends.records)
        self._empty_logs()

    def _empty_logs(self) -> None:
        """What was purged stays in SQLite's write-ahead log until this is done."""
        for file in self.backends.sqlite_files:
            file.empty_log()

    def notice(self, key: str) -> None:
        """Makes a stack's library agree with an object of its inbox."""
        from postil.ingest.inbox import Place

        self.workspace(Place.of(key).workspace).inbox.notice(key)

    def workers(self) -> AbstractContextManager[WorkerPool | None]:
        """Serves the queue while the block runs, if that is this machine's job."""
        if not self.backends.runs_workers:
            return nullcontext()
        return WorkerPool(self.settings, self.backends.queue, self.sweep, self.backends.node)

    def finish_work(self, seconds: float = 30) -> None:
        """Lets the index catch up with a change, where no server may be there. What takes longer stays queued."""
        with self.workers() as pool:
            if pool and pool.is_working:
                self.sweep(seconds=seconds)
                self.await_queue(seconds)
        self._empty_logs()

    def await_queue(self, seconds: float) -> None:
        """Before the workers end. A compaction gets longer: one that is cut short leaves its files for a week."""
        deadline = time.monotonic() + seconds
        while self.backends.runs_workers and not self.backends.queue.is_idle():
            overtime = time.monotonic() - deadline
            is_compacting = overtime > 0 and any(map(_is_compacting, list(self._workspaces.values())))
            if overtime > (_COMPACTION_PATIENCE_SECONDS if is_compacting else 0):
                return
            time.sleep(0.05)

    def warm_up(self) -> None:
        """Loads LanceDB, the model and PDFium, so that the first search and its citation do not wait for them."""
        from postil.embedding.loading import embedder_for
        from postil.search.hits import Scope

        workspace = self.workspace()
        workspace.searcher.search("warm up", Scope(), top_k=1)
        embedder_for(workspace.catalog.state.get().generation.model).embed_query("warm up")
        display.warm_up()

    @contextmanager
    def following(
        self, paths: Sequence[Path], collection: str, include: Sequence[str], exclude: Sequence[str]
    ) -> Iterator[None]:
        """Keeps a collection of the store's own workspace in step with folders or files, while the block runs."""
        from postil.ingest.follow import Follower

        workspace = self.workspace()
        stop = threading.Event()
        threads = []
        followers: list[Follower] = []
        for path in paths:
            parts = (self.settings, workspace.admission, workspace.lifecycle)
            followers.append(Follower(*parts, path, collection, include, exclude, beside=followers))
        for follower in followers:
            threads.append(threading.Thread(target=follower.follow, args=[stop], daemon=True))
            threads[-1].start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join(5)
