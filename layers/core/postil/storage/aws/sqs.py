"""Queue on SQS: a queue for each stage and lane, and one for their dead letters."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Final, cast

from botocore.exceptions import ClientError
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from postil.errors import Unavailable
from postil.storage.aws.account import Account, code_of, translated
from postil.storage.queue import STAGES, Delivery, Queue, Stage

if TYPE_CHECKING:
    from mypy_boto3_sqs.literals import QueueAttributeFilterType
    from mypy_boto3_sqs.type_defs import SendMessageBatchRequestEntryTypeDef

DEAD: Final = "dead"
_MESSAGES_PER_BATCH = 10
_BATCHES_AT_ONCE = 16
_SEND_ATTEMPTS = 3
# What SQS says of a receipt once its lease has ended. The message is then another worker's, or done.
_LEASE_ENDED = ("ReceiptHandleIsInvalid", "MessageNotInflight", "InvalidParameterValue")


def lane(stage: Stage, bulk: bool) -> str:
    """The end of a queue's name. The writer's messages are only wake-ups, so they need no second lane."""
    return f"{stage}-bulk" if bulk and stage != "index" else stage


LANES: Final = tuple(dict.fromkeys(lane(stage, bulk) for stage in STAGES for bulk in (False, True)))


class _PartlyRefused(Unavailable):
    """A batch can fail in part, and still be answered with 200."""


class SqsQueue(Queue):
    def __init__(self, account: Account, url_prefix: str, shares_workers: bool = False) -> None:
        self._account, self._prefix, self._shares_workers = account, url_prefix, shares_workers

    def send(self, stage: Stage, bodies: Sequence[str], bulk: bool = False) -> None:
        batches = [bodies[at : at + _MESSAGES_PER_BATCH] for at in range(0, len(bodies), _MESSAGES_PER_BATCH)]
        # The first goes alone: it is mostly the only one, and it should be first in the queue.
        for batch in batches[:1]:
            self._send_batch(stage, bulk, batch)
        if batches[1:]:
            with ThreadPoolExecutor(_BATCHES_AT_ONCE) as pool:
                list(pool.map(lambda batch: self._send_batch(stage, bulk, batch), batches[1:]))

    def receive(self, stages: Sequence[Stage], lease_seconds: float) -> Delivery | None:
        for name in self._lanes(stages):
            if delivery := self._lease(name, lease_seconds):
                return delivery
        return None

    def receive_dead(self, lease_seconds: float) -> Delivery | None:
        return self._lease(DEAD, lease_seconds)

    def extend(self, delivery: Delivery, seconds: float) -> None:
        name, _, handle = delivery.receipt.partition(" ")
        self.postpone(name, handle, seconds)

    def postpone(self, name: str, handle: str, seconds: float) -> None:
        """`extend`, for a message that Lambda received."""
        with _while_leased():
            self._account.sqs.change_message_visibility(
                QueueUrl=self._prefix + name, ReceiptHandle=handle, VisibilityTimeout=math.ceil(seconds)
            )

    def ack(self, delivery: Delivery) -> None:
        name, _, handle = delivery.receipt.partition(" ")
        with _while_leased():
            self._account.sqs.delete_message(QueueUrl=self._prefix + name, ReceiptHandle=handle)

    def is_idle(self) -> bool:
        """SQS's counts may lag by a minute. The sweep then queues a step twice, which does no harm."""
        return not self._counts_any("ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible")

    def has_backlog(self) -> bool:
        """Hidden messages are none: a function that dies before it takes a short lease leaves one hidden for long."""
        return self._counts_any("ApproximateNumberOfMessages")

    def _counts_any(self, *attributes: "QueueAttributeFilterType") -> bool:
        for name in (*self._lanes(STAGES), DEAD):
            with translated("SQS"):
                reply = self._account.sqs.get_queue_attributes(QueueUrl=self._prefix + name, AttributeNames=attributes)
            if any(map(int, reply["Attributes"].values())):
                return True
        return False

    def _lane(self, stage: Stage, bulk: bool) -> str:
        """Lambda gives each queue at least two workers, so a small quota can serve only a few queues."""
        return lane("extract" if self._shares_workers else stage, bulk)

    def _lanes(self, stages: Sequence[Stage]) -> list[str]:
        """Those of bulk loads come last."""
        return list(dict.fromkeys(self._lane(stage, bulk) for bulk in (False, True) for stage in stages))

    def _send_batch(self, stage: Stage, bulk: bool, bodies: Sequence[str]) -> None:
        url = self._prefix + self._lane(stage, bulk)
        entries: list[SendMessageBatchRequestEntryTypeDef] = [
            {
                "Id": str(number),
                "MessageBody": body,
                "MessageAttributes": {"stage": {"DataType": "String", "StringValue": stage}},
            }
            for number, body in enumerate(bodies)
        ]

        def send_the_rest() -> None:
            with translated("SQS"):
                reply = self._account.sqs.send_message_batch(QueueUrl=url, Entries=entries)
            failed = {failure["Id"]: failure["Code"] for failure in reply.get("Failed", [])}
            entries[:] = [entry for entry in entries if entry["Id"] in failed]
            if entries:
                raise _PartlyRefused(f"SQS refused {len(entries)} messages ({failed[entries[0]['Id']]}). Try again.")

        retrying = Retrying(
            retry=retry_if_exception_type(_PartlyRefused),
            wait=wait_random_exponential(multiplier=0.05),
            stop=stop_after_attempt(_SEND_ATTEMPTS),
            reraise=True,
        )
        retrying(send_the_rest)

    def _lease(self, name: str, seconds: float) -> Delivery | None:
        with translated("SQS"):
            reply = self._account.sqs.receive_message(
                QueueUrl=self._prefix + name,
                VisibilityTimeout=math.ceil(seconds),
                MessageSystemAttributeNames=["ApproximateReceiveCount"],
                MessageAttributeNames=["stage"],
            )
        for message in reply.get("Messages", []):
            stage = cast(Stage, message["MessageAttributes"]["stage"]["StringValue"])
            count = int(message["Attributes"]["ApproximateReceiveCount"])
            return Delivery(stage, message["Body"], count, f"{name} {message['ReceiptHandle']}")
        return None


@contextmanager
def _while_leased() -> Iterator[None]:
    with translated("SQS"):
        try:
            yield
        except ClientError as error:
            if not code_of(error).endswith(_LEASE_ENDED):
                raise
