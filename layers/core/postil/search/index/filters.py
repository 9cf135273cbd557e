"""Conditions on the table's rows, in Lance's SQL. Users' text enters them only as quoted values."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from postil.catalog.state import EVERY_COLLECTION
from postil.search.hits import Scope

# Below this many documents, a search compares their vectors one by one.
_FEW_DOCUMENTS = 8


@dataclass(frozen=True)
class Filter:
    sql: str | None = None
    is_narrow: bool = False

    @classmethod
    def of(cls, scope: Scope, cleared: Mapping[str, int], without_documents: Collection[str]) -> "Filter":
        parts = [f"array_has(facets, {_quoted(facet)})" for facet in scope.facets]
        if scope.collection:
            parts.append(f"collection = {_quoted(scope.collection)}")
        if scope.document_ids is not None:
            parts.append(among("document_id", scope.document_ids))
        if scope.overlapping:
            ranges = (f"(stop > {start:d} AND start < {end:d})" for start, end in scope.overlapping)
            parts.append(f"({' OR '.join(ranges)})")
        if cleared:
            parts.append(f"NOT ({void(cleared)})")
        without_documents = [*without_documents, *scope.without_documents]
        if without_documents:
            parts.append(f"NOT ({among('document_id', without_documents)})")
        return cls(" AND ".join(parts) or None, 0 < len(scope.document_ids or []) < _FEW_DOCUMENTS)

    def within(self, documents: Collection[str]) -> "Filter":
        is_narrow = self.is_narrow or len(documents) < _FEW_DOCUMENTS
        return Filter(self._and(among("document_id", sorted(documents))), is_narrow)

    def outside(self, documents: Collection[str]) -> "Filter":
        return Filter(self._and(f"NOT ({among('document_id', sorted(documents))})"), self.is_narrow)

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
