"""Every operation. Each is a method of `Library`, an MCP tool and a JSON route."""

from postil.application.operations import (
    adding,
    annotating,
    finding,
    findings,
    listing,
    managing,
    reading,
    searching,
    sections,
    sessions,
    tables,
    versions,
    viewing,
)
from postil.application.operations.operation import Operation

_MODULES = (
    adding,
    searching,
    finding,
    tables,
    reading,
    viewing,
    managing,
    sections,
    sessions,
    annotating,
    listing,
    versions,
    findings,
)

OPERATIONS: dict[str, Operation] = {
    value.name: value for module in _MODULES for value in vars(module).values() if isinstance(value, Operation)
}
