"""An archive's job: `open` lists its members, each part of `unpack` adds some of them, and `discard` deletes it.

Inner archives are listed in the same `open`, so a member's chain of messages is as long at any depth.
"""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import count, groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from postil.catalog import transitions
from postil.catalog.archives import ArchiveRecord, member_digest
from postil.catalog.contents import Contents, Packed
from postil.catalog.history_transitions import Change
from postil.catalog.model import DocumentRecord, Edition, Outcome, Unpacking, Work
from postil.catalog.sources import MEMBER
from postil.catalog.transitions import StepResult
from postil.errors import Conflict, PostilError, StorageFull, from_json
from postil.formats.containers import open_zip
from postil.ingest.admission import Admission, KeptOut
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.members import Member, Survey, hash_of, numbered, unpack_member
from postil.ingest.request import Request
from postil.ingest.tracking import Tracking
from postil.storage.blobs import MissingBlob

_Hashes = dict[str, str | None]
_PARTS = Packed[list[list[Member]]](list[list[Member]])
# A part takes seconds, so little is done again when its worker dies.
_MEMBERS_PER_PART = 20
_BYTES_PER_PART = 64 * 1024 * 1024


class Unpacker:
    def __init__(self, contents: Contents, admission: Admission, lifecycle: Lifecycle) -> None:
        self._contents, self._blobs = contents, contents.blobs
        self._admission, self._settings = admission, admission.settings
        self._lifecycle, self._catalog = lifecycle, lifecycle.catalog
        self._tracking = Tracking(lifecycle)

    def open(self, document: Edition) -> StepResult:
        """Nothing is added or changed unless the whole archive is within the limits."""
        history = self._catalog.history(document.history_id)
        current = self._catalog.get(history.current_id) if history else None
        if current and current.served:
            raise Conflict(
                f"An archive cannot be the next version of document {current.id}. "
                "Add it without `replaces`, or remove that document first."
            )
        survey = Survey(self._settings, _asked(document), partial(self._store_inner, document))
        with self._contents.original(document) as original:
            survey.run(original.path)
        parts = _in_parts(survey.members)
        self._blobs.put(self._key(document, "members"), _PARTS.pack(parts))

        hashes = cache(partial(self._hashes, document, survey.members))
        name, record = self._take_name(document, survey.members, hashes)
        if record.follows:
            self._end_earlier(document, record.follows)
            self._release_moved(document, {f"{name}/{path}": sha256 for path, sha256 in hashes().items()})
        unpacking = _asked(document).but(
            name=name, members=len(survey.members), skipped=survey.skipped, outcome=_outcome(record)
        )
        if record.follows and _is_plain_upload(document):
            warnings = [] if record.repeats else [_revision_warning(document, name)]
            unpacking = unpacking.but(keeps_previous=True, warnings=warnings)
        elif not document.sources and name != document.filename:
            unpacking = unpacking.but(warnings=[self._namesake_warning(document, name)])
        return StepResult(Work(step="unpack", total=len(parts)), unpacking=unpacking)

    def unpack(self, document: Edition, part: int) -> None:
        with self._unless_discarded(document):
            for member, archive in self._with_archives(document, self._parts(document)[part]):
                if not self._is_latest(document):
                    return
                self._add(document, archive, member)

    def let_go(self, document: Edition) -> StepResult:
        """Comes after all adding, so that a renamed member has found its document still there."""
        if _is_plain_upload(document):
            return StepResult(Work(step="discard"))
        name = document.archive_name
        with self._unless_discarded(document):
            members = [member for part in self._parts(document) for member in part]
            present = {f"{name}/{member.path}" for member in members}
            # An inner archive that cannot be opened says nothing about its files.
            unopened = tuple(f"{name}/{member.path}/" for member in members if member.error)
            for source in self._tracking.members_of(name, document.collection, but=present):
                if source.startswith(unopened):
                    present.add(source)
                elif self._is_latest(document):
                    self._tracking.source_gone(source, document.collection)

            def forget_the_rest(record: ArchiveRecord | None) -> ArchiveRecord | None:
                if record is None or record.document_id != document.id:
                    return None
                return record.but(members=sorted(map(member_digest, present)))

            self._tracking.archives.change(name, document.collection, forget_the_rest)
        return StepResult(Work(step="discard"))

    def discard(self, document: Edition) -> None:
        """Were the archive kept, removing a member would not purge its bytes."""
        name = document.archive_name
        if not document.sources and name != document.filename:
            self._lifecycle.update(document, Change(self._settings.max_metadata_chars, filename=name))
        self._blobs.delete_under(self._contents.folder(document.id))
        self._catalog.commit(document.id, transitions.finish_unpacking, document)

    def _take_name(
        self, document: Edition, members: list[Member], hashes: Callable[[], _Hashes]
    ) -> tuple[str, ArchiveRecord]:
        """Its members' sources begin with this name. An archive that has no source goes by its filename."""
        if document.sources:
            names: Iterator[str] = iter(document.sources[:1])
        else:
            names = (numbered(document.filename, number) for number in count(1))
        for name in names:
            digests = {member_digest(f"{name}/{member.path}") for member in members}
            self._forget_if_gone(name, document.collection)
            earlier = self._tracking.archives.get(name, document.collection)
            is_revision = earlier is not None and self._revises(document, name, earlier, digests, hashes)
            take = partial(_take, document, digests, is_revision or bool(document.sources))
            record = self._tracking.archives.change(name, document.collection, take)
            assert record is not None
            if record.document_id == document.id:
                return name, record
            if is_revision or document.sources:
                break
        raise Conflict("A newer archive of this name was added meanwhile, and stands. Add this one again to undo that.")

    def _revises(
        self, document: Edition, name: str, earlier: ArchiveRecord, digests: set[str], hashes: Callable[[], _Hashes]
    ) -> bool:
        """Unrelated uploads share names, also their members'. A revision has most of the earlier files unchanged."""
        if document.sources or earlier.history_id == document.history_id or earlier.sha256 == document.sha256:
            return True
        if 2 * len(digests.intersection(earlier.members)) <= len(earlier.members):
            return False
        unchanged = 0
        for path, sha256 in hashes().items():
            record = self._tracking.sources.get(f"{name}/{path}", document.collection)
            if sha256 and record and record.sha256 == sha256:
                unchanged += 1
        return 2 * unchanged > len(earlier.members)

    def _hashes(self, document: Edition, members: list[Member]) -> _Hashes:
        hashes = {}
        for member, archive in self._with_archives(document, members):
            hashes[member.path] = hash_of(archive, member, self._settings)
        return hashes

    def _forget_if_gone(self, name: str, collection: str) -> None:
        """An archive of which nothing is left, as after a clear, gives up its name."""
        record = self._tracking.archives.get(name, collection)
        if record is None or self._catalog.get(record.document_id):
            return
        if not any(self._tracking.history_at(each, collection) for each in self._tracking.members_of(name, collection)):
            self._tracking.archives.delete(name, collection, record.document_id)

    def _end_earlier(self, document: Edition, earlier_id: str) -> None:
        """That also stops it, if it is still being unpacked. One of the same history has gone already."""
        earlier = self._catalog.get(earlier_id)
        if earlier and earlier.history_id != document.history_id:
            self._lifecycle.remove(earlier)

    def _release_moved(self, document: Edition, hashes: _Hashes) -> None:
        """Where members were renumbered or swapped, names and notes follow the bytes, as they do in a folder."""
        places: dict[str | None, set[str]] = {}
        for source, sha256 in hashes.items():
            places.setdefault(sha256, set()).add(source)
        collection = document.collection
        for source, sha256 in hashes.items():
            record = self._tracking.sources.get(source, collection)
            if record is None or record.sha256 in (None, sha256) or record.sha256 not in places:
                continue
            held = self._tracking.document_at(source, collection)
            # A copy that was known before is no move: the member itself was edited.
            if held and places[record.sha256] - set(held.sources):
                self._tracking.bytes_moved(source, held.history_id)

    def _add(self, document: Edition, archive: zipfile.ZipFile, member: Member) -> None:
        asked = _asked(document)
        request = Request(
            collection=document.collection,
            source=f"{asked.name}/{member.path}",
            stamp=MEMBER if asked.is_followed else None,
            metadata=asked.metadata,
            force_ocr=document.force_ocr,
            bulk=True,
            keep_previous=asked.keeps_previous,
            own_name=member.path.rpartition("/")[2],
            is_member=True,
            is_wanted=partial(self._is_latest, document),
        )
        with TemporaryDirectory(prefix="postil-") as scratch, suppress(KeptOut):
            try:
                if member.error:
                    raise from_json(member.error.model_dump())
                unpack_member(archive, member, Path(scratch, "member"), self._settings)
                self._admission.add_member(Path(scratch, "member"), request)
            except PostilError as error:
                if error.transient or isinstance(error, StorageFull | MissingBlob):
                    raise
                self._admission.record_refusal(request, error)

    def _is_latest(self, document: Edition) -> bool:
        """An archive that was removed, or overtaken by a newer one, stops where it is."""
        now = self._catalog.get(document.id)
        return now is not None and now.is_pending

    @contextmanager
    def _unless_discarded(self, document: Edition) -> Iterator[None]:
        """A message that came twice may still be at work when its twin has finished and deleted the archive."""
        try:
            yield
        except MissingBlob:
            now = self._catalog.get(document.id)
            if now and now.job and now.job.work.step == "unpack":
                raise

    def _with_archives(self, document: Edition, members: list[Member]) -> Iterator[tuple[Member, zipfile.ZipFile]]:
        """Only the directory and these members are fetched, since each part would otherwise fetch the whole."""
        for number, some in groupby(members, key=lambda member: member.container):
            key = self._key(document, f"archive-{number}") if number else self._contents.original_key(document.id)
            with open_zip(self._blobs.open(key)) as archive:
                for member in some:
                    yield member, archive

    def _namesake_warning(self, document: Edition, name: str) -> str:
        other = self._tracking.archives.get(document.filename, document.collection)
        remedy = f" To revise that one, add the archive with `replaces: {other.document_id}`." if other else ""
        return f"An archive of this name with other members was kept, so these lie under {name!r}.{remedy}"

    def _store_inner(self, document: Edition, number: int, path: Path) -> None:
        self._blobs.put(self._key(document, f"archive-{number}"), path)

    def _parts(self, document: Edition) -> list[list[Member]]:
        return _PARTS.unpack(self._blobs.get(self._key(document, "members")))

    def _key(self, document: Edition, name: str) -> str:
        return f"{self._contents.folder(document.id)}/parts/{document.attempt}-{name}"


def _asked(document: DocumentRecord) -> Unpacking:
    return document.unpacking or Unpacking()


def _is_plain_upload(document: DocumentRecord) -> bool:
    """It has neither a source nor `replaces`. That it revises another is only inferred, so it takes nothing away."""
    return not document.sources and document.version == 1


def _revision_warning(document: DocumentRecord, name: str) -> str:
    return (
        f"Most files of the earlier {name!r} are in this one unchanged, so it revises that. The versions that it "
        f"replaces and the files that it lacks are kept. To drop those files, add it with `replaces: {document.id}`."
    )


def _take(
    document: DocumentRecord, digests: set[str], is_revision: bool, old: ArchiveRecord | None
) -> ArchiveRecord | None:
    new = ArchiveRecord(
        document_id=document.id,
        history_id=document.history_id,
        added=document.added,
        sha256=document.sha256,
        members=sorted(digests),
    )
    if old is None:
        return new
    members = sorted(digests.union(old.members))
    if old.document_id == document.id:
        return old.but(members=members)
    if old.added > document.added or not is_revision:
        return None
    return new.but(members=members, follows=old.document_id, repeats=old.sha256 == document.sha256)


def _outcome(record: ArchiveRecord) -> Outcome:
    if record.follows is None:
        return "added"
    return "unchanged" if record.repeats else "replaced"


def _in_parts(members: list[Member]) -> list[list[Member]]:
    parts: list[list[Member]] = [[]]
    for member in members:
        is_full = len(parts[-1]) == _MEMBERS_PER_PART or sum(each.size_bytes for each in parts[-1]) > _BYTES_PER_PART
        if is_full:
            parts.append([])
        parts[-1].append(member)
    return parts
