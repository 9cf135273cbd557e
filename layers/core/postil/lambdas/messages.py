"""A batch of SQS messages, each handled under a lease."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from postil.lambdas.runtime import stack
from postil.storage.aws.sqs import SqsQueue
from postil.storage.lease import heartbeat

Event = dict[str, Any]

# A queue's own timeout has to be hours. With a short lease, the message of a function that dies is back in a minute.
_LEASE_SECONDS = 60
# Seconds before each further try. Together they outlast a quarter of an hour's outage.
_PAUSES = (3, 30, 180, 720)

_log = logging.getLogger(__name__)


def handle_each(event: Event, handle: Callable[[str, str, int], None]) -> Event:
    """`handle` gets the end of a queue's name, a body and its count of deliveries. Failed messages come again."""
    if not event["Records"]:
        return {"batchItemFailures": []}
    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)

    def handle_one(record: SQSRecord) -> None:
        lane = record.event_source_arn.rpartition(":")[2].removeprefix(f"{stack().name}-")
        deliveries = int(record.attributes.approximate_receive_count)
        hide_for = partial(SqsQueue(stack().account, stack().queue_prefix).postpone, lane, record.receipt_handle)
        try:
            hide_for(_LEASE_SECONDS)
            with heartbeat(partial(hide_for, _LEASE_SECONDS), _LEASE_SECONDS / 4):
                handle(lane, record.body, deliveries)
        except Exception:
            _log.warning("A message failed", exc_info=True, extra={"queue": lane, "deliveries": deliveries})
            hide_for(_PAUSES[min(deliveries, len(_PAUSES)) - 1])
            raise

    return dict(process_partial_response(event, handle_one, processor))
