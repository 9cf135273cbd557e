"""The list of tools, which every agent pays for."""

import json
import re
from typing import Literal

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel

from postil.application.operations import OPERATIONS
from postil.errors import InvalidArgument
from postil.server.schemas import output_schema

CEILING = 62_000


def listed(client):
    tools = client.ask("list_tools").tools
    return {tool.name: tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools}


def test_the_list_of_tools_is_under_its_ceiling(idle):
    assert len(json.dumps(list(listed(idle).values()))) <= CEILING


def test_an_arguments_description_tells_its_limit(idle):
    tools = listed(idle)
    assert tools["knowledge-add"]["inputSchema"]["properties"]["wait_seconds"]["description"].endswith("at most 20")
    assert tools["knowledge-search"]["inputSchema"]["properties"]["path"]["description"].endswith("1,000 characters")
    assert tools["knowledge-table"]["inputSchema"]["properties"]["sql"]["description"].endswith("4,000 characters")


@pytest.mark.parametrize("value", [{"a": {"b": [1]}}, [{"x": []}], [[1]], [1], 7.5, "x y!"], ids=str)
def test_no_refusal_names_a_validators_parts(value):
    messages = []
    for tool in OPERATIONS.values():
        for name in tool.arguments.model_fields:
            try:
                tool.check({name: value})
            except InvalidArgument as error:
                messages.append(error.message)
    inner = re.compile(r"\.(str|int|bool|float|list|dict|function|constrained|literal)\b|instance of|Value error")
    assert len(messages) > 50 and [message for message in messages if inner.search(message)] == []


def test_a_value_that_fits_no_member_of_a_union_is_one_fault(idle):
    message = idle.refusal("knowledge-add", text="a", metadata={"tags": ["a"]}).message
    assert message.endswith("`metadata.tags`: Input should be a valid string or boolean or integer or number.")


def test_a_results_schema_repeats_nothing_and_still_tells_right_from_wrong():
    class Part(BaseModel):
        title: str
        default: Literal["a", "b"] | None

    class Result(BaseModel):
        required: list[int] | None
        part: Part | None

    schema = output_schema(Result)
    assert "$ref" not in str(schema) and schema["properties"]["required"]["type"] == ["array", "null"]
    is_valid = Draft202012Validator(schema).is_valid
    right = [{"required": None, "part": None}, {"required": [1], "part": {"title": "", "default": None}}]
    wrong = [{"required": ["1"]}, {"part": {"title": 1}}, {"part": {"default": "c"}}]
    assert [*map(is_valid, right), *map(is_valid, wrong)] == [True, True, False, False, False]
