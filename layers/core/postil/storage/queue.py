"""Queue: messages delivered at least once, under leases, with dead letters."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

Stage = Literal["extract", "ocr", "embed", "index"]
STAGES: Final[tuple[Stage, ...]] = ("extract", "ocr", "embed", "index")
MAX_DELIVERIES: Final = 5
"""A message that was delivered this often without an `ack` becomes a dead letter."""


@dataclass(frozen=True, slots=True)
class Delivery:
    stage: Stage
    body: str
    count: int
    """How often it has been delivered, this time included."""
    receipt: str


class Queue(ABC):
    @abstractmethod
    def send(self, stage: Stage, bodies: Sequence[str], bulk: bool = False) -> None:
        """Bulk messages never hold up the others."""

    def send_unless_waiting(self, stage: Stage, body: str) -> None:
        """For a wake-up. The back end may leave it out if the same one has yet to be delivered."""
        self.send(stage, [body])

    @abstractmethod
    def receive(self, stages: Sequence[Stage], lease_seconds: float) -> Delivery | None:
        """One message, hidden from others until its lease ends. Does not wait."""

    @abstractmethod
    def extend(self, delivery: Delivery, seconds: float) -> None:
        """Ends the lease this long from now: to keep working, or to try again after a pause."""

    def give_back(self, delivery: Delivery, seconds: float) -> None:
        """`extend`, for a message that was not at fault. The delivery is not counted, if the back end allows that."""
        self.extend(delivery, seconds)

    @abstractmethod
    def ack(self, delivery: Delivery) -> None:
        """Deletes a message or a dead letter."""

    @abstractmethod
    def receive_dead(self, lease_seconds: float) -> Delivery | None: ...

    @abstractmethod
    def is_idle(self) -> bool:
        """Whether no message waits and none is being worked on."""

    def has_backlog(self) -> bool:
        """Whether work that has been quiet for long may still be on its way."""
        return not self.is_idle()
