"""The real handlers, under everything that Lambda and SQS are allowed to do to them."""

import json
import random
import threading
from collections import Counter
from contextlib import suppress

import lancedb
import pytest

from infra.cloud.lambdas import Failed
from infra.cloud.stack import Cloud
from tests.support.client import eventually
from tests.support.running import in_process
from tests.support.samples import BEES, KILN, TIDES, Scanned, pdf

pytestmark = pytest.mark.cloud

SEED = 7
FILES = {
    "long.pdf": pdf(*(f"# Part {number}\nKiln {number} fires at {1200 + number} degrees." for number in range(40))),
    "mixed.pdf": pdf(BEES, Scanned(TIDES), Scanned(KILN)),
    **{f"note {number}.md": f"Locker {number} holds the part QX{number}77B.".encode() for number in range(3)},
}
REMOVED = pdf(*(f"# Hive {number}\nHive {number} has a zither." for number in range(40)))


class Chaos:
    def __init__(self, cloud):
        self.cloud, self.workspace = cloud, cloud.store.workspace()
        self.chance, self.lock = random.Random(SEED), threading.Lock()
        self.late, self.killed, self.counts, self.removed = [], set(), Counter(), None
        self.doomed = {}
        cloud.aws.throttles = self.throttles
        cloud.aws.observers.append(self.kill_after_a_write)
        for feeder in cloud.feeders:
            feeder.deliver = self.deliver

    def throttles(self, operation):
        is_throttled = operation.service != "sqs" and self.chance.random() < 0.03
        self.counts["throttled"] += is_throttled
        return is_throttled

    def kill_after_a_write(self, operation, request, _):
        """The write has happened, and its maker never learns of it."""
        function = request.headers.get("Authorization", "").partition("Credential=")[2].partition("/")[0]
        is_write = operation.name == ("PutItem" if function == "intake" else "PUT")
        if is_write and function not in self.killed and (instances := self.doomed.get(function)):
            self.killed.add(function)
            for instance in list(instances):
                instance.kill()

    def deliver(self, instance, event):
        function = instance.name.partition("-")[0]
        with self.lock:
            self.late.append((function, event))
            earlier = [each for each in self.late[:-1] if each[0] == function]
            if twin := earlier and self.chance.random() < 0.7 and self.chance.choice(earlier):
                self.late.remove(twin)
        answer = self.invoke(instance, event)
        if twin:
            with suppress(Failed):
                self.invoke(instance, twin[1], is_twin=True)
        return answer

    def invoke(self, instance, event, is_twin=False):
        function, record = instance.name.partition("-")[0], event["Records"][0]
        task = json.loads(record["body"])
        document = self.workspace.catalog.get(task.get("document_id", ""))
        name, self.counts["twins"] = document and document.filename, self.counts["twins"] + is_twin
        if name == "removed.pdf" and task["step"] == "embed":
            self.removed = document.id
            threading.Timer(0.3, self.workspace.lifecycle.remove, [document]).start()
        self.doomed.setdefault(function, set()).add(instance)
        try:
            if name == "poison.md" and not record["eventSourceARN"].endswith("-dead"):
                self.counts["poison"] += 1
                raise Failed("The parser crashed")
            return instance.invoke(event)
        except Failed:
            # Spares the wait for the lease to end.
            queue = record["eventSourceARN"].rpartition(":postil-")[2]
            for each in [] if is_twin else event["Records"]:
                self.cloud.store.backends.queue.postpone(queue, each["receiptHandle"], 1)
            raise
        finally:
            self.doomed[function].discard(instance)

    def deliver_the_rest(self):
        with self.lock:
            rest, self.late = self.chance.sample(self.late, len(self.late)), []
        for function, event in rest:
            with self.cloud.fleets[function].instance() as instance, suppress(Failed):
                self.invoke(instance, event, is_twin=True)


def indexed(workspace):
    """Every row of the table, by its document's name; None names a document that is gone."""
    location, documents = workspace.writer.location, workspace.catalog
    database = lancedb.connect(location.uri, storage_options=dict(location.options) or None)
    rows = database.open_table(documents.state.get().generation.id).to_arrow().to_pylist()
    names = {key: each.filename for key, each in documents.get_many({row["document_id"] for row in rows}).items()}
    return Counter((names.get(row["document_id"]), row["position"], row["words"]) for row in rows)


def test_every_document_ends_as_in_a_clean_run(tmp_path):
    with in_process(tmp_path) as clean:
        for name, content in FILES.items():
            (tmp_path / name).write_bytes(content)
            clean.add(file_path=str(tmp_path / name))
        expected = indexed(clean.workspace)

    with Cloud(tmp_path / "logs") as cloud:
        chaos, catalog = Chaos(cloud), cloud.store.workspace().catalog
        for name, content in (FILES | {"poison.md": b"Poison", "removed.pdf": REMOVED}).items():
            cloud.aws.account.s3.put_object(Bucket=cloud.stack.bucket, Key=f"inbox/default/docs/{name}", Body=content)

        def states():
            return {each.filename: each.status for each in catalog.oldest_first()}

        def has_settled():
            return cloud.store.backends.queue.is_idle() and states() == ended

        ended = dict.fromkeys(FILES, "ready") | {"poison.md": "failed"}
        eventually(has_settled, 900, pause=1)
        chaos.deliver_the_rest()
        cloud.sweep()
        eventually(has_settled, 300, pause=1)

        assert indexed(chaos.workspace) == expected
        assert chaos.removed and catalog.get(chaos.removed) is None
        (poison,) = catalog.with_status("failed", None)
        assert "crashed" in poison.error.message
        assert chaos.killed == {"intake", "extract", "ocr", "embed", "index"}
        assert min(chaos.counts[name] for name in ("throttled", "twins", "poison")) >= 5
        assert cloud.permissions.denied == []
