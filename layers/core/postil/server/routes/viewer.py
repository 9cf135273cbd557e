"""The viewer's page and its files. They hold no data, so they need no key."""

import hashlib
import json
import re
import secrets
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response

from postil.errors import NotFound
from postil.server.routes.context import CurrentService
from postil.server.service import Service
from postil.storage.links import Requester

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parents[1] / "viewer"
# Not from `mimetypes`: the Windows registry can call a script text/plain, and then no browser runs it.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# These are served as one file, `viewer.css`, in which a later one overrides an earlier one.
_STYLES = (
    "base.css",
    "shell.css",
    "sidebar.css",
    "reader.css",
    "notes.css",
    "review.css",
    "grid.css",
    "clients.css",
    "touch.css",
)
# These two are not modules. The page holds the first, and the second is served with all the modules as `viewer.js`.
_FIRST_SCRIPT, _LOADER = "opening.js", "loader.js"
_RELATIVE_IMPORT = re.compile(r'(\b(?:from|import) ?\(?")\./(?=[\w-]+\.js")')
_POLICY = (
    "default-src 'none'; script-src 'self' blob: 'nonce-{nonce}'; style-src 'self'; img-src 'self'; "
    "connect-src {connect}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types sanitised opening loader"
)


def _source(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


@cache
def _files() -> dict[str, str]:
    """Few, since each request takes a function, and a new AWS account runs only ten at once."""
    files = {name: _source(name) for name in ("icon.svg", "base.css", "consent.css")}
    return files | {"viewer.css": "\n".join(map(_source, _STYLES)), "viewer.js": _scripts()}


def _scripts() -> str:
    """The modules go as they are, and the browser links them. Its import map finds each by its bare name."""
    modules = {}
    for path in sorted(_FOLDER.glob("*.js")):
        if path.name not in (_FIRST_SCRIPT, _LOADER):
            modules[path.name] = _RELATIVE_IMPORT.sub(r"\1", _source(path.name))
    return f"{_source(_LOADER)}\nloadModules({json.dumps(modules, ensure_ascii=False)});\n"


@cache
def _version() -> str:
    """Part of each file's URL, so that a browser keeps the files and never mixes two releases."""
    return hashlib.sha256("\0".join(_files().values()).encode()).hexdigest()[:12]


@cache
def _html() -> str:
    html = _source("index.html").replace('="static/', f'="static/{_version()}/')
    return html.replace(f"/* {_FIRST_SCRIPT} */", _source(_FIRST_SCRIPT))


def _connect_sources(service: Service, request: Request) -> str:
    """This server, and wherever upload links lead. A link is signed only to see that, and given to nobody."""
    own = str(request.base_url).rstrip("/")
    link = service.store.backends.links.upload("probe", 0, Requester(service.store.settings.public_url or own)).url
    target = urlsplit(link)
    if target.netloc == request.url.netloc:
        return "'self'"
    # With its path: where buckets share a host, the others stay out of reach.
    return f"'self' {target.scheme}://{target.netloc}{target.path.rpartition('/')[0]}/"


@router.api_route("/", methods=["GET", "HEAD"])
def page(request: Request, service: CurrentService) -> Response:
    nonce = secrets.token_urlsafe(16)
    headers = {
        "Content-Security-Policy": _POLICY.format(nonce=nonce, connect=_connect_sources(service, request)),
        "Cache-Control": "no-cache",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(_html().replace("{nonce}", nonce), media_type="text/html", headers=headers)


@router.get("/static/{path:path}")
async def static_file(path: str) -> Response:
    version, _, name = path.rpartition("/")
    if name not in _files():
        raise NotFound("The viewer has no such file. Reload its page.")
    headers = {
        "Cache-Control": "public, max-age=31536000, immutable" if version == _version() else "no-cache",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(_files()[name], media_type=_MEDIA_TYPES[Path(name).suffix], headers=headers)
