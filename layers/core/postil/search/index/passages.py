"""What a search needs of a row, packed into one value: in a bucket, each column of each row costs a request."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from postil.embedding.embedders import Vectors
from postil.search.index.dependencies import Dependency


@dataclass(frozen=True, slots=True)
class Passage:
    document_id: str
    reading: int
    position: int
    page: int | None
    start: int
    end: int
    section: list[str]
    text: str
    note: str
    """What was written about the chunk, if the row stands for that."""
    name: str
    """The document's filename, without its extension."""
    vector: Vectors | None
    """None while the passage waits to be embedded."""
    line: int | None = None
    """Of `start`, in a plain-text original."""
    place: list[str] | None = None
    """The titles of the sections and clauses that hold it, where `section` does not say all."""
    dependencies: Sequence[Dependency] = ()
    has_more_dependencies: bool = False

    @property
    def all_text(self) -> str:
        return f"{self.name}\n{self.note}\n{self.text}"

    def within(self, ranges: list[tuple[int, int]]) -> "Passage":
        """Cut to the range that it overlaps most. A section that someone wrote may begin in the middle of a chunk."""
        cuts = ((max(start, self.start), min(end, self.end)) for start, end in ranges)
        start, end = max(cuts, key=lambda cut: cut[1] - cut[0])
        if start >= end:
            return self
        # A table's header may stand before the chunk's own text.
        shift = len(self.text) - self.end
        header = self.text[: self.start + shift] if start == self.start else ""
        line = self.line if start == self.start else None
        return replace(self, start=start, end=end, line=line, text=header + self.text[start + shift : end + shift])

    def pack(self) -> bytes:
        """A line of JSON, then the vector, if there is one, at half precision."""
        facts = {name: getattr(self, name) for name in self.__slots__ if name != "vector"}
        vector = b"" if self.vector is None else self.vector.astype("<f2").tobytes()
        return json.dumps(facts, ensure_ascii=False).encode() + b"\n" + vector

    @classmethod
    def unpack(cls, data: bytes) -> "Passage":
        line, _, vector = data.partition(b"\n")
        facts = json.loads(line)
        facts["dependencies"] = [Dependency(*each) for each in facts.get("dependencies", ())]
        return cls(**facts, vector=np.frombuffer(vector, "<f2").astype(np.float32) if vector else None)
