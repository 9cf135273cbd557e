"""All that reading a file yields."""

from dataclasses import dataclass, field

from postil.text.model import Method, Reading
from postil.text.tables import Table


@dataclass(frozen=True, slots=True)
class Assembly:
    reading: Reading
    warnings: list[str]
    method: Method
    doubtful_tables: list[int] = field(default_factory=list)
    """The pages on which a table looks misread."""
    tables: list[Table] = field(default_factory=list)
    text_warnings: list[str] = field(default_factory=list)
    """Those of the warnings which say that words may be missing or wrong."""
