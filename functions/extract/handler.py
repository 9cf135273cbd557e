"""Opens documents, reads page ranges and cuts chunks. Also fails the documents of dead letters."""

from postil.lambdas.messages import Event
from postil.lambdas.workers import work


def handler(event: Event, _context: object) -> Event:
    return work(event)
