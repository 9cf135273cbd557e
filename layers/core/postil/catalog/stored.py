"""The base of every value that is kept in Records or Blobs."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


def _leave_open(schema: dict[str, Any]) -> None:
    """Some stored values are also parts of results, to which a later release may add fields."""
    schema.pop("additionalProperties", None)


class Stored(BaseModel):
    # An unknown field is an error. Were it dropped, the next write would lose it for good.
    model_config = ConfigDict(frozen=True, extra="forbid", json_schema_extra=_leave_open)

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed."""
        unknown = changes.keys() - type(self).model_fields.keys()
        if unknown:
            raise TypeError(f"{type(self).__name__} has no field {min(unknown)!r}")
        return self.model_copy(update=changes)
