"""A followed folder on a library without workers, moved along by the test."""

import time

from postil.ingest.follow import Follower


class Followed:
    def __init__(self, client, root):
        self.client, self.root = client, root
        root.mkdir()
        self.restart()

    def restart(self):
        space = self.client.workspace
        self.follower = Follower(space.settings, space.admission, space.lifecycle, self.root)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def rename(self, old, new):
        (self.root / old).rename(self.root / new)

    def sync(self):
        """Returns the ready documents, by filename."""
        self.follower.sync()
        self.client.drain()
        return {each["filename"]: each for each in self.client.every("documents", "knowledge-show", status="ready")}

    def let_pass(self, seconds):
        self.client.store.sweep(time.time() + seconds)
        self.client.drain()

    def annotate(self, document, note):
        session = self.client.call("start_session", document_id=document["document_id"])["session_id"]
        chunk = self.client.call("get_chunks", session_id=session)["chunks"][0]["chunk_id"]
        self.client.call("annotate_chunk", session_id=session, chunk_id=chunk, notes=note)

    def notes(self, document):
        """Without starting a session, which would count as work on the document."""
        edition = self.client.workspace.catalog.require_readable(document["document_id"])
        sessions = self.client.workspace.sessions.of(edition)
        return [each.notes for opened in sessions for _, each in opened.written() if each.notes]
