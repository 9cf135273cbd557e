"""A function that dies as it starts leaves its message hidden for the queue's own long timeout."""

import time

from tests.support.aws import new_backends
from tests.support.running import in_process
from tests.support.samples import KILN


def test_the_sweep_queues_a_step_again_once_no_function_can_still_be_running_it(tmp_path):
    with in_process(tmp_path, False, new_backends()) as client:
        queue = client.store.backends.queue
        document_id = client.call("knowledge-add", text=KILN, wait_seconds=0)["document_id"]

        def message_after(seconds):
            client.store.sweep(time.time() + seconds)
            return queue.receive(["extract"], 5400)

        assert message_after(1000), "The first message waits, which is no reason for a second."
        assert message_after(800) is None
        assert document_id in message_after(1000).body
