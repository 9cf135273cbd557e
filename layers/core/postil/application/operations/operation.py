"""What an operation is: a function from checked arguments to a result, with the role that it needs."""

import difflib
import inspect
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from postil.application.call import Call, Role
from postil.catalog.state import EVERY_COLLECTION
from postil.errors import InvalidArgument, PostilError, classify
from postil.settings import NAME_PATTERN

_log = logging.getLogger(__name__)
_FAULTS_NAMED = 10

_SCOPE_PATTERN = rf"^\*$|{NAME_PATTERN}"

CollectionName = Annotated[str, Field(pattern=NAME_PATTERN)]
CollectionScope = Annotated[
    Annotated[str, Field(pattern=_SCOPE_PATTERN)] | None,
    Field(description="Only this collection; `*` is all of them, also where the server has a default one"),
]
DocumentId = Annotated[str, Field(description="From knowledge-add, knowledge-search or knowledge-show")]
Cursor = Annotated[str | None, Field(description="The last result's `next_cursor`, with the same other arguments")]


class Arguments(BaseModel):
    # Were an unknown argument dropped, a mistyped `collection` would clear everything.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Picture(BaseModel):
    """The one result that is not JSON."""

    data: bytes
    media_type: str


@contextmanager
def explained(action: str) -> Iterator[None]:
    """Turns any failure into a PostilError."""
    try:
        yield
    except PostilError:
        raise
    except Exception as cause:
        _log.exception("%s failed", action)
        raise classify(cause) from cause


@dataclass(frozen=True)
class Operation:
    name: str
    """As a tool."""
    title: str
    description: str
    role: Role
    destructive: bool
    open_world: bool
    arguments: type[Arguments]
    result: type[BaseModel]
    function: Callable[[Call, Any], BaseModel]

    def __call__(self, call: Call, arguments: Mapping[str, Any]) -> BaseModel:
        """Raises PostilError and nothing else."""
        call.caller.require(self.role, self.name)
        checked = self.check(arguments)
        with explained(self.name):
            return self.function(call, checked)

    def check(self, arguments: Mapping[str, Any]) -> Arguments:
        known = self.arguments.model_fields
        # Many clients send null for what they leave out.
        given = {name: value for name, value in arguments.items() if value is not None or name not in known}
        try:
            return self.arguments.model_validate(given)
        except ValidationError as error:
            faults = error.errors()
        named = [self._explain(fault) for fault in faults[:_FAULTS_NAMED]]
        more = f" {len(faults) - len(named)} more faults follow." if len(faults) > len(named) else ""
        options: list[str] | None = None
        for fault in faults:
            if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
                options = list(known)
            elif fault["type"] == "literal_error" and options is None:
                options = fault["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        raise InvalidArgument(f"Correct the arguments of {self.name}. {' '.join(named)}{more}", options)

    def _explain(self, fault: Mapping[str, Any]) -> str:
        field = ".".join(str(step)[:80] for step in fault["loc"])
        if fault["type"] == "extra_forbidden":
            near = difflib.get_close_matches(field, self.arguments.model_fields, 1)
            return f"`{field}` is unknown" + (f"; did you mean `{near[0]}`?" if near else ".")
        if fault.get("ctx", {}).get("pattern") in (NAME_PATTERN, _SCOPE_PATTERN):
            if fault["input"] == EVERY_COLLECTION:
                return f"`{field}` cannot be `*` in a tool that writes. Name one collection."
            return f"`{field}` must be 1 to 64 of A-Z, a-z, 0-9, '.', '_' and '-', starting with a letter or digit."
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        return f"`{field}`: {message}." if field else f"{message}."


def operation(
    name: str, title: str, role: Role, destructive: bool = False, open_world: bool = False
) -> Callable[[Callable[[Call, Any], BaseModel]], Operation]:
    """The function's docstring is what agents read; its annotations give the schemas."""

    def describe(function: Callable[[Call, Any], BaseModel]) -> Operation:
        hints = get_type_hints(function)
        paragraphs = (inspect.getdoc(function) or "").split("\n\n")
        description = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
        return Operation(
            name, title, description, role, destructive, open_world, hints["arguments"], hints["return"], function
        )

    return describe
