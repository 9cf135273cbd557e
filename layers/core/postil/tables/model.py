"""What SQL runs on: tables of typed columns, whether they come from a document's cells or are typed already."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

TOTAL = "_total"
"""A table with a boolean column of this name has its true rows kept out of aggregates."""


@dataclass
class Typed:
    values: Any
    """An Arrow array."""
    unit: str | None = None
    warnings: list[str] = field(default_factory=list)
    """For the queries that use this column. Each goes on a sentence that begins with the column's name."""

    @property
    def type(self) -> str:
        """As SQL names it."""
        return _sql_type(self.values.type)

    @property
    def is_numeric(self) -> bool:
        return self.type.startswith(("BIGINT", "INTEGER", "DECIMAL", "DOUBLE"))


@dataclass(kw_only=True)
class TypedTable:
    name: str
    """In lower case."""
    columns: dict[str, Typed]
    row_facts: dict[str, Any] = field(default_factory=dict)
    """Arrow arrays that follow the columns, and are not listed: `_page`, `_total`."""
    own_warnings: list[str] = field(default_factory=list)
    """For every query that uses the table."""
    arrow: Any = field(init=False)

    def __post_init__(self) -> None:
        self.arrow = pa.table({name: column.values for name, column in self.columns.items()} | self.row_facts)

    def warnings(self, names: Iterable[str]) -> list[str]:
        """Those of the table as a whole, and of these columns."""
        warnings = list(self.own_warnings)
        for name in names:
            warnings += [f'{self.name}."{name}" {warning}' for warning in self.columns[name].warnings]
        return warnings


def _sql_type(arrow_type: Any) -> str:
    if pa.types.is_decimal(arrow_type):
        return f"DECIMAL({arrow_type.precision},{arrow_type.scale})"
    if pa.types.is_list(arrow_type):
        return f"{_sql_type(arrow_type.value_type)}[]"
    name = str(arrow_type).partition("[")[0]
    names = {"string": "VARCHAR", "int64": "BIGINT", "int32": "INTEGER", "bool": "BOOLEAN", "date32": "DATE"}
    return names.get(name, "TIME" if name == "time64" else name.upper())
