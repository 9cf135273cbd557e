"""Changes under `inbox/`, which come through a queue, and the schedule's sweep."""

from postil.lambdas import intake
from postil.lambdas.messages import Event


def handler(event: Event, _context: object) -> Event:
    return intake.notice(event) if "Records" in event else intake.sweep()
