"""The base of a listed item that also has a brief form."""

from typing import ClassVar, Self

from pydantic import BaseModel, SerializerFunctionWrapHandler, model_serializer


class Abridgeable(BaseModel):
    """The fields that the brief form leaves out need defaults, so that a client can load it."""

    BRIEF_FIELDS: ClassVar[frozenset[str]]

    def brief(self) -> Self:
        """Of the fields that have defaults, it keeps only those that say something."""
        fields = type(self).model_fields
        kept = [name for name in self.BRIEF_FIELDS if getattr(self, name) != fields[name].default]
        return type(self)(**{name: getattr(self, name) for name in kept})

    # With a return type, the output schema would lose the fields.
    @model_serializer(mode="wrap")
    def _only_what_it_has(self, serialise: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        fields = serialise(self)
        if not self.model_fields_set <= self.BRIEF_FIELDS:
            return fields
        return {name: value for name, value in fields.items() if name in self.model_fields_set}
