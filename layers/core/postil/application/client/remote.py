"""A library on a server, reached by its JSON routes."""

from pathlib import Path
from typing import Any

import httpx2
from pydantic import BaseModel

from postil.application.client.findings_files import FileFormat
from postil.application.client.library import Json, Library
from postil.application.operations import OPERATIONS
from postil.application.operations.operation import Picture
from postil.application.operations.reviewing import review_finding
from postil.errors import Forbidden, InvalidArgument, Unavailable, from_json
from postil.ingest.files import snapshot, source_name
from postil.settings import Settings


class RemoteLibrary(Library):
    def __init__(self, settings: Settings) -> None:
        url = settings.url or ""
        if not url.startswith(("http://", "https://")):
            raise InvalidArgument("Give the server's http or https address, such as http://127.0.0.1:8765/mcp.")
        self.settings = settings
        self._base_url = url.rstrip("/").removesuffix("/mcp")
        self._credentials = {"Authorization": f"Bearer {settings.key.get_secret_value()}"} if settings.key else {}
        self._http = httpx2.Client(timeout=60)

    def _release(self) -> None:
        self._http.close()

    def download(self, url: str) -> bytes:
        """What lies behind a signed link, which takes no key."""
        return self._send("GET", url, follow_redirects=True).content

    def _run(self, operation: str, arguments: Json) -> BaseModel:
        if operation == review_finding.name:
            called, path = review_finding, "/api/findings/review"
        else:
            called, path = OPERATIONS[operation], f"/api/tools/{operation}"
        # Checking here too gives plain JSON of a tuple, and the usual error for what JSON cannot hold.
        checked = called.check(arguments).model_dump(mode="json", exclude_defaults=True, warnings=False)
        reply = self._send("POST", self._base_url + path, json=checked, headers=self._credentials)
        result_type = called.result
        if result_type is Picture:
            return Picture(data=reply.content, media_type=reply.headers["content-type"])
        try:
            # A newer server may send more fields.
            return result_type.model_validate_json(reply.content, extra="ignore")
        except ValueError:
            raise Unavailable(f"{self._base_url} does not answer as a Postil server. Check the address.") from None

    def _findings_file(self, file_format: FileFormat, arguments: Json) -> bytes:
        page = self.get_findings(**arguments)
        return self.download(page.workbook_url if file_format == "xlsx" else page.download_url)

    def _naming_file(self, path: Path) -> Json:
        with snapshot(path, self.settings) as copy, copy.open("rb") as file:
            size = copy.stat().st_size
            ticket = self.upload(source_name(path.name), size)
            self._send(ticket.method, ticket.url, content=file, headers=ticket.headers | {"Content-Length": str(size)})
        return {"upload_id": ticket.upload_id}

    def _send(self, method: str, url: str, **details: Any) -> httpx2.Response:
        try:
            reply = self._http.request(method, url, **details)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Unavailable(
                f"{self._base_url} did not answer ({error}). Check the address, and that the server runs."
            ) from error
        if reply.is_success:
            return reply
        if reply.status_code == 401:
            raise Forbidden("The server does not accept the key. Set POSTIL_KEY to one from `postil keys create`.")
        try:
            failure = from_json(reply.json()["error"])
        except (ValueError, KeyError, TypeError):
            failure = Unavailable(f"{self._base_url} answered {reply.status_code}. Check the address, or try again.")
        raise failure
