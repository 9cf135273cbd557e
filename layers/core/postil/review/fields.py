"""A collection's fields: the columns of its grid."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, Final, Literal

from pydantic import Field

from postil.catalog.migrations import migrated, stamped
from postil.catalog.stored import Stored
from postil.errors import InvalidArgument, LimitExceeded
from postil.storage.records import Json, Records

FieldType = Literal["text", "number", "date", "boolean", "choice"]
Value = Any
"""As JSON has it: a string, which for a date is ISO, a number or a boolean; a list of one of these; or None."""

MAX_FIELDS: Final = 100
MAX_DEFINITIONS_CHARS: Final = 24_000
"""Of all of a collection's fields as JSON. They come with every page of the grid."""

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,62}")
_TAKEN_NAMES = ("document_id", "filename", "collection")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class FieldDefinition(Stored):
    name: str
    type: FieldType
    description: str = Field("", exclude_if=lambda value: not value)
    options: list[str] = Field([], exclude_if=lambda value: not value)
    unit: str = Field("", exclude_if=lambda value: not value)
    many: bool = Field(False, exclude_if=lambda value: not value)

    @property
    def key(self) -> str:
        """Names its findings, so that they outlast a move to a collection that spells it in another case."""
        return self.name.lower()

    def takes(self, value: Value, unit: str = "") -> bool:
        """Whether a value that was recorded, perhaps under another definition, means the same under this one."""
        if value is None:
            return True
        if isinstance(value, list) != self.many or (unit and self.unit and unit != self.unit):
            return False
        return all(map(self._takes_item, value)) if self.many else self._takes_item(value)

    def _takes_item(self, item: Value) -> bool:
        if self.type == "text":
            return isinstance(item, str)
        if self.type == "choice":
            return item in self.options
        if self.type == "date":
            return isinstance(item, str) and _ISO_DATE.fullmatch(item) is not None
        if self.type == "boolean":
            return isinstance(item, bool)
        return type(item) in (int, float) and math.isfinite(item)

    def check(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise InvalidArgument(
                f"The name {self.name[:80]!r} is no SQL identifier. Use up to 63 letters, digits and underscores, with "
                "no digit first, as in `governing_law`."
            )
        if self.key in _TAKEN_NAMES:
            raise InvalidArgument(f"Every row has a `{self.name}` already. Give the field another name.")
        if self.type == "choice" and not self.options:
            raise InvalidArgument(f"`{self.name}` is a choice, so give its `options`.")
        if self.type != "choice" and self.options:
            raise InvalidArgument(f"`{self.name}` has `options`, so give it the type `choice`.")
        distinct = {option.casefold() for option in self.options if option}
        if len(distinct) < len(self.options):
            raise InvalidArgument(f"The options of `{self.name}` must differ in more than case, and none may be empty.")


Fields = dict[str, FieldDefinition]
"""By name, in the order of their columns."""


def as_text(value: Value) -> str:
    if isinstance(value, list):
        return "; ".join(map(as_text, value))
    return value if isinstance(value, str) else json.dumps(value)


def named(fields: Fields, name: str) -> FieldDefinition | None:
    """In any case, as SQL takes a name."""
    return fields.get(name) or next((each for each in fields.values() if each.key == name.lower()), None)


def require_field(fields: Fields, name: str) -> FieldDefinition:
    if field := named(fields, name):
        return field
    raise InvalidArgument(
        f"There is no field {name[:80]!r}. Give one of `valid_options`, or add it with define_fields.", fields
    )


class FieldStore:
    """One record for each collection."""

    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/fields"

    def of(self, collection: str) -> Fields:
        record = self._records.get(self._partition, collection)
        return _parsed(record.value if record else None)

    def by_collection(self, collection: str | None = None) -> dict[str, Fields]:
        """Of one collection, or of all. One without fields is left out."""
        if collection is None:
            found = {record.key: _parsed(record.value) for record in self._records.scan(self._partition)}
        else:
            found = {collection: self.of(collection)}
        return {name: fields for name, fields in found.items() if fields}

    def change(self, collection: str, change: Callable[[Fields], Fields]) -> Fields:
        """`change` may run often."""

        def apply(value: Json | None) -> Json | None:
            old = _parsed(value)
            new = change(dict(old))
            return None if new == old else _dumped(new)

        return _parsed(self._records.update(self._partition, collection, apply))

    def adopt(self, collection: str, brought: list[FieldDefinition]) -> Fields:
        """Adds those whose names the collection lacks."""
        return self.change(
            collection, lambda own: own | {each.name: each for each in brought if not named(own, each.name)}
        )


def _parsed(value: Json | None) -> Fields:
    stored = migrated("fields", value)["fields"] if value else []
    return {each["name"]: FieldDefinition.model_validate(each) for each in stored}


def _dumped(fields: Fields) -> Json:
    if len(fields) > MAX_FIELDS:
        raise LimitExceeded(f"A collection may have {MAX_FIELDS} fields, and this makes {len(fields)}. Remove some.")
    stored = [each.model_dump(mode="json") for each in fields.values()]
    size = len(json.dumps(stored))
    if size > MAX_DEFINITIONS_CHARS:
        raise LimitExceeded(
            f"A collection's fields may take {MAX_DEFINITIONS_CHARS:,} characters of JSON, and these take {size:,}. "
            "Shorten the descriptions or the options."
        )
    return stamped({"fields": stored})
