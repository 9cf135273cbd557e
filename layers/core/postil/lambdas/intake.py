"""The inbox's events, and the scheduled sweep."""

import json
from urllib.parse import unquote_plus

from postil.lambdas.messages import Event, handle_each
from postil.lambdas.runtime import stack, store

# The function has 120 s, and the sweep looks at the clock only between documents.
_SWEEP_SECONDS = 80


def notice(event: Event) -> Event:
    return handle_each(event, _notice)


def _notice(_lane: str, body: str, _deliveries: int) -> None:
    # S3's test event has no records.
    for change in json.loads(body).get("Records", []):
        key = unquote_plus(change["s3"]["object"]["key"])
        store().notice(key)


def sweep() -> Event:
    stack().mark_bucket()
    store().sweep(seconds=_SWEEP_SECONDS)
    return {}
