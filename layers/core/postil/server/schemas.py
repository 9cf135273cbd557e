"""The tools' JSON schemas, as clients take them best."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

# The server checks these, and names them when it refuses. Listed, they would cost every agent's context.
_UNLISTED = ("pattern", "minItems", "maxLength")


class _Untitled(GenerateJsonSchema):
    """A title only repeats its field's name."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def input_schema(arguments: type[BaseModel]) -> dict[str, Any]:
    """Without `$ref`, which Gemini's clients refuse, and without the null that any optional argument may be."""
    schema = inlined(arguments.model_json_schema(schema_generator=_Untitled))
    del schema["title"]
    schema["properties"] = {name: _shortened(field) for name, field in schema["properties"].items()}
    return schema


def output_schema(result: type[BaseModel]) -> dict[str, Any]:
    return result.model_json_schema(mode="serialization", schema_generator=_Untitled)


def inlined(schema: dict[str, Any]) -> dict[str, Any]:
    """With each definition in the place of the references to it."""
    definitions = schema.get("$defs", {})

    def expand(part: Any) -> Any:
        if isinstance(part, list):
            return [expand(item) for item in part]
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            part = definitions[part["$ref"].rpartition("/")[2]] | part
        return {key: expand(value) for key, value in part.items() if key not in ("$ref", "$defs")}

    expanded: dict[str, Any] = expand(schema)
    return expanded


def _shortened(field: dict[str, Any]) -> dict[str, Any]:
    field = dict(field)
    choices = [choice for choice in field.pop("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1:
        field = choices[0] | field
    elif choices:
        field["anyOf"] = choices
    if field.get("default") in (None, {}):
        field.pop("default", None)
    return {key: value for key, value in field.items() if key not in _UNLISTED}
