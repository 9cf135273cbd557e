"""The settings that site generators and note-taking programs write at the top of a Markdown file."""

import re

_FENCED = re.compile(
    r"\s*(?:---[ \t]*\n(?P<yaml>.*?)^(?:---|\.\.\.)|\+\+\+[ \t]*\n(?P<toml>.*?)^\+\+\+)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_KEY = re.compile(r"""(?:"[^"]*"|'[^']*'|[\w$@][\w$@.:/ -]{0,60}?) ?:(?:\s|$)|\w+:\S""")


def split(text: str) -> tuple[str, str, str]:
    """The front matter with its two rules, its language, and the rest. The first two are empty if there is none."""
    found = _FENCED.match(text)
    if not found or (found["yaml"] is not None and not _is_yaml(found["yaml"])):
        return "", "", text
    return found[0].strip(), found.lastgroup or "", text[found.end() :]


def _is_yaml(text: str) -> bool:
    """A page may also begin with a rule, and have another further down. Between those stand headings and prose."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    at_margin = [line for line in lines if line[0] not in " \t-]}"]
    return bool(at_margin) and bool(_KEY.match(lines[0].lstrip())) and all(map(_KEY.match, at_margin))
