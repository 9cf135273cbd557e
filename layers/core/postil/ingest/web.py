"""Fetches a document from the public web, and from nowhere else."""

import ipaddress
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit

from postil.errors import Forbidden, InvalidArgument, LimitExceeded, NotFound, Unavailable
from postil.settings import Settings
from postil.version import __version__

Resolver = Callable[[str, int], list[str]]

_MAX_REDIRECTS = 5
_MAX_URL_CHARS = 2_000
_SECONDS = 300
_CARRIES_IPV4 = [ipaddress.ip_network(prefix) for prefix in ("64:ff9b::/96", "::/96", "::ffff:0:0/96")]


def resolve(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def filename_of(url: str) -> str:
    parts = urlsplit(url)
    return (PurePosixPath(unquote(parts.path)).name or parts.hostname or "download")[:255]


class WebFetcher:
    def __init__(
        self,
        settings: Settings,
        resolver: Resolver = resolve,
        seconds: int = _SECONDS,
        redirects: int = _MAX_REDIRECTS,
        uses_proxy: bool = False,
    ) -> None:
        """With `uses_proxy`, the environment's proxy is asked where there is one. It looks the host up for itself."""
        self._settings, self._resolve, self._seconds, self._redirects = settings, resolver, seconds, redirects
        self._uses_proxy = uses_proxy

    def check(self, url: str) -> list[str]:
        """The addresses that may be dialled for this URL."""
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
        except ValueError:
            host = None
        if not host or parts.scheme not in ("http", "https") or len(url) > _MAX_URL_CHARS or not url.isprintable():
            raise InvalidArgument(f"`url` must be an http or https address of at most {_MAX_URL_CHARS:,} characters.")
        if parts.username is not None:
            raise InvalidArgument("A password in `url` would be shown as its source. Download the file and upload it.")
        try:
            addresses = list(dict.fromkeys(self._resolve(host, port)))
        except (OSError, UnicodeError):
            raise NotFound(f"The host {host!r} was not found. Check the address and the server's network.") from None
        if not self._settings.allow_private_urls and not all(map(_is_public, addresses)):
            raise Forbidden(f"{host} is not a public address. Upload the file, or set POSTIL_ALLOW_PRIVATE_URLS=true.")
        return addresses

    def __call__(self, url: str, destination: Path) -> str:
        """Returns the address at which the redirects end."""
        for _ in range(self._redirects + 1):
            location = self._get(url, destination)
            if location is None:
                return url
            url = urljoin(url, location)
        raise NotFound(f"The address redirects more than {self._redirects} times. Give the final one.")

    def _get(self, url: str, destination: Path) -> str | None:
        """Returns where a redirect leads."""
        import httpx2

        failure = None
        proxy = _proxy_for(url) if self._uses_proxy else None
        for address in self._check_for_proxy(url) if proxy else self.check(url):
            try:
                return self._get_from(address, url, destination, proxy)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                failure = error
        raise Unavailable(f"The address could not be fetched ({failure!r}). Try again, or upload the file.")

    def _check_for_proxy(self, url: str) -> list[str]:
        # Behind a proxy, public names often cannot be looked up. One that is known to be private is still refused.
        with suppress(NotFound):
            self.check(url)
        return [urlsplit(url).hostname or ""]

    def _get_from(self, address: str, url: str, destination: Path, proxy: str | None) -> str | None:
        import httpx2

        # The checked address is dialled itself: a second look-up could lead elsewhere.
        target = httpx2.URL(url)
        headers = {"Host": target.netloc.decode(), "User-Agent": f"postil/{__version__}"}
        naming = {"sni_hostname": target.raw_host.decode()}
        deadline, limit = time.monotonic() + self._seconds, self._settings.max_file_bytes
        transport = httpx2.HTTPTransport(proxy=proxy)
        with (
            httpx2.Client(transport=transport, timeout=min(20, self._seconds), trust_env=False) as client,
            client.stream("GET", target.copy_with(host=address), headers=headers, extensions=naming) as reply,
        ):
            if reply.has_redirect_location:
                return str(reply.headers["location"])
            if reply.status_code >= 500 or reply.status_code == 429:
                raise Unavailable(f"The address answered {reply.status_code}. Try again later.")
            if reply.status_code != 200:
                raise NotFound(f"The address answered {reply.status_code}. Check it, or upload the file.")
            too_large = LimitExceeded.of("The download has too many bytes", "max_file_bytes", limit, "Split the file.")
            if (declared := reply.headers.get("content-length", "")).isdecimal() and int(declared) > limit:
                raise too_large
            with destination.open("wb") as file:
                for piece in reply.iter_bytes():
                    file.write(piece)
                    if file.tell() > limit:
                        raise too_large
                    if time.monotonic() > deadline:
                        raise Unavailable(f"The download took over {self._seconds} s. Download the file and upload it.")
        return None


def _proxy_for(url: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        if any(address in network for network in _CARRIES_IPV4):
            address = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
        elif address.sixtofour:
            address = address.sixtofour
    return address.is_global and not address.is_multicast
