"""Every change that a history can undergo. docs/development.md has the diagram.

Each is a plain function from a history to the next one, or to None where it does not apply. `Histories.commit` applies
one by compare-and-swap, so it may run several times, and must have no other effect.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from postil.catalog.history import Earlier, History, Incoming, KeptBy, Vacancy, Version
from postil.catalog.model import Metadata
from postil.errors import LimitExceeded


@dataclass(frozen=True)
class Change:
    """To a history's own facts. What is None stays, and a key of `metadata` that is None goes."""

    max_metadata_chars: int
    filename: str | None = None
    collection: str | None = None
    epoch: int = 0
    metadata: Mapping[str, str | bool | int | float | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Arrival:
    """Bytes that are added to a history. They may be those of a version that it has."""

    document_id: str
    at: float
    change: Change
    sources: Sequence[str] = ()
    is_new: bool = False
    """The document was made for this arrival."""
    is_outright: bool = False
    keeps_previous: bool = False
    brought: Sequence[Earlier] = ()
    """The versions that come from another history, this document last."""


@dataclass(frozen=True)
class Keeping:
    """How long replaced versions are stored."""

    waits_until: float
    versions: int


# Adding, replacing and restoring.


def arrive(history: History, arrival: Arrival) -> History | None:
    """None if the document has been dropped meanwhile."""
    document_id = arrival.document_id
    if not (arrival.is_new or arrival.brought or document_id in history.versions):
        return None
    is_current = document_id == history.current_id
    history = _confirm_current(history, arrival) if is_current else _await(history, arrival)
    return history.but(sources=history.sources | dict.fromkeys(arrival.sources, document_id))


def _confirm_current(history: History, arrival: Arrival) -> History:
    is_undone = any(source in history.holders(history.incoming_id) for source in arrival.sources)
    if arrival.is_outright or is_undone:
        history = _without_unwanted(_cancel_incoming(history))
    is_on_its_own = not (arrival.sources or arrival.is_outright)
    return _with_change(history, arrival.change).but(pinned=history.pinned or is_on_its_own)


def _await(history: History, arrival: Arrival) -> History:
    """Of versions that overtake each other, the last to come wins."""
    incoming = history.incoming
    if incoming is None or incoming.version.id != arrival.document_id:
        history = _cancel_incoming(history)
        predecessor = history.latest
        history = _with_brought(history, arrival.brought)
        incoming = Incoming(version=_next_version(history, predecessor, arrival))
    change = arrival.change
    metadata = merged_metadata(history.metadata | incoming.metadata, change.metadata, change.max_metadata_chars)
    new_sources = [source for source in arrival.sources if source not in history.sources]
    incoming = incoming.but(
        new_sources=[*incoming.new_sources, *new_sources],
        keeps_previous=incoming.keeps_previous or arrival.keeps_previous,
        filename=change.filename or incoming.filename,
        metadata={key: value for key, value in metadata.items() if key in incoming.metadata or key in change.metadata},
    )
    if change.collection:
        incoming = incoming.but(collection=change.collection, epoch=change.epoch)
    return history.but(incoming=incoming)


def _next_version(history: History, predecessor: Version | None, arrival: Arrival) -> Version:
    if predecessor and predecessor.id == arrival.document_id:
        # A file that vanished and is back is the version that it was.
        return predecessor
    return Version(
        id=arrival.document_id,
        number=history.last_number if arrival.brought else history.last_number + 1,
        since=arrival.at,
        replaces=predecessor.id if predecessor else None,
        is_outright=arrival.is_outright,
    )


def _with_brought(history: History, brought: Sequence[Earlier]) -> History:
    for each in brought:
        number = max(history.last_number + 1, each.version.number)
        others = [other for other in history.earlier if other.version.id != each.version.id]
        history = history.but(earlier=[*others, each.but(version=each.version.but(number=number))], last_number=number)
    return history


def _cancel_incoming(history: History, is_withdrawn: bool = False) -> History:
    """A new version goes. An earlier one stays as it was."""
    if history.incoming is None:
        return history
    document_id, new_sources = history.incoming.version.id, history.incoming.new_sources
    sources = {}
    for source, held in history.sources.items():
        if source not in new_sources:
            sources[source] = history.latest.id if held == document_id and history.latest else held
    dropped = history.dropped
    if history.earlier_one(document_id) is None:
        dropped = dropped | {document_id: is_withdrawn}
    return history.but(incoming=None, sources=sources, dropped=dropped, left=dict.fromkeys(new_sources) | history.left)


def swap(history: History, seen: History, keeping: Keeping, was_read: bool = True) -> History | None:
    """The incoming version becomes the current one. `was_read` is false if the outgoing one never had a text."""
    incoming = history.incoming
    if incoming is None or history.revision != seen.revision:
        return None
    version = incoming.version
    earlier = [each for each in history.earlier if each.version.id != version.id]
    if history.current:
        waits_until = None if version.is_outright else keeping.waits_until
        earlier.append(Earlier(version=history.current, waits_until=waits_until))
    if history.current and not was_read:
        version = version.but(replaces=history.current.replaces)

    kept_by: KeptBy | None = "setting" if keeping.versions else None
    if incoming.keeps_previous:
        kept_by = "request"
    for place, each in enumerate(earlier):
        if each.version.id == version.replaces and each.superseded_by is None:
            earlier[place] = each.but(superseded_by=version.id, kept_by=each.kept_by or kept_by, holds_work=None)

    if incoming.collection:
        history = history.but(collection=incoming.collection, epoch=incoming.epoch)
    history = history.but(
        filename=incoming.filename or history.filename,
        metadata=history.metadata | incoming.metadata,
        pinned=not history.sources,
        last_number=max(history.last_number, version.number),
        earlier=_within_setting(earlier, keeping.versions),
        current=version,
        incoming=None,
    )
    return _without_unwanted(_without_vacancy(history))


def _within_setting(earlier: list[Earlier], allowed: int) -> list[Earlier]:
    kept = [each.version.id for each in earlier if each.kept_by == "setting"]
    surplus = set(kept[: max(len(kept) - allowed, 0)])
    return [each.but(kept_by=None) if each.version.id in surplus else each for each in earlier]


def finish_handover(history: History, seen: Earlier, holds_work: bool, was_read: bool) -> History | None:
    """What was written on an earlier version has reached its successor, so it stays only if something keeps it."""
    if seen not in history.earlier or seen.version.id == history.incoming_id:
        return None
    if not was_read:
        return _drop(history, {seen.version.id}, is_withdrawn=False)
    earlier = [each.but(holds_work=holds_work) if each == seen else each for each in history.earlier]
    return _without_unwanted(history.but(earlier=earlier))


def retire(history: History, document_id: str, successor_id: str | None) -> History | None:
    """For a document that was imported from a library in which it was superseded."""
    if history.current is None or history.current.id != document_id:
        return None
    retired = Earlier(version=history.current, superseded_by=successor_id, kept_by="request")
    return history.but(earlier=[*history.earlier, retired], current=None, pinned=False)


def put_before(history: History, brought: Sequence[Earlier]) -> History:
    """Imported versions come in any order. Those of another history go in front, and the numbers after them rise."""
    shift = max(each.version.number for each in brought)

    def shifted(version: Version) -> Version:
        return version.but(number=version.number + shift)

    incoming = history.incoming
    return history.but(
        earlier=[*brought, *(each.but(version=shifted(each.version)) for each in history.earlier)],
        current=shifted(history.current) if history.current else None,
        incoming=incoming.but(version=shifted(incoming.version)) if incoming else None,
        last_number=history.last_number + shift,
    )


# Renaming, moving and tagging.


def update(history: History, change: Change) -> History:
    """It is the later word, so it also holds for a version that is on its way."""
    history = _with_change(history, change)
    if (incoming := history.incoming) is None:
        return history
    incoming = incoming.but(
        filename=None if change.filename else incoming.filename,
        collection=None if change.collection else incoming.collection,
        metadata={key: value for key, value in incoming.metadata.items() if key not in change.metadata},
    )
    return history.but(incoming=incoming)


def _with_change(history: History, change: Change) -> History:
    if change.collection and change.collection != history.collection:
        history = history.but(collection=change.collection, epoch=change.epoch)
    metadata = merged_metadata(history.metadata, change.metadata, change.max_metadata_chars)
    return history.but(filename=change.filename or history.filename, metadata=metadata)


def merged_metadata(old: Metadata, new: Mapping[str, str | bool | int | float | None], limit: int) -> Metadata:
    """Metadata that is over a limit that was since lowered may stay as it is, or shrink."""
    merged = {key: value for key, value in {**old, **new}.items() if value is not None}
    size = len(json.dumps(merged, ensure_ascii=False))
    if size <= limit or merged.items() <= old.items():
        return merged
    if old:
        what = f"With the metadata that the document has already, there would be {size:,} characters"
        raise LimitExceeded.of(what, "max_metadata_chars", limit, "Shorten it, or delete keys with knowledge-update.")
    raise LimitExceeded.of(f"The metadata has {size:,} characters", "max_metadata_chars", limit, "Shorten it.")


# Losing sources.


def lose_source(history: History, source: str, until: float, may_return: bool) -> History | None:
    """A version that no source has any longer waits `until` its bytes come back.

    `may_return` is false where the source's next bytes are known to be another document's.
    """
    if source not in history.sources:
        return _without_vacancy(history) if history.claims(source) and not may_return else None
    had_current = history.sources[source] == history.current_id
    if history.incoming and not history.incoming.version.is_outright:
        is_only_holder = history.holders(history.incoming_id) == [source]
        if is_only_holder:
            is_old_source = source not in history.incoming.new_sources
            history = _without_unwanted(_cancel_incoming(history))
            had_current = is_old_source and history.current is not None and not history.current.is_outright
    others = {name: held for name, held in history.sources.items() if name != source}
    history = history.but(sources=others, left=history.left | {source: None})

    holders = history.holders(history.current_id) + history.holders(history.incoming_id)
    if holders and history.filename == PurePosixPath(source).name:
        return history.but(filename=PurePosixPath(holders[0]).name or history.filename)
    if holders or history.pinned or history.incoming or history.current is None or not had_current:
        return history
    return history.but(
        earlier=[*history.earlier, Earlier(version=history.current, waits_until=until)],
        current=None,
        vacancy=Vacancy(source=source, until=until) if may_return else None,
    )


def move_source(history: History, source: str, destination: str) -> History | None:
    """The folder that a file lies in has moved."""
    if source not in history.sources:
        return None
    sources = {destination if name == source else name: held for name, held in history.sources.items()}
    return history.but(sources=sources, left=history.left | {source: None})


def expire(history: History, now: float) -> History | None:
    """Ends the waits that are over."""
    before = history
    if history.vacancy and history.vacancy.until <= now:
        history = _without_vacancy(history)
    earlier = []
    for each in history.earlier:
        is_over = each.waits_until is not None and each.waits_until <= now
        earlier.append(each.but(waits_until=None) if is_over else each)
    history = _without_unwanted(history.but(earlier=earlier))
    return None if history == before else history


def _without_vacancy(history: History) -> History:
    if history.vacancy is None:
        return history
    return history.but(vacancy=None, left={history.vacancy.source: None} | history.left)


# Removing.


def remove(history: History, document_id: str, keep_earlier: bool) -> History | None:
    """A current version takes the others with it. Any other goes alone."""
    if document_id == history.incoming_id:
        return _without_unwanted(_cancel_incoming(history, is_withdrawn=True))
    if document_id == history.current_id:
        staying = {each.version.id for each in history.earlier if keep_earlier and each.is_kept}
        history = _cancel_incoming(history, is_withdrawn=True)
        return _end(history, set(history.ids) - staying)
    return _drop(history, {document_id}, is_withdrawn=True) if document_id in history.versions else None


def clear(history: History) -> History | None:
    """Its collection has been cleared."""
    return _end(history, set(history.ids)) if history.versions else None


def _end(history: History, ids: Collection[str]) -> History:
    history = history.but(sources={}, pinned=False, left=history.left | history.sources)
    return _drop(_without_vacancy(history), ids, is_withdrawn=True)


def forget(history: History, ids: Collection[str]) -> History:
    """These documents are another history's by now, or are gone."""
    history = history.but(
        earlier=[each for each in history.earlier if each.version.id not in ids],
        current=None if history.current_id in ids else history.current,
    )
    if history.incoming_id in ids:
        history = _cancel_incoming(history).but(dropped=history.dropped)
    if history.versions:
        return history
    history = history.but(sources={}, left=dict.fromkeys(history.sources) | history.left)
    return _without_vacancy(history)


def finish_tidying(history: History, seen: History) -> History:
    """The tombstones are written, and the former sources' records are gone."""
    return history.but(
        dropped={key: is_withdrawn for key, is_withdrawn in history.dropped.items() if key not in seen.dropped},
        left={source: held for source, held in history.left.items() if (source, held) not in seen.left.items()},
    )


def _without_unwanted(history: History) -> History:
    unwanted = {each.version.id for each in history.earlier if not each.is_kept and each.waits_until is None}
    return _drop(history, unwanted - {history.incoming_id}, is_withdrawn=False)


def _drop(history: History, ids: Collection[str], is_withdrawn: bool) -> History:
    history = forget(history, ids)
    return history.but(dropped=history.dropped | dict.fromkeys(ids, is_withdrawn))
