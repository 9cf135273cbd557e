"""Presentations of PowerPoint 97 to 2003. anydoc does not tell where a slide ends, so they have no pages."""

from postil.formats import compound, limits
from postil.formats.legacy import parsing
from postil.formats.legacy.blocks import Writer
from postil.formats.legacy.slides import slide_blocks
from postil.formats.reader import Reader
from postil.text.model import Notice, Original, Part

_FLATTENED = (
    "The slides are not numbered, a table's cells are read as separate lines, charts are left out, "
    "and pictures stand at the end. Save the file as .pptx to have them in place."
)


class PptReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        data = original.path.read_bytes()
        compound.check(data)
        document = parsing.parse(data, "ppt")
        writer = Writer(document, original.settings)
        blocks = [*slide_blocks(document.blocks, writer), *writer.leftovers()]
        writer.part.blocks = list(limits.TextBudget(original.settings).watch(blocks))
        writer.part.notices.append(Notice(_FLATTENED))
        return writer.part
