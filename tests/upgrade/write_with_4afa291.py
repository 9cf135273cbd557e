"""Run by release 4afa291's own Python, on its modules: fills a store, and prints what it should give back.

The arguments are a folder with the files to add, and the store: a path, a URL, or a stack's resources as JSON.
"""

import json
import sys
import time
from pathlib import Path

from postil.server.caller import Caller
from postil.server.keys import Keys
from postil.server.signins import SignIns
from postil.server.tools import TOOLS

from postil.exchange.archive import opened
from postil.exchange.exporting import Export, export_to
from postil.exchange.importing import Import
from postil.ingest.files import AllowedFolders
from postil.ingest.follow import Follower
from postil.ingest.worker import Worker
from postil.server.service import Service
from postil.settings import Settings
from postil.storage.aws.account import Account
from postil.storage.aws.stack import Stack
from postil.storage.queue import STAGES
from postil.wiring import Library, stack_backends

files, store = Path(sys.argv[1]), sys.argv[2]
if store.startswith("{"):
    library = Library(Settings(), stack_backends(Stack(Account(), **json.loads(store))))
else:
    library = Library(Settings(store=store))
space = library.workspace()
service = Service(library, AllowedFolders([files]))


def call(tool, **arguments):
    return TOOLS[tool](service.call(Caller("default"), "http://127.0.0.1:8765"), arguments).model_dump(mode="json")


def step(*stages):
    return Worker(library.backends.queue, library, stages).work_once()


def drain():
    while step(*STAGES) or not library.backends.queue.is_idle():
        time.sleep(0.01)


def add(name, **arguments):
    return call("knowledge-add", file_path=str(files / name), wait_seconds=0, **arguments)["document_id"]


def annotate(document_id, unit, words, **fields):
    session_id = call("start_session", document_id=document_id, unit=unit)["session_id"]
    chunk = next(each for each in call("get_chunks", session_id=session_id)["chunks"] if words in each["text"])
    call("annotate_chunk", session_id=session_id, chunk_id=chunk["chunk_id"], **fields)
    return session_id


keys = Keys(library.backends.records)
key, secret = keys.create("owner", role="admin")
revoked, revoked_secret = keys.create("gone")
keys.revoke(revoked.id)
cookie = SignIns(library.backends.records, keys).start(key)

ids = {
    "superseded": add("fees.md", collection="fees", metadata={"year": 2026}),
    "failed": add("locked.pdf"),
    "read again": add("tides.pdf"),
    "read again, chunked": add("bees.pdf"),
    "removed": add("removed.md"),
}
Follower(space.settings, space.catalog, space.admission, space.lifecycle, files / "followed").sync()
drain()
sessions = [
    annotate(ids["superseded"], "row", "$550", tags=["ports"], relations={"footnotes": ["row-2"]}),
    annotate(ids["read again"], "passage", "harbour", notes="Checked"),
]
entry = {"title": "Connectivity", "exact_string": "Ports", "long_description": "What ports cost"}
call("create_document_index", document_id=ids["superseded"], index_entries=[entry])
(files / "fees.md").write_text((files / "fees.md").read_text().replace("$400", "$425"))
ids["successor"] = add("fees.md", collection="fees")
drain()
sessions.append(call("start_session", document_id=ids["successor"], unit="row")["session_id"])
sessions.append(
    call("start_session", config={"chunks": [{"chunk_id": "c", "position": 0, "text": "Fee"}]})["session_id"]
)
call("annotate_chunk", session_id=sessions[-1], chunk_id="c", keywords=["kept"])

export_to(Export(space, "fees"), files / "corpus.zip", lambda: None)
with opened(files / "corpus.zip", space.settings) as archive:
    job = Import(space, archive, "imported")
    admitted = {name: job.admit(name).document.id for name in archive.corpus.annotated_docs}
    drain()
    assert job.apply({name: space.catalog.get(each) for name, each in admitted.items()}) == {}
call("knowledge-remove", document_id=ids["removed"], confirm=True)
drain()

followed = call("knowledge-show", source=str(files / "followed/notes.md"))["documents"][0]["document_id"]
ids["followed"] = followed
readable = [ids["superseded"], ids["successor"], followed, *admitted.values()]
calls = [
    *(("knowledge-show", {"document_id": each}) for each in [*readable, ids["failed"]]),
    *((tool, {"document_id": each}) for each in readable for tool in ("knowledge-read", "get_document_index")),
    *((tool, {"session_id": each}) for each in sessions for tool in ("get_chunks", "export_annotations")),
]
answers = [[tool, arguments, call(tool, **arguments)] for tool, arguments in calls]

# What follows is left unfinished, each document at another step.
ids["awaiting the writer"] = add("glaze.md")
while step("extract", "embed"):
    pass
add("bees.pdf", force_ocr=True)
while step("extract", "ocr"):
    pass
ids["half embedded"] = add("book.md")
assert step("extract")
add("tides.pdf", force_ocr=True)
ids["queued"] = add("kiln.md")
assert step("embed") and step("embed")

print(json.dumps({"key": secret, "revoked": revoked_secret, "cookie": cookie, "ids": ids, "answers": answers}))
