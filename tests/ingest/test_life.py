"""Seeded sequences of all that can befall a document, on the real pipeline, against a simple model."""

import random
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import lancedb
import pytest

from postil.errors import Unreadable
from postil.formats import steps
from postil.ingest.writer import IndexWriter
from postil.storage.queue import STAGES

STEPS = 45
TERMS = "# Terms\n\nPayment is due in thirty days.\n\n"


class Crash(BaseException):
    """The process dies. Nothing in Postil catches this."""


@dataclass
class File:
    word: str
    """The one word by which the text that should be served differs from every other."""
    document_id: str | None = None
    notes: list[str] = field(default_factory=list)
    summary: str | None = None
    version: int = 1
    metadata: dict = field(default_factory=dict)
    title: str | None = None
    """The name that it was given in the library."""
    before: "File | None" = None
    is_removed: bool = False
    is_broken: bool = False
    """Its bytes cannot be read, so the version before them serves."""


class Life:
    def __init__(self, followed, chance, monkeypatch):
        self.followed, self.client, self.chance, self.monkeypatch = followed, followed.client, chance, monkeypatch
        self.files = {}
        self.counter = 0
        self.crashes = 0
        self.late_write = None
        self.late_writes = 0
        self.is_mortal = True

    def make_late_write(self):
        """It is acknowledged, so no crash is planted in it."""
        write, self.late_write = self.late_write, None
        if write:
            self.is_mortal = False
            write()
            self.is_mortal = True
            self.late_writes += 1

    def fresh(self, prefix):
        self.counter += 1
        return f"{prefix}{self.counter}"

    def sound(self):
        return [name for name, file in self.files.items() if not (file.is_removed or file.is_broken)]

    def write(self, name, file):
        self.files[name] = file
        self.followed.write(name, f"{TERMS}# Code\n\nThe code word is {file.word}.")

    def add(self, _):
        self.write(self.fresh("file") + ".md", File(self.fresh("zq")))

    def replace(self, _):
        name = self.chance.choice(list(self.files))
        self.revise(name, self.fresh("zq"), None)

    def undo(self, name):
        if before := self.files[name].before:
            self.revise(name, before.word, before.document_id)

    def revise(self, name, word, document_id):
        old = self.files[name]
        if old.is_removed:
            self.write(name, File(word))
            return
        changes = {"word": word, "document_id": document_id, "version": old.version + 1, "is_broken": False}
        self.write(name, replace(old, before=old, **changes))
        self.write_just_before_the_swap(name, old.document_id)

    def write_just_before_the_swap(self, name, document_id):
        """By then the first carrying is over, so the writer or the second carrying has to bring this along."""
        self.late_write = lambda: self.chance.choice([self.annotate, self.summarise])(name, document_id)

    def fail(self, name):
        self.followed.write(name, self.fresh("BROKEN"))
        self.files[name].is_broken = True

    def rename(self, name):
        new = self.fresh("file") + ".md"
        self.followed.rename(name, new)
        self.files[new] = self.files.pop(name)

    def swap(self, name):
        other = self.chance.choice(self.sound())
        if other != name:
            for old, new in ((name, ".tmp"), (other, name), (".tmp", other)):
                self.followed.rename(old, new)
            self.files[name], self.files[other] = self.files[other], self.files[name]

    def vanish_and_return(self, name):
        self.followed.rename(name, ".away")
        file = self.files.pop(name)
        self.settle()
        self.check()
        self.followed.rename(".away", name)
        self.files[name] = file

    def annotate(self, name, document_id=None):
        file, note = self.files[name], self.fresh("note")
        self.followed.annotate({"document_id": document_id or file.document_id}, note)
        file.notes = [note]

    def summarise(self, name, document_id=None):
        file, summary = self.files[name], self.fresh("summary")
        place = {"document_id": document_id or file.document_id}
        section = self.first_section(place["document_id"])["section_id"]
        self.client.call("update_index_entry", **place, section_id=section, long_description=summary)
        file.summary = summary

    def first_section(self, document_id):
        return self.client.call("get_document_index", document_id=document_id)["entries"][0]

    def update(self, name):
        file = self.files[name]
        file.title, file.metadata = self.fresh("title"), file.metadata | {self.fresh("key"): 1}
        self.client.call("knowledge-update", document_id=file.document_id, filename=file.title, metadata=file.metadata)

    def reread(self, name):
        self.client.call("knowledge-add", file_path=str(self.followed.root / name), force_ocr=True, wait_seconds=0)
        self.write_just_before_the_swap(name, self.files[name].document_id)

    def reread_in_vain(self, name):
        self.reread(name)
        with self.monkeypatch.context() as patch:
            patch.setattr(steps, "assemble", refuse)
            self.settle()

    def remove(self, name):
        self.client.call("knowledge-remove", document_id=self.files[name].document_id, confirm=True)
        self.files[name].is_removed = True

    def settle(self):
        """Does all the work that there is, mostly with a crash before some write to the records."""
        if self.chance.random() < 0.75:
            try:
                with self.dying_after(self.chance.randrange(self.chance.choice([15, 60]))):
                    self.work()
            except Crash:
                self.crashes += 1
                self.check_one_current()
                self.followed.restart()
                self.client.store.sweep(time.time() + 60)
        self.work()
        self.client.store.sweep(time.time() + 60)
        self.work()
        self.late_write = None

    def work(self):
        """A message that is in hand at a crash is lost, which is worse than what any queue does."""
        self.followed.follower.sync()
        while delivery := self.client.queue.receive(STAGES, 600):
            self.client.queue.ack(delivery)
            self.client.store.handle(delivery.body, 1)

    @contextmanager
    def dying_after(self, writes):
        records = self.client.store.backends.records
        left = iter(range(writes))

        def put(partition, key, *rest, real=records.put, **named):
            # A dead writer's lease would only make the test wait.
            if key != "writer" and self.is_mortal and next(left, None) is None:
                raise Crash
            return real(partition, key, *rest, **named)

        with self.monkeypatch.context() as patch:
            patch.setattr(records, "put", put)
            yield

    def check_one_current(self):
        """This holds at every moment, also in the middle of a replacement."""
        catalog = self.client.workspace.catalog
        ids = [record.key for record in catalog.records.scan("default/documents")]
        for documents in (catalog.as_stored(ids), catalog.get_many(ids)):
            current = Counter(each.history_id for each in documents.values() if each.standing == "live")
            assert set(current.values()) <= {1}, "two versions are current"

    def check(self):
        self.check_one_current()
        expected = {name: file for name, file in self.files.items() if not file.is_removed}
        ready = self.client.every("documents", "knowledge-show", status="ready")
        assert sorted(each["sources"] for each in ready) == sorted(
            [str(self.followed.root / name)] for name in expected
        )
        for document in ready:
            name = Path(document["sources"][0]).name
            file = expected[name]
            file.document_id = file.document_id or document["document_id"]
            shown = [document[each] for each in ("document_id", "version", "filename", "metadata")]
            assert shown == [file.document_id, file.version, file.title or name, file.metadata]
            assert self.client.read(file.document_id).endswith(f" {file.word}.")
            written = self.followed.notes(document), self.first_section(file.document_id).get("long_description")
            assert written == (file.notes, file.summary), "a write is lost"
        status = self.client.call("knowledge-status")
        broken = sum(file.is_broken for file in self.files.values())
        assert (status["document_count"], status["pending_count"], status["failed_count"]) == (len(ready), 0, broken)
        # A row for each of the two chunks, and one for a summary.
        assert self.rows() == {file.document_id: 2 + bool(file.summary) for file in expected.values()}

    def rows(self):
        workspace = self.client.workspace
        table = lancedb.connect(workspace.writer.location.uri).open_table(workspace.catalog.state.get().generation.id)
        return Counter(table.to_arrow()["document_id"].to_pylist())


def refuse(*_):
    raise Unreadable("It broke.")


@pytest.mark.parametrize("seed", range(3))
def test_the_library_agrees_with_the_model_after_every_event(followed, monkeypatch, seed):
    def extract(format_name, original, pages, real=steps.extract):
        return refuse() if original.path.read_text().startswith("BROKEN") else real(format_name, original, pages)

    monkeypatch.setattr(steps, "extract", extract)
    life = Life(followed, random.Random(seed), monkeypatch)

    def publish(*arguments, real=IndexWriter._publish):
        life.make_late_write()
        real(*arguments)

    monkeypatch.setattr(IndexWriter, "_publish", publish)
    events = [life.add, life.replace, life.fail, life.rename, life.swap, life.vanish_and_return, life.update, life.undo]
    events += [life.annotate, life.summarise, life.reread, life.reread_in_vain, life.remove, life.replace, life.undo]
    for _ in range(STEPS):
        names = life.sound()
        event = life.chance.choice(events) if names else life.add
        name = life.chance.choice(names) if names else None
        print(event.__name__, name)
        event(name)
        life.settle()
        life.check()
    assert life.crashes >= 3 and life.late_writes >= 2
