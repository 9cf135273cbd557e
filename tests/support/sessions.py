"""Annotation sessions, through a client."""

import json
from functools import partial
from pathlib import Path

import jsonschema

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/annotation-export.schema.json").read_text())
FEE = {"categories": ["fee_schedule"], "labels": ["Fee Schedule"]}
NOTE = {"categories": ["footnotes"], "labels": ["Footnotes"]}


def config(count):
    return {"chunks": [{"chunk_id": f"c{n}", "position": n, "text": f"Text {n}"} for n in range(count)]}


class Session:
    def __init__(self, client, **source):
        self.started = client.call("start_session", **source or {"config": config(4)})
        self.id = self.started["session_id"]
        self.call, self.refusal, self.every = (
            partial(method, session_id=self.id) for method in (client.call, client.refusal, client.every)
        )

    def annotate(self, chunk_id, **fields):
        return self.call("annotate_chunk", chunk_id=chunk_id, **fields)

    def relate(self, source, target, kind="footnotes", tool="add_relation"):
        return self.call(tool, source_chunk_id=source, target_chunk_id=target, relation_type=kind)["relations"]

    def chunk_with(self, words):
        (found,) = [chunk for chunk in self.every("chunks", "get_chunks") if words in chunk["text"]]
        return found

    def export(self, **arguments):
        """By source id. Also checks what every export promises."""
        chunks = self.every("chunks", "export_annotations", **arguments)
        jsonschema.validate({"chunks": chunks}, SCHEMA)
        ids = {chunk["chunk_id"] for chunk in chunks}
        assert len(ids) == len(chunks)
        assert {target for chunk in chunks for targets in chunk["relations"].values() for target in targets} <= ids
        return {chunk["source_chunk_id"]: chunk for chunk in chunks}
