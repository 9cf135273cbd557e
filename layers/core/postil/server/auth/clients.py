"""The programs that may ask to be connected. Each registers, or is named by the URL of its metadata (CIMD)."""

import json
import logging
import re
import secrets
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl

from postil.errors import InvalidArgument, LimitExceeded, NotFound, PostilError
from postil.ingest.web import WebFetcher
from postil.server.auth.keys import digest
from postil.server.auth.sites import is_loopback
from postil.settings import Settings
from postil.storage.records import SYSTEM, Json, Records, Stale

# Strangers write only to the first of these. A client moves to the second when a key's holder lets it in.
_UNUSED = f"{SYSTEM}/unused-clients"
_APPROVED = f"{SYSTEM}/clients"
_COUNTER = (f"{SYSTEM}/meta", "registrations")
_REGISTERED_ID = re.compile(r"[0-9]{12}-[0-9a-f]{32}")
_UNUSED_SECONDS = 24 * 3600
_TIDIED = (f"{SYSTEM}/meta", "clients-tidied")
_TIDYING_INTERVAL_SECONDS = 24 * 3600
# A client keeps its id when it is signed out, and will sign in with it again.
_GRANTLESS_SECONDS = 30 * 24 * 3600
_SHARES = 5
"""One address may take one share of an hour's registrations, so that a single stranger cannot shut others out."""
_MAX_NAME_CHARS = 100
_MAX_REDIRECT_CHARS = 2_000
_MAX_DOCUMENT_BYTES = 16_384
_FETCH_SECONDS = 5
_BROWSER_SCHEMES = ("about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "ws", "wss")

_log = logging.getLogger(__name__)


class Client(OAuthClientInformationFull):
    @property
    def name(self) -> str:
        """Without what could move a terminal's cursor or reverse the words around it."""
        printable = "".join(filter(str.isprintable, self.client_name or ""))
        return printable.strip()[:_MAX_NAME_CHARS] or "An unnamed client"

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A program on the user's machine listens on whichever port is free (RFC 8252)."""
        registered = map(_without_port, self.redirect_uris or [])
        if redirect_uri and _is_on_loopback(redirect_uri) and _without_port(redirect_uri) in registered:
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


class Clients:
    def __init__(self, records: Records, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self._records, self._settings, self._clock = records, settings, clock

    def register(self, described: OAuthClientInformationFull, address: str) -> Client:
        """`address` is where the request came from."""
        expiry = int(self._clock() + _UNUSED_SECONDS)
        client = _essentials(described, f"{expiry:012}-{secrets.token_hex(16)}")
        self._count(address)
        # They sort by expiry, so each new one clears away a few that have lapsed.
        for record in self._records.page(_UNUSED, limit=5):
            if self._has_lapsed(record.key):
                self._records.delete(_UNUSED, record.key)
        self._records.put(_UNUSED, client.client_id, _stored(client))
        return client

    def asking(self, client_id: str) -> Client:
        """The client that a consent page is about. Its metadata document, if it has one, is fetched anew."""
        is_address = "://" in client_id
        if is_address and self._settings.oauth_client_documents:
            return self._described_at(client_id)
        if client := self.known(client_id):
            return client
        if is_address:
            raise InvalidArgument("This server fetches no client's metadata document. The client has to register.")
        raise NotFound("The client is not registered, or went unused for too long. Add this server to it anew.")

    def known(self, client_id: str) -> Client | None:
        """Fetches nothing, so a refresh does not depend on the client's site."""
        record = self._records.get(_APPROVED, digest(client_id))
        if record is None and _REGISTERED_ID.fullmatch(client_id) and not self._has_lapsed(client_id):
            record = self._records.get(_UNUSED, client_id)
        return Client.model_validate(record.value) if record else None

    def approve(self, client: Client) -> None:
        value = _stored(client)
        self._records.update(_APPROVED, digest(client.client_id), lambda old: None if old == value else value)

    def drop_unused(self, ids_in_use: Callable[[], set[str]]) -> None:
        """Deletes the approved clients that have long had no grant. It looks at most once a day."""
        now = self._clock()
        last = self._records.get(*_TIDIED)
        if last and now < last.value["at"] + _TIDYING_INTERVAL_SECONDS:
            return
        self._records.put(*_TIDIED, {"at": now})
        in_use = ids_in_use()
        for record in self._records.scan(_APPROVED):
            value = dict(record.value)
            unused_since = value.pop("unused_since", None)
            # Approving a client writes its record anew, without the mark, and that wins.
            with suppress(Stale):
                if value["client_id"] in in_use:
                    if unused_since is not None:
                        self._records.put(_APPROVED, record.key, value, record.version)
                elif unused_since is None:
                    self._records.put(_APPROVED, record.key, value | {"unused_since": now}, record.version)
                elif now >= unused_since + _GRANTLESS_SECONDS:
                    self._records.delete(_APPROVED, record.key, record.version)

    def _has_lapsed(self, client_id: str) -> bool:
        return int(client_id[:12]) <= self._clock()

    def _count(self, address: str) -> None:
        hour, sender = int(self._clock() // 3600), digest(address)[:8]
        limit = self._settings.max_registrations_per_hour

        def add_one(old: Json | None) -> Json:
            counts: dict[str, int] = old["counts"] if old and old["hour"] == hour else {}
            own = counts.get(sender, 0)
            if sum(counts.values()) >= limit or own * _SHARES >= limit:
                raise LimitExceeded.of(
                    "Too many clients have registered in this hour",
                    "max_registrations_per_hour",
                    limit,
                    "One address may have a fifth of that. Try again in the next hour.",
                )
            return {"hour": hour, "counts": counts | {sender: own + 1}}

        self._records.update(*_COUNTER, add_one)

    def _described_at(self, url: str) -> Client:
        document = self._fetch(url)
        if document.get("client_id") != url:
            raise InvalidArgument("The client's metadata document names another `client_id` than its own address.")
        # ChatGPT prefers signed assertions, and lists `none` among the methods that it can also use.
        methods = document.get("token_endpoint_auth_methods_supported")
        can_be_public = isinstance(methods, list) and "none" in methods
        if document.get("token_endpoint_auth_method", "none") != "none" and not can_be_public:
            raise InvalidArgument("The client's metadata document must allow the authentication method `none`.")
        wanted = {name: document.get(name) for name in ("client_id", "client_name", "redirect_uris")}
        try:
            described = Client.model_validate(wanted | {"token_endpoint_auth_method": "none"})
        except ValueError:
            raise InvalidArgument("The client's metadata document has no valid name or `redirect_uris`.") from None
        return _essentials(described, url)

    def _fetch(self, url: str) -> Json:
        settings = self._settings.model_copy(update={"max_file_bytes": _MAX_DOCUMENT_BYTES})
        try:
            parts = urlsplit(url)
            is_secure = parts.scheme == "https" or is_loopback(parts.hostname)
            if not is_secure or not parts.path.strip("/") or parts.fragment:
                raise ValueError("not an https address with a path")
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder, "client.json")
                WebFetcher(settings, seconds=_FETCH_SECONDS, redirects=0, uses_proxy=True)(url, copy)
                return dict(json.loads(copy.read_bytes()))
        except (PostilError, ValueError, TypeError, RecursionError) as error:
            # The cause goes to the log alone, since it would tell a stranger about this server's network.
            _log.warning("A client's metadata at %.200r could not be used: %.300r", url, error)
            raise InvalidArgument(
                "The client's metadata document could not be fetched. It must be a JSON object of at most "
                f"{_MAX_DOCUMENT_BYTES:,} bytes at a public https address, with no redirect."
            ) from None


def _essentials(described: OAuthClientInformationFull, client_id: str) -> Client:
    """Keeps only what is used, so that a stranger can store little."""
    redirects = described.redirect_uris or []
    if not redirects or sum(len(str(uri)) for uri in redirects) > _MAX_REDIRECT_CHARS:
        raise InvalidArgument(f"Give `redirect_uris` of at most {_MAX_REDIRECT_CHARS:,} characters in all.")
    if not all(map(_is_safe, redirects)):
        raise InvalidArgument(
            "A redirect URI must be https, http on loopback, or of an app's own scheme, with no user and no fragment."
        )
    client = Client(
        client_id=client_id,
        client_name=described.client_name,
        redirect_uris=redirects,
        token_endpoint_auth_method=described.token_endpoint_auth_method,
        # The SDK compares it as it is. Alone it opens nothing: anyone may register and get one.
        client_secret=described.client_secret,
    )
    client.client_name = client.name
    return client


def _stored(client: Client) -> Json:
    return client.model_dump(mode="json", exclude_none=True)


def _is_safe(uri: AnyUrl) -> bool:
    if uri.fragment is not None or uri.username or uri.password or uri.scheme in _BROWSER_SCHEMES:
        return False
    return uri.scheme != "http" or _is_on_loopback(uri)


def _is_on_loopback(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and is_loopback((uri.host or "").strip("[]"))


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.password, uri.host, uri.path or "/", uri.query, uri.fragment
