"""Embeds one batch of chunks."""

from postil.lambdas.messages import Event
from postil.lambdas.workers import work


def handler(event: Event, _context: object) -> Event:
    return work(event)
