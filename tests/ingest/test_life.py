"""Seeded sequences of all that can befall a document, on the real pipeline, against a simple model."""

import random
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field

import lancedb
import pytest

from postil.errors import Unreadable
from postil.formats import steps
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
    is_removed: bool = False
    is_broken: bool = False
    """Its bytes cannot be read, so the version before them serves."""


class Life:
    def __init__(self, followed, chance, monkeypatch):
        self.followed, self.client, self.chance, self.monkeypatch = followed, followed.client, chance, monkeypatch
        self.files = {}
        self.counter = 0
        self.crashes = 0

    def fresh(self, prefix):
        self.counter += 1
        return f"{prefix}{self.counter}"

    def sound(self):
        return [name for name, file in self.files.items() if not (file.is_removed or file.is_broken)]

    def write(self, name, notes=()):
        self.files[name] = File(self.fresh("zq"), notes=list(notes))
        self.followed.write(name, f"{TERMS}# Code\n\nThe code word is {self.files[name].word}.")

    def add(self, _):
        self.write(self.fresh("file") + ".md")

    def replace(self, _):
        name = self.chance.choice(list(self.files))
        self.write(name, [] if self.files[name].is_removed else self.files[name].notes)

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

    def annotate(self, name):
        self.files[name].notes = [self.fresh("note")]
        self.followed.annotate({"document_id": self.files[name].document_id}, self.files[name].notes[0])

    def reread(self, name):
        self.client.call("knowledge-add", file_path=str(self.followed.root / name), force_ocr=True, wait_seconds=0)

    def reread_in_vain(self, name):
        self.reread(name)
        with self.monkeypatch.context() as patch:
            patch.setattr(steps, "assemble", refuse)
            self.settle()

    def remove(self, name):
        self.client.call("knowledge-remove", document_id=self.files[name].document_id, confirm=True)
        self.files[name].is_removed = True

    def settle(self):
        """Does all the work that there is, half the time with a crash before some write to the records."""
        if self.chance.random() < 0.5:
            try:
                with self.dying_after(self.chance.randrange(30)):
                    self.work()
            except Crash:
                self.crashes += 1
                self.followed.restart()
                self.client.store.sweep(time.time() + 60)
        self.work()
        self.client.store.sweep(time.time() + 60)
        self.work()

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
            if key != "writer" and next(left, None) is None:
                raise Crash
            return real(partition, key, *rest, **named)

        with self.monkeypatch.context() as patch:
            patch.setattr(records, "put", put)
            yield

    def check(self):
        expected = {name: file for name, file in self.files.items() if not file.is_removed}
        listed = self.client.every("documents", "knowledge-show")
        ready = [each for each in listed if each["status"] == "ready"]
        assert sorted(each["filename"] for each in ready) == sorted(expected)
        for document in ready:
            file = expected[document["filename"]]
            file.document_id = file.document_id or document["document_id"]
            assert document["document_id"] == file.document_id
            assert document["sources"] == [str(self.followed.root / document["filename"])]
            assert self.client.read(file.document_id).endswith(f" {file.word}.")
            assert self.followed.notes(document) == file.notes
        status = self.client.call("knowledge-status")
        broken = sum(file.is_broken for file in self.files.values())
        assert (status["document_count"], status["pending_count"], status["failed_count"]) == (len(ready), 0, broken)
        assert self.rows() == {file.document_id: 2 for file in expected.values()}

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
    events = [life.add, life.replace, life.fail, life.rename, life.swap, life.vanish_and_return]
    events += [life.annotate, life.reread, life.reread_in_vain, life.remove, life.add, life.replace, life.annotate]
    for _ in range(STEPS):
        names = life.sound()
        event = life.chance.choice(events) if names else life.add
        name = life.chance.choice(names) if names else None
        print(event.__name__, name)
        event(name)
        life.settle()
        life.check()
    assert life.crashes >= 3
