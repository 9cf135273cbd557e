"""Columns for SQL from values that are typed already, as JSON has them."""

from contextlib import suppress
from decimal import Decimal
from itertools import accumulate
from typing import Any

import pyarrow as pa

from postil.tables.model import Typed

_DIGITS = 38
# A number with more decimals is a measurement or a quotient, and no amount whose sums must come out exactly.
_MOST_DECIMALS = 10


def of_type(values: list[Any], kind: str, many: bool = False) -> Any:
    """An Arrow array. `kind` is `number`, `date` or `boolean`, and any other is text. With `many`, each is a list."""
    if many:
        items = of_type([item for value in values for item in value or []], kind)
        offsets = pa.array(accumulate((len(value or []) for value in values), initial=0), pa.int32())
        return pa.ListArray.from_arrays(offsets, items, mask=pa.array([value is None for value in values], pa.bool_()))
    if kind == "number":
        return _numbers(values)
    if kind == "boolean":
        return pa.array(values, pa.bool_())
    texts = pa.array(values, pa.string())
    return texts.cast(pa.date32()) if kind == "date" else texts


def inferred(values: list[Any]) -> Typed:
    """Texts stay texts, unless all are ISO dates."""
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool}:
        return Typed(of_type(values, "boolean"))
    if kinds <= {int, float}:
        return Typed(_numbers(values))
    if kinds == {str}:
        with suppress(pa.ArrowInvalid):
            return Typed(of_type(values, "date"))
        return Typed(of_type(values, "text"))
    texts = [value if value is None or isinstance(value, str) else str(value).lower() for value in values]
    return Typed(of_type(texts, "text"), warnings=["has values of several types, so all are text. Use TRY_CAST."])


def _numbers(values: list[Any]) -> Any:
    if not any(isinstance(value, float) for value in values):
        with suppress(OverflowError, pa.ArrowInvalid):
            return pa.array(values, pa.int64())
    exact = [None if value is None else Decimal(repr(value)) for value in values]
    decimals = max(-int(value.as_tuple().exponent) for value in exact if value is not None)
    if decimals <= _MOST_DECIMALS:
        with suppress(pa.ArrowInvalid):
            return pa.array(exact, pa.decimal128(_DIGITS, max(decimals, 0)))
    return pa.array([None if value is None else float(value) for value in exact], pa.float64())
