"""What `postil doctor --stack` adds: it uses the deployment from outside, as a client would."""

import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2
from PIL import Image, ImageDraw, ImageFont

from postil.application.client.library import Library
from postil.application.client.opening import connect
from postil.application.store import Store
from postil.application.upkeep.doctor import Check
from postil.errors import Conflict, PostilError, Unavailable, classify
from postil.server.auth.keys import Keys
from postil.settings import Settings

WORKSPACE = "postil-doctor"

# Each of five functions may have to start from cold, in 512 MB.
_PATIENCE_SECONDS = 600
_SENTENCE = "The lighthouse keeper counted {} ships."


def examine_deployment(settings: Settings) -> Iterator[Check]:
    try:
        backends = Store(settings).backends
    except PostilError:
        # The check of the store has reported this.
        return
    assert backends.stack is not None
    url = f"{backends.stack.url}/mcp"
    checks: dict[str, Callable[[], str]] = {
        "stranger": lambda: _check_stranger(url),
        "sign-in": lambda: _check_sign_in(url),
        "scan": lambda: _check_scan(url, Keys(backends.records)),
    }
    for name, check in checks.items():
        try:
            result = Check(name=name, ok=True, message=check())
        except Exception as error:
            result = Check(name=name, ok=False, message=classify(error).message)
        yield result


def _check_stranger(url: str) -> str:
    reply = _ask("POST", url)
    if reply.status_code != 401:
        raise Conflict(f"{url} answers {reply.status_code} to a request with no key, not 401. Read the stack's log.")
    return f"{url} answers 401"


def _check_sign_in(url: str) -> str:
    challenge = _ask("POST", url).headers.get("www-authenticate", "")
    place = challenge.partition('resource_metadata="')[2].partition('"')[0]
    if not place:
        raise Conflict("The 401 names no `resource_metadata`. Check that no proxy renames WWW-Authenticate.")
    resource = _metadata(place)
    if resource.get("resource") != url:
        raise Conflict(f"The metadata is for {resource.get('resource')}, not {url}. Correct the stack's PublicUrl.")
    issuer = resource["authorization_servers"][0]
    if issuer != url.removesuffix("/mcp"):
        return f"clients are sent to {issuer}"
    if _metadata(f"{issuer}/.well-known/oauth-authorization-server").get("issuer") != issuer:
        raise Conflict(f"The sign-in metadata is not that of {issuer}. Check what stands before the API.")
    return "clients sign in here, with a key"


def _check_scan(url: str, keys: Keys) -> str:
    began, number = time.monotonic(), str(100_000 + secrets.randbelow(900_000))
    with keys.lent("postil doctor", WORKSPACE) as key, connect(url, key) as library:
        document_id = _add_scan(library, _SENTENCE.format(number))
        try:
            _await_ready(library, document_id)
            if not _is_found(library, document_id):
                raise Conflict("A scan was added, but no search finds it. Read the logs of `ocr` and `index`.")
        except BaseException:
            with suppress(PostilError):
                library.remove(document_id, confirm=True)
            raise
        library.remove(document_id, confirm=True)
        if _is_found(library, document_id):
            raise Conflict("A scan was removed, but a search still finds it. Read the log of `api`.")
    return f"added, found and removed in {time.monotonic() - began:.0f} s, in the workspace {WORKSPACE}"


def _add_scan(library: Library, sentence: str) -> str:
    """The number in the sentence keeps it from being a duplicate of another run's."""
    page = Image.new("L", (1700, 600), "white")
    ImageDraw.Draw(page).text((100, 250), sentence, font=ImageFont.load_default(56))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scan.png")
        page.save(path, dpi=(200, 200))
        return library.add(path, wait_seconds=0).document_id


def _await_ready(library: Library, document_id: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (document := library.show(document_id).documents[0]).status != "ready":
        if document.error:
            raise Conflict(f"A scan could not be read. {document.error.message}")
        if time.monotonic() > deadline:
            raise Unavailable(
                f"A scan was still {document.status} after {_PATIENCE_SECONDS} s. "
                "Read the stack's log, and look for throttling in Lambda's console."
            )
        time.sleep(1)


def _is_found(library: Library, document_id: str) -> bool:
    hits = library.search("lighthouse keeper").results
    return any(hit.document_id == document_id and "keeper" in hit.text for hit in hits)


def _metadata(url: str) -> dict[str, Any]:
    reply = _ask("GET", url)
    if reply.status_code != 200:
        raise Conflict(f"{url} answers {reply.status_code}. Deploy this version, and let /.well-known/ reach the API.")
    return dict(reply.json())


def _ask(method: str, url: str) -> httpx2.Response:
    try:
        return httpx2.request(method, url, timeout=60)
    except httpx2.HTTPError as error:
        raise Unavailable(f"{url} did not answer ({error}). Check the network, and the stack's PublicUrl.") from error
