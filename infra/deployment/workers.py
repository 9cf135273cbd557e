"""Fits the workers to an account's quota of concurrent functions.

Past the quota, Lambda throttles every function alike. The API then fails, and each throttled delivery of a message
counts towards its becoming a dead letter.
"""

from dataclasses import dataclass
from typing import Final

from postil.errors import SetupNeeded

DEFAULT_WORKERS: Final = 10
QUEUES: Final = 9
SHARED_QUEUES: Final = 4
"""With `SharedWorkers`: single adds, bulk loads, the inbox and dead letters."""
RAISING: Final = "Ask for more under Service Quotas > AWS Lambda > Concurrent executions, and deploy again."

_FEWEST_WORKERS = 2
"""The lowest MaximumConcurrency that Lambda takes."""


@dataclass(frozen=True)
class Workers:
    per_queue: int
    are_shared: bool

    @property
    def total(self) -> int:
        return self.per_queue * (SHARED_QUEUES if self.are_shared else QUEUES)


def fit(quota: int, wanted: int, must_share: bool = False) -> Workers:
    """Leaves a fifth of the quota, and at least two, to the API and the sweep."""
    room = quota - max(2, quota // 5)
    if room >= QUEUES * _FEWEST_WORKERS and not must_share:
        return Workers(min(wanted, room // QUEUES), are_shared=False)
    if room >= SHARED_QUEUES * _FEWEST_WORKERS:
        return Workers(min(wanted, room // SHARED_QUEUES), are_shared=True)
    raise SetupNeeded(f"This account may run {quota} functions at once in this region, and Postil needs 10. {RAISING}")
