"""Writes code as a fenced block of Markdown."""

import re

from postil.text.model import Block


def fenced(code: str, language: str = "", page: int | None = None) -> Block:
    """The fence is longer than any run of backticks in the code. Blank code gives a block without text."""
    code = code.strip("\n").rstrip()
    if not code:
        return Block("code", "", page)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    label = re.sub(r"[^\w+#.-]", "", language)
    return Block("code", f"{fence}{label}\n{code}\n{fence}", page)
