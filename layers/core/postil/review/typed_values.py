"""A value as an agent or a person types it, made into its field's type; and whether its evidence states it."""

import json
import math
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Final

from postil.errors import InvalidArgument, LimitExceeded
from postil.finding.matcher import PhraseMatcher
from postil.review.fields import FieldDefinition, Value, as_text
from postil.text.folding import squeezed
from postil.text.phrases import Phrase
from postil.text.visible import Visible
from postil.values.dates import ORDERS, date_in
from postil.values.digits import with_ascii_digits
from postil.values.names import is_currency
from postil.values.numbers import MARKS, POINT_CURRENCIES, Number, number_in
from postil.values.prose import states

MAX_VALUE_CHARS: Final = 2_000
MAX_ITEMS: Final = 50

_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_UNIT_NAMES = {"$": "usd", "us$": "usd", "dollar": "usd", "€": "eur", "euro": "eur", "£": "gbp", "%": "percent"}
# Beyond this, a double no longer holds every whole number.
_LARGEST_EXACT = 2**53


def typed(field: FieldDefinition, given: object) -> Value:
    """Raises InvalidArgument for what is no value of the field, or could be two."""
    if given is None:
        return None
    if not field.many:
        if isinstance(given, list):
            raise InvalidArgument(f"`{field.name}` holds one value, not a list. Define it with `many` for several.")
        return _within_limit(_typed_item(field, given))
    items = _items(given)
    if not items:
        return None
    if len(items) > MAX_ITEMS:
        raise LimitExceeded(f"A value may have {MAX_ITEMS} items, and this has {len(items):,}. Record fewer.")
    return _within_limit([_typed_item(field, item) for item in items])


def is_stated(field: FieldDefinition, item: Value, quotations: list[str]) -> bool | None:
    """Whether one of the quotations has this very value, or this item of a list."""
    if field.type == "number":
        return any(states(text, item) for text in quotations)
    if field.type == "date":
        return any(states(text, date.fromisoformat(item)) for text in quotations)
    if field.type == "text":
        return any(_has_words(text, item) for text in quotations)
    return None


def _items(given: object) -> list[object]:
    """Some clients send a list as its JSON, since `value` has no one type."""
    if isinstance(given, str) and given.lstrip().startswith('["'):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    return given if isinstance(given, list) else [given]


def _within_limit(value: Value) -> Value:
    length = len(as_text(value))
    if length > MAX_VALUE_CHARS:
        raise LimitExceeded(
            f"A value may have {MAX_VALUE_CHARS:,} characters, not {length:,}. Quote the rest as `evidence`."
        )
    return value


def _typed_item(field: FieldDefinition, given: object) -> Value:
    if not isinstance(given, str | int | float):
        raise _refusal(field, given, f"a {field.type}")
    if isinstance(given, str):
        given = given.strip()
        if not given:
            raise InvalidArgument(f"The value of `{field.name}` is empty. Give null if the document has none.")
    if field.type == "number":
        return _number(field, given)
    if field.type == "date":
        return _date(field, given)
    if field.type == "boolean":
        return _boolean(field, given)
    if field.type == "choice":
        return _option(field, given)
    if isinstance(given, bool):
        raise _refusal(field, given, "a text")
    return as_text(given)


def _number(field: FieldDefinition, given: str | int | float) -> int | float:
    if isinstance(given, bool):
        raise _refusal(field, given, "a number")
    exact = _written_number(field, given) if isinstance(given, str) else Decimal(given)
    if not math.isfinite(exact) or abs(exact) > _LARGEST_EXACT:
        raise LimitExceeded(f"A number may be at most {_LARGEST_EXACT:,}. Record an identifier in a text field.")
    return int(exact) if exact == exact.to_integral_value() else float(exact)


def _written_number(field: FieldDefinition, text: str) -> Decimal:
    readings = [number for mark in MARKS if (number := number_in(text, mark))]
    if not readings:
        raise _refusal(field, text, "a number, such as 250000 or 4.5")
    # A comma before three digits parts thousands, as a point is JSON's decimal mark. So the first reading is meant.
    number = readings[0]
    if not _has_unit(number, field.unit):
        wanted = f"counts in {field.unit}" if field.unit else "has no `unit`"
        raise InvalidArgument(f"`{field.name}` {wanted}, and {text!r} is in {number.unit}. Give the bare number.")
    other = readings[-1].value
    currency = number.unit or field.unit
    # The exception is "EUR 250.000", since most who pay in euros part thousands with a point.
    if abs(other) > abs(number.value) and is_currency(currency) and currency not in POINT_CURRENCIES:
        raise _ambiguity(text, f"{number.value.normalize():f}", f"{other:f}")
    # Brackets make a loss in accounts, and in a contract they only repeat a number.
    if number.value < 0 and "(" in text and "-" not in with_ascii_digits(text):
        raise _ambiguity(text, f"{number.value:f}", f"{-number.value:f}")
    return number.value


def _has_unit(number: Number, unit: str) -> bool:
    given, wanted = number.unit.casefold().removesuffix("s"), unit.casefold().removesuffix("s")
    if given in ("", wanted):
        return True
    return _UNIT_NAMES.get(given, given) == _UNIT_NAMES.get(wanted, wanted) or (not unit and is_currency(number.unit))


def _date(field: FieldDefinition, given: object) -> str:
    text = with_ascii_digits(given).removeprefix("the ") if isinstance(given, str) else ""
    found = [date_in(text, order) for order in ORDERS]
    days = sorted({each.date().isoformat() for each in found if each})
    if not days:
        raise _refusal(field, given, "a date, such as 2027-03-31")
    if days[0][:4] not in text:
        raise InvalidArgument(f"{given!r} does not say its century. Give the date as in 2027-03-31.")
    if len(days) > 1:
        raise _ambiguity(text, *days)
    return days[0]


def _boolean(field: FieldDefinition, given: object) -> bool:
    found = _BOOLEANS.get(str(given).lower())
    if found is None:
        raise _refusal(field, given, "true or false")
    return found


def _option(field: FieldDefinition, given: object) -> str:
    for option in field.options:
        if option.casefold() == as_text(given).casefold():
            return option
    raise InvalidArgument(
        f"{_shown(given)} is no option of `{field.name}`. Give one of `valid_options`.", field.options
    )


def _refusal(field: FieldDefinition, given: object, wanted: str) -> InvalidArgument:
    return InvalidArgument(f"`{field.name}` takes {wanted}, not {_shown(given)}. Give null if the document has none.")


def _ambiguity(given: str, one: str, other: str) -> InvalidArgument:
    return InvalidArgument(f"{given!r} may be {one} or {other}. Give the one that is meant.", [one, other])


def _shown(given: object) -> str:
    return json.dumps(given, ensure_ascii=False, default=str)[:80]


def _has_words(quotation: str, text: str) -> bool:
    if not squeezed(Phrase(text).text):
        return False
    data = Visible.of_markdown(quotation).text.encode()
    return any(PhraseMatcher(text, case_sensitive=False, whole_word=True).matches(data, 0, len(data)))
