"""What a search needs of a row, packed into one value: in a bucket, each column of each row costs a request."""

import json
from dataclasses import dataclass

import numpy as np

from postil.search.embedders import Vectors


@dataclass(frozen=True, slots=True)
class Passage:
    document_id: str
    reading: int | None
    position: int
    page: int | None
    start: int
    end: int
    section: list[str]
    text: str
    note: str
    """What was written about the chunk, if the row stands for that."""
    vector: Vectors

    def pack(self) -> bytes:
        facts = [getattr(self, name) for name in self.__slots__ if name != "vector"]
        return json.dumps(facts, ensure_ascii=False).encode() + b"\n" + self.vector.astype("<f2").tobytes()

    @classmethod
    def unpack(cls, data: bytes) -> "Passage":
        facts, _, vector = data.partition(b"\n")
        return cls(*json.loads(facts), vector=np.frombuffer(vector, "<f2").astype(np.float32))  # type: ignore[misc]
