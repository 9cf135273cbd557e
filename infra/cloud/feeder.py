"""Lambda's event source mapping: takes batches from a function's queues, and deletes what it has handled."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from infra.cloud.aws import ACCOUNT, REGION
from infra.cloud.lambdas import Failed, Fleet, Instance
from infra.cloud.shortcuts import has_messages
from infra.cloud.template import Json
from postil.storage.aws.stack import Stack

Deliver = Callable[[Instance, Json], Any]

_log = logging.getLogger(__name__)


def sqs_event(queue: str, messages: list[Any]) -> Json:
    source = {
        "eventSource": "aws:sqs",
        "eventSourceARN": f"arn:aws:sqs:{REGION}:{ACCOUNT}:{queue}",
        "awsRegion": REGION,
    }
    return {
        "Records": [
            {"messageId": each["MessageId"], "receiptHandle": each["ReceiptHandle"], "body": each["Body"]}
            | {"attributes": each["Attributes"], "messageAttributes": {}, **source}
            for each in messages
        ]
    }


class Feeder:
    def __init__(self, fleet: Fleet, stack: Stack) -> None:
        self.fleet, self._sqs = fleet, stack.account.sqs
        self._url = stack.dead_letter_url.rpartition("/")[0]
        self.deliver: Deliver = Instance.invoke
        """A test of faults puts its own in place."""
        self.woken = threading.Event()
        """Set when a message may have come."""

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.woken.clear()
            try:
                if any(self._feed(queue, size) for queue, size in self.fleet.function.queues.items()):
                    continue
            except Exception as error:
                if not stop.is_set():
                    _log.warning("%s", error, exc_info=not isinstance(error, Failed))
            self.woken.wait(2)

    def _feed(self, queue: str, size: int) -> bool:
        if not has_messages(queue, REGION):
            return False
        url = f"{self._url}/{queue}"
        reply = self._sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=size, MessageSystemAttributeNames=["All"])
        if not (messages := reply.get("Messages")):
            return False
        self.woken.set()
        with self.fleet.instance() as instance:
            answer = self.deliver(instance, sqs_event(queue, messages))
        failed = {each["itemIdentifier"] for each in answer["batchItemFailures"]}
        for message in messages:
            if message["MessageId"] not in failed:
                self._sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        return True
