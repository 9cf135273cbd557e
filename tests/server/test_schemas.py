"""The list of tools, which every agent pays for."""

import json
from typing import Literal

from jsonschema import Draft202012Validator
from pydantic import BaseModel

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
