"""A document that a test revises, and writes on by its words."""

from tests.support.sessions import Session


class Draft:
    def __init__(self, client, text):
        self.client = client
        self.id = None
        self.revise(text)

    def begin_revision(self, text, **arguments):
        """Returns the new id. The queue is left to the caller."""
        arguments |= {"replaces": self.id} if self.id else {}
        return self.client.call("knowledge-add", text=text, filename="terms.md", wait_seconds=0, **arguments)[
            "document_id"
        ]

    def revise(self, text, **arguments):
        self.id = self.begin_revision(text, **arguments)
        self.client.drain()

    @property
    def session(self):
        return Session(self.client, document_id=self.id, unit="row")

    def note(self, words, notes):
        """On the row or paragraph that has the words."""
        session = self.session
        return session.annotate(session.chunk_with(words)["chunk_id"], notes=notes)

    def label(self, words, **fields):
        """On the words themselves."""
        start = self.client.read(self.id).index(words)
        return self.session.call("annotate_chunk", start=start, end=start + len(words), **fields)

    def listed(self, **filters):
        """Each annotation's `notes`, by the last line of its text."""
        found = self.client.every("annotations", "list_annotations", **filters)
        return {each["text"].splitlines()[-1]: each["notes"] for each in found}

    @property
    def index(self):
        return self.client.call("get_document_index", document_id=self.id)

    @property
    def summaries(self):
        return {each["title"]: each["long_description"] for each in self.index["entries"]}

    def summarise(self, title, summary):
        (entry,) = [each for each in self.index["entries"] if each["title"] == title]
        self.client.call(
            "update_index_entry", document_id=self.id, section_id=entry["section_id"], long_description=summary
        )

    @property
    def warnings(self):
        return self.client.show(self.id)["warnings"]
