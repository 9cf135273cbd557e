"""The tools' JSON schemas, as clients take them best."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

Schema = dict[str, Any]

# The server checks these, and names them when it refuses. Listed, they would cost every agent's context.
_UNLISTED = ("pattern", "minimum", "maximum", "minItems", "maxItems", "maxLength", "maxProperties", "title")
# Many clients show a model only an argument's type and description, so its limits are said in words.
_LIMITS = {"maximum": "", "maxItems": "", "maxLength": " characters", "maxProperties": " keys"}
# A result is the server's own, so a client has no need to be told what it must hold.
_UNLISTED_IN_RESULTS = ("title", "required", "default")
_NULL = {"type": "null"}


class _Untitled(GenerateJsonSchema):
    """A title only repeats its field's name."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def input_schema(arguments: type[BaseModel], limits: Mapping[str, str]) -> Schema:
    """Without `$ref`, which Gemini's clients refuse, and without the null that any optional argument may be.

    `limits` has, by argument, those that the schema does not know.
    """
    schema = _rewritten(inlined(arguments.model_json_schema(schema_generator=_Untitled)), _as_argument)
    for name, limit in limits.items():
        schema["properties"][name] = _with_limit(schema["properties"][name], limit)
    return schema


def output_schema(result: type[BaseModel]) -> Schema:
    """Only what is used more than once stays a definition."""
    schema = result.model_json_schema(mode="serialization", schema_generator=_Untitled)
    text = json.dumps(schema)
    shared = frozenset(name for name in schema.get("$defs", {}) if text.count(f'"#/$defs/{name}"') > 1)
    schema = _rewritten(_rewritten(inlined(schema, shared), _as_result), _without_evident_type)
    # The protocol wants this one said.
    return schema | {"type": "object"}


def inlined(schema: Schema, kept: frozenset[str] = frozenset()) -> Schema:
    """With each definition, but those that are `kept`, in the place of the references to it."""
    definitions = schema.get("$defs", {})

    def expand(part: Schema) -> Schema:
        name = part.get("$ref", "").rpartition("/")[2]
        if not name or name in kept:
            return part
        return _rewritten(definitions[name], expand) | _without(part, "$ref")

    outer = _without(schema, "$defs")
    if kept:
        outer["$defs"] = {name: definitions[name] for name in sorted(kept)}
    return _rewritten(outer, expand)


def _rewritten(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Applies `change` to every schema within, from the innermost outwards. A field's name is never taken for one."""
    parts = dict(schema)
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs"):
            parts[keyword] = {name: _rewritten(each, change) for name, each in value.items()}
        elif keyword in ("anyOf", "oneOf", "prefixItems"):
            parts[keyword] = [_rewritten(each, change) for each in value]
        elif keyword in ("items", "additionalProperties") and isinstance(value, dict):
            parts[keyword] = _rewritten(value, change)
    return change(parts)


def _as_argument(schema: Schema) -> Schema:
    choices = [choice for choice in schema.get("anyOf", []) if choice != _NULL]
    # Every integer is a number.
    if {"type": "number"} in choices:
        choices = [choice for choice in choices if choice != {"type": "integer"}]
    field = _without_open_keys(_without(schema, "anyOf"))
    if len(choices) == 1:
        field = choices[0] | field
    elif choices:
        field["anyOf"] = choices
    if field.get("default") in (None, {}, []) or field["default"] is False:
        field.pop("default", None)
    return field if "properties" not in field else _with_plain_fields(field)


def _with_plain_fields(owner: Schema) -> Schema:
    fields = {name: _without(_with_limits_told(field), *_UNLISTED) for name, field in owner["properties"].items()}
    # The server names an unknown argument when it refuses it, and some of Gemini's clients refuse this keyword.
    return _without(owner, "title", "additionalProperties") | {"properties": fields}


def _with_limits_told(field: Schema) -> Schema:
    for keyword, unit in _LIMITS.items():
        if keyword in field and f"{field[keyword]:,}" not in field.get("description", ""):
            field = _with_limit(field, f"{field[keyword]:,}{unit}")
    return field


def _with_limit(field: Schema, limit: str) -> Schema:
    description = field.get("description")
    return field | {"description": f"{description}; at most {limit}" if description else f"At most {limit}"}


def _as_result(schema: Schema) -> Schema:
    return _with_types_listed(_without_open_keys(_without(schema, *_UNLISTED_IN_RESULTS)))


def _without_open_keys(field: Schema) -> Schema:
    """An object may have any keys unless its schema says otherwise."""
    return _without(field, "additionalProperties") if field.get("additionalProperties") is True else field


def _with_types_listed(field: Schema) -> Schema:
    choices = field.get("anyOf", [])
    detailed = [choice for choice in choices if choice.keys() != {"type"}]
    is_plain = all(isinstance(choice.get("type"), str) and not choice.keys() & {"enum", "const"} for choice in choices)
    if not choices or not is_plain or len(detailed) > 1:
        return field
    # A keyword such as `items` speaks only of its own type, so a list of types says the same as the choices.
    types = list(dict.fromkeys(choice["type"] for choice in choices))
    return (detailed[0] if detailed else {}) | _without(field, "anyOf") | {"type": types}


def _without_evident_type(field: Schema) -> Schema:
    is_evident = isinstance(field.get("type"), str) and field.keys() & {"properties", "items", "enum"}
    return _without(field, "type") if is_evident else field


def _without(schema: Schema, *keywords: str) -> Schema:
    return {keyword: value for keyword, value in schema.items() if keyword not in keywords}
