"""Where a person sees a grid."""

from urllib.parse import urlencode

from postil.application.call import Call
from postil.application.grid.reading import Grid
from postil.application.scope import DocumentScope
from postil.catalog.state import EVERY_COLLECTION


def grid_link(call: Call, scope: DocumentScope, grid: Grid) -> str:
    """The viewer shows a collection whole, whatever else narrows the scope."""
    collections = list(grid.fields_of)
    collection = scope.collection or (collections[0] if len(collections) == 1 else EVERY_COLLECTION)
    return f"{call.base_url}/?{urlencode({'grid': collection})}"
