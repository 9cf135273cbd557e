"""The map between two readings. A revision needs the same one several times over, so the last few are kept."""

from postil.catalog.contents import Contents, Recent
from postil.catalog.model import Edition
from postil.text.ranges import RangeMap

_recent = Recent(capacity=16_000_000)


def range_map(contents: Contents, old: Edition, new: Edition) -> RangeMap:
    return _recent.get(
        contents.reading_key(old, new.text_key),
        lambda: RangeMap(contents.reading(old), contents.reading(new)),
        lambda made: 10 * (len(made.old.text) + len(made.new.text)) + 500,
    )
