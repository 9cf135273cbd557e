"""Conditions on the table's rows, in Lance's SQL. Users' text enters them only as quoted values."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from postil.catalog.state import EVERY_COLLECTION
from postil.search.hits import Scope

# Below this many documents, a search compares their vectors one by one.
_FEW_DOCUMENTS = 8


@dataclass(frozen=True)
class Filter:
    sql: str | None = None
    is_narrow: bool = False
    collection: str | None = None
    document_ids: frozenset[str] | None = None
    without_documents: frozenset[str] = frozenset()

    @classmethod
    def of(cls, scope: Scope, cleared: Mapping[str, int]) -> "Filter":
        parts = [f"array_has(facets, {_quoted(facet)})" for facet in scope.facets]
        if scope.collection and scope.document_ids is None:
            parts.append(f"collection = {_quoted(scope.collection)}")
        if scope.overlapping:
            ranges = (f"(stop > {start:d} AND start < {end:d})" for start, end in scope.overlapping)
            parts.append(f"({' OR '.join(ranges)})")
        if cleared:
            parts.append(f"NOT ({void(cleared)})")
        if scope.document_ids is None:
            return cls(" AND ".join(parts) or None, collection=scope.collection)
        return cls(" AND ".join(parts) or None).within(scope.document_ids)

    def within(self, documents: Collection[str]) -> "Filter":
        """`documents` are among those that it takes."""
        sql = self._and(among("document_id", sorted(documents)))
        return replace(self, sql=sql, is_narrow=len(documents) < _FEW_DOCUMENTS, document_ids=frozenset(documents))

    def outside(self, documents: Collection[str]) -> "Filter":
        if not documents:
            return self
        sql = self._and(f"NOT ({among('document_id', sorted(documents))})")
        return replace(self, sql=sql, without_documents=self.without_documents.union(documents))

    def takes_document(self, document_id: str, collection: str) -> bool:
        if document_id in self.without_documents:
            return False
        if self.document_ids is not None:
            return document_id in self.document_ids
        return self.collection in (None, collection)

    def _and(self, sql: str) -> str:
        return f"{self.sql} AND {sql}" if self.sql else sql


def void(cleared: Mapping[str, int]) -> str:
    return " OR ".join(
        f"epoch < {epoch:d}" if name == EVERY_COLLECTION else f"(epoch < {epoch:d} AND collection = {_quoted(name)})"
        for name, epoch in cleared.items()
    )


def among(column: str, values: Iterable[str]) -> str:
    return f"{column} IN ({', '.join(map(_quoted, values))})"


def _quoted(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
