"""MDX: Markdown with components. Their tags stay as text, and nothing is imported or run."""

import re
from collections.abc import Iterator

from postil.formats.decoding import decode
from postil.formats.enclosed import as_file
from postil.formats.reader import Reader
from postil.formats.registry import reader_for
from postil.text.model import Original, Part

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_OPENS_A_TAG = re.compile(r"\s*</?[A-Za-z>]")
_HEADING = re.compile(r"\s*(#{1,6} .*)")
_ANCHOR = re.compile(r"\\?\{(#[\w-]+|/\*[^*]{0,200}\*/)\}$")


class MdxReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        decoded = decode(original.path.read_bytes())
        rewritten = list(_as_markdown(decoded.text.split("\n")))
        with as_file("\n".join(rewritten).encode(), original.filename, original.settings) as plain:
            part = reader_for("markdown").extract(plain, None)
        origins = [number for number, text in enumerate(rewritten, 1) for _ in text.split("\n")]
        for block in part.blocks:
            if block.line:
                block.line = origins[block.line - 1]
        part.notices = decoded.notices or part.notices
        return part


def _as_markdown(lines: list[str]) -> Iterator[str]:
    """What each line becomes. In Markdown a tag swallows the lines below it, and indenting makes code; not in MDX."""
    fence = None
    margin = 0
    in_tag = follows_tag = False
    for line in lines:
        indent = len(line) - len(line.lstrip(" \t"))
        if follows_tag and line.strip():
            margin = indent
        elif line.strip() and not fence:
            margin = min(margin, indent)
        line = line[min(margin, indent) :]
        follows_tag = follows_tag and not line.strip()
        if fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = None
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _HEADING.fullmatch(line):
            line = "\n" + _ANCHOR.sub("", heading[1].rstrip())
        elif in_tag or _OPENS_A_TAG.match(line):
            follows_tag = line.rstrip().endswith(">")
            in_tag = bool(line.strip()) and not follows_tag
            if follows_tag:
                line += "\n"
        yield line
