"""The MCP App of knowledge-view: one page that a chat shows in a frame. It loads nothing, and holds no key."""

import re
from functools import cache
from pathlib import Path
from typing import Final

from mcp.server.apps import Apps

TOOL: Final = "knowledge-view"
URI: Final = "ui://postil/view.html"
PLACE_KEY: Final = "postil/place"
"""In a result's `_meta`, which hosts give to the app and keep from the model."""

_FOLDER = Path(__file__).parent
_STYLES = ("viewer/base.css", "viewer/reader.css", "chat/view.css")
# A host's policy allows only inline scripts, which cannot import. So these share one scope, in this order.
_SCRIPTS = ("viewer/dom.js", "viewer/messages.js", "chat/host.js", "chat/view.js")
_IMPORT = re.compile(r"^import .*;\n", re.MULTILINE)


def chat_apps() -> Apps:
    apps = Apps()
    apps.add_html_resource(URI, _html(), name="view", title="A page of a document", prefers_border=True)
    return apps


@cache
def _html() -> str:
    page = _joined("chat/view.html").replace("/* styles */", _joined(*_STYLES))
    return page.replace("/* scripts */", _IMPORT.sub("", _joined(*_SCRIPTS)))


def _joined(*names: str) -> str:
    return "\n".join((_FOLDER / name).read_text(encoding="utf-8") for name in names)
