"""Before format 3 a document only named the one that replaced it. These moves gather such chains into histories.

Nothing that was searched goes out of sight: where a chain had forked, each current version gets a history of its own.
"""

from dataclasses import dataclass

from postil.catalog import transitions
from postil.catalog.expiries import Expiries
from postil.catalog.history import Earlier, History, Incoming, Vacancy, Version
from postil.catalog.migrations import in_format_2, load_document
from postil.catalog.model import DocumentRecord
from postil.catalog.sources import SourceRecord
from postil.ingest.files import is_local
from postil.storage.records import Json, Record
from postil.wiring import Workspace

_GATHERED = "gathered-versions"


@dataclass(frozen=True)
class _Old:
    """A document, and the fields of its record that format 3 has no place for."""

    document: DocumentRecord
    fields: Json

    @property
    def is_on_its_way(self) -> bool:
        return self.document.standing == "live" and not self.document.is_searched and bool(self.document.replaces)


def gather(workspace: Workspace, record: Record) -> None:
    """Notes a document under the last id of its chain, which is to name its history."""
    old = _kept(workspace, record)
    if old is None or old.document.standing == "duplicate":
        return
    last_id, steps = _end_of_chain(workspace, old)
    if last_id == old.document.id and not old.document.replaces:
        # Most documents have one version. `number` writes this history again if it turns out to have more.
        _write(workspace, last_id, [old], first_number=1)
        return

    def with_member(gathered: Json | None) -> Json:
        return (gathered or {}) | {old.document.id: steps}

    records = workspace.catalog.records
    records.update(f"{workspace.name}/{_GATHERED}", last_id, with_member)


def number(workspace: Workspace, gathered: Record) -> None:
    """Writes the history of a chain. `gathered` says how many steps each member is from its end."""
    catalog = workspace.catalog
    steps = gathered.value | {gathered.key: 0}
    stored = catalog.records.get_many(f"{workspace.name}/documents", steps)
    members = [old for record in stored.values() if (old := _kept(workspace, record))]
    members.sort(key=lambda old: (-steps[old.document.id], old.document.added))
    if members:
        first_number = 1 + _length_before(workspace, members[0].document.id, set(steps))
        _write(workspace, gathered.key, members, first_number, steps)


def follow(workspace: Workspace, gathered: Record) -> None:
    """Has a chain's records name their history. That drops the old fields, so it comes after every use of them."""
    catalog = workspace.catalog
    if history := catalog.histories.get(gathered.key):
        for document_id in history.ids:
            catalog.commit(document_id, transitions.enter, history)
    catalog.records.delete(f"{workspace.name}/{_GATHERED}", gathered.key)


def point_source(workspace: Workspace, record: Record) -> None:
    """A source named documents, and now names a history."""
    old, catalog, claims = record.value, workspace.catalog, workspace.lifecycle.claims
    if "history_id" in old:
        return
    source, collection, stamp = old["source"], old["collection"], old.get("stamp")
    ids = [old.get("wanted"), *reversed(old.get("held", [])), old.get("last")]
    holders = [document for key in ids if (document := catalog.get_kept(key)) and document.standing != "duplicate"]
    exclusion = old.get("exclusion")
    if not holders and stamp and is_local(source):
        removed = catalog.get_even_gone(old.get("wanted"))
        exclusion = {"stamp": stamp, "sha256": removed.sha256 if removed else None}

    partition = f"{workspace.name}/sources"
    if holders:
        named, *others = holders
        for other in others:
            if other.history_id != named.history_id:
                # The sweep takes the source from it, as it would have before.
                catalog.marks.put(other.history_id)
        new = SourceRecord(
            source=source, collection=collection, history_id=named.history_id, stamp=stamp, sha256=named.sha256
        )
        catalog.records.put(partition, record.key, new.model_dump(mode="json"))
    elif exclusion:
        if exclusion["sha256"]:
            claims.keep_out(collection, exclusion["sha256"])
        new = SourceRecord(source="", collection=collection, stamp=exclusion["stamp"])
        catalog.records.put(partition, record.key, new.model_dump(mode="json"))
    else:
        catalog.records.delete(partition, record.key)


def drop_listing(workspace: Workspace, record: Record) -> None:
    """The directory gives the order of documents."""
    workspace.catalog.records.delete(f"{workspace.name}/listing", record.key)


def _kept(workspace: Workspace, record: Record | None) -> _Old | None:
    if record is None:
        return None
    document = load_document(record.value)
    is_cleared = workspace.catalog.state.get().is_void(document.collection, document.epoch)
    if document.standing == "removed" or is_cleared:
        return None
    return _Old(document, in_format_2(record.value))


def _end_of_chain(workspace: Workspace, old: _Old) -> tuple[str, int]:
    """The id that the document's successors lead to, and in how many steps; or -1 for the version after that one."""
    if _takes_its_place(workspace, old):
        return _chain_from(workspace, old.document.replaces or "")[-1], -1
    chain = _chain_from(workspace, old.document.id)
    last = _kept(workspace, workspace.catalog.records.get(f"{workspace.name}/documents", chain[-1]))
    if last and _takes_its_place(workspace, last):
        # It leads to a version that is being restored.
        chain += _chain_from(workspace, last.document.replaces or "")
    return chain[-1], len(chain) - 1


def _chain_from(workspace: Workspace, document_id: str) -> list[str]:
    chain = [document_id, *(version.id for version in workspace.catalog.later_versions(document_id))]
    last = workspace.catalog.get_even_gone(chain[-1])
    if last is None or last.superseded_by not in chain:
        return chain
    # An undo that was cut short may have left a circle. All of its members agree on the lowest id as its end.
    circle = chain[chain.index(last.superseded_by) :]
    return chain[: chain.index(min(circle)) + 1]


def _takes_its_place(workspace: Workspace, old: _Old) -> bool:
    """Whether it is on its way to replace another. A file's next version is not, if a copy of the old bytes stays."""
    if not old.is_on_its_way:
        return False
    stored = workspace.catalog.records.get(f"{workspace.name}/documents", old.document.replaces or "")
    replaced = _kept(workspace, stored)
    if replaced is None or replaced.is_on_its_way:
        return False
    has_copies = replaced.fields.get("pinned") or set(replaced.document.sources) - set(old.document.sources)
    return bool(old.fields.get("replaces_outright")) or not has_copies


def _length_before(workspace: Workspace, document_id: str, seen: set[str]) -> int:
    """How many versions came before it, of which only the ids are left."""
    length, level = 0, {document_id}
    while level := {key for each in level for key in workspace.catalog.successions.before(each)} - seen:
        seen |= level
        length += 1
    return length


def _write(
    workspace: Workspace, history_id: str, members: list[_Old], first_number: int, steps: Json | None = None
) -> None:
    """`members` are in order, oldest first."""
    steps = steps or {history_id: 0}
    waiting = [old for old in members if steps[old.document.id] < 0]
    for overtaken in waiting[:-1]:
        _write(workspace, overtaken.document.id, [overtaken], first_number=1)
    past = [old for old in members if old not in waiting]
    named = (past or waiting)[-1].document
    history = History(
        id=history_id, collection=named.collection, epoch=named.epoch, filename=named.filename, metadata=named.metadata
    )
    for old in past:
        # Versions whose text is gone keep their numbers.
        by_distance = first_number + steps[past[0].document.id] - steps[old.document.id]
        history = _with_version(history, old, max(history.last_number + 1, by_distance))
    if waiting:
        history = _with_incoming(history, waiting[-1])

    expiries = Expiries(workspace.catalog.records, workspace.name)
    for earlier in history.earlier:
        if earlier.waits_until:
            expiries.schedule(history_id, earlier.waits_until)
    workspace.catalog.histories.put(history)


def _version(old: _Old, number: int) -> Version:
    document = old.document
    is_outright = bool(old.fields.get("replaces_outright"))
    return Version(
        id=document.id, number=number, since=document.added, replaces=document.replaces, is_outright=is_outright
    )


def _with_version(history: History, old: _Old, number: int) -> History:
    document, version = old.document, _version(old, number)
    history = history.but(last_number=number, vacancy=None)
    if document.standing == "live":
        sources = dict.fromkeys(document.sources, document.id)
        return history.but(current=version, sources=sources, pinned=bool(old.fields.get("pinned")))
    kept_by, waits_until = old.fields.get("kept_by"), old.fields.get("kept_until")
    # Whatever a release has kept for its notes stays, also where those were only inherited.
    holds_work = document.standing == "superseded" and (kept_by is None or document.has_notes or document.is_touched)
    earlier = Earlier(
        version=version,
        superseded_by=document.superseded_by,
        kept_by=kept_by,
        holds_work=holds_work,
        waits_until=waits_until,
    )
    if waits_until and document.former_source and not document.superseded_by:
        history = history.but(vacancy=Vacancy(source=document.former_source, until=waits_until))
    return history.but(earlier=[*history.earlier, earlier])


def _with_incoming(history: History, old: _Old) -> History:
    document = old.document
    is_moved = document.collection != history.collection
    incoming = Incoming(
        version=_version(old, history.last_number + 1).but(replaces=history.latest.id if history.latest else None),
        keeps_previous=bool(old.fields.get("keeps_previous")),
        filename=document.filename,
        collection=document.collection if is_moved else None,
        epoch=document.epoch,
        metadata=document.metadata,
    )
    return history.but(incoming=incoming, sources=history.sources | dict.fromkeys(document.sources, document.id))
