"""Run by release ad45395's own Python, on its modules: fills a store, and prints what it should give back.

The arguments are a folder with the files to add, and the store: a path, a URL, or a stack's resources as JSON.
"""

import json
import sys
import time
from pathlib import Path

from postil.application.local import LocalLibrary

from postil.application.store import Store
from postil.exchange.archive import opened
from postil.exchange.exporting import Export, export_to
from postil.exchange.importing import Import
from postil.ingest.follow import Follower
from postil.ingest.worker import Worker
from postil.server.auth.clients import Client, Clients
from postil.server.auth.grants import Grants, Wish
from postil.server.auth.keys import Keys
from postil.settings import Settings
from postil.storage.aws.account import Account
from postil.storage.aws.stack import Stack
from postil.storage.queue import STAGES
from postil.wiring import stack_backends

files, place = Path(sys.argv[1]), sys.argv[2]
if place.startswith("{"):
    store = Store(Settings(), stack_backends(Stack(Account(), **json.loads(place))))
else:
    store = Store(Settings(store=place))
library = LocalLibrary.of_owner(store)
space, records = store.workspace(), store.backends.records


def call(tool, **arguments):
    return library.run(tool, arguments).model_dump(mode="json")


def drain():
    while Worker(store.backends.queue, store, STAGES).work_once() or not store.backends.queue.is_idle():
        time.sleep(0.01)


def add(name, *changes, **arguments):
    text = (files / name).read_text()
    for old, new in changes:
        text = text.replace(old, new)
    return call("knowledge-add", text=text, filename=name, wait_seconds=0, **arguments)["document_id"]


def annotate(document_id, words, **fields):
    session_id = call("start_session", document_id=document_id, unit="row")["session_id"]
    chunk = next(each for each in call("get_chunks", session_id=session_id)["chunks"] if words in each["text"])
    call("annotate_chunk", session_id=session_id, chunk_id=chunk["chunk_id"], **fields)
    return session_id


def sign_in():
    key, secret = Keys(records).create("owner", role="admin")
    clients, grants, callback = Clients(records, store.settings), Grants(records, Keys(records)), "https://app.example/"
    described = Client(
        client_id="new", client_name="Probe", redirect_uris=[callback], token_endpoint_auth_method="none"
    )
    client = clients.register(described, "127.0.0.1")
    clients.approve(client)
    wish = Wish(
        client_id=client.client_id,
        client_name=client.name,
        redirect_uri=callback,
        names_redirect_uri=True,
        code_challenge="challenge",
        resource="http://127.0.0.1:8765/mcp",
        scopes=[],
    )
    tokens = grants.redeem(grants.of_code(grants.start(key, wish)))
    return {"key": secret, "client_id": client.client_id, "access": tokens.access, "refresh": tokens.refresh}


follower = Follower(space.settings, space.admission, space.lifecycle, files / "followed")
follower.sync()
ids = {
    "annotated": add("fees.md", collection="fees", metadata={"year": 2026, "account": 2**60 + 1}),
    "kept": add("kiln.md"),
    "forked": add("bees.md"),
    "being replaced": add("tides.md"),
}
drain()
for name in ("away", "removed"):
    ids[name] = call("knowledge-show", source=str(files / f"followed/{name}.md"))["documents"][0]["document_id"]
sessions = [
    annotate(ids["annotated"], "$550", tags=["ports"], relations={"footnotes": ["row-2"]}),
    annotate(ids["annotated"], "$400", notes="This fee will change"),
    annotate(ids["forked"], "queen", notes="Before the fork"),
    annotate(ids["being replaced"], "harbour", notes="Checked"),
]
entry = {"title": "Connectivity", "exact_string": "Ports", "long_description": "What ports cost"}
call("create_document_index", document_id=ids["annotated"], index_entries=[entry])

ids["revised"] = add("fees.md", ("$400", "$425"), collection="fees", replaces=ids["annotated"])
ids["after the kept"] = add("kiln.md", ("stoneware", "porcelain"), replaces=ids["kept"], keep_previous=True)
ids["first branch"] = add("bees.md", ("queen", "old queen"), replaces=ids["forked"])
drain()
ids["second branch"] = add("bees.md", ("queen", "young queen"), replaces=ids["forked"])
call("knowledge-remove", document_id=ids["removed"], confirm=True)
(files / "followed/away.md").rename(files / "away.md")
follower.sync()
drain()
sessions += [
    call("start_session", document_id=ids["revised"], unit="row")["session_id"],
    annotate(ids["first branch"], "queen", notes="On the first branch"),
    annotate(ids["second branch"], "queen", notes="On the second branch"),
]

export_to(Export(space, "fees"), files / "corpus.zip", lambda: None)
with opened(files / "corpus.zip", space.settings) as archive:
    job = Import(space, archive, "imported")
    admitted = {name: job.admit(name).document.id for name in archive.corpus.annotated_docs}
    drain()
    assert job.apply({name: space.catalog.get(each).edition for name, each in admitted.items()}) == {}
drain()

readable = [each for name, each in ids.items() if name not in ("away", "removed")] + list(admitted.values())
calls = [
    *((tool, {"document_id": each}) for each in readable for tool in ("knowledge-read", "get_document_index")),
    *(("knowledge-show", {"document_id": each}) for each in readable),
    *((tool, {"session_id": each}) for each in sessions for tool in ("get_chunks", "export_annotations")),
    *(("list_annotations", {"collection": each}) for each in ("fees", "imported")),
]
answers = [[tool, arguments, call(tool, **arguments)] for tool, arguments in calls]

ids["queued"] = add("tides.md", ("\n", "\n\nA new remark.\n"), replaces=ids["being replaced"])
print(json.dumps({"ids": ids, "answers": answers, **sign_in()}))
