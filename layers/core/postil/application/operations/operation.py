"""What an operation is: a function from checked arguments to a result, with the role that it needs."""

import difflib
import inspect
import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from postil.application.call import Call, Role
from postil.application.operations.paging import paged
from postil.catalog.state import EVERY_COLLECTION
from postil.errors import InvalidArgument, PostilError, classify
from postil.settings import NAME_PATTERN
from postil.validation import plain_faults

_log = logging.getLogger(__name__)
_FAULTS_NAMED = 10
# In a tool that writes, an empty value may be what is to be written. For these arguments it never is.
_NEVER_WRITTEN = ("collection", "document_id", "file_path", "replaces", "taxonomy_from", "upload_id", "url")
# These shape a page, and leave the question as it is.
_MAY_CHANGE_BETWEEN_PAGES = {"cursor", "limit", "context", "detail"}

_SCOPE_PATTERN = rf"^\*$|{NAME_PATTERN}"

CollectionName = Annotated[str, Field(pattern=NAME_PATTERN)]
CollectionScope = Annotated[
    Annotated[str, Field(pattern=_SCOPE_PATTERN)] | None,
    Field(description="`*` is all"),
]
DocumentId = str
Cursor = str | None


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
            if "cursor" not in self.arguments.model_fields:
                return self.function(call, checked)
            return paged(
                [self.name, checked.model_dump(mode="json", exclude=_MAY_CHANGE_BETWEEN_PAGES)],
                getattr(checked, "cursor", None),
                lambda cursor: self.function(call, checked.model_copy(update={"cursor": cursor})),
            )

    def check(self, arguments: Mapping[str, Any]) -> Arguments:
        known = self.arguments.model_fields
        given = dict(arguments)
        for name in known.keys() & given.keys():
            given[name] = _parsed(given[name], known[name].annotation)
            if self._is_left_out(name, given[name]):
                del given[name]
        try:
            return self.arguments.model_validate(given)
        except ValidationError as error:
            faults = plain_faults(error.errors(), given)
        named = [self._explain(fault) for fault in faults[:_FAULTS_NAMED]]
        more = f" {len(faults) - len(named)} more faults follow." if len(faults) > len(named) else ""
        options: list[str] | None = None
        for fault in faults:
            if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1:
                options = list(known)
            elif fault["type"] == "literal_error" and options is None:
                options = fault["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        raise InvalidArgument(f"Correct the arguments of {self.name}. {' '.join(named)}{more}", options)

    def _is_left_out(self, name: str, value: object) -> bool:
        """Many clients send null, an empty string or an empty list for what they leave out."""
        if value is None:
            return True
        # An empty `collection` must not clear every collection.
        if value not in ("", []) or self.destructive or self.arguments.model_fields[name].is_required():
            return False
        return self.role == "read" or name in _NEVER_WRITTEN

    def _explain(self, fault: Mapping[str, Any]) -> str:
        field = ".".join(str(step)[:80] for step in fault["loc"])
        if fault["type"] == "extra_forbidden":
            near = difflib.get_close_matches(field, self.arguments.model_fields, 1) if len(fault["loc"]) == 1 else []
            return f"`{field}` is unknown" + (f"; did you mean `{near[0]}`?" if near else ".")
        if fault.get("ctx", {}).get("pattern") in (NAME_PATTERN, _SCOPE_PATTERN):
            if fault["input"] == EVERY_COLLECTION:
                return f"`{field}` cannot be `*` in a tool that writes. Name one collection."
            return f"`{field}` must be 1 to 64 of A-Z, a-z, 0-9, '.', '_' and '-', starting with a letter or digit."
        message = fault["msg"].rstrip(".")
        return f"`{field}`: {message}." if field else f"{message}."


def _parsed(value: object, annotation: Any) -> object:
    """Some clients send a list or an object as a string of JSON. An argument that takes text keeps its text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")) and not _takes_text(annotation):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _takes_text(annotation: Any) -> bool:
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return any(map(_takes_text, get_args(annotation)))
    return annotation is str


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
