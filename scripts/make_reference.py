"""Writes the pages of docs/ that are made from the code: `make docs`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from postil.annotation.export import export_schema
from postil.application.operations import OPERATIONS
from postil.cli.app import app
from postil.settings import Settings

DOCS = Path(__file__).parents[1] / "docs"
_MARK = "<!-- `make docs` writes what follows. -->"
_SHARED = {"--store", "--stack", "--workspace", "--url", "--json"}
_COMPUTED = {"store": "your data folder", "workers": "the cores, up to 8"}


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in line)} |" for line in lines)


def _kind(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{each}`" for each in schema["enum"])
    options = [each for each in schema.get("anyOf", []) if each.get("type") != "null"]
    return " or ".join(map(_kind, options)) or schema.get("type", "object")


def tools() -> Iterator[str]:
    for tool in OPERATIONS.values():
        schema, rows = tool.arguments.model_json_schema(), []
        for name, each in schema["properties"].items():
            default = json.dumps(each["default"]) if each.get("default") not in (None, {}) else ""
            need = "required" if name in schema.get("required", []) else default
            rows.append([f"`{name}`", _kind(each), need, each.get("description", "")])
        yield from (f"## {tool.name}", tool.description, _table(["Argument", "Type", "Default", "Meaning"], rows))
        fields = ", ".join(f"`{name}`" for name in tool.result.model_fields)
        yield f"Role: `{tool.role}`. Result: {'an image' if tool.name == 'knowledge-view' else fields}."


def commands(group: Any = None, prefix: str = "postil") -> Iterator[str]:
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
            continue
        named = [each for each in command.params if each.param_type_name == "option"]
        words = [each.metavar or each.name.upper() for each in command.params if each not in named]
        shared = ", ".join(f"`{each.opts[0]}`" for each in named if each.opts[0] in _SHARED)
        yield from (f"## {' '.join([prefix, name, *words])}", f"{' '.join(command.help.split())} Takes {shared}.")
        if rows := [[f"`{each.opts[0]}`", each.help or ""] for each in named if each.opts[0] not in _SHARED]:
            yield _table(["Option", "Meaning"], rows)


def settings() -> Iterator[str]:
    def default(name: str, value: object) -> str:
        if name in _COMPUTED or value in (None, ()):
            return _COMPUTED.get(name, "")
        return f"`{str(value).lower() if isinstance(value, bool) else value}`"

    rows = [
        [f"`POSTIL_{name.upper()}`", default(name, field.default), field.description or ""]
        for name, field in Settings.model_fields.items()
    ]
    yield _table(["Variable", "Default", "Meaning"], [row for row in rows if "_MAX_" not in row[0]])
    yield from ("## Limits", _table(["Variable", "Default", "Limits"], [row for row in rows if "_MAX_" in row[0]]))


def pages() -> dict[Path, str]:
    made = {DOCS / "annotation-export.schema.json": json.dumps(export_schema(), indent=2) + "\n"}
    for parts in (tools, commands, settings):
        path = DOCS / f"{parts.__name__}.md"
        made[path] = "\n\n".join([path.read_text().partition(_MARK)[0].rstrip(), _MARK, *parts()]) + "\n"
    return made


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
