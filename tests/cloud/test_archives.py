"""An uploaded ZIP on the real handlers, one of which is killed while it unpacks."""

import json

import pytest

from infra.cloud.lambdas import Failed
from infra.cloud.stack import Cloud
from tests.support.archives import zipped
from tests.support.client import eventually
from tests.support.http import connect_with

pytestmark = pytest.mark.cloud

# More than one part of `unpack` takes.
NOTES = {f"notes/{number}.md": f"Locker {number} holds the part QX{number}77B." for number in range(22)}


class Killer:
    """Kills the first worker to unpack, as a member is stored. Its message then comes again."""

    def __init__(self, cloud):
        self.cloud, self.victim, self.stored, self.deaths = cloud, None, 0, 0
        cloud.aws.observers.append(self.observe)
        for feeder in cloud.feeders:
            feeder.deliver = self.deliver

    def observe(self, operation, request, _):
        if self.victim and operation.name == "PUT" and request.path.endswith("/original"):
            self.stored += 1
            if self.stored == 3:
                self.victim.kill()

    def deliver(self, instance, event):
        record = event["Records"][0]
        if json.loads(record["body"]).get("step") == "unpack" and self.victim is None:
            self.victim = instance
        try:
            return instance.invoke(event)
        except Failed:
            self.deaths += 1
            # Spares the wait for the lease to end.
            queue = record["eventSourceARN"].rpartition(f":{self.cloud.stack.name}-")[2]
            self.cloud.store.backends.queue.postpone(queue, record["receiptHandle"], 1)
            raise


def test_a_worker_that_is_killed_while_it_unpacks_loses_no_member(tmp_path):
    path = tmp_path / "room.zip"
    path.write_bytes(zipped(NOTES))
    stack = Cloud(tmp_path / "logs", name="unpacking", api_slack=80)
    with stack as cloud, connect_with(cloud.mcp_url, cloud.key) as client:
        killer = Killer(cloud)
        archive = client.call("knowledge-add", upload_id=client.upload(path), wait_seconds=0)

        def has_ended():
            cloud.sweep()
            return client.show(archive["document_id"])["status"] not in ("queued", "processing")

        eventually(has_ended, 600, pause=3)
        documents = client.every("documents", "knowledge-show")
        assert killer.deaths == 1
        assert sorted((each["sources"], each["status"]) for each in documents) == sorted(
            ([f"room.zip/{name}"], "ready") for name in NOTES
        )
        assert cloud.permissions.denied == []
