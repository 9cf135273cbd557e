"""Sessions under many writers, many chunks and random calls."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from postil.application.store import Store
from postil.server.protocol import PostilServer
from postil.server.service import Service
from tests.support.aws import loopback, new_backends
from tests.support.client import connect
from tests.support.running import in_process
from tests.support.sessions import FEE, NOTE, Session, config

EMPTY = {"categories": [], "labels": [], "subtypes": {}, "keywords": [], "tags": [], "notes": "", "summary": ""}


def test_ten_clients_lose_no_write_to_the_same_chunk(client):
    session, together = Session(client, config=config(12)), threading.Barrier(10)
    fields = [*FEE.items(), ("subtypes", {"footnotes": "reference"}), ("keywords", ["k"]), ("tags", ["t"])]
    fields += [("notes", "n"), ("summary", "s")]

    def work(number):
        instance = PostilServer(Service(Store(client.store.settings, client.store.backends)))
        with connect(instance) as own:
            for shared in ("c10", "c11"):
                together.wait(120)
                relation = {"source_chunk_id": shared, "target_chunk_id": f"c{number}", "relation_type": "references"}
                own.call("add_relation", session_id=session.id, **relation)
                own.call("annotate_chunk", session_id=session.id, chunk_id=shared, **dict(fields[number : number + 1]))
            own.call("annotate_chunk", session_id=session.id, chunk_id=f"c{number}", summary=f"By {number}")

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(work, range(10)))
    *own, first, second = session.export().values()
    assert [each["summary"] for each in own] == [f"By {number}" for number in range(10)]
    for shared in (first, second):
        assert [(name, shared[name]) for name, _ in fields] == fields
        assert sorted(shared["relations"]["references"]) == [f"c{number}" for number in range(10)]


def test_twenty_thousand_chunks_work_on_dynamodb_and_a_write_costs_what_it_does_at_a_hundred(tmp_path):
    with in_process(tmp_path, False, new_backends()) as client:
        costs = []
        for count in (100, 20_000):
            session = Session(client, config=config(count))
            for last in (1, 2):
                with loopback().counting() as requests:
                    session.annotate(f"c{count - last}", **FEE, relations={"footnotes": ["c0"]})
                costs.append(requests.total())
        assert costs[:2] == costs[2:] and costs[-1] <= 3

        batch = [{"chunk_id": f"c{number * 39}", **NOTE} for number in range(100)]
        with loopback().counting() as requests:
            assert session.call("annotate_chunks", annotations=batch)["success_count"] == 100
        assert requests.total() <= 100 + 3
        assert session.call("get_progress")["pending_chunks"] == 19_898
        assert len(session.every("chunks", "get_chunks", status="annotated", limit=200)) == 102
        exported = session.export()
        assert (len(exported), exported["c19999"]["relations"]) == (20_000, {"footnotes": ["0_footnotes_Footnotes"]})
        assert "POSTIL_MAX_SESSION_CHUNKS" in client.refusal("start_session", config=config(20_001)).message


class Model:
    """What a session should hold, in plain dictionaries."""

    def __init__(self, ids):
        self.chunks = {chunk_id: EMPTY | {"relations": {}} for chunk_id in ids}

    def annotate(self, chunk_id, **fields):
        targets = [target for each in fields.get("relations", {}).values() for target in each]
        is_valid = {chunk_id, *targets} <= set(self.chunks) and chunk_id not in targets and "wrong" not in str(fields)
        if is_valid:
            old = self.chunks[chunk_id]
            removed = set(old["categories"]) - set(fields.get("categories", old["categories"]))
            subtypes = {name: each for name, each in old["subtypes"].items() if name not in removed}
            self.chunks[chunk_id] |= {"subtypes": subtypes} | fields
        return is_valid

    def relate(self, source, target, kind, tool):
        relations = self.chunks[source]["relations"]
        targets = [*relations.get(kind, []), target]
        targets = list(dict.fromkeys(each for each in targets if tool == "add_relation" or each != target))
        self.chunks[source]["relations"] = {name: ids for name, ids in (relations | {kind: targets}).items() if ids}

    def export(self):
        ids = {
            name: f"{at}_{each['categories'][0]}_{each['labels'][0]}" if each["categories"] and each["labels"] else name
            for at, (name, each) in enumerate(self.chunks.items())
        }
        return {
            name: each
            | {"chunk_id": ids[name], "source_chunk_id": name, "position": at}
            | {"status": "annotated" if any(each[field] for field in EMPTY) else "pending"}
            | {"relations": {kind: [ids[to] for to in targets] for kind, targets in each["relations"].items()}}
            for at, (name, each) in enumerate(self.chunks.items())
        }


@pytest.mark.parametrize("seed", range(3))
def test_random_calls_agree_with_a_model(client, seed):
    chance, ids = random.Random(seed), [f"c{number}" for number in range(5)]
    session, model = Session(client, config=config(5)), Model(ids)

    def item():
        values = {
            "categories": [[], ["footnotes"], ["fee_schedule", "footnotes"], ["wrong"]],
            "labels": [[], ["Footnotes"], ["Fee Schedule"]],
            "subtypes": [{}, {"footnotes": "reference"}, {"footnotes": "wrong"}],
            "tags": [[], ["a", "'b'"]],
            "summary": ["", "é\n"],
            "relations": [{}, {"footnotes": chance.sample([*ids, "c9"], 2)}],
        }
        fields = {name: chance.choice(values[name]) for name in chance.sample(list(values), chance.randint(0, 3))}
        return {"chunk_id": chance.choice([*ids, "c9"]), **fields}

    for _ in range(60):
        match chance.choice(["one", "batch", "add_relation", "remove_relation", "export"]):
            case "one":
                given = item()
                (session.call if model.annotate(**given) else session.refusal)("annotate_chunk", **given)
            case "batch":
                items = [item() for _ in range(4)]
                results = session.call("annotate_chunks", annotations=items)["results"]
                assert [each["success"] for each in results] == [model.annotate(**each) for each in items]
            case "export":
                assert session.export() == model.export()
            case tool:
                relation = (*chance.sample(ids, 2), chance.choice(["footnotes", "references"]), tool)
                model.relate(*relation)
                session.relate(*relation)
    assert session.export() == model.export()
