"""How many annotations of each kind a session has, so that a total need not read them all."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from postil.annotation.model import Annotation
from postil.storage.records import Record, Records, Stale

# A listing reads the counts of every session, so each has to stay small.
_MAX_JSON_CHARS = 20_000


class Group(NamedTuple):
    """Annotations that no filter tells apart."""

    categories: tuple[str, ...]
    subtypes: tuple[str, ...]
    tags: tuple[str, ...]

    @classmethod
    def of(cls, annotation: Annotation) -> "Group":
        terms = (annotation.categories, annotation.subtypes.values(), annotation.tags)
        return cls(*(tuple(sorted(each)) for each in terms))


@dataclass(frozen=True)
class Wanted:
    """Every term that is given must be on one and the same annotation."""

    category: str | None = None
    subtype: str | None = None
    tag: str | None = None

    def takes(self, annotation: Annotation) -> bool:
        return annotation.status == "annotated" and self.takes_group(Group.of(annotation))

    def takes_group(self, group: Group) -> bool:
        return (
            self.category in (None, *group.categories)
            and self.subtype in (None, *group.subtypes)
            and self.tag in (None, *group.tags)
        )


class Counts:
    """A write voids its session's counts. They are then made anew from the annotations, so nothing can skew them."""

    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/annotation-counts"

    def void(self, session_id: str) -> None:
        self._records.put(self._partition, session_id, {})

    def delete(self, session_id: str) -> None:
        self._records.delete(self._partition, session_id)

    def stored(self, session_ids: Iterable[str]) -> dict[str, Record]:
        return self._records.get_many(self._partition, session_ids)

    def recount(self, session_id: str, annotations: Callable[[], Iterable[Annotation]]) -> Counter[Group]:
        # The version is read before the annotations are, so an old count never stands for a newer write.
        seen = self._records.get(self._partition, session_id)
        groups = groups_of(annotations())
        value = _stored_form(groups)
        if seen is None or seen.value != value:
            with suppress(Stale):
                self._records.put(self._partition, session_id, value, seen.version if seen else None)
        return groups


def groups_of(annotations: Iterable[Annotation]) -> Counter[Group]:
    return Counter(Group.of(each) for each in annotations if each.status == "annotated")


def count_from(record: Record | None, wanted: Wanted) -> int | None:
    """None if the stored counts cannot tell."""
    if record is None or "groups" not in record.value or (wanted.tag and not record.value["has_tags"]):
        return None
    return sum(count for *group, count in record.value["groups"] if wanted.takes_group(Group(*group)))


def _stored_form(groups: Counter[Group]) -> dict[str, object]:
    """Tags are free text, and may differ on every chunk. They are left out where they make too many groups."""
    untagged: Counter[Group] = Counter()
    for group, count in groups.items():
        untagged[group._replace(tags=())] += count
    for kept in (groups, untagged):
        rows = [[*map(list, group), count] for group, count in kept.items()]
        if len(json.dumps(rows)) <= _MAX_JSON_CHARS:
            return {"groups": rows, "has_tags": kept is groups}
    return {}
