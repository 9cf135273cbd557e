"""The viewer's page and its files. They hold no data, so they need no key."""

import hashlib
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response

from postil.errors import NotFound
from postil.server.routes.context import CurrentService
from postil.server.service import Service

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parents[1] / "viewer"
# Not from `mimetypes`: the Windows registry can call a script text/plain, and then no browser runs it.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# These are served as one file, `viewer.css`, in which a later one overrides an earlier one.
_STYLES = ("base.css", "shell.css", "sidebar.css", "reader.css", "notes.css", "review.css", "touch.css")
# What `ahead.js` imports. It sends the first requests, so these come before the other modules.
_FIRST_MODULES = ("address.js", "api.js", "messages.js")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src {connect}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types sanitised"
)


@cache
def _files() -> dict[str, bytes]:
    files = {path.name: path.read_bytes() for path in sorted(_FOLDER.iterdir()) if path.suffix in _MEDIA_TYPES}
    return files | {"viewer.css": b"\n".join(files[name] for name in _STYLES)}


@cache
def _version() -> str:
    """Part of each file's URL, so that a browser keeps the files and never mixes two releases."""
    return hashlib.sha256(b"\0".join(_files().values())).hexdigest()[:12]


@cache
def _html() -> str:
    """It names every module, since a browser would otherwise find them one level of imports at a time."""
    html = (_FOLDER / "index.html").read_text(encoding="utf-8")
    modules = [name for name in _files() if name.endswith(".js") and f'"static/{name}"' not in html]
    modules.sort(key=lambda name: name not in _FIRST_MODULES)
    links = "".join(f'<link rel="modulepreload" href="static/{name}">' for name in modules)
    return html.replace("<!-- modules -->", links).replace('="static/', f'="static/{_version()}/')


def _connect_sources(service: Service, request: Request) -> str:
    """This server, and wherever upload links lead. A link is signed only to see that, and given to nobody."""
    own = str(request.base_url).rstrip("/")
    link = service.store.backends.links.upload("probe", 0, service.store.settings.public_url or own).url
    target = urlsplit(link)
    if target.netloc == request.url.netloc:
        return "'self'"
    # With its path: where buckets share a host, the others stay out of reach.
    return f"'self' {target.scheme}://{target.netloc}{target.path.rpartition('/')[0]}/"


@router.api_route("/", methods=["GET", "HEAD"])
def page(request: Request, service: CurrentService) -> Response:
    headers = {
        "Content-Security-Policy": _POLICY.format(connect=_connect_sources(service, request)),
        "Cache-Control": "no-cache",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(_html(), media_type="text/html", headers=headers)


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
